"""The edits that are due in a terrain phase: doors open, blasts destroy, what was thrown lands, and smoke lifts.

Each helper that returns a request has left its work so that it can be called again.
"""

from defilade.compiled import copy_items, helper, window
from defilade.compiled.indirect import ask_at
from defilade.ecs.components import NEVER
from defilade.ecs.edit_queue import EditList, add_cell, add_edit, area_of, has_room_for
from defilade.ecs.events import BLAST, OPENING, USED
from defilade.ecs.model import payload_of
from defilade.ecs.parts import MapPart
from defilade.ecs.schedule import NEEDS_TERRAIN
from defilade.ecs.state import State
from defilade.ecs.tables import Cloud, EventRow
from defilade.grid.edits import CLEAR_SMOKE
from defilade.grid.moves import point_of
from defilade.grid.sight import in_view, view_from
from defilade.grid.tiles import SMOKE


@helper
def _destroy(state: MapPart, edits: EditList, blast: EventRow) -> int:
    """Its edits are in order of the tile that they lay."""
    model, walls, first, tile = state.model, state.work.walls, edits.count, -1
    view = view_from(walls, blast.cell, blast.origin)
    if not has_room_for(edits, (view.right - view.left + 1) * (view.bottom - view.top + 1)):
        return NEEDS_TERRAIN
    while tile < SMOKE:
        following = SMOKE
        for y in range(view.top, view.bottom + 1):
            for x in range(view.left, view.right + 1):
                code = state.tiles[y * state.grid.width + x]
                left = model.destroyed_to[code]
                if model.toughness[code] <= blast.amount and left != code & (SMOKE - 1) and in_view(walls, view, x, y):
                    if left == tile:
                        add_cell(edits, first, x, y, tile, 0)
                    elif left > tile:
                        following = min(following, left)
        tile = following
    return 0


@helper
def _open(state: MapPart, edits: EditList, opening: EventRow) -> int:
    if not has_room_for(edits, 1):
        return NEEDS_TERRAIN
    if state.tiles[opening.cell] & (SMOKE - 1) == opening.detail:
        x, y = point_of(opening.cell, state.grid)
        add_edit(edits, (x, y, 1, 1), state.model.opens_to[opening.detail], opening.known_to)
    return 0


@helper
def _take_event(state: State, edits: EditList, event: EventRow) -> int:
    if event.kind == BLAST:
        return _destroy(state, edits, event)
    if event.kind == OPENING:
        return _open(state, edits, event)
    if event.kind == USED:
        payload = payload_of(state.model, int(event.amount), event.weapon - 1)
        if payload.is_thrown:  # another effect has acted already
            return ask_at(payload.action, (state, payload, event))
    return 0


@helper
def _lift_cloud(state: MapPart, edits: EditList, cloud: Cloud) -> int:
    """Cells that a later cloud covers too stay."""
    for y in range(cloud.top, cloud.top + cloud.height):
        first = edits.count
        if not has_room_for(edits, cloud.width):
            return NEEDS_TERRAIN
        for x in range(cloud.left, cloud.left + cloud.width):
            if 0 < state.smoke_until[y * state.grid.width + x] <= state.tick:
                state.smoke_until[y * state.grid.width + x] = 0
                add_cell(edits, first, x, y, CLEAR_SMOKE, 0)
    return 0


@helper
def _lift_smoke(state: MapPart, edits: EditList) -> int:
    for number in range(state.cloud_count):
        if state.clouds[number].ends_at <= state.tick and _lift_cloud(state, edits, state.clouds[number]):
            return NEEDS_TERRAIN
    kept = 0
    for number in range(state.cloud_count):
        if state.clouds[number].ends_at > state.tick:
            if kept != number:
                copy_items(window(state.clouds, kept, 1), window(state.clouds, number, 1))
            kept += 1
    state.cloud_count = kept
    return 0


@helper
def _take_scheduled(state: MapPart, edits: EditList) -> int:
    ticks, first = state.model.change_ticks, 0
    while first < len(ticks) and ticks[first] < state.next_change:
        first += 1
    end = first
    while end < len(ticks) and ticks[end] <= state.tick:
        end += 1
    if not has_room_for(edits, end - first):
        return NEEDS_TERRAIN
    for number in range(first, end):
        change = state.model.changes[number]
        add_edit(edits, area_of(change), change.tile, change.told)
    state.next_change = ticks[end] if end < len(ticks) else NEVER
    return 0


@helper
def gather_edits(state: State) -> int:
    """List the changes that were waiting, and then all else that is due. The queue's cursor counts events."""
    queue, edits = state.work.edits, state.work.edits.pending
    if not has_room_for(edits, state.change_count):
        return NEEDS_TERRAIN
    for number in range(state.change_count):
        change = state.changes[number]
        add_edit(edits, (change.left, change.top, change.width, change.height), change.tile, 0)
    state.change_count = 0
    for number in range(queue.cursor, state.event_count if state.has_impacts else 0):
        request = _take_event(state, edits, state.events[number]) if state.events[number].tick == state.tick - 1 else 0
        if request:
            queue.cursor = number
            return request
    state.has_impacts = False
    if _lift_smoke(state, edits):
        return NEEDS_TERRAIN
    return _take_scheduled(state, edits) if state.next_change <= state.tick else 0
