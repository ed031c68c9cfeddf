"""Plain, slow references that share no code with the engine."""

import math
from fractions import Fraction

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra


def legal_moves(walkable, x, y, neighbours):
    height, width = walkable.shape
    for dx in (-1, 0, 1):
        for dy in (-1, 0, 1):
            inside = 0 <= x + dx < width and 0 <= y + dy < height
            if not inside or not (dx or dy) or (dx and dy and neighbours == 4):
                continue
            if walkable[y, x] and walkable[y + dy, x + dx] and walkable[y, x + dx] and walkable[y + dy, x]:
                yield x + dx, y + dy


def least_costs(walkable, cost, neighbours, sources):
    """scipy's Dijkstra from each of `sources`, as arrays [source, y, x]."""
    height, width = walkable.shape
    walkable = walkable & np.isfinite(cost)
    edges = [
        (y * width + x, ny * width + nx, math.hypot(nx - x, ny - y) * cost[ny, nx])
        for y, x in np.argwhere(walkable).tolist()
        for nx, ny in legal_moves(walkable, x, y, neighbours)
    ]
    tails, heads, weights = zip(*edges, strict=True) if edges else ((), (), ())
    graph = csr_matrix((weights, (tails, heads)), shape=(walkable.size,) * 2, dtype=float)
    return dijkstra(graph, indices=[y * width + x for x, y in sources]).reshape(-1, height, width)


def walked_cost(walkable, cost, neighbours, cells):
    """The cost of a path, which must consist of legal moves."""
    total = 0.0
    for (x, y), (nx, ny) in zip(cells[:-1].tolist(), cells[1:].tolist(), strict=True):
        assert (nx, ny) in set(legal_moves(walkable & np.isfinite(cost), x, y, neighbours))
        total += math.hypot(nx - x, ny - y) * cost[ny, nx]
    return total


def linear_heat(walkable, source, strength, decay, neighbours, diagonal=1):
    """The blog post's rule, applied until nothing changes."""
    heat = np.zeros(walkable.shape)
    heat[source[1], source[0]] = strength
    changed = {tuple(source)}
    while changed:
        x, y = changed.pop()
        moves = list(legal_moves(walkable, x, y, neighbours))
        for nx, ny in moves:
            offered = heat[y, x] - len(moves) * decay * (diagonal if nx != x and ny != y else 1)
            if offered > heat[ny, nx]:
                heat[ny, nx] = offered
                changed.add((nx, ny))
    return heat


def curved_heat(walkable, source, strength, decay, neighbours, diagonal=1):
    distance = strength - linear_heat(walkable, source, strength, decay, neighbours, diagonal)
    return strength * (1 / (distance**2 + 1) - 1 / (strength**2 + 1))


def armed_heat(terrain, source, strength, decay, neighbours, weapon_reach, grain):
    """The heat of a source that can shoot, in multiples of `grain`."""

    def value(distance):
        lost = np.minimum(distance * decay, strength)
        return np.rint(strength * (1 / (lost**2 + 1) - 1 / (strength**2 + 1)) / grain) * grain

    distance = 1e6 - linear_heat(terrain.walkable, source, 1e6, 1, neighbours)
    last_warm = np.count_nonzero(value(np.arange(math.ceil(strength / decay)))) - 1
    for y, x in np.argwhere(terrain.walkable).tolist():
        squared = (x - source[0]) ** 2 + (y - source[1]) ** 2
        if weapon_reach and squared <= weapon_reach and line_is_clear(terrain.transparent, source, (x, y)):
            distance[y, x] = min(distance[y, x], round(neighbours * math.sqrt(squared)), last_warm)
    return value(distance)


def line_is_clear(transparent, start, end, sealed_corners=True):
    """Whether the line between two cell centres is clear.

    A wall is a diamond, and a line may graze diamonds on one of its sides but not on both.
    """
    (x, y), (end_x, end_y) = start, end
    if abs(end_x - x) < abs(end_y - y):
        return line_is_clear(transparent.T, (y, x), (end_y, end_x), sealed_corners)
    grazed = set()
    for column in range(min(x, end_x) + 1, max(x, end_x)):
        row = y + Fraction((column - x) * (end_y - y), end_x - x)
        if row.denominator == 2:
            grazed |= {side for side in (math.floor, math.ceil) if not transparent[side(row), column]}
        elif not transparent[round(row), column]:
            return False
    return len(grazed) < 2 and not (sealed_corners and passes_between_walls(transparent, start, end))


def passes_between_walls(transparent, start, end):
    """Whether a line crosses one that joins the centres of two walls which touch at a corner."""

    def turn(a, b, c):
        return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])

    return any(
        turn(start, end, a) * turn(start, end, b) < 0 and turn(a, b, start) * turn(a, b, end) < 0
        for x in range(min(start[0], end[0]), max(start[0], end[0]))
        for y in range(min(start[1], end[1]), max(start[1], end[1]))
        for a, b in (((x, y), (x + 1, y + 1)), ((x + 1, y), (x, y + 1)))
        if not transparent[a[1], a[0]] and not transparent[b[1], b[0]]
    )


def random_walkable(rng, most=24):
    height, width = rng.integers(1, most, 2)
    walkable = rng.random((height, width)) > rng.choice([0, 0.1, 0.25, 0.4])
    walkable[rng.integers(height), rng.integers(width)] = True
    return walkable


def open_points(rng, walkable, count):
    cells = np.argwhere(walkable)[:, ::-1]
    return cells[rng.integers(len(cells), size=count)]


def board_steps(cost, *, neighbours=8, size=1, cut_corners=False, diagonal_cost=2**0.5, links=()):
    """The cost of every legal step of a square unit, by its two points. `cost` is inf on walls."""
    height, width = cost.shape

    def fits(x, y):
        inside = 0 <= x <= width - size and 0 <= y <= height - size
        return inside and bool(np.isfinite(cost[y : y + size, x : x + size]).all())

    stands, steps = {(x, y) for y in range(height) for x in range(width) if fits(x, y)}, {}
    for x, y in stands:
        for nx, ny in stands & {(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy}:
            if nx == x or ny == y:
                steps[(x, y), (nx, ny)] = cost[ny, nx]
            elif neighbours == 8 and (cut_corners or {(nx, y), (x, ny)} <= stands):
                steps[(x, y), (nx, ny)] = diagonal_cost * cost[ny, nx]
    for start, end, price, one_way in links:
        for ends in [(start, end)] if one_way else [(start, end), (end, start)]:
            if {start, end} <= stands:
                steps[ends] = min(price, steps.get(ends, math.inf))
    return stands, steps


def relaxed(shape, stands, steps, initial):
    """Bellman and Ford's rule, from a dict of values by point, as an array [y, x]."""
    field = np.full(shape, math.inf)
    for (x, y), value in initial.items():
        field[y, x] = value if (x, y) in stands else math.inf
    changed = True
    while changed:
        changed = False
        for ((x, y), (nx, ny)), price in steps.items():
            if field[y, x] + price < field[ny, nx]:
                field[ny, nx], changed = field[y, x] + price, True
    return field
