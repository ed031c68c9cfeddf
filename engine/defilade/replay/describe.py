"""Putting a scenario, an order or a command into a replay's own words."""

import functools
import re

import msgspec
import numpy as np

from defilade.battle.runtime import Runtime
from defilade.behaviours.roster import Roster
from defilade.control import commands
from defilade.ecs.components import FOREVER, HOLD_FIRE, NOBODY, SNEAKING, TOGETHER
from defilade.ecs.interrupts import Event
from defilade.ecs.orders import IDLE
from defilade.ecs.vocabulary import Vocabulary
from defilade.grid.checks import Point
from defilade.grid.links import changes_between, steps_in
from defilade.grid.moves import NOWHERE
from defilade.grid.relief import HEIGHT_GRAIN
from defilade.orders.registry import OrderKind, kind_with_id
from defilade.replay.format import VERSION, Header, ObjectiveInfo, SquadInfo, TeamInfo, TypeInfo
from defilade.replay.legend import own_legend
from defilade.replay.release import release

_SPACE_BEFORE = r" \1"


def header_of(battle: Runtime) -> Header:
    scenario, spec, state, model = battle.scenario, battle.scenario.spec, battle.state, battle.state.model
    types = []
    for name, unit, kind in zip(model.type_names, model.types, np.asarray(model.kinds), strict=True):
        reach, splash = (unit.main_weapon.range, unit.main_weapon.splash) if unit.main_weapon else (0, 0)
        heat = float(kind["heat_strength"]), float(kind["heat_decay"]), int(kind["heat_reach"])
        types.append(TypeInfo(name, unit.health, unit.speed, unit.sight, reach, splash, *heat))
    squads = [SquadInfo(plan.team, plan.kind, plan.size, plan.spec.behaviour) for plan in battle.blueprint.squads]
    first_steps = steps_in(model.terrain.link_steps)
    return Header(
        name=scenario.name,
        seed=battle.first_seed,
        first_tick=state.tick,
        width=model.terrain.width,
        height=model.terrain.height,
        tiles=state.tiles.tobytes(),
        neighbours=spec.rules.neighbours,
        slow_cost=spec.rules.slow_cost,
        memory=spec.rules.memory,
        max_ticks=spec.max_ticks,
        score_to_win=spec.score_to_win,
        teams=[TeamInfo(name, team.heat_weight) for name, team in spec.teams.items()],
        types=types,
        squads=squads,
        objectives=[ObjectiveInfo(each.name, scenario.places.box(each.area)) for each in spec.objectives],
        scenario=msgspec.to_builtins(spec),
        first_tiles=model.terrain.tiles.tobytes() if state.map_key else b"",
        marks={rule: [cells.tolist() for cells in objects] for rule, objects in scenario.places.marks.items()},
        commands_before=battle.history.length,
        using=[each.__name__ for each in scenario.using],
        version=VERSION,
        release=release(),
        legend=own_legend(),
        first_links=changes_between({}, first_steps, model.terrain.width),
        links=changes_between(first_steps, steps_in(state.link_steps), model.terrain.width),
        heights=np.rint(model.heights / HEIGHT_GRAIN).astype("<i4").tobytes(),
    )


@functools.cache
def describe_events(events: int) -> str:
    return ", ".join(str(event.name).lower().replace("_", " ") for event in Event(events))


class _Given:
    """What the words for a unit's order may ask."""

    def __init__(self, roster: Roster, slot: int, kind: OrderKind) -> None:
        self._roster, self._slot, self._kind, self._order = roster, slot, kind, roster.state.columns.order

    @property
    def goal(self) -> Point | None:
        cell = self._order.goal[self._slot]
        return None if cell == NOWHERE else self._roster.point_at(cell)

    @property
    def quarry(self) -> str | None:
        slot = self._order.quarry[self._slot]
        return None if slot == NOBODY else self._roster.name_of(self._roster.state.columns.identity.key[slot])

    @property
    def query_name(self) -> str:
        return self._roster.registry.registered.queries[int(self._order.plan[self._slot])].name

    @property
    def vocabulary(self) -> Vocabulary:
        return self._roster.model.vocabulary

    def argument(self, name: str) -> int:
        return int(getattr(self._order, f"argument_{self._kind.places[name]}")[self._slot])


def describe_order(battle: Runtime, slot: int) -> str:
    columns = battle.state.columns
    kind, ticks, until = kind_with_id(columns.order.kind[slot]), columns.order.ticks[slot], columns.order.until[slot]
    words = kind.describe(_Given(battle.roster, slot, kind))
    if not kind.can_be_given:
        return words  # it has no limits
    if ticks != FOREVER:
        words += f" for {'' if kind.traits & IDLE else 'up to '}{ticks} ticks"
    if until:
        words += f", until {describe_events(until)}"
    if columns.movement.manner[slot] & SNEAKING:
        words += ", sneaking"
    if columns.movement.manner[slot] & TOGETHER:
        words += ", keeping together"
    return f"{words}, holding fire" if columns.weapon.targeting[slot] == HOLD_FIRE else words


def describe_command(command: commands.Command) -> str:
    match command:
        case commands.SetTile():
            return f"{command.tile} at {command.area[:2]}"
        case commands.Relink(changes=((start, end, cost), *_)):
            return f"{start} {'linked to' if cost else 'unlinked from'} {end}"
        case commands.AddThreat():
            return f"threat at {command.at}"
        case commands.OrderMove():
            return f"{command.unit} sent to {command.to}"
        case commands.Spawn():
            return f"{command.unit_type} spawned at {command.at}"
        case commands.GiveOrder():
            return f"{command.who[1]} ordered to {command.order.kind}"
        case commands.Reveal():
            return f"{command.who[1]} revealed to {command.to}"
        case commands.Assign():
            return f"{command.who[1]} assigned {command.name}"
    subject = getattr(command, "unit", None) or getattr(command, "who", ("", ""))[1]
    return f"{re.sub('(?<=.)([A-Z])', _SPACE_BEFORE, type(command).__name__).lower()} {subject}".strip()
