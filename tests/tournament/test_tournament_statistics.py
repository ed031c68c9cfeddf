"""Scores and ratings, on made-up battles whose truth is known."""

import math

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from defilade_tools.sweep import Outcome
from defilade_tools.tournament import TournamentResult
from defilade_tools.tournament.entries import make_conditions
from defilade_tools.tournament.players import Player
from defilade_tools.tournament.ratings import ratings
from defilade_tools.tournament.schedule import Schedule

ELO = 400 / math.log(10)
PAIRS = np.array([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)])
TRUTH = np.array([200, 50, -50, -200])
CHANCES = 1 / (1 + 10 ** ((TRUTH[PAIRS[:, 1]] - TRUTH[PAIRS[:, 0]]) / 400))


def duel(winners):
    """Between a and b, where a is blue in the first battle of each arena."""
    players = Player("stand", name="a"), Player("stand", name="b")
    schedule = Schedule(make_conditions(False, None, (), ()), players, ((0, 1),), None, tuple(range(len(winners) // 2)))
    others = {"-": Outcome("time"), "!": Outcome("failed", error="oops")}
    outcomes = [
        others.get(winner) or Outcome("elimination", "blue" if "ab"[number % 2] == winner else "red")
        for number, winner in enumerate(winners)
    ]
    return TournamentResult(schedule, outcomes)


def test_ratings_recover_known_strengths():
    points = np.random.default_rng(0).binomial(2, CHANCES, (20_000, 6)).astype(float)
    assert [rating.value for rating in ratings(PAIRS, points)] == pytest.approx(TRUTH, abs=4)
    assert [rating.value for rating in ratings(PAIRS, points, anchor=3)] == pytest.approx(TRUTH + 200, abs=6)


def test_ratings_are_those_that_a_general_optimiser_finds():
    points = np.random.default_rng(1).integers(0, 5, (7, 6)) / 2
    won, lost = points.sum(axis=0) + 0.5, (2 - points).sum(axis=0) + 0.5

    def cost(strength):
        lead = strength[PAIRS[:, 0]] - strength[PAIRS[:, 1]]
        return strength.sum() ** 2 - won @ log_expit(lead) - lost @ log_expit(-lead)

    best = ELO * minimize(cost, np.zeros(4)).x
    assert [rating.value for rating in ratings(PAIRS, points)] == pytest.approx(best, abs=0.01)


@pytest.mark.parametrize("shared_luck", [False, True])
def test_rating_intervals_cover_the_truth(shared_luck):
    """With shared luck, an arena's two battles always agree, so intervals that took them apart would be too narrow."""
    random, covered = np.random.default_rng(2), []
    for _ in range(500):
        luck = random.random((60, 6, 1 if shared_luck else 2))
        points = 2 * (luck < CHANCES[:, None]).mean(axis=2)
        covered += [each.low <= truth <= each.high for each, truth in zip(ratings(PAIRS, points), TRUTH, strict=True)]
    assert 0.93 < np.mean(covered) < 0.975


@pytest.mark.parametrize("arenas", [1, 10, 100_000])
def test_winning_everything_gives_finite_ratings_in_order(arenas):
    found = np.array(ratings(PAIRS, np.full((arenas, 6), 2.0)))
    assert np.isfinite(found).all()
    assert (np.diff(found[:, 0]) < 0).all() and (found[:, 2] - found[:, 1] > 100).all()


def test_score_intervals_cover_the_truth_when_maps_favour_a_player():
    random, covered = np.random.default_rng(3), []
    for _ in range(300):
        chances = np.repeat(expit(random.normal(0, 3, 40)), 2)
        score = duel(np.where(random.random(80) < chances, "a", "b").tolist()).score("a")
        covered.append(score.low <= 0.5 <= score.high)
    assert 0.92 < np.mean(covered) < 0.99


def test_a_draw_is_half_a_win_and_arenas_can_be_told_apart():
    result = duel("aa" + "a-" + "ab" + "bb" + "--")
    assert (result.score("a").value, result.score("b", "a").value, result.timeouts("a")) == (0.55, 0.45, 0.3)
    assert [result.score("a", kind=kind).value for kind in result.kinds] == [0.75, 0.75, 0.5, 0]
    assert [result.score("a", army=army).value for army in result.armies] == [0.5625, 0.5]


def test_a_failure_helps_neither_player():
    failed, as_won, as_lost = (duel("aaab" * 5 + last * 4) for last in "!ab")
    for player, worst, best in (("a", as_lost, as_won), ("b", as_won, as_lost)):
        assert failed.score(player) == worst.score(player)
        assert failed.ratings[player].value == pytest.approx(worst.ratings[player].value)
        assert failed.ratings[player].high == pytest.approx(best.ratings[player].high)
