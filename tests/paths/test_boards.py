"""Links, wide units, cut corners and starting values, together, against a plain relaxation."""

import copy
import math
import pickle
from itertools import pairwise

import numpy as np
import pytest

import defilade as dl
from defilade.limits import MAX_LINKS
from oracles import board_steps, legal_moves, relaxed


def point_on(rng, terrain):
    return int(rng.integers(terrain.width)), int(rng.integers(terrain.height))


def add_links(rng, terrain, count):
    for _ in range(count):
        start = point_on(rng, terrain)
        end = point_on(rng, terrain) if rng.random() < 0.8 else (max(start[0] - 1, 0), start[1])
        if start != end:
            terrain.link(start, end, rng.choice([0.01, 0.5, 1, 2, 7.5, 5000]), one_way=bool(rng.random() < 0.5))


def random_board(seed):
    rng = np.random.default_rng(seed)
    walkable = rng.random(rng.integers(3, 15, 2)) > rng.choice([0, 0.1, 0.3, 0.45])
    walkable[:, walkable.shape[1] // 2] &= rng.random() < 0.3
    terrain = dl.Terrain(walkable)
    add_links(rng, terrain, rng.choice([0, 1, 4, 25]))
    keys = {
        "neighbours": int(rng.choice([4, 8, 8])),
        "size": int(rng.choice([1, 1, 2])),
        "cut_corners": bool(rng.random() < 0.5),
        "diagonal_cost": float(rng.choice([1, 2**0.5, 1.5, 2, 3])),
    }
    spread = rng.choice([0, 1, 14], p=[0.4, 0.5, 0.1])
    return rng, terrain, keys, rng.choice([0.25, 1, 3]) * np.exp(spread * rng.random(walkable.shape))


def check_against_oracle(rng, finder, cost, keys):
    terrain = finder.terrain
    stands, steps = board_steps(np.where(terrain.walkable, cost, math.inf), links=terrain.links, **keys)
    for _ in range(2):
        start = point_on(rng, terrain)
        field = relaxed(terrain.shape, stands, steps, {start: 0})
        np.testing.assert_allclose(finder.distance_field([start]), field, rtol=1e-8)
        goals = [point_on(rng, terrain) for _ in range(6)]
        for x, y in goals:
            path = finder.find(start, (x, y))
            assert path.cost == pytest.approx(field[y, x], rel=1e-8)
            if path:
                cells = list(map(tuple, path.cells.tolist()))
                assert (cells[0], cells[-1]) == (start, (x, y))
                assert sum(steps[step] for step in pairwise(cells)) == pytest.approx(path.cost, rel=1e-8)
        assert finder.find_any(start, goals).cost == pytest.approx(min(field[y, x] for x, y in goals), rel=1e-8)


@pytest.mark.parametrize("algorithm", ["ibp-b*", "a*"])
@pytest.mark.parametrize("seeds", range(4))
def test_paths_and_fields_are_exact_as_the_board_changes(algorithm, seeds):
    for seed in range(30 * seeds, 30 * seeds + 30):
        rng, terrain, keys, cost = random_board(seed)
        finder = dl.Pathfinder(terrain, algorithm=algorithm, **keys)
        finder.set_cost(cost)
        check_against_oracle(rng, finder, cost, keys)
        for link in terrain.links[:1]:
            terrain.unlink(link.end, link.start)
        add_links(rng, terrain, seed % 3)
        for _ in range(4):
            terrain.set(point_on(rng, terrain), rng.choice(["open", "wall"]))
        check_against_oracle(rng, finder, cost, keys)


@pytest.mark.parametrize("seeds", range(3))
def test_fields_from_starting_values_are_exact(seeds):
    for seed in range(40 * seeds, 40 * seeds + 40):
        rng, terrain, keys, cost = random_board(seed)
        finder = dl.Pathfinder(terrain, **keys)
        finder.set_cost(cost)
        stands, steps = board_steps(np.where(terrain.walkable, cost, math.inf), links=terrain.links, **keys)
        noise = rng.normal(0, rng.choice([0, 5, 1e4, 1e9]), terrain.shape)
        flee = -1.2 * finder.distance_field([point_on(rng, terrain)])
        for initial in (np.where(rng.random(terrain.shape) < rng.random(), noise, math.inf), flee):
            values = {(x, y): initial[y, x] for y, x in np.argwhere(np.isfinite(initial)).tolist()}
            expected = relaxed(terrain.shape, stands, steps, values)
            np.testing.assert_allclose(
                finder.distance_field(initial=initial), expected, rtol=1e-8, atol=1e-6 * cost.max()
            )
            limit = float(rng.normal(0, 5))
            kept = finder.distance_field(initial=initial, limit=limit, out=initial)
            np.testing.assert_array_equal(np.isfinite(kept), expected <= limit)
        check_against_oracle(rng, finder, cost, keys)


def test_huge_starting_values_do_not_spoil_the_rest():
    initial = np.full((3, 5), float(np.iinfo(np.int64).max))
    initial[0, 0], initial[2, 4] = -2, 1e300
    field = dl.Pathfinder(dl.Terrain([[1, 1, 1, 0, 1]] * 3), 4).distance_field(initial=initial)
    assert field[:, :3].tolist() == [[-2, -1, 0], [-1, 0, 1], [0, 1, 2]]
    assert field[:, 4].tolist() == [2.0**63] * 3


def test_a_hub_with_thousands_of_links_is_followed_whole():
    terrain = dl.Terrain(np.indices((101, 101)).sum(axis=0) % 2 == 0)
    spokes = [(x, y) for y, x in np.argwhere(terrain.walkable).tolist()[1:]]
    for number, spoke in enumerate(spokes):
        terrain.link((0, 0), spoke, 1 + number % 7)
    finder = dl.Pathfinder(terrain)
    field = finder.distance_field([spokes[0]])
    assert [field[y, x] for x, y in spokes[1:]] == [2 + number % 7 for number in range(1, len(spokes))]
    assert finder.find(spokes[3], spokes[-1]).cells.tolist() == [list(spokes[3]), [0, 0], list(spokes[-1])]


def test_a_drop_goes_one_way_and_a_ladder_climbs_a_cliff():
    terrain = dl.Terrain([[1, 1, 1, 1]], heights=[[5, 5, 0, 0]])
    finder = dl.Pathfinder(terrain)
    terrain.link((1, 0), (2, 0), cost=0.5, one_way=True)
    assert finder.find((0, 0), (3, 0)).cost == 2.5
    assert finder.find((3, 0), (0, 0)).status == "unreachable"
    assert finder.find((3, 0), (0, 0), nearest=True).cells.tolist() == [[3, 0], [2, 0]]
    terrain.link((2, 0), (1, 0), cost=4, one_way=True)
    assert finder.find((3, 0), (0, 0)).cost == 6
    assert len(dl.Pathfinder(terrain, algorithm="bfs").find((3, 0), (0, 0))) == 4
    assert terrain.links == (((1, 0), (2, 0), 0.5, True), ((2, 0), (1, 0), 4, True))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_copies_keep_their_own_links(duplicate):
    terrain = dl.Terrain([[1, 0, 1]])
    terrain.link((0, 0), (2, 0), 3)
    finder, twin = duplicate(dl.Pathfinder(terrain)), terrain.copy()
    terrain.unlink((2, 0), (0, 0))
    assert (finder.find((0, 0), (2, 0)).cost, len(twin.links), terrain.links) == (3, 1, ())
    finder.terrain.set((2, 0), "wall")
    finder.terrain.link((0, 0), (1, 0))
    finder.terrain.set((1, 0), "open")
    assert finder.distance_field([(0, 0)]).tolist() == [[0, 1, math.inf]]


@pytest.mark.parametrize("seed", range(12))
def test_heat_follows_links_as_the_board_changes(seed):
    rng, terrain, _, _ = random_board(seed)
    add_links(rng, terrain, 3)
    heat, sources = dl.HeatMap(terrain, 4, curve="linear"), [point_on(rng, terrain) for _ in range(6)]
    for _ in range(4):
        stands, steps = board_steps(np.where(terrain.walkable, 1e9, math.inf), neighbours=4, links=terrain.links)
        for (start, end), price in steps.items():
            moves = list(legal_moves(terrain.walkable, *start, 4))
            steps[start, end] = min(max(round(4 * price), 1), len(moves) if end in moves else math.inf)
        for source in sources:
            lost = relaxed(terrain.shape, stands | {source}, steps, {source: 0})
            np.testing.assert_allclose(heat.rebuild([source], 14, 1), np.maximum(14 - lost, 0))
        for link in terrain.links[:3]:
            terrain.set(link.end, rng.choice(["open", "wall"]))
        add_links(rng, terrain, 1)


def test_sight_does_not_follow_links():
    terrain = dl.Terrain([[1, 0, 1]])
    terrain.link((0, 0), (2, 0))
    assert not dl.Sight(terrain).sees((0, 0), (2, 0))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda terrain: terrain.link((0, 0), (3, 0)), r"a link's end \(3, 0\) is off the 3×1 map"),
        (lambda terrain: terrain.link((-1, 0), (2, 0)), "a link's start"),
        (lambda terrain: terrain.link((1, 0), (1, 0)), "to itself"),
        (lambda terrain: terrain.link((0, 0), (2, 0), 0), "cost must be a number from 0.001"),
        (lambda terrain: terrain.link((0, 0), (2, 0), math.nan), "cost must be"),
        (lambda terrain: terrain.link((0, 0), (2, 0), one_way="no"), "one_way must be True or False"),
        (lambda terrain: terrain.unlink((0, 0), (1, 0)), r"no link between \(0, 0\) and \(1, 0\)"),
        (lambda terrain: dl.Pathfinder(terrain, 6), "hexagons are not supported"),
        (lambda terrain: dl.Pathfinder(terrain, diagonal_cost=0.5), "diagonal_cost must be a number from 1"),
        (lambda terrain: dl.Pathfinder(terrain).distance_field(), "give either sources"),
        (lambda terrain: dl.Pathfinder(terrain).distance_field(initial=[0, 1]), "must have the terrain's shape"),
        (lambda terrain: dl.Pathfinder(terrain).distance_field(initial=[[0, 0, math.nan]]), r"nan at \(2, 0\)"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    terrain = dl.Terrain([[1, 0, 1]])
    terrain.link((0, 0), (2, 0), 2)
    before = terrain.links, terrain.version
    with pytest.raises(dl.DefiladeError, match=message):
        call(terrain)
    assert (terrain.links, terrain.version) == before


def test_links_have_a_limit():
    terrain = dl.Terrain(np.ones((257, 256)))
    for cell in range(1, MAX_LINKS + 1):
        terrain.link((0, 0), (cell % 256, cell // 256))
    with pytest.raises(dl.DefiladeError, match="65,536 links"):
        terrain.link((1, 0), (5, 5))
    assert dl.Pathfinder(terrain).find((200, 3), (3, 200)).cost == 2
