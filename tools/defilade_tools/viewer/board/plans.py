"""The inspected unit's path, target, squad and last position query, and the cell under the pointer."""

from collections.abc import Iterator

import numpy as np
from matplotlib import colormaps

from defilade.compiled import I64
from defilade.grid.cover import shelter_masks
from defilade.grid.moves import STEPS
from defilade.replay import Account, Frame, Replay
from defilade.replay.setting import Setting
from defilade_tools.viewer.board.moment import Flags, Moment, Points, middles_of, points_of
from defilade_tools.viewer.board.units import body_radii, body_radius
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.palette import ACCENT, ALARM, BLACK, LINK, MUTED, ROLE_COLOURS, WHITE, faded
from defilade_tools.viewer.sprites import ROUND, Shape, Sprites, lines, sprites

SCORE_COLOURS = colormaps["viridis"](np.linspace(0.2, 1, 32))


def _pixels(lens: Lens, points: I64 | list[tuple[int, int]]) -> Points:
    return np.asarray(lens.pixels(np.reshape(points, (-1, 2)) @ (1, 1j)))


def _are_walked(route: Points, lens: Lens) -> Flags:
    """Which steps go to a neighbour, as against by a link."""
    return np.asarray(abs(np.diff(route)) < 1.5 * lens.cell)


def candidates(account: Account, lens: Lens) -> Iterator[Sprites]:
    """The query's cells, from its worst score to its best, and the shortest path."""
    if choice := account.choice:
        scored = [each for each in choice.candidates if each.score is not None]
        rejected = [each.point for each in choice.candidates if each.score is None]
        scores = np.nan_to_num(np.array([each.score for each in scored], np.float32)).astype(float)
        places = 1 - (scores.max(initial=-np.inf) - scores) / (np.ptp(scores) or 1) if scored else scores
        colours = SCORE_COLOURS[(places * (len(SCORE_COLOURS) - 1)).astype(int)]
        at, half = _pixels(lens, [each.point for each in scored]), 0.3 * lens.cell
        yield sprites(Shape.BOX, at, half + 1, faded(BLACK, 0.8), 3)
        yield sprites(Shape.BOX, at, half, colours, 2)
        yield sprites(Shape.CROSS, _pixels(lens, rejected), 0.2 * lens.cell, MUTED)
        if choice.chosen is not None:
            yield sprites(Shape.BOX, _pixels(lens, [choice.chosen]), 0.5 * lens.cell + 2, WHITE, 3, 2)
    if not np.array_equal(account.shortest, account.path):
        at = _pixels(lens, account.shortest)
        between = ((at[1:] + at[:-1]) / 2)[_are_walked(at, lens)]
        yield sprites(Shape.BOX, np.concatenate([at[1:], between]), 1.6, faded(WHITE, 0.75), ROUND)


def intentions(replay: Replay, now: Moment, row: int, pixels: Points, lens: Lens) -> Iterator[Sprites]:
    frame, size, radii = now.frame, now.sizes[row : row + 1], body_radii(lens, now.sizes)
    here, radius = pixels[row], radii[row]
    if frame.units("alive")[row]:
        if reach := replay.header.types[frame.cast[2, row]].range * lens.cell:
            # Segments, as a ring's sprite would shade every pixel within it.
            turns = np.exp(1j * np.linspace(0, 2 * np.pi, 65))
            # Range is from its nearest cell, so a wide unit's is a square with round corners.
            corners = np.sign(turns.real.round(6)) + 1j * np.sign(turns.imag.round(6))
            ring = here + reach * turns + corners * (size - 1) * lens.cell / 2
            yield lines(ring[:-1], ring[1:], 1, faded(WHITE, 0.3))
        if len(route := lens.pixels(middles_of(np.reshape(replay.route(frame, row), (-1, 2)) @ (1, 1j), size))) > 1:
            walked, route[0] = _are_walked(route, lens), here
            starts, ends = route[:-1], route[1:]
            yield lines(starts[~walked], ends[~walked], 1.5, LINK)
            yield lines(starts[walked], ends[walked], 4.5, BLACK)
            yield lines(starts[walked], ends[walked], 2, WHITE)
            yield sprites(Shape.BOX, route[-1], 0.6 * body_radius(lens) + 1, WHITE, ROUND)
        if (target := frame.units("target")[row]) >= 0 and frame.cast[0, target]:
            yield sprites(Shape.DASHED, pixels[target], 1.5 * radii[target] + 3, ALARM, ROUND, 2, 4)
    yield sprites(Shape.BOX, here, 1.5 * radius + 4, BLACK, ROUND, 4)
    yield sprites(Shape.BOX, here, 1.5 * radius + 3, WHITE, ROUND, 2)


def squad(account: Account, now: Moment, pixels: Points, lens: Lens) -> Iterator[Sprites]:
    """A ring in the colour of its role round each of the squad, and a line to where it is going."""
    if account.plan is None:
        return
    rows, colours = list(account.plan.roles), np.array([ROLE_COLOURS[role] for role in account.plan.roles.values()])
    goals = now.frame.units("destination")[rows]
    ends = lens.pixels(middles_of(points_of(now.frame, goals[goals >= 0]), now.sizes[rows][goals >= 0]))
    yield lines(pixels[rows][goals >= 0], ends, 2, colours[goals >= 0])
    yield sprites(Shape.BOX, pixels[rows], 1.25 * body_radius(lens) + 2, colours, ROUND, 2)


def hovered(frame: Frame, setting: Setting, cell: tuple[int, int], lens: Lens) -> Iterator[Sprites]:
    """An outline, and an arrow to each side that the cell is shielded from."""
    (x, y), at, tileset = cell, lens.pixels(complex(*cell)), setting.terrain.tileset
    yield sprites(Shape.BOX, at, lens.cell / 2 + 1, faded(WHITE, 0.8), 2, 1.5)
    if tileset.walkable[frame.tiles[y, x]]:
        around = frame.tiles[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        shelter = shelter_masks(around, tileset, setting.rules.corner_cover > 0)[min(y, 1), min(x, 1)]
        angles = np.angle([complex(*step) for direction, step in enumerate(STEPS) if shelter >> direction & 1])
        for size, colour in ((8, BLACK), (5, ACCENT)):
            yield sprites(Shape.ARROW, at + (lens.cell + 8) * np.exp(1j * angles), size, colour, angle=angles)
