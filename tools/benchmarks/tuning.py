"""Search for the numbers of `DOCTRINE` by an evolution strategy, on the tuning arenas only.

Run `python -m benchmarks.tuning GENERATIONS`. It starts from the present numbers, and prints its best guess after each
generation. Two opposite changes fight each battle on the same dice, and the numbers move towards the better. One battle
is too noisy to learn from by its winner alone, so the health left on each side counts too.
"""

import functools
import math
import random
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import defilade as dl
from benchmarks.families import dug_in, walled_in
from benchmarks.short_trees import short_tree
from defilade.ecs.doctrine import DOCTRINE, Doctrine
from defilade.scenario.load import from_data
from defilade_tools.tournament.arena import arena
from defilade_tools.tournament.conditions import OPPONENTS
from defilade_tools.tournament.formats import RULES, Format
from defilade_tools.tournament.routing import routed_units_miss

_ARENAS, _PAIRS, _FIRST_SIEGE = 336, 384, 3_000_000
_SIZES = (5, 10, 5, 8, 14, 5, 24)
_OPPONENTS = (*["second_assault"] * 5, "short_tree", "patient_skirmisher", "assault")
_SPREAD, _RATE = 0.3, 0.09
# These are set by how a fight should look and how long it may take, which a score does not see.
_FIXED = ("contact", "members_a_tick", "by_odds", "charging", "charge_ticks", "waiting", "flanks_after", "patience")
_SHARES = ("stale", "soon", "ready", "unspotted", "vanished", "frailty", "busy", "covered_price")
_FREE = [name for name in DOCTRINE if name not in _FIXED]
Numbers = dict[str, float]


def _numbers_at(point: np.ndarray) -> Numbers:
    moved = {name: DOCTRINE[name] * math.exp(_SPREAD * step) for name, step in zip(_FREE, point, strict=True)}
    return DOCTRINE | {name: float(f"{min(each, 1) if name in _SHARES else each:.2g}") for name, each in moved.items()}


@functools.cache
def _scenario(number: int) -> dl.Scenario:
    """Four in five are of the league, and the rest are attacks on a house or a wall."""
    rules, using = list(RULES)[(number + number // 24) % len(RULES)], [*OPPONENTS, short_tree]
    if number % 5:
        terms = Format(rules, _SIZES[number % len(_SIZES)], "attack" if number % 11 == 0 else "meeting")
        return from_data(
            terms.keys(arena(number, tuning=True)), None, using + [routed_units_miss] * (rules == "armour")
        )
    keys = (walled_in if number % 3 else dug_in)(random.Random(_FIRST_SIEGE + number))
    return from_data(keys | {"rules": {"preset": "infantry" if number % 2 else "none"}}, None, using)


def merit(number: int, seed: int, opponent: str, ours: Numbers, theirs: Numbers) -> float:
    """Of one battle, for the side that plans by `ours`."""
    sim, is_league = dl.Simulation(_scenario(number), seed), number % 5
    teams = ["blue", "red"][:: -1 if is_league and seed % 2 else 1]
    for team, behaviour, numbers in list(zip(teams, ("assault", opponent), (ours, theirs), strict=True))[
        : 1 + bool(is_league)
    ]:
        sim.assign(team, behaviour)
        sim.battle.state.model.doctrines[["blue", "red"].index(team)] = Doctrine.row(**numbers)
    full, result = [sum(unit.health for unit in sim.team(team).units) for team in teams], sim.run()
    own, other = (
        sum(unit.health for unit in sim.team(team).units) / each for team, each in zip(teams, full, strict=True)
    )
    return own - other + 0.5 * (result.winner == teams[0]) - 0.25 * (result.reason == "time") - result.ticks / 10_000


def main(generations: int) -> None:
    dice, point = np.random.default_rng(0), np.zeros(len(_FREE))
    with ProcessPoolExecutor() as pool:
        for generation in range(generations):
            changes, now = dice.standard_normal((_PAIRS, len(_FREE))), _numbers_at(point)
            battles = [
                (int(dice.integers(_ARENAS)), int(dice.integers(10**6)), dice.choice(_OPPONENTS)) for _ in changes
            ]
            jobs = [
                (*battle, _numbers_at(point + way * change), now)
                for battle, change in zip(battles, changes, strict=True)
                for way in (1, -1)
            ]
            merits = np.reshape(list(pool.map(merit, *zip(*jobs, strict=True), chunksize=16)), (-1, 2))
            gains = merits[:, 0] - merits[:, 1]
            point += _RATE * np.clip(gains @ changes / np.linalg.norm(gains), -4, 4)
            print(generation, f"{merits.mean():.3f}", _numbers_at(point), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
