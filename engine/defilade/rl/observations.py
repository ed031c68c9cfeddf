"""What an agent sees: a square of its team's picture, centred on itself."""

import math

import numpy as np

from defilade.compiled import F32, I32, Struct, copy_items, flat, helper, kernel, lowest_bit, window
from defilade.ecs.components import NOBODY, TEAM_MASK
from defilade.ecs.state import State, cell_of, is_watched, side_of, team_board, team_part
from defilade.grid.moves import point_of
from defilade.grid.tiles import SMOKE, Tile, TileType
from defilade.rl.actions import Agents, is_playing

CHANNELS = ("terrain", "friends", "enemies", "heat", "visible")
_DEPTH = len(CHANNELS)
_TERRAIN, _FRIENDS, _ENEMIES, _HEAT, _VISIBLE = range(_DEPTH)
_OBSTRUCTION = {Tile.OPEN: 0, Tile.SLOW: 0.25, Tile.WATER: 0.5, Tile.COVER: 0.75, Tile.WALL: 1}


def _obstruction(tile: TileType) -> float:
    """That of the built-in tile that it acts most like."""
    if tile.blocks_sight or tile.blocks_shots:
        return _OBSTRUCTION[Tile.WALL]
    if tile.cost == math.inf:
        return _OBSTRUCTION[Tile.COVER if tile.cover or tile.like == Tile.COVER else Tile.WATER]
    return _OBSTRUCTION[Tile.SLOW if tile.cost > 1 or tile.like == Tile.SLOW else Tile.OPEN]


def terrain_channel(state: State) -> F32:
    terrain = state.model.terrain
    by_tile = np.array([_obstruction(tile) for tile in terrain.tileset.types], np.float32)
    return by_tile.take(state.tiles & (SMOKE - 1)).reshape(terrain.shape)


class Observer(Struct):
    state: State
    agents: Agents
    radius: int
    canvas: F32  # the map with a margin of wall, painted for one team at a time
    # For each row of the canvas, the columns that the team's agents look at.
    wanted_from: I32
    wanted_to: I32

    def __init__(self, agents: Agents, radius: int) -> None:
        self.state, self.agents, self.radius = agents.state, agents, radius
        height, width = self.state.model.terrain.shape
        self.canvas = np.zeros((height + 2 * radius, width + 2 * radius, _DEPTH), np.float32)
        self.wanted_from, self.wanted_to = np.zeros((2, len(self.canvas)), np.int32)
        self.follow_terrain()

    def follow_terrain(self) -> None:
        self.canvas[..., _TERRAIN] = np.pad(terrain_channel(self.state), self.radius, constant_values=1)
        self.map_key = self.state.map_key


@helper
def _paint_row(observer: Observer, team: int, y: int, left: int, right: int) -> None:
    state, width, radius = observer.state, observer.state.grid.width, observer.radius
    heat = window(team_part(state, state.heat, team), y * width, width)
    row_words = state.views.row_words
    visible = window(team_board(state, state.visible, team), y * row_words, row_words)
    everyone = window(state.anyone, y * row_words, row_words)
    line = window(observer.canvas, ((y + radius) * (width + 2 * radius) + radius) * _DEPTH, width * _DEPTH)
    for x in range(left, right):
        line[x * _DEPTH + _FRIENDS] = line[x * _DEPTH + _ENEMIES] = 0.0
        line[x * _DEPTH + _HEAT] = np.float32(heat[x]) / np.float32(1 + heat[x])
        line[x * _DEPTH + _VISIBLE] = (visible[x >> 6] >> (x & 63)) & 1
    for word in range(left >> 6, (right + 63) >> 6):
        present = everyone[word]
        while present:
            bit = lowest_bit(present)
            present ^= 1 << bit
            x = 64 * word + bit
            slot = state.occupant[y * width + x]
            is_friend = side_of(state, slot) == state.model.stances[team].side
            if is_friend or ((visible[word] >> bit) & 1 and is_watched(state, team, slot)):
                share = state.health[slot].points / state.model.kinds[state.identity[slot].kind].health
                line[x * _DEPTH + (_FRIENDS if is_friend else _ENEMIES)] = share


@helper
def _paint(observer: Observer, first: int, team: int) -> None:
    state, radius, agents = observer.state, observer.radius, observer.agents
    wanted_from, wanted_to = observer.wanted_from, observer.wanted_to
    for y in range(len(wanted_from)):
        wanted_from[y], wanted_to[y] = state.grid.width, 0
    for index in range(first, len(agents.slots)):
        if agents.keys[index] & TEAM_MASK != team:
            break
        x, top = point_of(cell_of(state, agents.slots[index]), state.grid)
        for y in range(top, top + 2 * radius + 1 if is_playing(agents, index) else 0):
            wanted_from[y], wanted_to[y] = min(wanted_from[y], x - radius), max(wanted_to[y], x + radius + 1)
    for y in range(state.grid.height):
        left, right = max(wanted_from[y + radius], 0), min(wanted_to[y + radius], state.grid.width)
        if left < right:
            _paint_row(observer, team, y, left, right)


@kernel
def observe(observer: Observer, observations: F32) -> None:
    """Fill an array [agent, y, x, channel]. The dead see zeros."""
    state, agents, side = observer.state, observer.agents, 2 * observer.radius + 1
    length, stride = side * _DEPTH, (state.grid.width + side - 1) * _DEPTH
    team = NOBODY
    for index in range(len(agents.slots)):
        plays = is_playing(agents, index)
        if agents.keys[index] & TEAM_MASK != team:
            team = agents.keys[index] & TEAM_MASK
            _paint(observer, index, team)
        view = window(flat(observations), index * side * length, side * length)
        x, y = point_of(cell_of(state, agents.slots[index]), state.grid)
        for line in range(side if plays else 0):
            copy_items(
                window(view, line * length, length), window(observer.canvas, (y + line) * stride + x * _DEPTH, length)
            )
        for number in range(0 if plays else len(view)):
            view[number] = 0.0
