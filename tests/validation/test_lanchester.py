"""The engine against exact results. Tolerances are 3.5 standard errors."""

import collections
import functools
import math

import pytest

import defilade as dl
from battles import field, scenario, squad


@functools.cache
def kills(shooters, targets, chance):
    """The distribution of the number killed when each shooter picks a target at random."""
    if shooters == 0:
        return {0: 1.0}
    after = collections.Counter()
    for dead, probability in kills(shooters - 1, targets, chance).items():
        fresh = chance * (targets - dead) / targets
        after[dead + 1] += probability * fresh
        after[dead] += probability * (1 - fresh)
    return {dead: probability for dead, probability in after.items() if probability}


@functools.cache
def chance_to_win(ours, theirs, chance):
    if not (ours and theirs):
        return float(ours > 0)
    rounds = {
        (lost, slain): a * b
        for lost, a in kills(theirs, ours, chance).items()
        for slain, b in kills(ours, theirs, chance).items()
    }
    nothing = rounds.pop((0, 0))
    return sum(p * chance_to_win(ours - lost, theirs - slain, chance) for (lost, slain), p in rounds.items()) / (
        1 - nothing
    )


def outcomes(blue, red, blue_chance, red_chance, battles):
    def gun(accuracy):
        return {"health": 1, "weapon": {"damage": 1, "accuracy": accuracy, "cooldown": 1}}

    fight = scenario(
        field(6, 6),
        units={"b": gun(blue_chance), "r": gun(red_chance)},
        blue=[squad("b", (0, 0, 6, 6), blue, targeting="random")],
        red=[squad("r", (0, 0, 6, 6), red, targeting="random")],
    )
    return collections.Counter(dl.Simulation(fight, seed).run().winner for seed in range(battles))


def assert_share(count, battles, expected):
    assert count / battles == pytest.approx(expected, abs=3.5 * math.sqrt(expected * (1 - expected) / battles))


@pytest.mark.parametrize(("larger", "smaller", "exact"), [(2, 1, 0.8427), (6, 5, 0.7087), (20, 15, 0.9430)])
def test_the_square_law(larger, smaller, exact):
    assert chance_to_win(larger, smaller, 0.1) == pytest.approx(exact, abs=5e-5)
    assert_share(outcomes(larger, smaller, 0.1, 0.1, 2000)["blue"], 2000, exact)


def test_a_duel_is_simultaneous():
    counts, decided = outcomes(1, 1, 0.3, 0.2, 3000), 1 - 0.7 * 0.8
    assert_share(counts["blue"], 3000, 0.3 * 0.8 / decided)
    assert_share(counts["red"], 3000, 0.7 * 0.2 / decided)
    assert_share(counts[None], 3000, 0.3 * 0.2 / decided)
