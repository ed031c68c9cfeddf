"""What each team sees and remembers."""

from defilade.compiled import helper, kernel, prefetch, window
from defilade.ecs.columns import UnitRow
from defilade.ecs.contacts import sector_index
from defilade.ecs.events import ENEMY_LOST, ENEMY_SEEN
from defilade.ecs.state import SECTOR_BITS, State, contact_of, team_board
from defilade.grid.cache import entry_for, entry_index
from defilade.grid.moves import point_of
from defilade.grid.sight import bit_at, view_from, words_across
from defilade.systems.compiled import CompiledSystem

_CACHED_VIEWS = 256
_AHEAD = 6


@helper
def _look(state: State, unit: UnitRow) -> bool:
    """Add a unit's view to its team's, and return whether an enemy is in it."""
    views, stride = state.views, state.views.row_words
    view = view_from(views, unit.cell, state.kinds[unit.kind].sight_reach)
    visible, friends = team_board(state, state.visible, unit.team), team_board(state, state.presence, unit.team)
    everyone = team_board(state, state.presence, len(state.teams))
    words, across = window(views.cache.words, view.start, view.length), words_across(view)
    enemies = 0
    for column in range(across):
        word = view.top * stride + (view.left >> 6) + column
        for index in range(column, len(words), across):
            visible[word] |= words[index]
            enemies |= words[index] & (everyone[word] ^ friends[word])
            word += stride
    return enemies != 0


@kernel
def update_fog(state: State, team: int) -> None:
    side = state.teams[team]
    visible, explored = team_board(state, state.visible, team), team_board(state, state.explored, team)
    for word in range(len(visible)):
        visible[word] = 0
    for row in range(side.first, side.first + side.size):
        unit = state.units[row]
        # A large army's views outgrow the processor's cache: fetch an entry, and later its words, ahead of time.
        if side.size > _CACHED_VIEWS and row + 2 * _AHEAD < len(state.units):
            cache, soon, later = state.views.cache, state.units[row + _AHEAD], state.units[row + 2 * _AHEAD]
            prefetch(cache.entries, entry_index(cache, later.cell, state.kinds[later.kind].sight_reach))
            view = entry_for(cache, soon.cell, state.kinds[soon.kind].sight_reach)
            for word in range(view.start, view.start + view.length + 7, 8):
                prefetch(cache.words, word)
        if unit.alive:
            sees_enemy = _look(state, unit)
            if sees_enemy != unit.sees_enemy:
                unit.sees_enemy = sees_enemy
                unit.events |= ENEMY_SEEN if sees_enemy else ENEMY_LOST
    for word in range(len(visible)):
        explored[word] |= visible[word]


@helper
def _update_contacts(state: State, team: int) -> None:
    side, visible, grid = state.teams[team], team_board(state, state.visible, team), state.grid
    for sector in range(sector_index(state, team, 0, 0), sector_index(state, team + 1, 0, 0)):
        state.sectors[sector] = 0
    side.known = 0
    for row in range(len(state.units)):
        if side.first <= row < side.first + side.size:
            continue
        enemy, contact = state.units[row], contact_of(state, team, row)
        x, y = point_of(enemy.cell, grid)
        in_view = bit_at(visible, state.views.row_words, x, y)
        if in_view and enemy.alive:
            contact.known, contact.cell, contact.facing, contact.health = True, enemy.cell, enemy.facing, enemy.health
            contact.seen_at = contact.noticed_at = state.tick
        elif not contact.known:
            continue
        elif not enemy.alive and (in_view or contact.seen_at == state.tick - 1):
            contact.known, contact.killed = False, True
        elif state.tick - contact.noticed_at > state.memory:
            contact.known = False
        if contact.known:
            x, y = point_of(contact.cell, grid)
            sector = sector_index(state, team, x >> SECTOR_BITS, y >> SECTOR_BITS)
            contact.next_in_sector = state.sectors[sector] - 1
            state.sectors[sector] = row + 1
            side.known += 1


@kernel
def _perceive(state: State) -> None:
    for team in range(len(state.teams)):
        update_fog(state, team)
        _update_contacts(state, team)


class PerceptionSystem(CompiledSystem):
    def __init__(self, state: State) -> None:
        super().__init__(_perceive, state)
