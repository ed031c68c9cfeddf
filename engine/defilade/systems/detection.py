"""Who notices whom, where that is not simply all that a side has in view; and reports of it between allies."""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.compiled.apart import apart
from defilade.ecs.chance import DETECTION, REPORT, draw, key_for
from defilade.ecs.components import PRESENT, UNSEEN, Sighting
from defilade.ecs.interrupts import ENEMY_LOST, ENEMY_SEEN
from defilade.ecs.nearby import list_units_near
from defilade.ecs.parts import KnowledgePart
from defilade.ecs.state import State, cell_of, contact_of, extent_of, has_cone, is_foe, team_of, team_sees_unit
from defilade.grid.footprints import cone_from_square, square_at, squared_gap, view_from_square
from defilade.grid.moves import point_of
from defilade.grid.sight import in_view


@helper
def sees_itself(state: KnowledgePart, slot: int, x: int, y: int) -> bool:
    """Whether a cell is in a unit's own view, from where it is now."""
    own_x, own_y = point_of(cell_of(state, slot), state.grid)
    view = view_from_square(state.views, cell_of(state, slot), state.senses[slot].reach, extent_of(state, slot), 0)
    if not in_view(state.views, view, x, y):
        return False
    if not has_cone(state, slot):
        return True
    vision = state.vision[slot]
    return cone_from_square(vision.heading, vision.fov, x - own_x, y - own_y, extent_of(state, slot)) & 1 != 0


@helper
def has_in_view(state: KnowledgePart, slot: int, other: int) -> bool:
    """Whether some cell of another unit is in a unit's own view."""
    left, top, right, bottom = square_at(state.grid, cell_of(state, other), extent_of(state, other))
    for y in range(top, bottom):
        for x in range(left, right):
            if sees_itself(state, slot, x, y):
                return True
    return False


@inline
def _sighting_at(state: KnowledgePart, slot: int, tick: int) -> Sighting:
    """It may be an older one, or another unit's."""
    return state.sightings[slot * state.sighting_room + tick % state.sighting_room]


@inline
def is_sighted(state: KnowledgePart, team: int, slot: int) -> bool:
    """Whether a team sees an enemy in this tick's perception phase, or a plugin shows it."""
    is_revealed = state.tick < contact_of(state, team, slot).revealed_until
    if state.sighting_room:
        return is_revealed or (_sighting_at(state, slot, state.tick).seen_by >> team) & 1 != 0
    return team_sees_unit(state, team, slot) | is_revealed


@inline
def _is_seen_or_just_was(state: KnowledgePart, team: int, slot: int) -> bool:
    seen_at = contact_of(state, team, slot).seen_at
    return seen_at != UNSEEN and seen_at >= state.tick - 1


@helper
def _notices(state: State, slot: int, other: int) -> bool:
    """Once a team has noticed an enemy it keeps it in sight, and nobody overlooks one that is firing."""
    senses, kind = state.senses[slot], state.model.kinds[state.identity[slot].kind]
    gap = squared_gap(
        state.grid, cell_of(state, slot), extent_of(state, slot), cell_of(state, other), extent_of(state, other)
    )
    if gap > senses.reach or not has_in_view(state, slot, other):
        return False
    if _is_seen_or_just_was(state, team_of(state, slot), other) or 0 < state.weapon[other].fired_at >= state.tick - 1:
        return True
    chance = kind.detection * (1 - kind.detection_falloff * math.sqrt(gap) / max(senses.radius, 1.0))
    key = key_for(state.seed, DETECTION, state.tick, state.identity[slot].serial)
    return draw(key, state.identity[other].serial) < chance


@helper
def _who_sees(state: State, other: int, furthest: float) -> int:
    """A bit for each team."""
    health, watchers = state.health[other], state.model.relations[team_of(state, other)].watchers
    is_news, wanted, seen_by = health.alive or state.tick - health.died_at <= state.model.report_every, 0, 0
    for team in range(state.team_count):
        if (watchers >> team) & 1 and (is_news or contact_of(state, team, other).known):
            wanted |= int(team_sees_unit(state, team, other)) << team
    for index in range(list_units_near(state, cell_of(state, other), furthest) if wanted else 0):
        slot = int(state.nearby[index])
        team = team_of(state, slot)
        if ((wanted & ~seen_by) >> team) & 1 and _notices(state, slot, other):
            seen_by |= 1 << team if state.model.has_reports else state.model.relations[team].allies
    return seen_by


@inline
def _is_received(state: State, team: int, senders: int, tick: int) -> bool:
    """A report is of all that a team saw in one tick, and is lost whole."""
    while senders:
        if draw(key_for(state.seed, REPORT, tick, lowest_bit(senders)), team) >= state.model.report_loss:
            return True
        senders &= senders - 1
    return False


@helper
def _receive_reports(state: State, slot: int, tick: int) -> None:
    """Those that were sent of a unit at `tick`. A team that knows better keeps what it knows."""
    sighting = _sighting_at(state, slot, tick)
    if sighting.tick != tick or sighting.serial != state.identity[slot].serial:
        return
    for team in range(state.team_count):
        contact, senders = contact_of(state, team, slot), sighting.seen_by & state.model.relations[team].allies
        is_stale = contact.killed or (contact.noticed_at >= tick and (contact.known or tick > 0))
        if not is_stale and _is_received(state, team, senders & ~(1 << team), tick):
            if not contact.known or contact.cell != sighting.cell:
                state.teams[team].front_moved_at = state.tick
            contact.known, contact.killed, contact.health = sighting.health > 0, sighting.health <= 0, sighting.health
            contact.cell, contact.facing, contact.noticed_at, contact.error = sighting.cell, sighting.facing, tick, 0


@apart
def detect(state: State) -> None:
    """Note this tick's sightings, and deliver the reports that are due. The fog must be up to date."""
    model, furthest = state.model, 0.0
    for slot in range(state.slot_count):
        furthest = max(furthest, state.senses[slot].radius + 3 * model.widest)
    sent_at = state.tick - model.report_delay
    for slot in range(state.slot_count):
        sighting, position, health = _sighting_at(state, slot, state.tick), state.position[slot], state.health[slot]
        is_present = state.identity[slot].status == PRESENT
        sighting.seen_by = _who_sees(state, slot, furthest) if is_present else 0
        sighting.tick, sighting.serial = state.tick, state.identity[slot].serial
        sighting.cell, sighting.facing, sighting.health = position.cell, position.facing, health.points * health.alive
        if is_present and model.has_reports and sent_at >= 0 and sent_at % model.report_every == 0:
            _receive_reports(state, slot, sent_at)


@apart
def alert_those_who_see(state: State) -> None:
    """A unit sees an enemy only if its team has noticed that one. The contacts must be up to date."""
    for slot in range(state.slot_count):
        senses, team, sees_enemy = state.senses[slot], team_of(state, slot), False
        if not state.health[slot].alive:
            continue
        radius = senses.radius + 3 * state.model.widest
        for index in range(list_units_near(state, cell_of(state, slot), radius) if state.teams[team].known else 0):
            other = int(state.nearby[index])
            is_seen = is_foe(state, team, other) and contact_of(state, team, other).seen_at == state.tick
            sees_enemy = sees_enemy or (is_seen and has_in_view(state, slot, other))
        if sees_enemy != senses.sees_enemy:
            senses.sees_enemy = sees_enemy
            state.alerts[slot].news |= ENEMY_SEEN if sees_enemy else ENEMY_LOST
