"""What an agent sees: a square of its team's picture, centred on itself."""

import numpy as np

from defilade.compiled import F32, I32, U8, Struct, copy_items, flat, helper, kernel, lowest_bit, window
from defilade.ecs.columns import NOBODY
from defilade.ecs.state import State, team_board, team_part
from defilade.grid.moves import point_of
from defilade.grid.terrain import Tile
from defilade.rl.actions import Agents

CHANNELS = ("terrain", "friends", "enemies", "heat", "visible")
_DEPTH = len(CHANNELS)
_TERRAIN, _FRIENDS, _ENEMIES, _HEAT, _VISIBLE = range(_DEPTH)
_OBSTRUCTION = {Tile.OPEN: 0, Tile.SLOW: 0.25, Tile.WATER: 0.5, Tile.COVER: 0.75, Tile.WALL: 1, Tile.DOOR: 1}


def terrain_channel(tiles: U8) -> F32:
    return np.array([_OBSTRUCTION[tile] for tile in Tile], np.float32)[tiles]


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
        height, width = self.state.terrain.shape
        self.canvas = np.zeros((height + 2 * radius, width + 2 * radius, _DEPTH), np.float32)
        self.wanted_from, self.wanted_to = np.zeros((2, len(self.canvas)), np.int32)
        self.follow_terrain()

    def follow_terrain(self) -> None:
        self.canvas[..., _TERRAIN] = np.pad(terrain_channel(self.state.terrain.tiles), self.radius, constant_values=1)
        self.version = self.state.terrain.version


@helper
def _paint_row(observer: Observer, team: int, y: int, left: int, right: int) -> None:
    state, width, radius = observer.state, observer.state.grid.width, observer.radius
    heat = window(team_part(state, state.heat, team), y * width, width)
    row_words = state.views.row_words
    visible = window(team_board(state, state.visible, team), y * row_words, row_words)
    everyone = window(team_board(state, state.presence, len(state.teams)), y * row_words, row_words)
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
            unit = state.units[state.occupant[y * width + x]]
            if unit.team == team or (visible[word] >> bit) & 1:
                line[x * _DEPTH + (_FRIENDS if unit.team == team else _ENEMIES)] = (
                    unit.health / state.kinds[unit.kind].health
                )


@helper
def _paint(observer: Observer, first: int, last: int) -> None:
    state, radius, rows = observer.state, observer.radius, observer.agents.rows
    wanted_from, wanted_to = observer.wanted_from, observer.wanted_to
    for y in range(len(wanted_from)):
        wanted_from[y], wanted_to[y] = state.grid.width, 0
    for index in range(first, last):
        x, top = point_of(state.units[rows[index]].cell, state.grid)
        for y in range(top, top + 2 * radius + 1 if state.units[rows[index]].alive else 0):
            wanted_from[y], wanted_to[y] = min(wanted_from[y], x - radius), max(wanted_to[y], x + radius + 1)
    for y in range(state.grid.height):
        left, right = max(wanted_from[y + radius], 0), min(wanted_to[y + radius], state.grid.width)
        if left < right:
            _paint_row(observer, state.units[rows[first]].team, y, left, right)


@kernel
def observe(observer: Observer, observations: F32) -> None:
    """Fill an array [agent, y, x, channel]. The dead see zeros."""
    state, rows, side = observer.state, observer.agents.rows, 2 * observer.radius + 1
    length, stride = side * _DEPTH, (state.grid.width + side - 1) * _DEPTH
    team = NOBODY
    for index in range(len(rows)):
        unit = state.units[rows[index]]
        if unit.team != team:
            team = unit.team
            _paint(observer, index, index + state.teams[team].size)
        view = window(flat(observations), index * side * length, side * length)
        x, y = point_of(unit.cell, state.grid)
        for line in range(side if unit.alive else 0):
            copy_items(
                window(view, line * length, length), window(observer.canvas, (y + line) * stride + x * _DEPTH, length)
            )
        for number in range(0 if unit.alive else len(view)):
            view[number] = 0.0
