"""From a scenario and a seed to a battle at tick 0."""

import copy
import functools
import weakref

import esper
import numpy as np

from defilade.behaviours.orders import FIRING_POSITION
from defilade.behaviours.roster import Roster, SquadEntry
from defilade.behaviours.script import Running
from defilade.behaviours.views import Team, Unit
from defilade.compiled import Table, with_row
from defilade.ecs.columns import NOBODY, TARGETING_NAMES, Kind, Objective, TeamRow, UnitRow
from defilade.ecs.components import Body
from defilade.ecs.kinds import kind_fields
from defilade.ecs.state import State
from defilade.ecs.world import World
from defilade.grid.moves import STEPS
from defilade.grid.terrain import Tile
from defilade.scenario.scenario import Scenario, squads_of
from defilade.systems.battle import Battle
from defilade.systems.plugins import make_layer
from defilade.systems.threats import EVERY_TEAM, team_bit
from defilade.tactics.layers import Layers


def _squad_entries(scenario: Scenario) -> list[SquadEntry]:
    spec, teams = scenario.spec, list(scenario.spec.teams)
    ends = np.cumsum(scenario.counts).tolist()
    return [
        SquadEntry(
            teams.index(str(key[1])),
            range(end - count, end),
            squad.unit,
            spec.units[squad.unit],
            None if squad.goal is None else scenario.places.point(squad.goal),
            TARGETING_NAMES.index(squad.targeting),
        )
        for (key, squad), count, end in zip(squads_of(spec), scenario.counts, ends, strict=True)
    ]


def _make_state(scenario: Scenario, squads: list[SquadEntry], seed: int) -> State:
    spec, terrain, counts = scenario.spec, scenario.terrain, scenario.counts
    kind_numbers = {name: number for number, name in enumerate(dict.fromkeys(squad.type_name for squad in squads))}
    kinds = Kind.table(len(kind_numbers))
    for name, number in kind_numbers.items():
        for field, value in kind_fields(spec.units[name], spec.rules.neighbours).items():
            kinds[field][number] = value
    units = UnitRow.table(sum(counts))
    units["cell"] = np.concatenate(scenario.spawn(seed))
    units["team"] = np.repeat([squad.team for squad in squads], counts)
    units["kind"] = np.repeat([kind_numbers[squad.type_name] for squad in squads], counts)
    units["targeting"] = np.repeat([squad.targeting for squad in squads], counts)
    units["crowd"] = np.repeat(counts, counts)
    units["health"], units["alive"] = kinds["health"][units["kind"]], True
    y, x = np.divmod(units["cell"], terrain.width)
    to_middle = np.stack([terrain.width - 1 - 2 * x, terrain.height - 1 - 2 * y], axis=1)
    units["facing"] = (to_middle @ np.transpose(STEPS[:4])).argmax(axis=1)
    teams = TeamRow.table(len(spec.teams))
    teams["heat_weight"] = [team.heat_weight for team in spec.teams.values()]
    teams["size"] = teams["alive"] = np.bincount(units["team"])
    teams["first"] = np.cumsum(teams["size"]) - teams["size"]
    state = State(terrain.copy(), spec.rules, kinds, teams, units)
    state.seed = seed
    return state


def _objectives(scenario: Scenario, roster: Roster) -> Table[Objective]:
    table = Objective.table(0)
    for objective in scenario.spec.objectives:
        left, top, width, height = scenario.places.box(objective.area)
        open_to = sum(team_bit(roster.team_number(name)) for name in set(objective.teams)) or EVERY_TEAM
        table = with_row(
            table,
            left=left,
            top=top,
            width=width,
            height=height,
            points=objective.points,
            open_to=open_to,
            holder=NOBODY,
        )
    return table


def set_up(scenario: Scenario, seed: int, world: World) -> Battle:
    """Make the battle, and its entities in `world`."""
    spec, library, squads = scenario.spec, scenario.library, _squad_entries(scenario)
    roster = Roster(_make_state(scenario, squads, seed), list(spec.teams), squads)
    roster.world = weakref.ref(world)
    for team in range(len(spec.teams)):
        own = {name: functools.partial(make_layer, make, Team(roster, team)) for name, make in library.layers.items()}
        roster.planner.layers.append(Layers(roster.state, team, dict(own)))
    roster.planner.plan(FIRING_POSITION)  # nearly every battle needs it, and the first tick is the busiest
    scripts = []
    with world:
        for (_, squad), entry, arguments in zip(squads_of(spec), squads, scenario.arguments, strict=True):
            function, components = library.behaviour(squad.behaviour), scenario.components_of(squad)
            for row in entry.rows:
                esper.create_entity(Body(row), *(library.make_components(components) if components else ()))
                scripts.append(
                    Running(Unit(roster, row), squad.behaviour, function, copy.deepcopy(arguments) if arguments else {})
                )
        for components in spec.entities:
            esper.create_entity(*library.make_components(components))
        battle = Battle(
            roster,
            scripts,
            _objectives(scenario, roster),
            spec.max_ticks,
            spec.score_to_win,
            list(dict.fromkeys(library.systems.values())),
        )
        for threat in spec.threats:
            spared = NOBODY if threat.team is None else roster.team_number(threat.team)
            for cell in scenario.places.middles(threat.at):
                battle.threats.add(threat, cell, spared, EVERY_TEAM, 0)
    for change in spec.changes:
        for area in scenario.places.boxes(change.area):
            battle.ground.schedule(change.tick, area, Tile.named(change.to))
    for phase in ("perception", "influence"):  # so that teams know at tick 0 what they can see
        battle.systems[phase].process(battle)
    return battle
