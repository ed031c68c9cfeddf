"""Each team's threat heatmap, and the cost of each cell that follows from it.

Heat is kept in exact multiples of a small grain. Taking a source's old heat away and adding its new therefore
gives the very map that a rebuild from nothing would, for the price of the sources that changed.
"""

import esper
import numpy as np

from defilade.compiled import I32, Struct, direct, helper, kernel, window
from defilade.ecs.contacts import FADE_LEVELS, fade_level
from defilade.ecs.state import State, contact_of, team_part
from defilade.influence.spread import add_heat, fetch_footprint
from defilade.tactics.planner import Planner


class Influence(Struct):
    state: State
    # For each row of the map, the columns whose heat has changed.
    changed_from: I32
    changed_to: I32
    sources: int

    def __init__(self, state: State) -> None:
        self.state = state
        self.changed_from = np.full(state.grid.height, state.grid.width, np.int32)
        self.changed_to = np.zeros(state.grid.height, np.int32)


@helper
def _add(influence: Influence, team: int, cell: int, strength: float, decay: float, scale: float) -> None:
    if scale == 0 or strength == 0:
        return
    state = influence.state
    footprint = add_heat(state.spread, team_part(state, state.heat, team), cell, strength, decay, scale)
    left, right, changed_from, changed_to = (
        footprint.left,
        footprint.right + 1,
        influence.changed_from,
        influence.changed_to,
    )
    for y in range(footprint.top, footprint.bottom + 1):
        changed_from[y], changed_to[y] = min(changed_from[y], left), max(changed_to[y], right)
    influence.sources += 1


@helper
def _update_cost(influence: Influence, team: int) -> None:
    state, width, weight = influence.state, influence.state.grid.width, influence.state.teams[team].heat_weight
    for y in range(state.grid.height):
        first, count = y * width + influence.changed_from[y], influence.changed_to[y] - influence.changed_from[y]
        if count > 0:
            influence.changed_from[y], influence.changed_to[y] = width, 0
            ground, heat = window(state.ground, first, count), window(state.heat, team * state.cells + first, count)
            cost = window(state.cost, team * state.cells + first, count)
            for index in range(count if weight else 0):
                cost[index] = ground[index] + weight * heat[index]


@kernel
def update_heat(influence: Influence) -> None:
    state = influence.state
    for team in range(len(state.teams)):
        for row in range(state.threat_count):
            threat = state.threats[row]
            if (threat.known_to >> team) & 1:
                _add(
                    influence,
                    team,
                    threat.cell,
                    threat.strength,
                    threat.decay,
                    1.0 * (threat.stage != 0) - threat.heating,
                )
        for row in range(len(state.units)):
            contact = contact_of(state, team, row)
            level = fade_level(state, contact)
            if level == contact.heat_level and (level == 0 or contact.cell == contact.heat_cell):
                continue
            kind, before = state.kinds[state.units[row].kind], contact.heat_level / FADE_LEVELS
            if contact.cell != contact.heat_cell:
                fetch_footprint(state.spread, contact.cell, kind.heat_strength, kind.heat_decay)
                _add(influence, team, contact.heat_cell, kind.heat_strength, kind.heat_decay, -before)
                before = 0.0
            _add(influence, team, contact.cell, kind.heat_strength, kind.heat_decay, level / FADE_LEVELS - before)
            contact.heat_cell, contact.heat_level = contact.cell, level
        _update_cost(influence, team)
    for row in range(state.threat_count):
        state.threats[row].heating = state.threats[row].stage != 0


def clear_heat(state: State) -> None:
    """Start again from nothing, as when terrain has changed the shape of every source's heat."""
    state.heat[...] = 0
    state.cost[...] = state.ground
    state.contacts["heat_level"] = state.threats["heating"] = 0


class InfluenceSystem(esper.Processor):
    def __init__(self, state: State, planner: Planner) -> None:
        self.state, self.planner = state, planner
        self.influence = Influence(state)
        self._update_heat = direct(update_heat, self.influence)

    def process(self, battle: object) -> None:
        if self.state.terrain_changed_at == self.state.tick > 0:
            clear_heat(self.state)
        self._update_heat(self.influence)
        self.planner.forget_layers()
