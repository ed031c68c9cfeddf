"""Doors that open, walls that fall, and smoke. A cell is never closed on a unit: it closes once the unit has left."""

import hashlib
import math
from collections.abc import Iterable

import numpy as np

from defilade.compiled import I32, I64, U8, direct, flat, helper, inline, kernel
from defilade.ecs.components import NOBODY, NONE
from defilade.ecs.orders import DECIDES_ONCE, GOES_TO_GOAL
from defilade.ecs.schedule import CHANGE_TERRAIN
from defilade.ecs.state import State, cell_of, contact_of, cost_of, has_step, nav_of, now, steps_of
from defilade.ecs.tables import Change, Cloud
from defilade.grid.areas import box_of, box_round, cells_of, runs_of
from defilade.grid.checks import Area
from defilade.grid.edits import CLEAR_SMOKE, edited
from defilade.grid.moves import NOWHERE, cost_between, point_of, squared_distance
from defilade.grid.tiles import SMOKE
from defilade.systems.influence import add_threat_heat, mark_changed, set_enemy_heat, spread_heat, update_cost
from defilade.systems.noticing import believe, emit_edit, notice_changes, react_to_edits, spread_word
from defilade.systems.system import System
from defilade.systems.threats import clear_harm, map_harm

_NUMBERS = 6  # to an edit, for a kernel: the area, the tile and the teams that are told
_SMALL_BOX = 256  # cells that it is quicker to follow as one area
ToldEdit = tuple[Area, int, int]  # an Edit, and the teams that know of it whether or not they see it


@helper
def await_changes(state: State) -> int:
    is_due = state.next_change <= state.tick or state.has_impacts != 0
    for number in range(state.cloud_count):
        is_due |= state.clouds[number].ends_at <= state.tick
    for number in range(state.change_count):
        change = state.changes[number]
        is_due |= not change.held or state.occupant[change.top * state.grid.width + change.left] == NOBODY
    return CHANGE_TERRAIN if is_due else 0


def put_off(state: State, area: Area, tile: int, held: bool = False) -> None:
    """Leave a change for the next terrain phase."""
    left, top, width, height = area
    state.append("changes", Change.row(left=left, top=top, width=width, height=height, tile=tile, held=held))


def change_terrain(state: State, edits: Iterable[ToldEdit], with_waiting: bool) -> list[ToldEdit]:
    """Make changes now, after the ones that are waiting if `with_waiting`. Returns the changes that were made."""
    waiting = [
        ((left, top, width, height), tile, held)
        for left, top, width, height, tile, held in state.in_use("changes").tolist()
    ]
    due = [(area, tile, 0) for area, tile, _ in waiting] if with_waiting else []
    kept = [] if with_waiting else [(area, tile) for area, tile, held in waiting if not held]
    held = {} if with_waiting else {area[:2]: tile for area, tile, is_held in waiting if is_held}
    shape = state.attached().model.terrain.shape
    tiles, occupant, made = state.tiles.reshape(shape), state.occupant.reshape(shape), []
    foretold = []  # what teams expect, but is not so everywhere or was so already
    for area, tile, told in (*due, *edits):
        left, top, width, height = area
        box = cells_of(area)
        if tile >= SMOKE:
            tiles[box] = edited(tiles[box], tile)
            made.append((area, tile, told))
            continue
        if width * height == 1:
            held.pop((left, top), None)
        elif held:
            held = {
                (x, y): each for (x, y), each in held.items() if not (0 <= x - left < width and 0 <= y - top < height)
            }
        codes, areas = edited(tiles[box], tile), [area]
        differs, in_use = tiles[box] != codes, occupant[box] != NOBODY
        if np.count_nonzero(in_use):
            in_use[in_use] = ~state.model.can_stand[state.movement["nav"][occupant[box][in_use]], tile]
        if np.count_nonzero(in_use):
            held |= {(left + x, top + y): tile for y, x in np.argwhere(in_use).tolist()}
            differs &= ~in_use
            areas = list(runs_of(differs, left, top))
        is_whole = areas == [area] and bool(np.count_nonzero(differs))
        if told and not is_whole:
            foretold.append((area, tile, told))
        if np.count_nonzero(differs):
            np.copyto(tiles[box], codes, where=differs)
            made += [(each, tile, told * is_whole) for each in areas]
    state.change_count = 0
    for (x, y), tile in held.items():
        put_off(state, (x, y, 1, 1), tile, held=True)
    for area, tile in kept:
        put_off(state, area, tile)
    state.make_room("event_count", len(foretold) + len(made))
    if foretold:
        _announce(state, _rows_of(foretold), False)
    if made:
        follow_edits(state, made)
        _announce(state, _rows_of(made), True)
    while state.sides_behind and _notice(state, any(tile == CLEAR_SMOKE for _, tile, _ in made)):
        state.make_event_room()
    return made


def _rows_of(edits: list[ToldEdit]) -> I64:
    return np.array([(*area, tile, told) for area, tile, told in edits], np.int64)


def lay_map(state: State, codes: U8, smoke_until: I32) -> None:
    """Give a state that has no heat yet these tiles, known to every side, with smoke that lifts at these ticks."""
    first, shape = state.model.terrain.codes.ravel(), state.model.terrain.shape
    state.tiles[:], state.smoke_until[:], state.teams["known_map_key"] = codes, smoke_until, 0
    if len(changed := np.flatnonzero(codes != first)):
        for side in set(state.model.side_numbers):
            believe(state, side, changed, codes[changed])
    state.map_key = state.known_map_key_of(0)
    state.reset_costs()
    for ends_at in np.unique(smoke_until[smoke_until > 0]).tolist() if len(changed) else ():
        left, top, width, height = box_round((smoke_until == ends_at).reshape(shape)) or (0, 0, 0, 0)
        state.append("clouds", Cloud.row(left=left, top=top, width=width, height=height, ends_at=ends_at))


def follow_edits(state: State, made: list[ToldEdit]) -> None:
    """Bring all that follows from the tiles up to date. The workspace still has the map as it was."""
    edits, work = _rows_of(made), state.work
    had_harm = _lift_heat(state, edits)
    history = hashlib.blake2b(state.map_key.to_bytes(8, "little") + edits[:, :5].astype("<i8").tobytes(), digest_size=8)
    state.map_key, areas = int.from_bytes(history.digest(), "little") >> 1, [area for area, *_ in made]
    if len(areas) > 1 and (box := box_of(areas))[2] * box[3] <= _SMALL_BOX:
        areas = [box]
    work.show(state.tiles.reshape(work.terrain.shape), areas, state.map_key, all(tile >= SMOKE for _, tile, _ in made))
    _settle(state, edits, had_harm)


@inline
def _gap(state: State, edits: I64, at: int, cell: int) -> int:
    """The fewest steps from a cell to an edit's area, or to beside it, where it changes what moves are legal."""
    x, y = point_of(cell, state.grid)
    across = max(edits[at] - 1 - x, x - edits[at] - edits[at + 2])
    return int(max(across, edits[at + 1] - 1 - y, y - edits[at + 1] - edits[at + 3], 0))


@helper
def _is_near(state: State, edits: I64, cell: int, radius: float) -> bool:
    for at in range(0, len(edits), _NUMBERS):  # noqa: SIM110  a kernel has no `any`
        if _gap(state, edits, at, cell) <= radius:
            return True
    return False


@kernel
def _lift_heat(state: State, edit_rows: I64) -> bool:
    """Take away the heat that the edits may reshape. Returns whether the maps of harm were emptied too."""
    edits, has_harm = flat(edit_rows), False
    for team in range(state.team_count):
        for slot in range(state.threat_count):
            threat = state.threats[slot]
            radius = max(threat.strength / threat.decay, state.turrets[slot].range)
            if threat.stage and _is_near(state, edits, threat.cell, radius):
                add_threat_heat(state, team, slot, -1.0 * threat.heating)
                threat.heating &= team < state.team_count - 1
                has_harm |= threat.mapped != 0
            elif threat.heating and not threat.stage:
                add_threat_heat(state, team, slot, -1.0)
                threat.heating = team < state.team_count - 1
        for slot in range(state.slot_count):
            contact = contact_of(state, team, slot)
            if contact.heat_level:
                kind = state.model.kinds[state.identity[slot].kind]
                radius = max(kind.heat_strength / kind.heat_decay, math.sqrt(abs(kind.heat_reach)))
                if _is_near(state, edits, contact.heat_cell, radius):
                    set_enemy_heat(state, team, slot, 0)
        update_cost(state, team)
    if has_harm:
        clear_harm(state)
    return has_harm


@helper
def _spoils_route(state: State, edits: I64, slot: int) -> bool:
    """Whether an edit lies on a unit's route, or has opened ground that could give a cheaper one."""
    route, steps, here = state.route[slot], steps_of(state, slot), cell_of(state, slot)
    nav, cost, cell, left = nav_of(state, slot), cost_of(state, slot), here, 0.0
    for index in range(route.index, route.length):
        left += cost_between(nav.grid, cost, cell, steps[index].cell)
        cell = steps[index].cell
    left += math.sqrt(squared_distance(cell, route.destination, state.grid))
    for at in range(0, len(edits), _NUMBERS):
        detour = _gap(state, edits, at, here) + _gap(state, edits, at, route.destination)
        if edits[at + 4] >= SMOKE or detour * nav.cheapest > left:
            continue
        if nav.can_enter[edits[at + 4]] or _gap(state, edits, at, here) == 0:
            return True
        for index in range(route.index, route.length):
            if _gap(state, edits, at, steps[index].cell) == 0:
                return True
    return False


@kernel
def _announce(state: State, edit_rows: I64, is_made: bool) -> None:
    edits, first_event, width = flat(edit_rows), state.event_count, state.grid.width
    for at in range(0, len(edits), _NUMBERS):
        first = edits[at + 1] * width + edits[at]
        last = first + (edits[at + 3] - 1) * width + edits[at + 2] - 1
        informed = spread_word(state, edits[at + 4], first, last, edits[at + 5])
        if is_made or informed:
            emit_edit(state, edits[at + 4], first, last, informed, not is_made)
    react_to_edits(state, first_event)


@kernel
def _notice(state: State, has_smoke_lifted: bool) -> int:
    return notice_changes(state, has_smoke_lifted)


@kernel
def _settle(state: State, edit_rows: I64, had_harm: bool) -> None:
    edits = flat(edit_rows)
    for team in range(state.team_count):
        for at in range(0, len(edits), _NUMBERS):
            mark_changed(
                state, edits[at], edits[at + 1], edits[at] + edits[at + 2] - 1, edits[at + 1] + edits[at + 3] - 1
            )
        update_cost(state, team)
    spread_heat(state)
    if had_harm:
        map_harm(state)
    for slot in range(state.slot_count):
        if not state.health[slot].alive:
            continue
        order, route, cell = state.order[slot], state.route[slot], cell_of(state, slot)
        if route.destination != NOWHERE and has_step(route):
            regions = nav_of(state, slot).grid.regions
            is_cut_off = regions[route.destination] != regions[cell]
            route.stale |= is_cut_off or _spoils_route(state, edits, slot)
        if order.traits & GOES_TO_GOAL or route.stale or not has_step(route):
            order.aim = NOWHERE
        if route.stale or (order.traits & DECIDES_ONCE and order.plan != NONE and not has_step(route)):
            order.think_at = min(order.think_at, now(state))


def load_terrain_kernels(state: State) -> None:
    edits = np.zeros((1, _NUMBERS), np.int64)
    direct(_lift_heat, state, edits)
    direct(_settle, state, edits, False)
    direct(_announce, state, edits, False)
    direct(_notice, state, False)


TERRAIN_SYSTEM = System("terrain", await_changes, reads="changes clouds occupant", writes="")
