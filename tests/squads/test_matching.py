"""The sparse matching, against scipy's dense one."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from defilade.ecs.matching import Matching, match_all


@pytest.mark.parametrize("seed", range(60))
def test_it_finds_the_highest_total(seed):
    dice = np.random.default_rng(seed)
    rows = int(dice.integers(1, 40))
    columns = rows + int(dice.integers(0, 12))
    values = dice.normal(size=(rows, columns)) + 3 * dice.normal(size=columns)  # so that all want the same ones
    values = values.round() if seed % 2 else values  # ties
    allowed = (dice.random((rows, columns)) < dice.uniform(0.05, 0.6)) | np.eye(rows, columns, dtype=bool)
    matching = Matching(rows, allowed.sum(), columns)
    matching.starts[1:], matching.columns[:] = allowed.sum(axis=1).cumsum(), allowed.nonzero()[1]
    matching.values[:] = values[allowed]
    match_all(matching)
    chosen = matching.columns[matching.chosen]
    assert len(set(chosen)) == rows and allowed[np.arange(rows), chosen].all()
    best = values[linear_sum_assignment(np.where(allowed, values, -1e9), maximize=True)].sum()
    assert values[np.arange(rows), chosen].sum() == pytest.approx(best)
