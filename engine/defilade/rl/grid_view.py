"""The grid observation: a square of a team's picture, centred on the agent."""

import numpy as np

from defilade.battle.steering import is_in_sight
from defilade.compiled import F32, I32, U8, Struct, copy_items, helper, inline, lowest_bit, window
from defilade.ecs.components import NONE
from defilade.ecs.model import Model
from defilade.ecs.parts import Basics, KnowledgePart, MapPart
from defilade.ecs.state import cell_of, extent_of, is_watched, side_of, team_bitmap, team_part, team_sees_unit
from defilade.ecs.workspace import NO_MAP
from defilade.grid.moves import point_of
from defilade.grid.tiles import SMOKE
from defilade.rl.actions import Agents, is_playing
from defilade.rl.interface import Interface
from defilade.rl.own_grid import make_own
from defilade.rl.setting import Setting


class Canvas(Struct):
    """One map with a margin of wall, painted for one team at a time. Between teams it has the true tiles."""

    map_key: int  # of its tiles
    picture: F32
    obstructions: F32  # by tile
    painted: I32  # the places of the units that are on it
    # For each of its rows, the columns of the map that the team's agents look at.
    wanted_from: I32
    wanted_to: I32

    def __init__(self, setting: Setting, model: Model) -> None:
        interface, self.map_key, self.obstructions = setting.interface, NO_MAP, setting.obstructions
        height, width = (side + 2 * interface.radius for side in model.terrain.shape)
        self.picture = np.zeros((height, width, interface.depth), np.float32)
        if interface.terrain != NONE:
            self.picture[..., interface.terrain] = 1
        self.wanted_from, self.wanted_to = np.zeros((2, height), np.int32)
        self.painted = np.empty(2 * model.terrain.tiles.size if interface.depth else 0, np.int32)


@inline
def _place_of(state: Basics, interface: Interface, x: int, y: int) -> int:
    """In the picture, of a cell of the map."""
    return ((y + interface.radius) * (state.grid.width + 2 * interface.radius) + x + interface.radius) * interface.depth


@helper
def _paint_terrain(state: MapPart, interface: Interface, canvas: Canvas) -> None:
    canvas.map_key, width = state.map_key, state.grid.width
    for y in range(state.grid.height):
        first = _place_of(state, interface, 0, y) + interface.terrain
        for x in range(width):
            canvas.picture[first + x * interface.depth] = canvas.obstructions[state.tiles[y * width + x] & (SMOKE - 1)]


@helper
def _paint_layers(agents: Agents, canvas: Canvas, first: int, end: int, team: int) -> None:
    """Heat and what is visible, only where some agent looks."""
    state, interface, wanted_from, wanted_to = agents.state, agents.interface, canvas.wanted_from, canvas.wanted_to
    width, radius, depth, row_words = state.grid.width, interface.radius, interface.depth, state.views.row_words
    for y in range(len(wanted_from)):
        wanted_from[y], wanted_to[y] = width, 0
    for index in range(first, end):
        x, top = point_of(cell_of(state, agents.slots[index]), state.grid)
        for y in range(top, top + 2 * radius + 1 if is_playing(agents, index) else 0):
            wanted_from[y], wanted_to[y] = min(wanted_from[y], x - radius), max(wanted_to[y], x + radius + 1)
    for y in range(state.grid.height):
        left, right = max(wanted_from[y + radius], 0), min(wanted_to[y + radius], width)
        line = window(canvas.picture, _place_of(state, interface, 0, y), width * depth)
        heat = window(team_part(state, state.heat, team), y * width, width)
        visible = window(team_bitmap(state, state.visible, team), y * row_words, row_words)
        for x in range(left, right if interface.heat != NONE else 0):
            line[x * depth + interface.heat] = np.float32(heat[x]) / np.float32(1 + heat[x])
        for x in range(left, right if interface.visible != NONE else 0):
            line[x * depth + interface.visible] = (visible[x >> 6] >> (x & 63)) & 1


@inline
def _paint_cell(canvas: Canvas, place: int, shares: int, share: float, marks: int, count: int) -> int:
    """In the channels `shares` and `marks`, if there are such."""
    if shares != NONE:
        canvas.picture[place + shares], canvas.painted[count] = share, place + shares
        count += 1
    if marks != NONE:
        canvas.picture[place + marks], canvas.painted[count] = 1.0, place + marks
        count += 1
    return count


@helper
def _paint_units(state: KnowledgePart, interface: Interface, canvas: Canvas, team: int) -> int:
    """Returns how many numbers it has painted."""
    side, count = state.model.relations[team].side, 0
    for slot in range(state.slot_count):
        is_friend = side_of(state, slot) == side
        is_seen = not interface.fog or team_sees_unit(state, team, slot)
        if is_seen and interface.fog and (state.model.has_detection or interface.is_lone):
            is_seen = is_in_sight(state, team, slot)
        if not state.health[slot].alive or not (is_friend or (is_seen and is_watched(state, team, slot))):
            continue
        (left, top), extent = point_of(cell_of(state, slot), state.grid), extent_of(state, slot)
        share = state.health[slot].points / state.model.kinds[state.identity[slot].kind].health
        shares = interface.friends if is_friend else interface.enemies
        marks = interface.is_friend if is_friend else interface.is_enemy
        count = _paint_cell(canvas, _place_of(state, interface, left, top), shares, share, marks, count)
        for index in range(1, (extent + 1) * (extent + 1)):
            place = _place_of(state, interface, left + index % (extent + 1), top + index // (extent + 1))
            count = _paint_cell(canvas, place, shares, share, marks, count)
    return count


@helper
def _paint_unnoticed(state: MapPart, interface: Interface, canvas: Canvas, side: int, codes: U8) -> None:
    """Paint, from `codes`, the cells whose changes a side has not noticed."""
    unnoticed, row_words = team_bitmap(state, state.unnoticed, side), state.views.row_words
    for word in range(len(unnoticed)):
        bits, y = unnoticed[word], word // row_words
        while bits:
            x = word % row_words * 64 + lowest_bit(bits)
            bits &= bits - 1
            obstruction = canvas.obstructions[codes[y * state.grid.width + x] & (SMOKE - 1)]
            canvas.picture[_place_of(state, interface, x, y) + interface.terrain] = obstruction


@helper
def show_grid(agents: Agents, canvas: Canvas, first: int, end: int, team: int, observations: F32) -> None:
    """Fill [agent, y, x, channel] for those of a team's agents that are playing."""
    state, interface = agents.state, agents.interface
    radius, side = interface.radius, 2 * interface.radius + 1
    length, stride = side * interface.depth, (state.grid.width + 2 * radius) * interface.depth
    if canvas.map_key != state.map_key and interface.terrain != NONE:
        _paint_terrain(state, interface, canvas)
    if interface.heat != NONE or interface.visible != NONE:
        _paint_layers(agents, canvas, first, end, team)
    count, own_side = _paint_units(state, interface, canvas, team), state.model.relations[team].side
    is_behind = interface.fog != 0 and interface.terrain != NONE and (state.sides_behind >> own_side) & 1 != 0
    if is_behind:
        _paint_unnoticed(
            state, interface, canvas, own_side, window(state.known_tiles, own_side * state.cells, state.cells)
        )
    differs_by_agent = interface.is_lone or agents.setting.has_own_channels or agents.setting.flips[team]
    for index in range(first, end):
        x, y = point_of(cell_of(state, agents.slots[index]), state.grid)
        view = window(observations, index * interface.size, interface.grid_size)
        corner = _place_of(state, interface, x - radius, y - radius)
        for line in range(side if is_playing(agents, index) else 0):
            copy_items(window(view, line * length, length), window(canvas.picture, corner + line * stride, length))
        if differs_by_agent and is_playing(agents, index):
            make_own(agents, agents.slots[index], view)
    for number in range(count):
        canvas.picture[canvas.painted[number]] = 0.0
    if is_behind:
        _paint_unnoticed(state, interface, canvas, own_side, state.tiles)
