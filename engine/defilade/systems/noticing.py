"""What each side knows of changes to the map, and of grenades: what it has seen or done, and what the scenario says."""

import math

from defilade.compiled import I64, U8, count_bits, helper, inline, kernel, lowest_bit, window
from defilade.compiled.apart import apart
from defilade.ecs.components import ABSENT, NEVER, NOBODY
from defilade.ecs.events import SMOKE_NOTICED, SMOKING, TERRAIN, TERRAIN_NOTICED, emit, has_room
from defilade.ecs.interrupts import TERRAIN_CHANGED
from defilade.ecs.parts import AimingParts, ArmsPart, BehaviourPart, CombatParts, EventPart, SightParts
from defilade.ecs.schedule import NEEDS_ROOM
from defilade.ecs.state import State, cell_of, now, team_bitmap, team_of, team_sees
from defilade.ecs.tables import EventRow
from defilade.ecs.workspace import key_change
from defilade.grid.edits import ADD_SMOKE, CLEAR_SMOKE, edited_code
from defilade.grid.moves import point_of
from defilade.grid.tiles import SMOKE
from defilade.systems.influence import add_threat_heat, spread_heat, update_cost
from defilade.systems.threats import map_harm

_RETHINK_BEYOND_SIGHT = 8


@helper
def set_known(state: AimingParts, side: int, cell: int, code: int) -> None:
    """Give a side its belief about a cell, and note whether that is true."""
    known, (x, y) = window(state.known_tiles, side * state.cells, state.cells), point_of(cell, state.grid)
    state.teams[side].known_map_key ^= key_change(cell, known[cell], code)
    known[cell], is_wrong = code, int(code != state.tiles[cell])
    word = side * state.bitmap_words + y * state.views.row_words + (x >> 6)
    state.unnoticed[word] = state.unnoticed[word] & ~(1 << (x & 63)) | is_wrong << (x & 63)
    state.sides_behind |= is_wrong << side


@kernel
def believe(state: AimingParts, side: int, cells: I64, codes: U8) -> None:
    """Give a side its belief about each of these cells."""
    for index in range(len(cells)):
        set_known(state, side, cells[index], codes[index])


@helper
def emit_edit(state: EventPart, edit: int, first: int, last: int, known_to: int, is_noticed: bool) -> None:
    """For the area between two corners: that it has changed, or that some teams have found it so."""
    if edit < SMOKE:
        event = emit(state, TERRAIN_NOTICED if is_noticed else TERRAIN, NOBODY, edit, 0.0)
    else:
        event = emit(state, SMOKE_NOTICED if is_noticed else SMOKING, NOBODY, edit & (SMOKE - 1), 0.0)
    event.origin, event.cell, event.known_to = first, last, known_to


@helper
def spread_word(state: AimingParts, edit: int, first: int, last: int, told: int) -> int:
    """Pass an edit of the area between two corners to the teams `told`, and to the sides that see all of it.

    The rest are left to notice it. Returns the teams to which it is news.
    """
    (left, top), (right, bottom), informed = point_of(first, state.grid), point_of(last, state.grid), 0
    for side in range(state.team_count):
        if state.model.relations[side].side != side:
            continue
        known, sees_all = window(state.known_tiles, side * state.cells, state.cells), True
        for y in range(top, bottom + 1):
            for cell in range(y * state.grid.width + left, y * state.grid.width + right + 1):
                sees_all = sees_all and team_sees(state, side, cell)
        knows = sees_all or (told >> side) & 1 != 0
        for y in range(top, bottom + 1):
            for cell in range(y * state.grid.width + left, y * state.grid.width + right + 1):
                code = edited_code(known[cell], edit) if knows else known[cell]
                informed |= state.model.relations[side].allies * (code != known[cell])
                set_known(state, side, cell, code)
    return informed


@helper
def _is_near(state: ArmsPart, event: EventRow, slot: int) -> bool:
    (left, top), (right, bottom) = point_of(event.origin, state.grid), point_of(event.cell, state.grid)
    x, y = point_of(cell_of(state, slot), state.grid)
    gap = max(left - x, x - right, top - y, y - bottom) - 1
    return gap <= math.sqrt(state.weapon[slot].view_reach) + _RETHINK_BEYOND_SIGHT


@helper
def react_to_edits(state: CombatParts, first_event: int) -> None:
    """Interrupt the units that know of the changes in these events. Those nearby choose their positions again."""
    for slot in range(state.slot_count if first_event < state.event_count else 0):
        for number in range(first_event, state.event_count if state.health[slot].alive else 0):
            event, order = state.events[number], state.order[slot]
            if (event.known_to >> team_of(state, slot)) & 1:
                state.alerts[slot].news |= TERRAIN_CHANGED * (event.kind in (TERRAIN, TERRAIN_NOTICED))
                if order.think_at > now(state) and _is_near(state, event, slot):
                    order.think_at = now(state)


@helper
def _learn(state: CombatParts, side: int, cell: int, edit: int) -> None:
    """A run of like cells makes one event."""
    allies, is_tile = state.model.relations[side].allies, edit < SMOKE
    set_known(state, side, cell, edited_code(state.known_tiles[side * state.cells + cell], edit))
    if state.event_count and cell % state.grid.width:
        last = state.events[state.event_count - 1]
        is_like = last.kind == (TERRAIN_NOTICED if is_tile else SMOKE_NOTICED) and last.detail == edit & (SMOKE - 1)
        if is_like and last.tick == now(state) and last.known_to == allies and last.cell == cell - 1:
            last.cell = cell
            return
    emit_edit(state, edit, cell, cell, allies, True)


@inline
def _notice_word(state: CombatParts, side: int, word: int, bits: int, seen: int) -> None:
    first = word // state.views.row_words * state.grid.width + word % state.views.row_words * 64
    while bits:
        cell, is_seen = first + lowest_bit(bits), (seen >> lowest_bit(bits)) & 1 != 0
        bits &= bits - 1
        true, known = state.tiles[cell], state.known_tiles[side * state.cells + cell]
        if is_seen and (true ^ known) & (SMOKE - 1):
            _learn(state, side, cell, true & (SMOKE - 1))
        if (true ^ known) & SMOKE and (is_seen or true < SMOKE):
            _learn(state, side, cell, CLEAR_SMOKE if true < SMOKE else ADD_SMOKE)


@apart
def notice_changes(state: CombatParts, has_smoke_lifted: bool) -> int:
    """Each side learns of the changes that it sees, and that smoke which it knew of has lifted.

    Returns 0, or NEEDS_ROOM to be called again.
    """
    first_event, sides, request = state.event_count, state.sides_behind, 0
    while sides and not request:
        side, left = lowest_bit(sides), 0
        sides &= sides - 1
        unnoticed, visible = team_bitmap(state, state.unnoticed, side), team_bitmap(state, state.visible, side)
        for word in range(len(unnoticed)):
            bits = unnoticed[word] if has_smoke_lifted else unnoticed[word] & visible[word]
            if bits and not request and has_room(state, 2 * count_bits(bits)):  # in order, however little room
                _notice_word(state, side, word, bits, visible[word])
            elif bits:
                request = NEEDS_ROOM
            left |= unnoticed[word]
        state.sides_behind &= ~(int(left == 0) << side)
    react_to_edits(state, first_event)
    return request


@helper
def _scatter(state: BehaviourPart, cell: int, radius: int, teams: int) -> None:
    """Those who hold a position near a grenade choose again, and so may get clear."""
    x, y = point_of(cell, state.grid)
    for slot in range(state.slot_count):
        unit_x, unit_y = point_of(cell_of(state, slot), state.grid)
        is_near = max(abs(unit_x - x), abs(unit_y - y)) <= radius
        if is_near and (teams >> team_of(state, slot)) & 1 and state.order[slot].think_at != NEVER:
            state.order[slot].think_at = state.tick


@helper
def notice_grenades(state: CombatParts) -> None:
    """A grenade is known at first to those who saw it thrown, and then to any who see where it lies."""
    for slot in range(state.threat_count):
        threat = state.threats[slot]
        if not threat.harm_reach or threat.stage == ABSENT:
            continue
        finders = 0
        for team in range(state.team_count):
            if not (threat.known_to >> team) & 1 and team_sees(state, team, threat.cell):
                finders, threat.known_to = finders | 1 << team, threat.known_to | 1 << team
                state.teams[team].threats_changed_at = state.tick
                add_threat_heat(state, team, slot, 1.0 * threat.heating)
                update_cost(state, team)
        if finders:
            map_harm(state)
        if finders or threat.starts_at == state.tick:
            teams = threat.known_to if threat.starts_at == state.tick else finders
            _scatter(state, threat.cell, int(math.sqrt(threat.harm_reach)) + 1, teams)


@kernel
def update_heat(state: SightParts, with_harm: bool) -> None:
    """Bring heat, and if asked danger, up to date with the contacts and the threats."""
    if with_harm:
        map_harm(state)
    spread_heat(state)


def on_known_map(state: State, team: int) -> State:
    """A copy of the state on the map as a team knows it, with the heat and the danger that it would then feel."""
    twin = state.copy()
    twin.tiles[:], twin.map_key = state.known_tiles_of(team), state.known_map_key_of(team)
    twin.heat[:] = twin.air_heat[:] = twin.danger[:] = 0
    twin.contacts["heat_level"] = twin.threats["heating"] = twin.threats["mapped"] = 0
    update_heat(twin.attached(), True)
    return twin
