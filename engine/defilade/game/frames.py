"""The kernels of an update: lift every unit, put down those that the game names, and run a battle's systems.

A unit that is put down is `alive`.
"""

from defilade.compiled import F64, I64, helper, kernel
from defilade.ecs.components import FREE, NOBODY, NONE, PRESENT, TOGETHER
from defilade.ecs.contacts import sector_index
from defilade.ecs.parts import KnowledgePart, NavigationParts, RoutePart, UnitPart
from defilade.ecs.state import (
    State,
    can_claim,
    can_stand,
    cell_of,
    contact_of,
    extent_of,
    flip_presence,
    nav_of,
    set_claim,
    team_of,
)
from defilade.ecs.workspace import SECTOR_BITS
from defilade.game.setting import OURS, THEIRS
from defilade.grid.footprints import square_at
from defilade.grid.moves import NOWHERE, point_of
from defilade.systems.facing import heading_to, set_heading
from defilade.systems.influence import set_enemy_heat, spread_heat, update_cost
from defilade.systems.perception import perceive
from defilade.systems.threats import free_ended_threats, update_stages
from defilade.tactics.friendly import recheck_friends, update_stacked


@helper
def reserve(state: RoutePart, slot: int, cell: int) -> None:
    """Claim a cell for a friend, wherever it then goes. NOWHERE gives that up."""
    set_claim(state, slot, cell)
    state.claim[slot].is_chosen = cell != NOWHERE


@helper
def _lift(state: UnitPart, slot: int) -> None:
    """Whole words of the bitmaps are emptied: a game's units may share a cell, so bits cannot be flipped back."""
    left, top, right, bottom = square_at(state.grid, cell_of(state, slot), extent_of(state, slot))
    for y in range(top, bottom):
        for x in range(left, right):
            word = y * state.views.row_words + (x >> 6)
            state.anyone[word] = state.presence[word] = state.presence[THEIRS * state.bitmap_words + word] = 0
            state.occupant[y * state.grid.width + x] = NOBODY
    state.health[slot].alive = False


@helper
def _occupy(state: UnitPart, slot: int) -> None:
    """Of those that share a cell, the first is its occupant. A unit can be listed behind only one other."""
    left, top, right, bottom = square_at(state.grid, cell_of(state, slot), extent_of(state, slot))
    state.next_on_cell[slot], is_listed = 0, False
    for y in range(top, bottom):
        for cell in range(y * state.grid.width + left, y * state.grid.width + right):
            first = state.occupant[cell]
            if first == NOBODY:
                state.occupant[cell] = slot
                flip_presence(state, team_of(state, slot), cell)
            elif not is_listed:
                state.next_on_cell[slot], state.next_on_cell[first] = state.next_on_cell[first], slot + 1
                state.shares_cells = is_listed = True


@kernel
def lift_all(state: RoutePart) -> None:
    state.shares_cells = False
    for slot in range(state.slot_count):
        _lift(state, slot)
        if not state.claim[slot].is_chosen:
            set_claim(state, slot, NOWHERE)


@kernel
def put_down(state: KnowledgePart, slots: I64, cells: I64, headings: I64, health: F64, is_revealed: bool) -> None:
    for index in range(len(slots)):
        slot, cell = slots[index], cells[index]
        heading = headings[index] if len(headings) else NONE
        if heading == NONE:
            heading = heading_to(state, slot, cell)
        if heading != NONE:
            set_heading(state, slot, heading)
        if cell != cell_of(state, slot):
            state.movement[slot].moved_at = state.tick - 1
        state.position[slot].cell, state.health[slot].alive = cell, True
        full = state.model.kinds[state.identity[slot].kind].health
        state.health[slot].points = min(health[index], full) if len(health) else full
        _occupy(state, slot)
        if team_of(state, slot) == OURS:
            state.movement[slot].manner = TOGETHER  # so that FRIENDS can be any of them
        else:
            state.senses[slot].reach = 0  # nobody asks what the enemy sees
            contact_of(state, OURS, slot).revealed_until = state.tick + is_revealed


@helper
def _perceive(state: State) -> None:
    """An enemy that was not put down is neither in view nor dead, so it is kept from the system, and just ages."""
    is_remembered, team = state.found, state.teams[OURS]
    for slot in range(state.slot_count):
        contact, is_absent = contact_of(state, OURS, slot), not state.health[slot].alive
        is_remembered[slot] = is_absent and contact.known != 0 and state.tick - contact.noticed_at <= state.model.memory
        contact.known &= not is_absent
        if contact.seen_at == state.tick:  # by an earlier update, as this one took no time
            contact.seen_at -= 1
    perceive(state)
    for slot in range(state.slot_count):
        if is_remembered[slot]:
            contact = contact_of(state, OURS, slot)
            x, y = point_of(contact.cell, state.grid)
            sector = sector_index(state, OURS, x >> SECTOR_BITS, y >> SECTOR_BITS)
            contact.known, contact.next_in_sector, state.sectors[sector] = True, state.sectors[sector] - 1, slot + 1
            team.known += 1
    team.met_at = team.stirred_at = state.tick  # searches and standoffs are the game's own affair


@helper
def _keep_claims(state: NavigationParts) -> None:
    """Those of friends who have gone end, and a friend who has taken no cell holds the one that it is in."""
    for slot in range(state.slot_count):
        if not state.health[slot].alive:
            reserve(state, slot, NOWHERE)
    for slot in range(state.slot_count):
        is_idle = state.health[slot].alive and team_of(state, slot) == OURS and state.claim[slot].cell == NOWHERE
        if is_idle and can_claim(state, slot, cell_of(state, slot)):
            set_claim(state, slot, cell_of(state, slot))


@helper
def _list_forgotten(state: KnowledgePart) -> None:
    """Free the slots of those that were not put down and are not remembered. Their heat must be gone."""
    for slot in range(state.slot_count):
        unit = state.identity[slot]
        if unit.status == PRESENT and not (state.health[slot].alive or contact_of(state, OURS, slot).known):
            unit.status, unit.next_free, state.first_free = FREE, state.first_free, slot
            state.listing[state.listed] = slot
            state.listed += 1


@kernel
def refresh(state: State, is_new_frame: bool) -> None:
    """Work out what follows from the units, hazards and tiles. Lists the units and hazards that are gone for good."""
    state.listed = state.expired_count = state.event_count = 0
    for slot in range(state.slot_count):
        claim = state.claim[slot].cell
        if claim != NOWHERE and not can_stand(nav_of(state, slot), claim):
            reserve(state, slot, NOWHERE)
    if is_new_frame:
        _perceive(state)
        _keep_claims(state)
    update_stages(state)
    spread_heat(state)
    free_ended_threats(state)
    if is_new_frame:
        _list_forgotten(state)
    recheck_friends(state)
    update_stacked(state, OURS)


@kernel
def lift_for_new_type(state: NavigationParts, slot: int, kind: int) -> None:
    """Take a unit and its heat off our map, before its type changes. A change of size ends its claim."""
    set_enemy_heat(state, OURS, slot, 0)
    update_cost(state, OURS)
    _lift(state, slot)
    if state.model.kinds[kind].extent != extent_of(state, slot):
        reserve(state, slot, NOWHERE)
        state.position[slot].extent = state.model.kinds[kind].extent
