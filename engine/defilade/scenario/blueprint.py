"""A scenario in the form that battles start from: its Model, its squads and its schedule."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from defilade.behaviours.nodes import Tree
from defilade.behaviours.registry import RegistryContents
from defilade.compiled import I64, Contents
from defilade.ecs.components import EVERY_TEAM, NONE, TARGETINGS, UNCHOSEN, team_bit
from defilade.ecs.deployments import Berth, Deployment
from defilade.ecs.edit_queue import EditRow
from defilade.ecs.model import Model, ObjectiveRow
from defilade.ecs.specs import UnitType
from defilade.errors import DefiladeError
from defilade.grid.angles import as_heading
from defilade.grid.moves import NOWHERE
from defilade.grid.terrain import Terrain
from defilade.mistakes import Key
from defilade.scenario.access import strongest_blast
from defilade.scenario.places import Places
from defilade.scenario.schema import ScenarioSpec, SquadSpec, squads_of
from defilade.scenario.scripts import Library
from defilade.scenario.starts import Starts
from defilade.tactics.layers import BUILT_IN_LAYERS


class Checked(NamedTuple):
    """What checking a scenario has worked out."""

    spec: ScenarioSpec
    terrain: Terrain
    places: Places
    sides: list[int]
    library: Library
    counts: list[int]  # by squad
    arguments: list[dict[str, Any]]
    starts: Starts


class SquadPlan(NamedTuple):
    name: str
    spec: SquadSpec
    team: int
    kind: int
    size: int
    goal: int
    targeting: int
    heading: int  # or NONE
    arguments: dict[str, Any]
    components: dict[str, dict[str, Any]]


def squad_name(key: Key, squad: SquadSpec) -> str:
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
    def __init__(self, scenario: Checked) -> None:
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
            scenario.library.rulebook.components,
            scenario.library.rulebook.measures,
        )
        self.codes = scenario.library.rulebook.install(model)
        model.max_ticks, model.score_to_win = spec.max_ticks, spec.score_to_win
        objectives = []
        for each in spec.objectives:
            left, top, width, height = places.box(each.area)
            open_to = sum(team_bit(teams.index(name)) for name in set(each.teams)) or EVERY_TEAM
            objectives.append(
                ObjectiveRow.row(left=left, top=top, width=width, height=height, points=each.points, open_to=open_to)
            )
        model.objectives = ObjectiveRow.table_of(objectives)
        kinds = {name: number for number, name in enumerate(model.type_names)}
        self.squads = [
            SquadPlan(
                squad_name(key, squad),
                squad,
                teams.index(str(key[1])),
                kinds[squad.unit],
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
        self.arrival_trees: dict[int, Tree] | None = None  # by squad; the first battle works them out
        self.opening: tuple[Contents, RegistryContents] | None = None  # of the first, if others can copy it
        self.is_warm = False
        self._deploy(scenario)
        self._schedule_changes(scenario)

    def _deploy(self, scenario: Checked) -> None:
        model, starts, areas = self.model, scenario.starts, [Berth.table(0)]

        def row_of(number: int, plan: SquadPlan, cells: I64, is_preferred: Any = 0, slot: int = 0) -> tuple[Any, ...]:
            areas.append(berths := Berth.table(len(cells)))
            berths["cell"], berths["is_preferred"] = cells, is_preferred
            copied = {field: getattr(plan, field) for field in ("team", "kind", "size", "goal", "heading")}
            return Deployment.row(
                **copied, number=number, arrives=plan.spec.arrives, first_slot=slot, berth_count=len(cells)
            )

        starters = [plan for plan in self.squads if not plan.spec.arrives]
        slots = np.cumsum([0, *(plan.size for plan in starters)]).tolist()
        rows = [row_of(number, starters[number], cells, best, slots[number]) for number, cells, best in starts.pools]
        for number, plan in sorted(enumerate(self.squads), key=lambda pair: pair[1].spec.arrives):
            if plan.spec.arrives:
                places, kind = scenario.places, model.types[plan.kind]
                # The ground may change before they come, but wide ones' berths must suit it as far as can be told.
                fitting = places.open_cells(plan.spec.area, kind) if kind.size > 1 else ()
                rows.append(
                    row_of(
                        number, plan, np.asarray(fitting) if len(fitting) else places.berths(plan.spec.area, kind.size)
                    )
                )
        table: Any = Deployment.table_of(rows)
        table["first_berth"] = table["berth_count"].cumsum() - table["berth_count"]
        model.starters, model.arrivals = table[: len(starters)], table[len(starters) :]
        model.berths = np.concatenate(areas)  # type: ignore[assignment]
        model.sure_starts = np.concatenate([[], *starts.sure_cells]).astype(np.int32)

    def _schedule_changes(self, scenario: Checked) -> None:
        model, terrain = self.model, scenario.terrain
        changes = [
            (max(change.tick, 1), EditRow.of(area, terrain.tileset.number(change.to), EVERY_TEAM))
            for change in scenario.spec.changes
            for area in scenario.places.boxes(change.area)
        ]
        changes.sort(key=lambda change: change[0])
        model.change_ticks = np.array([tick for tick, _ in changes], np.int32)
        model.changes = EditRow.table_of([edit for _, edit in changes])
        has_throws = any(effect.is_thrown for effect in model.effects.values())
        is_destroyed = (model.toughness <= strongest_blast(scenario.spec))[terrain.codes].any()
        model.has_threats = bool(has_throws or scenario.spec.threats)
        model.changes_terrain = bool(changes or model.has_doors or has_throws or is_destroyed)
