"""Each team's threat heatmap, and the cost of each cell that follows from it.

Heat is kept in exact multiples of a small grain. Taking a source's old heat away and adding its new therefore
gives the very map that a rebuild from nothing would, for the price of the sources that changed.
"""

from defilade.compiled import F64, helper, inline, window
from defilade.ecs.components import ABSENT, IN_AIR
from defilade.ecs.contacts import FADE_LEVELS, fade_level
from defilade.ecs.heating import add_kind_heat, fetch_kind_heat, note_heated
from defilade.ecs.model import kind_against
from defilade.ecs.parts import KnowledgePart, SightParts
from defilade.ecs.state import contact_of, team_part
from defilade.grid.footprints import value_on
from defilade.influence.spread import add_heat
from defilade.systems.system import System


@inline
def _heat_at(state: KnowledgePart, team: int, altitude: int) -> F64:
    return team_part(state, state.air_heat if altitude == IN_AIR else state.heat, team)


@helper
def add_threat_heat(state: SightParts, team: int, slot: int, scale: float) -> None:
    threat, turret = state.threats[slot], state.turrets[slot]
    for altitude in range(1 + state.has_air_heat if (threat.known_to >> team) & 1 else 0):
        if scale != 0 and threat.strength != 0 and not turret.cannot_hit >> altitude & 1:
            heat = _heat_at(state, team, altitude)
            note_heated(
                state, add_heat(state.spread, heat, threat.cell, threat.strength, threat.decay, turret.reach, scale)
            )


@helper
def set_enemy_heat(state: KnowledgePart, team: int, slot: int, level: int) -> None:
    """Bring an enemy's heat to this level, at the cell where the team believes it to be."""
    contact = contact_of(state, team, slot)
    for altitude in range(1 + state.has_air_heat):
        kind, heat = kind_against(state.model, state.identity[slot].kind, altitude), _heat_at(state, team, altitude)
        before = contact.heat_level / FADE_LEVELS
        if contact.cell != contact.heat_cell:
            fetch_kind_heat(state, kind, contact.cell)
            add_kind_heat(state, heat, kind, contact.heat_cell, -before, True)
            before = 0.0
        add_kind_heat(state, heat, kind, contact.cell, level / FADE_LEVELS - before, True)
    contact.heat_cell, contact.heat_level = contact.cell, level


@helper
def update_cost(state: KnowledgePart, team: int) -> None:
    work, width, weight = state.work, state.grid.width, state.teams[team].heat_weight
    for y in range(state.grid.height):
        first, count = y * width + work.changed_from[y], work.changed_to[y] - work.changed_from[y]
        if count > 0:
            work.changed_from[y], work.changed_to[y] = width, 0
            for nav in range(state.nav_count):
                whole, extent = (
                    _heat_at(state, team, work.navs[nav].altitude & state.has_air_heat),
                    work.navs[nav].extent,
                )
                heat = window(whole, first, count)
                ground = window(work.navs[nav].ground, first, count)
                cost = window(state.cost, (team * state.nav_count + nav) * state.cells + first, count)
                for index in range(0 if extent else count):
                    cost[index] = ground[index] + weight * heat[index]
                for index in range(count if extent else 0):
                    cost[index] = ground[index] + weight * value_on(state.grid, whole, first + index, extent)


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
    "influence", spread_heat, reads="identity turrets teams ignores_heat", writes="contacts threats heat air_heat cost"
)
