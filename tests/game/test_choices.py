"""What a game's query may choose and favours, and how it reads the game's own layers."""

import math
import random

import numpy as np
import pytest

import defilade as dl
from defilade.game import Troops


def field():
    return dl.Terrain(np.ones((11, 40)))


def scores(tactics, query, friend="a"):
    return {each.point: each.score for each in tactics.explain(query, friend).candidates if each.score is not None}


def test_a_head_start_is_against_whoever_gets_there_first():
    tactics = dl.Tactics(field(), {"man": {"speed": 1}, "slug": {"speed": 0.1}, "wolf": {"speed": 4}})
    tactics.update({"a": (5, 5)}, Troops({1: (39, 5), 2: (14, 5)}, types={1: "wolf", 2: "slug"}))
    assert scores(tactics, dl.Query(dl.points([(10, 5)]), dl.head_start())) == {(10, 5): 29 / 4 - 5}


@pytest.mark.parametrize("updates", [1, 50])
def test_a_friend_that_has_a_claim_elsewhere_still_fills_its_cell(updates):
    tactics = dl.Tactics(field())
    tactics.update({"a": (0, 5), "b": (4, 7)})
    tactics.take(dl.Query(dl.points([(9, 5)])), "a")
    for _ in range(updates):
        tactics.update({"a": (4, 5), "b": (4, 7)})
    assert math.dist(tactics.take(dl.Query(dl.reachable(3), -dl.distance_to((4, 5))), "b"), (4, 5)) == 1


def test_a_unit_gives_up_its_claim_to_a_friend_that_stands_there_but_may_stay_in_a_cell_that_it_shares():
    tactics, query = dl.Tactics(field()), dl.Query(dl.reachable(9), -dl.distance_to((4, 5)))
    tactics.update({"a": (0, 5), "b": (4, 7)})
    assert tactics.take(query, "b") == (4, 5)
    tactics.update({"a": (4, 5), "b": (4, 7)})
    assert tactics.best(query, "b") == (4, 5), "it may be only passing"
    tactics.update({"a": (4, 5), "b": (4, 7)}, ticks=50)
    assert tactics.best(query, "b") != (4, 5)
    tactics.update({"a": (4, 5), "b": (4, 5)})
    assert tactics.best(query, "b") == (4, 5) != tactics.best(query, "a")


def test_the_margin_favours_only_a_cell_that_was_claimed_and_is_explained():
    worth = np.zeros((11, 40))
    worth[5, 3:7] = 0.5, 0.6, 0.95, 0.7
    tactics, query = dl.Tactics(field(), layers={"worth": worth}), dl.Query(dl.reachable(5), dl.layer("worth"))
    tactics.update({"a": (3, 5)})
    assert tactics.best(query, "a") == (5, 5) and "margin" not in str(tactics.explain(query, "a"))
    tactics.claim("a", (3, 5))
    tactics.update({"a": (3, 5)})
    explanation = tactics.explain(query, "a")
    assert explanation.chosen == (3, 5) and explanation.kept_by_margin and "margin" in str(explanation)
    worth[5, 5] = 1.1
    explanation = tactics.explain(query, "a")
    assert [each.point[0] for each in explanation.candidates[:4]] == [5, 6, 4, 3] and not explanation.kept_by_margin
    worth[5, 5] = 0.95
    tactics.release("a")
    tactics.update({"a": (3, 5)})
    assert tactics.best(query, "a") == (5, 5)


@pytest.mark.parametrize("form", ["float", "int", "transposed", "lists", "function"])
def test_edits_to_a_layer_count_at_once_wherever_the_candidates_are(form):
    rng, terrain = random.Random(0), field()
    worth = {"int": np.zeros((11, 40), np.int16), "transposed": np.zeros((40, 11)).T}.get(form, np.zeros((11, 40)))
    worth = worth.tolist() if form == "lists" else worth
    types = {"rider": {"costs": {"open": 0.25}}}
    tactics = dl.Tactics(terrain, types, layers={"worth": (lambda _: worth) if form == "function" else worth})
    tactics.update({"a": (20, 5)}, {7: (35, 2)})
    sources = dl.reachable(2), dl.ring(dl.TARGET, 1, 3), dl.ring((2, 9), 0, 2.9), dl.points([(0, 0), (39, 10)])
    before = tactics.layer("worth")
    for source in sources * 3:
        for row in worth:
            row[:] = rng.sample(range(1, 999), 40)
        fallback = dl.Query(source, dl.layer("worth"))
        found = scores(tactics, dl.Query(dl.points([]), otherwise=fallback) if rng.random() < 0.5 else fallback)
        assert found and found == {(x, y): worth[y][x] for x, y in found}
    assert np.array_equal(tactics.layer("worth"), worth) and not before.any()


def test_a_layers_function_is_called_once_an_update():
    calls = []
    tactics = dl.Tactics(field(), layers={"made": lambda tactics: calls.append(tactics.tick) or np.ones((11, 40))})
    for _ in range(2):
        tactics.update({"a": (3, 5)})
        for _ in range(3):
            tactics.take(dl.Query(dl.reachable(2), dl.layer("made")), "a")
    assert calls == [1, 2]


def test_a_distance_field_is_a_layer():
    terrain = field()
    terrain.set((10, 0, 1, 10), "wall")
    tactics = dl.Tactics(terrain, layers={"exit": dl.Pathfinder(terrain).distance_field([(12, 0)])})
    tactics.update({"a": (9, 5)})
    assert tactics.best(dl.Query(dl.reachable(3), -dl.layer("exit")), "a") == (9, 8)
    assert tactics.layer("exit")[0, 10] == math.inf


INF, FAR = math.inf, dl.layer("far")


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ([FAR], [INF, -INF, 2]),
        ([-2 * FAR], [-INF, INF, -4]),
        ([0 * FAR], [0, 0, 0]),
        ([FAR, -FAR], [-INF, -INF, 0]),
        ([FAR.rising(0, 4)], [1, 0, 0.5]),
        ([FAR.falling(0, 4, 2)], [0, 1, 0.25]),
        ([FAR.near(2, 1)], [0, 0, 1]),
        ([FAR < 1000], [None, 0, 0]),
        ([FAR.required()], [0, None, 0]),
        ([0 * FAR >= 0], [0, 0, 0]),
    ],
)
def test_infinite_values_give_definite_scores(terms, expected):
    tactics = dl.Tactics(dl.Terrain([[1, 1, 1]]), layers={"far": [[INF, -INF, 2]]})
    tactics.update({"a": (1, 0)})
    query = dl.Query(dl.reachable(1), *terms)
    assert [scores(tactics, query).get((x, 0)) for x in range(3)] == expected
    assert expected[tactics.best(query, "a")[0]] == max(score for score in expected if score is not None)
    assert "nan" not in str(tactics.explain(query, "a"))


@pytest.mark.parametrize("value", [INF, -INF])
@pytest.mark.parametrize("x", range(3))
def test_a_claim_is_kept_among_equal_infinities(value, x):
    tactics = dl.Tactics(dl.Terrain([[1, 1, 1]]), layers={"far": [[value] * 3]})
    tactics.update({"a": (1, 0)})
    tactics.claim("a", (x, 0))
    assert tactics.best(dl.Query(dl.reachable(1), FAR), "a") == (x, 0)


def test_nan_is_refused_by_name():
    tactics = dl.Tactics(dl.Terrain([[1, 1, 1]]), layers={"far": [[0, 0, math.nan]]})
    tactics.update({"a": (1, 0)})
    with pytest.raises(dl.DefiladeError, match="layer 'far' holds nan"):
        tactics.best(dl.Query(dl.reachable(1), FAR), "a")
