import numpy as np
import pytest
from scipy import stats

from defilade_tools.sweep import Outcome, Row, intervals
from defilade_tools.sweep.plan import make_plan
from defilade_tools.sweep.summary import summarise


@pytest.mark.parametrize(("wins", "count"), [(0, 1), (0, 20), (7, 20), (200, 200)])
def test_a_rate_has_wilsons_interval(wins, count):
    expected = stats.binomtest(wins, count).proportion_ci(method="wilson")
    shares = [1] * wins + [0] * (count - wins)
    assert intervals.rate(shares, 1) == pytest.approx((wins / count, *expected))
    # Twins that always agree are no more evidence than one battle.
    assert intervals.rate(shares, 2) == pytest.approx((wins / count, *expected))


@pytest.mark.parametrize("count", [2, 3, 10, 200, 50_000])
def test_a_mean_has_students_interval(count):
    samples = np.random.default_rng(count).normal(size=count)
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    assert intervals.mean(samples.tolist())[1:] == pytest.approx(expected, rel=1e-5)


def paired_wins(rng, seeds, chances, correlation):
    luck = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], size=(1500, seeds))
    return (luck < stats.norm.ppf(chances)).astype(float)


@pytest.mark.parametrize("seeds", [15, 100])
@pytest.mark.parametrize(
    ("chances", "correlation"), [((0.5, 0.5), 0.95), ((0.5, 0.4), 0), ((0.9, 0.2), 0), ((0.95, 0.9), 0.5)]
)
def test_intervals_cover_the_truth_however_twins_are_related(seeds, chances, correlation):
    wins = paired_wins(np.random.default_rng(seeds), seeds, chances, correlation)
    rates = np.array([intervals.rate(each.mean(axis=1).tolist(), 2) for each in wins])
    differences = np.array([intervals.rate_difference((each[:, 0] - each[:, 1]).tolist()) for each in wins])
    for estimates, truth in ((rates, np.mean(chances)), (differences, chances[0] - chances[1])):
        assert np.mean((estimates[:, 1] <= truth) & (truth <= estimates[:, 2])) > 0.93
        if seeds == 100:  # and they are not needlessly wide
            assert np.mean(estimates[:, 2] - estimates[:, 1]) < 1.5 * 2 * 1.96 * estimates[:, 0].std()


def test_endings_are_counted_apart_and_differences_are_paired():
    plan = make_plan("kite", {"max_ticks": [1, 2]}, {}, swap_sides=True)

    def ending(reason, winner=None, lost=0):
        return Outcome(
            reason, winner, teams={"blue": {"lost": lost, "alive": 6 - lost}, "red": {"lost": 0, "alive": 6}}
        )

    win, loss = ending("elimination", "blue", 1), ending("elimination", "red", 5)
    settings = [
        [(win, loss), (loss, loss), (win, win)],
        [(win, win), (ending("time"), ending("elimination", lost=6)), (win, Outcome("failed"))],
    ]
    rows = [
        Row.of(plan.arms[setting, bool(side)], seed, outcome)
        for setting, seeds in enumerate(settings)
        for seed, twins in enumerate(seeds)
        for side, outcome in enumerate(twins)
    ]
    first, second = summarise(plan, rows)
    assert (first.teams["blue"].win_rate.value, first.teams["blue"].win_rate_difference) == (0.5, None)
    assert (second.battles, second.draws, second.timeouts, second.failures) == (6, 1, 1, 1)
    blue = second.teams["blue"]
    assert (blue.wins, blue.win_rate.value, blue.lost.value) == (3, 0.5, 2.5)
    assert (blue.win_rate_difference.value, blue.lost_difference.value) == (0, -0.5)


def blue_summaries(*settings):
    """Each setting is a word with a letter a seed: Won, Lost or Failed."""
    plan = make_plan("kite", {"max_ticks": [1, 2]}, {}, swap_sides=False)
    endings = {
        letter: Outcome("elimination", winner, teams={key: {"lost": lost, "alive": 4 - lost} for key in plan.teams})
        for letter, winner, lost in (("W", "blue", 0), ("L", "red", 4))
    } | {"F": Outcome("failed")}
    rows = [
        Row.of(plan.arms[setting, False], seed, endings[letter])
        for setting, word in enumerate(settings)
        for seed, letter in enumerate(word)
    ]
    return [summary.teams["blue"] for summary in summarise(plan, rows)]


def test_a_setting_that_fails_instead_of_losing_looks_no_better():
    honest, failing = "WWWLLLLLLL" * 3, "WWWFFFFFFF" * 3
    truth, second = blue_summaries(honest, failing)
    assert (second.win_rate, second.lost) == (truth.win_rate, truth.lost)
    assert (second.win_rate_difference.value, second.lost_difference.value) == (0, 0)


@pytest.mark.parametrize("settings", [("WFFFFF" * 5, "WWWWWL" * 5), ("WWWWWL" * 5, "WFFFFF" * 5), ("FFF", "WWW")])
def test_failures_flatter_neither_side_of_a_comparison(settings):
    reported = blue_summaries(*settings)[1].win_rate_difference
    for letters in ("WW", "WL", "LW", "LL"):
        mended = (word.replace("F", letter) for word, letter in zip(settings, letters, strict=True))
        truth = blue_summaries(*mended)[1].win_rate_difference
        assert reported.value <= truth.value
        assert reported.low <= truth.low <= truth.high <= reported.high
