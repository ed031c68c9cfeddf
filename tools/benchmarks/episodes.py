"""Episodes of 162 agents on random legal actions. Each is played once to choose them, so that no timing includes it."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import defilade as dl
from benchmarks import actions
from benchmarks.harness import timed
from defilade.rl import ArrayEnv

# MAgent2's own layout: two blocks of 81 on 45×45. As there, an agent can make a whole move or attack in every step.
_SCENARIO = """
    map.generate = { kind = "scatter", width = 45, height = 45, density = 0 }
    units.rifleman = { health = 1e6, speed = 1.5, weapon = { range = 8, cooldown = 1 } }
    teams.blue.squads = [{ unit = "rifleman", count = 81, area = [2, 13, 18, 18] }]
    teams.red.squads = [{ unit = "rifleman", count = 81, area = [25, 13, 18, 18] }]
"""
AS_MAGENT: dict[str, Any] = {"channels": ["terrain", "is_friend", "friends", "is_enemy", "enemies"], "fog": False}


class Episode(NamedTuple):
    seed: int
    actions: list[NDArray[np.int32]]  # for each step
    effective: float  # the share of them that moved an agent or attacked an enemy
    last: NDArray[np.float32]  # the observations at the end


class Timing(NamedTuple):
    reset: float
    step: float  # the mean


def scenario() -> dl.Scenario:
    return dl.parse_scenario(_SCENARIO)


def play(env: ArrayEnv, seed: int, steps: int) -> Episode:
    def positions() -> NDArray[np.int64]:
        return np.vstack([env.sim.positions(team) for team in ("blue", "red")])

    now, rng, chosen, moves = env.reset(seed), np.random.default_rng(seed), [], 0
    for _ in range(steps):
        before = positions()
        chosen.append(actions.sample(now.masks, rng))
        now = env.step(chosen[-1])
        moves += (positions() != before).any(axis=1).sum()
    shots = sum(team["shots"] for team in env.sim.figures().values())
    return Episode(seed, chosen, (moves + shots) / np.size(chosen), now.observations)


def repeat(
    episode: Episode,
    reset: Callable[[int], object],
    step: Callable[[Any], Any],
    inputs: Sequence[Any],
    observations: Callable[[Any], Any],
) -> Timing:
    """Time an episode again, giving `step` each of `inputs`. `observations` finds them in its last answer."""

    def steps() -> Any:
        for each in inputs:
            answer = step(each)
        return answer

    (resetting, _), (stepping, last) = timed(lambda: reset(episode.seed)), timed(steps)
    assert np.array_equal(observations(last), episode.last), (
        "the episode went another way, so its actions were not legal"
    )
    return Timing(resetting, stepping / len(inputs))


def through_arrays(env: ArrayEnv, episode: Episode) -> Timing:
    """Into one buffer, as MAgent2's core writes its observations."""
    step = functools.partial(env.step, out=np.ones_like(episode.last))
    return repeat(episode, env.reset, step, episode.actions, lambda now: now.observations)


def through_pettingzoo(env: Any, episode: Episode, reset: Callable[[int], object]) -> Timing:
    inputs = [dict(zip(env.possible_agents, chosen.tolist(), strict=True)) for chosen in episode.actions]
    return repeat(episode, reset, env.step, inputs, lambda answer: [*answer[0].values()])
