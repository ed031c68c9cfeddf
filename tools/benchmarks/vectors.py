"""Five against five in a VectorEnv, on random legal actions that are drawn off the clock."""

import subprocess
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

import defilade as dl
from benchmarks import actions
from benchmarks.harness import resident_megabytes, timed
from defilade.rl import VectorEnv

EPISODE_TICKS = 150
# Near enough to meet, and deadly enough to fight to an end.
_SCENARIO = f"""
    max_ticks = {EPISODE_TICKS}
    map.generate = {{ kind = "town", width = 32, height = 32, seed = 1, mirror = "x" }}
    units.rifleman = {{ weapon = {{ range = 8, damage = 20, accuracy = 0.6, cooldown = 5 }} }}
    teams.blue.squads = [{{ unit = "rifleman", count = 5, area = [8, 10, 8, 12], behaviour = "rush" }}]
    teams.red.squads = [{{ unit = "rifleman", count = 5, area = [16, 10, 8, 12], behaviour = "rush" }}]
"""


def scenario(overrides: dict[str, Any] | None = None, using: Sequence[Any] = ()) -> dl.Scenario:
    return dl.parse_scenario(_SCENARIO, overrides, using=using)


def batch(battles: int, **options: Any) -> VectorEnv:
    return VectorEnv(scenario(), battles, observe="entities", **options)


def race(envs: Sequence[VectorEnv], steps: int) -> tuple[list[float], int, int]:
    """Step like batches in turn on the same actions. Returns their seconds, the living agents' steps, and restarts."""
    now, rng = [env.reset(seed=1) for env in envs][-1], np.random.default_rng(0)
    seconds, living, restarts = [0.0] * len(envs), 0, 0
    for step in range(-1, steps):  # the first loads the kernels
        chosen = actions.sample(now.masks, rng)
        living += int(now.alive.sum()) * (step >= 0)
        for number, env in enumerate(envs):
            elapsed, now = timed(lambda: env.step(chosen))  # noqa: B023
            seconds[number] += elapsed * (step >= 0)
        restarts += int(now.over.sum())
    assert all(env.state_hashes() == envs[0].state_hashes() for env in envs[1:]), "threads changed a battle"
    return seconds, living, restarts


def peak_megabytes(battles: int) -> float:
    """Of a new process, Python and numba included, that plays a batch past its first restarts."""
    return float(subprocess.check_output([sys.executable, "-m", __name__, str(battles)]))


if __name__ == "__main__":
    race([batch(int(sys.argv[1]))], EPISODE_TICKS + 10)
    print(resident_megabytes(peak=True))
