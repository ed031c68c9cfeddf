"""Environment steps, against MAgent2."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from magent2.environments import battle_v4

import defilade as dl
from benchmarks.harness import Section, ratio, span, timed
from defilade.rl import ACTIONS, ArrayEnv, parallel_env

_STEPS = 200
_THEIR_ACTIONS = 21
# MAgent2's own layout: two blocks of 81 on 45×45. Ours are in sight of each other, so heat is at work.
_SCENARIO = """
    map.generate = { kind = "scatter", width = 45, height = 45, density = 0 }
    units.rifleman = { health = 1e6, weapon = { range = 8 } }
    teams.blue.squads = [{ unit = "rifleman", count = 81, area = [2, 13, 18, 18] }]
    teams.red.squads = [{ unit = "rifleman", count = 81, area = [25, 13, 18, 18] }]
"""


def pettingzoo_steps(env: Any, choices: int, seed: int, steps: int = _STEPS) -> list[float]:
    env.reset(seed=seed)
    assert len(env.agents) == 162
    rng, seconds = np.random.default_rng(seed), []
    for _ in range(steps):
        actions = dict(zip(env.agents, rng.integers(choices, size=len(env.agents)).tolist(), strict=True))
        seconds.append(timed(lambda: env.step(actions))[0])  # noqa: B023
    return seconds


def magent_steps(seed: int, steps: int = _STEPS) -> list[float]:
    return pettingzoo_steps(battle_v4.parallel_env(), _THEIR_ACTIONS, seed, steps)


def _core_steps(seed: int) -> list[float]:
    wrapper = battle_v4.parallel_env()
    wrapper.reset(seed=seed)
    core, handles, rng = wrapper.env, wrapper.handles, np.random.default_rng(seed)

    def step(actions: list[Any]) -> None:
        for handle, chosen in zip(handles, actions, strict=True):
            core.set_action(handle, chosen)
        core.step()
        for handle in handles:
            core.get_reward(handle)
            core.get_alive(handle)
        core.clear_dead()
        for handle in handles:
            core.get_observation(handle)

    def timed_step() -> float:
        actions = [rng.integers(_THEIR_ACTIONS, size=core.get_num(handle), dtype=np.int32) for handle in handles]
        return timed(lambda: step(actions))[0]

    return [timed_step() for _ in range(_STEPS)]


def _array_steps(env: ArrayEnv, seed: int) -> list[float]:
    env.reset(seed)
    every = np.random.default_rng(seed).integers(len(ACTIONS), size=(_STEPS, 162))
    return [timed(lambda: env.step(actions))[0] for actions in every]  # noqa: B023


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Reinforcement learning",
        f"Mean step of 162 agents with random actions and 13×13×5 observations on 45×45, over 10 episodes of {_STEPS} "
        "steps. Ours also has sight, heat and action masks, and none of its agents die. MAgent2 is `battle_v4`.",
        ["Interface", "Defilade", "MAgent2", "Ratio", "Target"],
    )
    scenario = dl.parse_scenario(_SCENARIO)
    env, arrays = parallel_env(scenario), ArrayEnv(scenario)
    pettingzoo_steps(env, len(ACTIONS), 0)
    episodes = [
        (pettingzoo_steps(env, len(ACTIONS), seed), magent_steps(seed), _array_steps(arrays, seed), _core_steps(seed))
        for seed in range(10)
    ]
    ours, theirs, our_arrays, their_core = np.mean(episodes, axis=(0, 2)).tolist()
    section.add("PettingZoo", span(ours), span(theirs), *ratio(theirs, ours, 2))
    section.add("Arrays, against its C++ core", span(our_arrays), span(their_core), *ratio(their_core, our_arrays, 1))
    yield section
