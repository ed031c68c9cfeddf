"""Putting a scenario, an order or a command into a replay's own words."""

import functools

import msgspec

from defilade.behaviours.orders import FOREVER, Order
from defilade.behaviours.roster import Roster
from defilade.ecs.columns import ADVANCE, ATTACK, HOLD, HOLD_FIRE, MOVE, ORDER_NAMES, TAKE, WAIT
from defilade.ecs.events import Event
from defilade.ecs.kinds import kind_fields
from defilade.replay.format import Header, ObjectiveInfo, SquadInfo, TeamInfo, TypeInfo
from defilade.scenario.commands import AddThreat, Command, SetTile
from defilade.scenario.scenario import squads_of
from defilade.simulation import Simulation


def header_of(sim: Simulation) -> Header:
    scenario, spec = sim.scenario, sim.scenario.spec
    types = []
    for name, unit in spec.units.items():
        kind = kind_fields(unit, spec.rules.neighbours)
        splash = unit.weapon.splash if unit.weapon else 0
        types.append(
            TypeInfo(
                name,
                unit.health,
                unit.speed,
                unit.sight,
                kind["range"],
                splash,
                kind["heat_strength"],
                kind["heat_decay"],
            )
        )
    type_numbers = {name: number for number, name in enumerate(spec.units)}
    squads = [
        SquadInfo(entry.team, type_numbers[squad.unit], len(entry.rows), squad.behaviour)
        for (_, squad), entry in zip(squads_of(spec), sim.battle.roster.squads, strict=True)
    ]
    return Header(
        name=scenario.name,
        seed=sim.seed,
        first_tick=sim.tick,
        width=sim.terrain.width,
        height=sim.terrain.height,
        tiles=sim.terrain.tiles.tobytes(),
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
        first_tiles=scenario.terrain.tiles.tobytes() if sim.terrain.version else b"",
        marks={rule: [cells.tolist() for cells in objects] for rule, objects in scenario.places.marks.items()},
    )


@functools.cache
def describe_events(events: int) -> str:
    return ", ".join(str(event.name).lower().replace("_", " ") for event in Event(events))


def describe_order(order: Order, roster: Roster) -> str:
    words = ORDER_NAMES[order.kind]
    if order.kind in (MOVE, ADVANCE) and order.goal is not None:
        words += f" to ({int(order.goal[0])}, {int(order.goal[1])})"
    elif order.kind in (TAKE, HOLD) and order.query is not None:
        words += f" the position that {order.query.name!r} chooses"
    elif order.kind == ATTACK:
        words += f" {roster.name_of(order.target)}"
    if order.ticks != FOREVER:
        words += f" for {'' if order.kind == WAIT else 'up to '}{order.ticks} ticks"
    if order.until:
        words += f", until {describe_events(order.until)}"
    return words + ", holding fire" * (order.targeting == HOLD_FIRE)


def describe_command(command: Command) -> str:
    if isinstance(command, SetTile):
        return f"{command.tile} at {command.area[:2]}"
    return f"threat at {command.at}" if isinstance(command, AddThreat) else f"{command.unit} sent to {command.to}"
