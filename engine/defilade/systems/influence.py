"""Each team's threat heatmap, and the cost of each cell that follows from it.

Heat is kept in exact multiples of a small grain. Taking a source's old heat away and adding its new therefore
gives the very map that a rebuild from nothing would, for the price of the sources that changed.
"""

from defilade.compiled import helper, window
from defilade.ecs.components import ABSENT
from defilade.ecs.contacts import FADE_LEVELS, fade_level
from defilade.ecs.parts import Basics, KnowledgePart, SightParts
from defilade.ecs.state import contact_of, team_part
from defilade.influence.spread import add_heat, fetch_footprint
from defilade.systems.system import System


@helper
def mark_changed(state: Basics, left: int, top: int, right: int, bottom: int) -> None:
    """Note cells, edges included, whose cost `update_cost` must work out again."""
    changed_from, changed_to = state.work.changed_from, state.work.changed_to
    for y in range(top, bottom + 1):
        changed_from[y], changed_to[y] = min(changed_from[y], left), max(changed_to[y], right + 1)


@helper
def _add(state: KnowledgePart, team: int, cell: int, strength: float, decay: float, reach: int, scale: float) -> None:
    if scale != 0 and strength != 0:
        box = add_heat(state.spread, team_part(state, state.heat, team), cell, strength, decay, reach, scale)
        mark_changed(state, box.left, box.top, box.right, box.bottom)
        state.work.heat_sources += 1


@helper
def add_threat_heat(state: SightParts, team: int, slot: int, scale: float) -> None:
    threat = state.threats[slot]
    if (threat.known_to >> team) & 1:
        _add(state, team, threat.cell, threat.strength, threat.decay, state.turrets[slot].reach, scale)


@helper
def set_enemy_heat(state: KnowledgePart, team: int, slot: int, level: int) -> None:
    """Bring an enemy's heat to this level, at the cell where the team believes it to be."""
    contact, kind = contact_of(state, team, slot), state.model.kinds[state.identity[slot].kind]
    strength, decay, reach = kind.heat_strength, kind.heat_decay, kind.heat_reach
    before = contact.heat_level / FADE_LEVELS
    if contact.cell != contact.heat_cell:
        fetch_footprint(state.spread, contact.cell, strength, decay, reach)
        _add(state, team, contact.heat_cell, strength, decay, reach, -before)
        before = 0.0
    _add(state, team, contact.cell, strength, decay, reach, level / FADE_LEVELS - before)
    contact.heat_cell, contact.heat_level = contact.cell, level


@helper
def update_cost(state: KnowledgePart, team: int) -> None:
    work, width, weight = state.work, state.grid.width, state.teams[team].heat_weight
    for y in range(state.grid.height):
        first, count = y * width + work.changed_from[y], work.changed_to[y] - work.changed_from[y]
        if count > 0:
            work.changed_from[y], work.changed_to[y] = width, 0
            heat = window(state.heat, team * state.cells + first, count)
            for nav in range(state.nav_count):
                ground = window(work.navs[nav].ground, first, count)
                cost = window(state.cost, (team * state.nav_count + nav) * state.cells + first, count)
                for index in range(count):
                    cost[index] = ground[index] + weight * heat[index]


@helper
def spread_heat(state: SightParts) -> int:
    contacts, teams = state.contacts, state.team_count
    for team in range(teams):
        sources = state.work.heat_sources
        for slot in range(state.threat_count):
            threat = state.threats[slot]
            if threat.heating != (threat.stage != ABSENT):
                add_threat_heat(state, team, slot, 1.0 - 2 * threat.heating)
        for slot in range(0 if state.ignores_heat[team] else state.slot_count):
            contact = contacts[slot * teams + team]
            level = fade_level(state, contact)
            if level != contact.heat_level or (level != 0 and contact.cell != contact.heat_cell):
                set_enemy_heat(state, team, slot, level)
        if state.work.heat_sources != sources:
            update_cost(state, team)
    for slot in range(state.threat_count):
        state.threats[slot].heating = state.threats[slot].stage != ABSENT
    return 0


INFLUENCE = System(
    "influence", spread_heat, reads="identity turrets teams ignores_heat", writes="contacts threats heat cost"
)
