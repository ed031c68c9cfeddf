"""Bradley-Terry ratings on the Elo scale, with intervals that take each arena as one sample."""

import math

import numpy as np

from defilade.compiled import F64, I64
from defilade_tools.sweep.intervals import Estimate, student

_ELO = 400 / math.log(10)  # points for a unit of log odds
_MOST_STEPS = 200


def ratings(pairs: I64, points: F64, anchor: int | None = None) -> list[Estimate]:
    """A rating for each player, such that a lead of 400 means odds of ten to one.

    `pairs` has two players' numbers in each row, and must link all of them. `points[arena, pair]` is what the first of
    the two scored in their two battles there. Ratings average 0, or that of the player `anchor` is 0.
    """
    arenas, players = len(points), int(pairs.max()) + 1
    design = np.eye(players)[pairs[:, 0]] - np.eye(players)[pairs[:, 1]]
    # One imaginary draw for each pair keeps the rating finite for a player that wins everything.
    won, played = points.sum(axis=0) + 0.5, 2 * arenas + 1
    strength = np.zeros(players)
    for _ in range(_MOST_STEPS):  # Newton's method
        chance = 1 / (1 + np.exp(-design @ strength))
        inverse = _inverse((design.T * played * chance * (1 - chance)) @ design)
        step = inverse @ design.T @ (won - played * chance)
        strength += step / max(1, np.abs(step).max())  # a long step could overshoot
        if np.abs(step).max() < 1e-10:
            break
    # The sandwich estimator, since an arena's battles are not independent. The imaginary draw counts as half a win and
    # half a loss, so that results that never vary still leave doubt.
    surprises = (points - points.mean(axis=0)) @ design
    freedom = max(arenas - 1, 1)
    spread = surprises.T @ surprises * arenas / freedom + (design.T * (chance**2 + (1 - chance) ** 2) / 2) @ design
    shift = np.eye(players) - (1 / players if anchor is None else np.eye(players)[anchor])
    variances = np.diag(shift @ inverse @ spread @ inverse @ shift.T)
    values, margins = _ELO * shift @ strength, _ELO * student(freedom) * np.sqrt(np.maximum(variances, 0))
    return [
        Estimate(value, value - margin, value + margin)
        for value, margin in zip(values.tolist(), margins.tolist(), strict=True)
    ]


def _inverse(information: F64) -> F64:
    """Only differences can be known, so the matrix is singular. This is its inverse for ratings that average 0."""
    average = 1 / len(information)
    return np.asarray(np.linalg.inv(information + average) - average, np.float64)
