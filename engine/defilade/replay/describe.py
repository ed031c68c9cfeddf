"""Putting a scenario, an order or a command into a replay's own words."""

import functools
import re

import msgspec
import numpy as np

from defilade.battle import commands
from defilade.battle.battle import Battle
from defilade.ecs.components import (
    ADVANCE,
    ATTACK,
    FACE,
    FOREVER,
    HOLD,
    HOLD_FIRE,
    MARCH,
    MOVE,
    NOBODY,
    OPEN,
    ORDER_NAMES,
    SNEAKING,
    STEERED,
    TAKE,
    TOGETHER,
    USE,
    WAIT,
)
from defilade.ecs.formations import formation_of
from defilade.ecs.interrupts import Event
from defilade.grid.angles import COMPASS, HEADINGS
from defilade.grid.moves import NOWHERE
from defilade.grid.relief import HEIGHT_GRAIN
from defilade.replay.format import VERSION, Header, ObjectiveInfo, SquadInfo, TeamInfo, TypeInfo
from defilade.replay.release import release

_SPACE_BEFORE = r" \1"


def header_of(battle: Battle) -> Header:
    scenario, spec, state, model = battle.scenario, battle.scenario.spec, battle.state, battle.state.model
    types = []
    for name, unit, kind in zip(model.type_names, model.types, np.asarray(model.kinds), strict=True):
        reach, splash = (unit.main_weapon.range, unit.main_weapon.splash) if unit.main_weapon else (0, 0)
        heat = float(kind["heat_strength"]), float(kind["heat_decay"])
        types.append(TypeInfo(name, unit.health, unit.speed, unit.sight, reach, splash, *heat))
    squads = [SquadInfo(plan.team, plan.kind, plan.size, plan.spec.behaviour) for plan in battle.blueprint.squads]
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
        heights=np.rint(model.heights / HEIGHT_GRAIN).astype("<i4").tobytes(),
    )


@functools.cache
def describe_events(events: int) -> str:
    return ", ".join(str(event.name).lower().replace("_", " ") for event in Event(events))


def _describe_aim(battle: Battle, slot: int) -> str:
    roster, order = battle.roster, battle.state.columns.order
    kind, reach, goal, quarry = order.kind[slot], order.goal_reach[slot], order.goal[slot], order.quarry[slot]
    if kind == FACE and reach:
        return f" {COMPASS[HEADINGS.index(reach - 1)] if reach - 1 in HEADINGS else f'{reach - 1}°'}"
    aim = "nothing" if goal == NOWHERE else str(roster.point_at(goal))
    if quarry != NOBODY:
        aim = roster.name_of(battle.state.columns.identity.key[quarry])
    return f" {roster.model.weapon_names[reach]} at {aim}" if kind == USE else f" {'at ' * (kind == OPEN)}{aim}"


def describe_order(battle: Battle, slot: int) -> str:
    roster, columns = battle.roster, battle.state.columns
    order = columns.order
    kind, ticks, until = order.kind[slot], order.ticks[slot], order.until[slot]
    if kind == STEERED:
        return "step and fire as told"
    words: str = ORDER_NAMES[kind].replace("_", " the ")
    if kind in (MOVE, ADVANCE, MARCH) and order.goal[slot] != NOWHERE:
        words += f" to {roster.point_at(order.goal[slot])}"
        words += f" in {formation_of(order.think_every[slot])}" * (kind == MARCH)
    elif kind in (TAKE, HOLD):
        words += f" the position that {roster.librarian.catalogue.queries[order.plan[slot]].name!r} chooses"
    elif kind == ATTACK and order.quarry[slot] != NOBODY:
        words += f" {roster.name_of(columns.identity.key[order.quarry[slot]])}"
    elif kind in (USE, FACE, OPEN):
        words += _describe_aim(battle, slot)
    if ticks != FOREVER:
        words += f" for {'' if kind == WAIT else 'up to '}{ticks} ticks"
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
        case commands.AddThreat():
            return f"threat at {command.at}"
        case commands.OrderMove():
            return f"{command.unit} sent to {command.to}"
        case commands.Spawn():
            return f"{command.unit_type} spawned at {command.at}"
        case commands.GiveOrder():
            return f"{command.who[1]} ordered to {ORDER_NAMES[command.order.kind]}"
        case commands.Reveal():
            return f"{command.who[1]} revealed to {command.to}"
        case commands.Assign():
            return f"{command.who[1]} assigned {command.name}"
    subject = getattr(command, "unit", None) or getattr(command, "who", ("", ""))[1]
    return f"{re.sub('(?<=.)([A-Z])', _SPACE_BEFORE, type(command).__name__).lower()} {subject}".strip()
