"""A scenario in the form that battles start from: its Model, its squads and its schedule."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from defilade.ecs.components import EVERY_TEAM, NONE, TARGETINGS, UNCHOSEN, team_bit
from defilade.ecs.model import Model, Objective
from defilade.ecs.specs import UnitType
from defilade.errors import DefiladeError
from defilade.grid.angles import as_heading
from defilade.grid.checks import Area
from defilade.grid.moves import NOWHERE
from defilade.mistakes import Key
from defilade.scenario.schema import Squad, squads_of
from defilade.tactics.layers import BUILT_IN_LAYERS

if TYPE_CHECKING:
    from defilade.scenario.scenario import Scenario


class SquadPlan(NamedTuple):
    name: str
    spec: Squad
    team: int
    kind: int
    size: int
    goal: int
    targeting: int
    heading: int  # or NONE
    arguments: dict[str, Any]
    components: dict[str, dict[str, Any]]


def squad_name(key: Key, squad: Squad) -> str:
    return squad.name or f"{key[1]}-squad-{int(key[3]) + 1}"


def check_squad_name(name: object, teams: Sequence[str]) -> None:
    """A command can name a unit, a squad or a team, so no name may be taken for another's."""
    if not isinstance(name, str) or not name:
        raise DefiladeError(f"a squad's name must be text, not {name!r}")
    team, _, number = name.rpartition("-")
    if name in teams or (team in teams and number.isdecimal()):
        raise DefiladeError(f"{name!r} could be the name of a team or a unit; call the squad something else")


def components_of(unit_type: UnitType, given: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """A type's components, with those `given` to a squad or a spawn laid over them field by field."""
    own = unit_type.components
    return {name: own.get(name, {}) | given.get(name, {}) for name in (*own, *given)}


class Blueprint:
    def __init__(self, scenario: "Scenario") -> None:
        spec, places, teams = scenario.spec, scenario.places, list(scenario.spec.teams)
        self.terrain_version = scenario.terrain.version
        weights = {name: team.heat_weight for name, team in spec.teams.items()}
        model = self.model = Model(
            scenario.terrain,
            spec.rules,
            spec.units,
            weights,
            scenario.sides,
            [*BUILT_IN_LAYERS, *scenario.library.layers],
        )
        model.max_ticks, model.score_to_win = spec.max_ticks, spec.score_to_win
        objectives = []
        for each in spec.objectives:
            left, top, width, height = places.box(each.area)
            open_to = sum(team_bit(teams.index(name)) for name in set(each.teams)) or EVERY_TEAM
            objectives.append(
                Objective.row(left=left, top=top, width=width, height=height, points=each.points, open_to=open_to)
            )
        model.objectives = Objective.table_of(objectives)
        self.squads = [
            SquadPlan(
                squad_name(key, squad),
                squad,
                teams.index(str(key[1])),
                model.type_names.index(squad.unit),
                count,
                NOWHERE if squad.goal is None else places.middles(squad.goal)[0],
                UNCHOSEN if squad.targeting is None else TARGETINGS[squad.targeting],
                NONE if squad.facing is None else as_heading(squad.facing),
                arguments,
                components_of(spec.units[squad.unit], squad.components),
            )
            for (key, squad), count, arguments in zip(squads_of(spec), scenario.counts, scenario.arguments, strict=True)
        ]
        self.arrivals: dict[int, list[SquadPlan]] = {}  # by tick, in order
        for plan in sorted((plan for plan in self.squads if plan.spec.arrives), key=lambda plan: plan.spec.arrives):
            self.arrivals.setdefault(plan.spec.arrives, []).append(plan)
        self.changes: dict[int, list[tuple[Area, int]]] = {}
        for change in spec.changes:
            edits = [(area, scenario.terrain.tileset.number(change.to)) for area in places.boxes(change.area)]
            self.changes.setdefault(max(change.tick, 1), []).extend(edits)
        self.change_ticks = sorted(self.changes)
