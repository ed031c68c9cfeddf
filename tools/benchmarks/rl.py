"""Environment steps and resets, against MAgent2."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import episodes
from benchmarks.harness import PEER_TARGET, Section, ratio, span, times
from benchmarks.magent import Magent
from defilade.rl import ArrayEnv, parallel_env

_STEPS = 200


def run(shared: Path | None, count: int = 20) -> Iterator[Section]:
    # A Scenario each, so that the episodes played to choose actions do not fill the timed ones' caches.
    player, arrays = ArrayEnv(episodes.scenario()), ArrayEnv(episodes.scenario())
    pettingzoo, magent = parallel_env(episodes.scenario()), Magent()
    shares, timings = [], []
    for seed in range(count + 1):
        ours, theirs = episodes.play(player, seed, _STEPS), magent.play(seed, _STEPS)
        shares.append((ours.effective, theirs.effective))
        timings.append(
            [
                (episodes.through_arrays(arrays, ours), magent.through_core(theirs)),
                (episodes.through_pettingzoo(pettingzoo, ours, pettingzoo.reset), magent.through_pettingzoo(theirs)),
            ]
        )
    our_share, their_share = np.mean(shares[1:], axis=0)
    section = Section(
        "Reinforcement learning",
        f"162 agents with 13×13×5 observations on 45×45, against MAgent2's `battle_v4`, over {count} episodes of "
        f"{_STEPS} steps after one to warm up. Nobody can die on either side. Each agent draws at random from its "
        "legal actions, off the clock; for MAgent2 those are to stay, move to an empty cell or attack an enemy. "
        f"{our_share:.0%} of our actions and {their_share:.0%} of MAgent2's move an agent or attack; the others stay, "
        "or lose a cell to another agent. Ours also works out lines of sight, heat and action masks, its shots reach "
        "8 cells to MAgent2's one, and a reset places its agents at random. The core's step includes observations and "
        "rewards.",
        ["Work", "Defilade", "MAgent2", "Ratio", "Target"],
    )
    for title, sides in zip(("Arrays against the C++ core", "PettingZoo"), np.mean(timings[1:], axis=0), strict=True):
        resets, steps = sides.T
        both = steps + resets / _STEPS
        section.add(f"{title}: a step, resets counted", *map(span, both), *ratio(*both[::-1], PEER_TARGET))
        section.add(f"{title}: a step alone", *map(span, steps), times(*steps[::-1]), "")
        section.add(f"{title}: a reset alone", *map(span, resets), *ratio(*resets[::-1], PEER_TARGET))
    yield section
