"""JaxMARL's SMAX, on one core. It needs other versions of libraries than ours, so it has an environment of its own.

Run as a program there, it prints the seconds that each batch of steps asked for on its input took.
"""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

VERSION = "0.2.0"
_HOME = Path(__file__).parents[2] / ".bench_cache" / "smax"


@contextlib.contextmanager
def worker(battles: int, steps: int) -> Iterator[Callable[[bool], float]]:
    """Gives a function that runs so many steps of so many battles, in one call or in one each, and times it."""
    python = _HOME / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", _HOME], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", f"jaxmarl=={VERSION}"], check=True)
    command = [python, "-I", __file__, str(battles), str(steps)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:

        def run(is_one_call: bool) -> float:
            print(int(is_one_call), file=process.stdin)
            return next(float(line.split()[1]) for line in process.stdout if line.startswith("seconds "))

        yield run


def _serve(battles: int, steps: int) -> None:
    """A rollout keeps what a learner would read. In JaxMARL's own baselines it is one compiled scan."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    import jax
    import numpy as np
    from jaxmarl.environments.smax import HeuristicEnemySMAX, map_name_to_scenario

    env = HeuristicEnemySMAX(scenario=map_name_to_scenario("3m"))

    def step(state, key):
        choosing, stepping = jax.random.split(key)
        masks = jax.vmap(env.get_avail_actions)(state)
        keys = jax.random.split(choosing, len(env.agents))
        actions = {
            agent: jax.random.categorical(own, jax.numpy.log(masks[agent]))
            for agent, own in zip(env.agents, keys, strict=True)
        }
        seen, state, rewards, dones, _ = jax.vmap(env.step)(jax.random.split(stepping, battles), state, actions)
        return state, (seen, masks, rewards, dones)

    rollout = jax.jit(lambda state, key: jax.lax.scan(step, state, jax.random.split(key, steps)))
    one_step = jax.jit(step)

    def step_by_step(state, key):
        for each in np.asarray(jax.random.split(key, steps)):
            state, outputs = one_step(state, each)
            jax.block_until_ready(outputs)
        return state, outputs

    _, state = jax.vmap(env.reset)(jax.random.split(jax.random.PRNGKey(0), battles))
    for play in (rollout, rollout, step_by_step):  # the state's types settle in the first, so that compiles twice
        state, _ = play(state, jax.random.PRNGKey(0))
    for number, line in enumerate(sys.stdin):
        play, start = rollout if int(line) else step_by_step, time.perf_counter()
        state, _ = jax.block_until_ready(play(state, jax.random.PRNGKey(number)))
        print("seconds", time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
