"""The peers do the same job as ours, and no wrong answer gets past the checks."""

from dataclasses import replace

import numpy as np
import pytest

import defilade as dl
from benchmarks import checks, scenes
from benchmarks.harness import OURS, in_batches, race
from benchmarks.scipy_heat import DECAY, STRENGTH, ScipyHeat


@pytest.mark.parametrize("wrong", range(7))
def test_a_wrong_answer_to_any_one_query_is_caught(wrong):
    runners = {OURS: lambda job: np.array([job + (job == wrong)]), "peer": lambda job: np.array([job])}
    with pytest.raises(AssertionError, match=f"peer differs on {wrong}"):
        race(runners, in_batches(range(7), 5), checks.same_arrays)


def test_a_field_that_leaves_out_a_reachable_cell_is_caught():
    field = np.array([0, 1, np.inf])
    checks.same_arrays(0, {OURS: field, "peer": field.copy()})
    with pytest.raises(AssertionError):
        checks.same_arrays(0, {OURS: field, "peer": np.array([0, 1, 2])})


def test_scipy_gives_our_heat_with_either_cache_or_none():
    terrain = scenes.town(1, 24, 16)  # small, so that sources share cells
    heatmap, scipy = dl.HeatMap(terrain), ScipyHeat(terrain)
    forms = scipy.uncached, scipy.from_dict(), scipy.from_matrix()
    for points in scenes.wandering(terrain, np.random.default_rng(0), 5):
        for form in forms:
            np.testing.assert_allclose(form(points), heatmap.rebuild(points, STRENGTH, DECAY), atol=1e-9)


COST = np.array([[1, 1, 1], [1, np.inf, 5], [1, 1, 1]])
ENDS = (0, 0), (2, 2)
BEST = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2)]
COSTLY = [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2)]


def our_path():
    finder = dl.Pathfinder(dl.Terrain(np.isfinite(COST)))
    finder.set_cost(COST)
    return finder.find(*ENDS)


def test_a_peer_with_a_costlier_path_is_not_exact():
    assert checks.inexact_peers(ENDS, {OURS: our_path(), "good": BEST, "poor": COSTLY}, COST, 8) == {"poor"}


@pytest.mark.parametrize(
    ("cells", "cost"),
    [
        pytest.param(COSTLY, 8, id="not the best"),
        pytest.param(BEST, 3, id="misstates its cost"),
        pytest.param(BEST[:-1], 3, id="stops short"),
        pytest.param([(0, 0), (0, 2), (2, 2)], 4, id="jumps"),
        pytest.param([(0, 0), (0, 1), (1, 2), (2, 2)], 2 + 2**0.5, id="cuts a corner"),
        pytest.param([], np.inf, id="none"),
    ],
)
def test_a_wrong_path_of_ours_is_caught(cells, cost):
    wrong = replace(our_path(), cells=np.array(cells), cost=cost)
    with pytest.raises(AssertionError, match=r"not what it says|a cheaper path"):
        checks.inexact_peers(ENDS, {OURS: wrong, "peer": BEST}, COST, 8)


def test_a_path_that_no_peer_confirms_is_caught():
    with pytest.raises(AssertionError, match="no peer confirms"):
        checks.inexact_peers(ENDS, {OURS: our_path(), "poor": COSTLY}, COST, 8)


@pytest.mark.parametrize("neighbours", [4, 8])
def test_every_path_peer_follows_changing_costs(neighbours):
    peers = pytest.importorskip("benchmarks.path_peers").peers
    costs = [COST, COST.T]
    for name, find in peers(costs, neighbours).items():
        for number in (1, 0):
            assert checks.path_cost(find((*ENDS, number)), ENDS, costs[number], neighbours) == 4, name


@pytest.mark.parametrize("wrong", [(9, 8), (19, 19)], ids=["in the circle", "beyond the square"])
def test_a_wrong_view_is_caught(wrong):
    clear = np.ones((20, 20), bool)
    view = dl.Sight(dl.Terrain(clear)).field_of_view((8, 8), 4)
    answers = {OURS: view, "tcod": view[checks.square((8, 8), 4)].copy()}
    checks.same_view((8, 8), answers, 4, clear)
    view[wrong] = not view[wrong]
    with pytest.raises(AssertionError):
        checks.same_view((8, 8), answers, 4, clear)


def test_tcod_gives_our_view_from_the_cropped_square():
    tcod_view = pytest.importorskip("benchmarks.arrays").tcod_view
    terrain = scenes.without_diagonal_gaps(scenes.town(1))
    sight, clear = dl.Sight(terrain), terrain.transparent.copy()
    for origin in scenes.as_tuples(np.argwhere(clear)[::7, ::-1]):
        theirs = tcod_view(clear, 12, origin)
        assert max(theirs.shape) <= 25
        checks.same_view(origin, {OURS: sight.field_of_view(origin, 12), "tcod": theirs}, 12, clear)
