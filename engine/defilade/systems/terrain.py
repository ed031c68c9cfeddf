"""Doors that open, walls that fall, and smoke. A cell is never closed on a unit: it closes once the unit has left."""

import math
from collections.abc import Sequence

import numpy as np

from defilade.compiled import I32, U8, Table, copy_items, direct, helper, inline, kernel, window
from defilade.compiled.apart import load
from defilade.compiled.indirect import address_of, ask_at, call_at
from defilade.ecs.components import NOBODY, NONE
from defilade.ecs.edit_queue import EditQueue, EditRow, add_cell, add_edit, area_of, has_room_for
from defilade.ecs.events import has_room
from defilade.ecs.heating import mark_changed
from defilade.ecs.model import kind_against
from defilade.ecs.orders import DECIDES_ONCE, GOES_TO_GOAL
from defilade.ecs.parts import AimingParts, CombatParts, MapPart, NavigationParts, SightParts, UnitPart
from defilade.ecs.schedule import NEEDS_ROOM, NEEDS_TERRAIN
from defilade.ecs.state import (
    State,
    cell_of,
    contact_of,
    cost_of,
    extent_of,
    has_step,
    nav_of,
    now,
    report_from_here,
    steps_of,
)
from defilade.ecs.tables import ChangeRow, Cloud
from defilade.ecs.workspace import NO_MAP, follow_codes, follow_map, key_change
from defilade.grid.areas import AREA_NUMBERS, box_round
from defilade.grid.checks import Area
from defilade.grid.edits import CLEAR_SMOKE, Edit, edited_code
from defilade.grid.links import LinkStep
from defilade.grid.moves import NOWHERE, Grid, can_reach, cost_between, point_of, squared_distance
from defilade.grid.tiles import SMOKE
from defilade.systems.impacts import gather_edits
from defilade.systems.influence import add_threat_heat, set_enemy_heat, spread_heat, update_cost
from defilade.systems.noticing import believe, emit_edit, notice_changes, react_to_edits, spread_word
from defilade.systems.system import System
from defilade.systems.threats import clear_harm, make_room_for_threat, map_harm
from defilade.tactics.plan_tables import make_room_for_links

# The stages of `edit_terrain`, in order; and the only one for a game, which writes the tiles itself.
_GATHER, _APPLY, _ANNOUNCE, _NOTICE, _FOLLOW_ONLY = range(5)
_BEGUN = -1  # no other system leaves this in the cursor


@inline
def _is_due(state: AimingParts) -> bool:
    is_due = state.next_change <= state.tick or state.has_impacts != 0
    for number in range(state.cloud_count):
        is_due |= state.clouds[number].ends_at <= state.tick
    for number in range(state.change_count):
        change = state.changes[number]
        is_due |= not change.held or state.occupant[change.top * state.grid.width + change.left] == NOBODY
    return is_due


@helper
def update_terrain(state: State) -> int:
    """The cursor says only that it has begun; the queue of edits knows how far it has got."""
    if state.cursor != _BEGUN:
        if not _is_due(state):
            return 0
        if not state.model.edit_terrain:
            return NEEDS_TERRAIN
        queue, state.cursor = state.work.edits, _BEGUN
        queue.stage, queue.cursor, queue.pending.count, queue.made.count, queue.old_key = _GATHER, 0, 0, 0, NO_MAP
    return ask_at(state.model.edit_terrain, (state,))


def link_terrain(state: State) -> None:
    """Load the code that changes terrain, and compile it if need be."""
    if not state.model.edit_terrain:
        load(notice_changes)
        state.model.follow_codes = address_of(follow_codes)
        state.model.follow_map = address_of(follow_map)
        state.model.edit_terrain = address_of(edit_terrain)


def meet_terrain_needs(state: State) -> None:
    """For a kernel that has returned NEEDS_TERRAIN."""
    link_terrain(state)
    queue = state.work.edits
    queue.make_room()
    more_changes, wants_threat, queue.changes_wanted, queue.wants_threat = (
        queue.changes_wanted,
        queue.wants_threat,
        0,
        0,
    )
    state.make_room("change_count", more_changes)
    state.make_room("cloud_count")
    if wants_threat:
        make_room_for_threat(state)


def put_off(state: State, area: Area, tile: int, held: bool = False) -> None:
    """Leave a change for the next terrain phase."""
    left, top, width, height = area
    state.append("changes", ChangeRow.row(left=left, top=top, width=width, height=height, tile=tile, held=held))


def change_terrain(state: State, edits: Sequence[Edit]) -> None:
    """Make changes now. Those that are waiting go on waiting."""
    _run_from(state, _APPLY, edits)


def follow_tiles(state: State, areas: Sequence[Area]) -> None:
    """Bring all that follows from the tiles up to date, after they were written in these areas. It tells nobody."""
    _run_from(state, _FOLLOW_ONLY, [(area, 0) for area in areas])  # only routes and events mind which tile it is


def _run_from(state: State, stage: int, edits: Sequence[Edit]) -> None:
    link_terrain(state.attached())
    queue = state.work.edits
    queue.stage, queue.cursor, queue.pending.count, queue.made.count, queue.old_key = stage, 0, 0, 0, NO_MAP
    listed = queue.pending if stage == _APPLY else queue.made
    listed.count = listed.wanted = len(edits)
    queue.make_room()
    listed.rows[: len(edits)] = EditRow.table_of([EditRow.of(area, tile, 0) for area, tile in edits])
    while request := direct(edit_terrain)(state):
        if request == NEEDS_ROOM:
            state.make_event_room()
        else:
            meet_terrain_needs(state)


def lay_map(state: State, codes: U8, links: Table[LinkStep], smoke_until: I32) -> None:
    """Give a state that has no heat yet this map, known to every side, with smoke that lifts at these ticks."""
    first, shape = state.model.terrain.codes.ravel(), state.model.terrain.shape
    state.set_links(links)
    make_room_for_links(state)
    state.tiles[:], state.smoke_until[:], state.teams["known_map_key"] = codes, smoke_until, state.links_key
    if len(changed := np.flatnonzero(codes != first)):
        for side in set(state.model.side_numbers):
            believe(state, side, changed, codes[changed])
    state.map_key = state.known_map_key_of(0)
    state.reset_costs()
    for ends_at in np.unique(smoke_until[smoke_until > 0]).tolist() if len(changed) else ():
        left, top, width, height = box_round((smoke_until == ends_at).reshape(shape)) or (0, 0, 0, 0)
        state.append("clouds", Cloud.row(left=left, top=top, width=width, height=height, ends_at=ends_at))


@inline
def _is_blocked(state: UnitPart, cell: int, tile: int) -> bool:
    """Whether a unit is on a cell, and could not stand on this tile."""
    return tile < SMOKE and state.occupant[cell] != NOBODY and not nav_of(state, state.occupant[cell]).can_stand[tile]


@helper
def _release(state: MapPart, edit: EditRow) -> None:
    """Drop the held changes that an edit overtakes."""
    kept = 0
    for number in range(state.change_count):
        change = state.changes[number]
        if not (change.held and 0 <= change.left - edit.left < edit.width and 0 <= change.top - edit.top < edit.height):
            if kept != number:
                copy_items(window(state.changes, kept, 1), window(state.changes, number, 1))
            kept += 1
    state.change_count = kept


@helper
def _hold(state: MapPart, x: int, y: int, tile: int) -> None:
    """Leave a cell's change until its unit has gone. It goes before those that are put off, which are newer."""
    at = state.change_count
    while at and not state.changes[at - 1].held:
        copy_items(window(state.changes, at, 1), window(state.changes, at - 1, 1))
        at -= 1
    change = state.changes[at]
    change.left, change.top, change.width, change.height, change.tile, change.held = x, y, 1, 1, tile, True
    state.change_count += 1


@helper
def _apply(state: AimingParts, queue: EditQueue, edit: EditRow) -> int:
    """Write one edit into the tiles, and list it as made: whole, or if units are in the way, as runs of cells."""
    tiles, width, made, first, blocked, changing = state.tiles, state.grid.width, queue.made, queue.made.count, 0, 0
    for y in range(edit.top, edit.top + edit.height):
        for cell in range(y * width + edit.left, y * width + edit.left + edit.width):
            if _is_blocked(state, cell, edit.tile):
                blocked += 1
            else:
                changing += edited_code(tiles[cell], edit.tile) != tiles[cell]
    most_runs = min(changing, (edit.width + 1) // 2 * edit.height) if blocked else 1
    if not has_room_for(made, most_runs) or state.change_count + blocked > len(state.changes):
        queue.changes_wanted = blocked
        return NEEDS_TERRAIN
    if edit.tile < SMOKE:
        _release(state, edit)
    for y in range(edit.top, edit.top + edit.height):
        for x in range(edit.left, edit.left + edit.width):
            cell = y * width + x
            if _is_blocked(state, cell, edit.tile):
                _hold(state, x, y, edit.tile)
            elif edited_code(tiles[cell], edit.tile) != tiles[cell]:
                tiles[cell] = edited_code(tiles[cell], edit.tile)
                if blocked:
                    add_cell(made, first, x, y, edit.tile, 0)
    if edit.tile >= SMOKE or (changing and not blocked):
        add_edit(made, area_of(edit), edit.tile, edit.told)
    else:
        edit.is_foretold = edit.told != 0
    return 0


@inline
def _gap(grid: Grid, edit: EditRow, cell: int) -> int:
    """The fewest steps from a cell to an edit's area, or to beside it, where it changes what moves are legal."""
    x, y = point_of(cell, grid)
    across = max(edit.left - 1 - x, x - edit.left - edit.width)
    return max(across, edit.top - 1 - y, y - edit.top - edit.height, 0)


@helper
def _is_near(grid: Grid, edits: Table[EditRow], cell: int, radius: float) -> bool:
    """With links anywhere may be. No edits stand for a change of links, which may also be anywhere."""
    for number in range(len(edits)):
        if _gap(grid, edits[number], cell) <= radius:
            return True
    return grid.links.count != 0 or len(edits) == 0


@helper
def lift_heat(state: SightParts, edits: Table[EditRow]) -> bool:
    """Take away the heat that the edits may reshape. Returns whether the maps of harm were emptied too."""
    has_harm = False
    for team in range(state.team_count):
        for slot in range(state.threat_count):
            threat = state.threats[slot]
            radius = max(threat.strength / threat.decay, state.turrets[slot].range)
            if threat.stage and _is_near(state.grid, edits, threat.cell, radius):
                add_threat_heat(state, team, slot, -1.0 * threat.heating)
                threat.heating &= team < state.team_count - 1
                has_harm |= threat.mapped != 0
            elif threat.heating and not threat.stage:
                add_threat_heat(state, team, slot, -1.0)
                threat.heating = team < state.team_count - 1
        for slot in range(state.slot_count):
            contact = contact_of(state, team, slot)
            if contact.heat_level:
                radius = 0.0
                for altitude in range(1 + state.has_air_heat):
                    kind = kind_against(state.model, state.identity[slot].kind, altitude)
                    radius = max(radius, kind.heat_strength / kind.heat_decay, math.sqrt(abs(kind.heat_reach)))
                if _is_near(state.grid, edits, contact.heat_cell, radius + extent_of(state, slot)):
                    set_enemy_heat(state, team, slot, 0)
        update_cost(state, team)
    if has_harm:
        clear_harm(state)
    return has_harm


@helper
def _spoils_route(state: NavigationParts, edits: Table[EditRow], slot: int) -> bool:
    """Whether an edit lies on a unit's route, or has opened ground that could give a cheaper one."""
    route, steps, here = state.route[slot], steps_of(state, slot), cell_of(state, slot)
    nav, cost, cell, left = nav_of(state, slot), cost_of(state, slot), here, 0.0
    for index in range(route.index, route.length):
        left += cost_between(nav.grid, cost, cell, steps[index].cell)
        cell = steps[index].cell
    left += math.sqrt(squared_distance(cell, route.destination, state.grid))
    for number in range(len(edits)):
        edit = edits[number]
        detour = _gap(state.grid, edit, here) + _gap(state.grid, edit, route.destination) - 2 * nav.extent
        if edit.tile >= SMOKE or (detour * nav.cheapest > left and not nav.grid.links.count):
            continue
        if nav.can_enter[edit.tile] or _gap(state.grid, edit, here) <= nav.extent:
            return True
        for index in range(route.index, route.length):
            if _gap(state.grid, edit, steps[index].cell) <= nav.extent:
                return True
    return len(edits) == 0


@helper
def _announce(state: CombatParts, edits: Table[EditRow], is_made: bool) -> None:
    """Tell of edits that were made, or else of those among them that were foretold."""
    first_event, width = state.event_count, state.grid.width
    for number in range(len(edits)):
        edit = edits[number]
        if is_made or edit.is_foretold:
            first = edit.top * width + edit.left
            last = first + (edit.height - 1) * width + edit.width - 1
            informed = spread_word(state, edit.tile, first, last, edit.told)
            if is_made or informed:
                emit_edit(state, edit.tile, first, last, informed, not is_made)
    react_to_edits(state, first_event)


@helper
def settle_map(state: State, edits: Table[EditRow], had_harm: bool) -> None:
    for team in range(state.team_count):
        for number in range(len(edits)):
            edit = edits[number]
            mark_changed(state, edit.left, edit.top, edit.left + edit.width - 1, edit.top + edit.height - 1)
        update_cost(state, team)
    spread_heat(state)
    if had_harm:
        map_harm(state)
    for slot in range(state.slot_count):
        if not state.health[slot].alive:
            continue
        order, route, cell = state.order[slot], state.route[slot], cell_of(state, slot)
        if route.destination != NOWHERE and has_step(route):
            is_cut_off = not can_reach(nav_of(state, slot).grid, cell, route.destination)
            route.stale |= is_cut_off or _spoils_route(state, edits, slot)
        if order.traits & GOES_TO_GOAL or route.stale or not has_step(route):
            order.aim = NOWHERE
        if route.stale or (order.traits & DECIDES_ONCE and order.plan != NONE and not has_step(route)):
            order.think_at = min(order.think_at, now(state))


@helper
def _follow(state: State, queue: EditQueue, edits: Table[EditRow]) -> None:
    """Bring all that follows from the tiles up to date. The workspace still has the map as it was."""
    work, width, key, only_smoke = state.work, state.grid.width, state.map_key, True
    had_harm = lift_heat(state, edits)
    for number in range(len(edits)):
        edit, area = edits[number], window(queue.areas, number * AREA_NUMBERS, AREA_NUMBERS)
        area[0], area[1], area[2], area[3] = area_of(edit)
        only_smoke &= edit.tile >= SMOKE
        for y in range(edit.top, edit.top + edit.height):
            for cell in range(y * width + edit.left, y * width + edit.left + edit.width):
                key ^= key_change(cell, work.codes[cell], state.tiles[cell])
                work.codes[cell] = state.tiles[cell]
    call_at(state.model.follow_codes, (work, len(edits), only_smoke))
    queue.old_key = state.map_key
    state.map_key = work.map_key = queue.new_key = key
    settle_map(state, edits, had_harm)


@kernel
def edit_terrain(state: State) -> int:
    """Go on from the stage that the workspace's queue of edits is at. Returns 0, or a request to be called again."""
    queue = state.work.edits
    if queue.stage == _GATHER:
        request = gather_edits(state)
        if request:
            return request
        queue.stage, queue.cursor = _APPLY, 0
    if queue.stage == _APPLY:
        for number in range(queue.cursor, queue.pending.count):
            if _apply(state, queue, queue.pending.rows[number]):
                queue.cursor = number
                return NEEDS_TERRAIN
        queue.stage = _ANNOUNCE
    pending, made = window(queue.pending.rows, 0, queue.pending.count), window(queue.made.rows, 0, queue.made.count)
    if queue.stage == _FOLLOW_ONLY:
        _follow(state, queue, made)
        return 0
    if queue.stage == _ANNOUNCE:
        events = len(made)
        for number in range(len(pending)):
            events += pending[number].is_foretold
        if not has_room(state, events):
            return NEEDS_ROOM
        _announce(state, pending, False)
        if len(made):
            report_from_here(state)
            _follow(state, queue, made)
            _announce(state, made, True)
        queue.stage = _NOTICE
    has_smoke_lifted = False
    for number in range(len(made)):
        has_smoke_lifted |= made[number].tile == CLEAR_SMOKE
    return notice_changes(state, has_smoke_lifted)


TERRAIN_SYSTEM = System(
    "terrain",
    update_terrain,
    reads="identity position health movement weapon occupant steps visible ignores_heat",
    writes="tiles known_tiles unnoticed smoke_until clouds changes threats turrets contacts heat air_heat cost "
    "danger harm harmed_by teams route order alerts events",
)
