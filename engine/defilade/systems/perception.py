"""What each team sees and remembers."""

from defilade.compiled import copy_items, helper, inline, prefetch, window
from defilade.ecs.contacts import sector_index
from defilade.ecs.events import has_room
from defilade.ecs.interrupts import ENEMY_LOST, ENEMY_SEEN
from defilade.ecs.parts import CombatParts, KnowledgePart
from defilade.ecs.schedule import BETWEEN_TICKS, NEEDS_ROOM
from defilade.ecs.state import (
    State,
    cell_of,
    contact_of,
    extent_of,
    has_cone,
    side_of,
    team_bitmap,
    team_of,
)
from defilade.ecs.workspace import SECTOR_BITS
from defilade.grid.cache import Entry, entry_for, fetch_entry
from defilade.grid.footprints import cone_from_square, view_from_square
from defilade.grid.moves import point_of
from defilade.grid.sight import words_across
from defilade.systems.coverage import reopen
from defilade.systems.detection import alert_those_who_see, detect, is_sighted
from defilade.systems.hearing import listen
from defilade.systems.noticing import notice_changes, notice_grenades
from defilade.systems.system import System

_STANDOFF_OUTLASTS = 60  # ticks without a contact, or hiding until an enemy is forgotten would begin it afresh
_CACHED_VIEWS = 64
_AHEAD = 6


@helper
def _look_through_cone(state: KnowledgePart, slot: int, view: Entry) -> bool:
    vision, (x, y), across = state.vision[slot], point_of(cell_of(state, slot), state.grid), words_across(view)
    visible = team_bitmap(state, state.visible, side_of(state, slot))
    friends, enemies = team_bitmap(state, state.presence, team_of(state, slot)), 0
    for index in range(view.length):
        row, column = view.top + index // across, (view.left >> 6) + index % across
        word, seen = row * state.views.row_words + column, state.views.cache.words[view.start + index]
        seen &= cone_from_square(vision.heading, vision.fov, 64 * column - x, row - y, extent_of(state, slot))
        visible[word] |= seen
        enemies |= seen & (state.anyone[word] ^ friends[word])
    return enemies != 0


@inline
def _look(state: KnowledgePart, slot: int) -> bool:
    """Add a unit's view to its side's, and return whether an enemy is in it."""
    views, stride = state.views, state.views.row_words
    view = view_from_square(views, cell_of(state, slot), state.senses[slot].reach, extent_of(state, slot), 0)
    if has_cone(state, slot):
        return _look_through_cone(state, slot, view)
    visible = team_bitmap(state, state.visible, side_of(state, slot))
    friends = team_bitmap(state, state.presence, team_of(state, slot))
    words, across, anyone = window(views.cache.words, view.start, view.length), words_across(view), state.anyone
    enemies = 0
    if across == stride:  # whole rows, so one plain loop, which is vectorised
        first = view.top * stride
        for index in range(len(words)):
            visible[first + index] |= words[index]
            enemies |= words[index] & (anyone[first + index] ^ friends[first + index])
        return enemies != 0
    for column in range(across):
        word = view.top * stride + (view.left >> 6) + column
        for index in range(column, len(words), across):
            visible[word] |= words[index]
            enemies |= words[index] & (anyone[word] ^ friends[word])
            word += stride
    return enemies != 0


@inline
def fetch_views_after(state: KnowledgePart, slot: int) -> None:
    """An army's views outgrow the processor's cache: fetch an entry, and later its words, ahead of time."""
    cache, soon, later = state.views.cache, slot + _AHEAD, slot + 2 * _AHEAD
    if state.slot_count > _CACHED_VIEWS and later < state.slot_count and state.health[soon].alive:
        fetch_entry(cache, cell_of(state, later), state.senses[later].reach)
        view = entry_for(cache, cell_of(state, soon), state.senses[soon].reach)
        for word in range(view.start, view.start + view.length + 7, 8):
            prefetch(cache.words, word)


@helper
def update_fog(state: CombatParts) -> None:
    visible, explored, count = state.visible, state.explored, state.slot_count
    for word in range(len(visible)):
        visible[word] = 0
    for slot in range(count):
        fetch_views_after(state, slot)
        if state.health[slot].alive:
            sees_enemy = _look(state, slot)
            if sees_enemy != state.senses[slot].sees_enemy and not state.sighting_room:
                state.senses[slot].sees_enemy = sees_enemy
                state.alerts[slot].news |= ENEMY_SEEN if sees_enemy else ENEMY_LOST
    for team in range(state.team_count if state.model.has_allies else 0):
        side = state.model.relations[team].side
        if side != team:
            copy_items(team_bitmap(state, visible, team), team_bitmap(state, visible, side))
    for word in range(len(visible)):
        explored[word] |= visible[word]


@inline
def _update_contact(state: KnowledgePart, team: int, slot: int) -> None:
    position, health, contact, tick = (
        state.position[slot],
        state.health[slot],
        contact_of(state, team, slot),
        state.tick,
    )
    if not (health.alive or contact.known):
        return
    in_view = is_sighted(state, team, slot)
    if in_view and health.alive:
        if contact.seen_at != tick - 1 or contact.cell != position.cell:
            state.teams[team].front_moved_at = tick
            contact.moved_at = tick - 1 if contact.seen_at == tick - 1 else contact.moved_at
        contact.known, contact.cell, contact.facing = True, position.cell, position.facing
        contact.health, contact.killed, contact.error = health.points, False, 0
        contact.seen_at = contact.noticed_at = tick
    elif not contact.known:
        return
    elif not health.alive and (in_view or contact.seen_at == tick - 1):
        contact.known, contact.killed, state.teams[team].front_moved_at = False, True, tick
    elif tick - contact.noticed_at > state.model.memory:
        contact.known = False
        reopen(state, team, contact.cell)
    if contact.known:
        if not in_view and contact.noticed_at == tick - 1:  # it has just slipped away, or given itself away
            state.teams[team].front_moved_at = tick
        x, y = point_of(contact.cell, state.grid)
        sector = sector_index(state, team, x >> SECTOR_BITS, y >> SECTOR_BITS)
        contact.next_in_sector = state.sectors[sector] - 1
        state.sectors[sector] = slot + 1
        state.teams[team].known += 1


@helper
def perceive(state: State) -> int:
    listens = state.has_hearing and state.phase != BETWEEN_TICKS
    update_fog(state)  # all before `listen` can be done twice
    if (state.sides_behind and notice_changes(state, False)) or (listens and not has_room(state, state.slot_count)):
        return NEEDS_ROOM
    notice_grenades(state)
    if state.sighting_room:
        detect(state)
    if listens:
        listen(state)
    sectors, teams = state.sectors, state.team_count
    for sector in range(len(sectors)):
        sectors[sector] = 0
    for team in range(state.team_count):
        state.teams[team].known = 0
    for slot in range(state.slot_count):
        watchers = state.model.relations[team_of(state, slot)].watchers
        for team in range(teams):
            if (watchers >> team) & 1:
                _update_contact(state, team, slot)
    if state.sighting_room:
        alert_those_who_see(state)
    for team in range(teams):
        side = state.teams[team]
        if side.known:
            side.alerted_at = state.tick if side.met_at < state.tick - 1 else side.alerted_at
            side.met_at = state.tick
        elif side.met_at == 0 or state.tick - side.met_at > _STANDOFF_OUTLASTS:
            side.stirred_at = state.tick
    return 0


PERCEPTION = System(
    "perception",
    perceive,
    reads="identity position health vision movement weapon spares turrets occupant presence anyone tiles next_on_cell",
    writes="senses alerts visible explored swept contacts sectors teams hearing events order known_tiles unnoticed "
    "threats heat air_heat cost danger harm harmed_by sightings nearby",
)
