import pytest

from benchmarks.tactics import CONTESTS, contest


@pytest.mark.parametrize("name", CONTESTS)
def test_each_tactic_clearly_beats_its_naive_counterpart(name):
    assert contest(name, seeds=200).summaries[1].teams["blue"].win_rate_difference.low > 0.08
