import copy
import subprocess
import sys

import numpy as np
import pytest

import defilade as dl
from defilade.maps import parse_rows

ROOMS = "..#..\n..#..\n..#.."


@pytest.mark.parametrize("algorithm", ["ibp-b*", "a*", "bfs"])
@pytest.mark.parametrize(
    ("start", "goal", "status", "length"),
    [
        ((0, 0), (1, 0), "found", 2),
        ((0, 0), (0, 0), "found", 1),
        ((0, 0), (4, 0), "unreachable", 0),
        ((2, 0), (4, 0), "blocked start", 0),
        ((0, 0), (2, 0), "blocked goal", 0),
    ],
)
def test_statuses(algorithm, start, goal, status, length):
    finder = dl.Pathfinder(parse_rows(ROOMS), algorithm=algorithm)
    for path in (finder.find(start, goal), finder.find_any(start, [goal])):
        assert (path.status, path.cells.shape, bool(path)) == (status, (length, 2), length > 0)
        assert path.cost == (length - 1 if length else np.inf)


def test_any_dtype_and_memory_order_gives_the_same_path():
    rng = np.random.default_rng(0)
    walkable, cost = rng.random((20, 30)) > 0.1, rng.integers(1, 9, (20, 30))
    walkable[0, 0] = walkable[19, 29] = True
    answers = set()
    for dtype in (np.uint8, np.int16, ">i4", np.uint64, np.float16, np.float32, np.longdouble):
        for lay_out in (np.ascontiguousarray, np.asfortranarray, lambda array: array.repeat(2, axis=1)[:, ::2]):
            finder = dl.Pathfinder(dl.Terrain(lay_out(walkable.astype(dtype))))
            finder.set_cost(lay_out(cost.astype(dtype)))
            path = finder.find(np.array([0, 0], dtype), np.array([29, 19], dtype))
            answers.add((path.cost, path.cells.tobytes(), path.status))
    assert [status for _, _, status in answers] == ["found"]


def test_infinite_cost_is_a_wall_until_it_is_lifted_and_costs_are_copied():
    finder, cost = dl.Pathfinder(dl.Terrain(np.ones((2, 2)))), np.array([[1, np.inf], [1, 1]])
    finder.set_cost(cost)
    cost[:] = 1
    first = finder.find((0, 0), (1, 1))
    assert finder.find((0, 0), (1, 0)).status == "blocked goal"
    finder.set_cost(None)
    assert finder.find((0, 0), (1, 1)).cost == pytest.approx(2**0.5)
    assert first.cells.tolist() == [[0, 0], [0, 1], [1, 1]]


def test_wide_units_need_wide_gaps():
    terrain = parse_rows("..#..\n.....\n..#..\n.....\n.....")
    assert [dl.Pathfinder(terrain, 4, size=size).find((0, 0), (3, 0)).cost for size in (1, 2, 3)] == [5, 9, np.inf]


def test_a_copy_follows_its_own_terrain():
    finder = dl.Pathfinder(parse_rows(ROOMS))
    assert not finder.find((0, 0), (4, 0))
    twin = copy.deepcopy(finder)
    twin.terrain.set((2, 0), "open")
    assert twin.find((0, 0), (4, 0)).cost == 4
    assert not finder.find((0, 0), (4, 0))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda finder: finder.set_cost(np.full((3, 5), np.nan)), r"nan at \(0, 0\)"),
        (lambda finder: finder.set_cost(np.arange(15).reshape(3, 5)[::-1]), r"is 0 at \(0, 2\)"),
        (lambda finder: finder.set_cost(-np.ones((3, 5))), "-1"),
        (lambda finder: finder.set_cost(np.ones((5, 3))), r"\(5, 3\)"),
        (lambda finder: finder.find((0, 0), (5, 0)), r"goal \(5, 0\) is off the 5×3 map"),
        (lambda finder: finder.find((-1, 0), (0, 0)), r"start \(-1, 0\)"),
        (lambda finder: finder.find((0, 0), (1, 0), within=-1), "-1"),
        (lambda finder: finder.distance_field([(0, 3)]), r"\(0, 3\)"),
        (lambda finder: finder.find_many([(0, 0)], []), "1 starts"),
        (lambda finder: dl.Pathfinder(finder.terrain, 6), "6"),
        (lambda finder: dl.Pathfinder(finder.terrain, algorithm="ibp-b"), "did you mean 'ibp-b\\*'"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(dl.DefiladeError, match=words):
        call(dl.Pathfinder(parse_rows(ROOMS)))


def test_the_array_layers_import_neither_esper_nor_pyglet():
    code = "import sys, defilade as dl; dl.HeatMap, dl.Pathfinder, dl.Sight, dl.load_map; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "defilade.paths" in modules
    assert not {"esper", "pyglet"} & set(modules)


@pytest.mark.parametrize("wrong", [np.nan, -np.nan, 0.0, -0.0, -np.inf, 1e300, 1e-300])
def test_refused_costs_leave_the_old_ones(wrong):
    finder = dl.Pathfinder(dl.Terrain([[1, 1, 1]]))
    finder.set_cost([[1, 5, 2]])
    with pytest.raises(dl.DefiladeError, match=r"at \(2, 0\)|overflow"):
        finder.set_cost(np.array([[3, np.inf, wrong]]))
    assert finder.find((0, 0), (2, 0)).cost == 7
