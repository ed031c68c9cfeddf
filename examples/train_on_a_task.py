"""The tasks' baselines: random play, `assault`, and the PPO of learn_to_fight.py, with and without its observations.

python examples/train_on_a_task.py TASK [SEED] [UPDATES]
"""

import sys
import time

import numpy as np
from learn_to_fight import BATTLES, train

from defilade.rl import ArrayEnv, VectorEnv

UPDATES, FIRST_TEST_SEED, TESTS = 300, 10**6, 1000
TRAINS_ON = {"held_out-v0": "maps-v0"}


class Blindfold:
    """A VectorEnv whose agents see only which they are, and the step. Their masks still hold."""

    def __init__(self, env):
        self.env, self.actions, self.battles = env, env.actions, env.battles
        self.observation_shape = (len(env.agents) + env.most_steps + 1,)

    def reset(self, seed):
        self.steps = np.zeros(self.battles, int)
        return self.hide(self.env.reset(seed))

    def step(self, actions):
        now = self.env.step(actions)
        self.steps = (self.steps + 1) * ~now.over
        return self.hide(now)

    def hide(self, now):
        agents = len(self.env.agents)
        seen = np.zeros((self.battles, agents, *self.observation_shape), np.float32)
        seen[:, :, :agents] = np.eye(agents)
        seen[np.arange(self.battles), :, agents + self.steps] = 1
        return now._replace(observations=seen)


def share_won(env, chances):
    """Of the first episode of each battle, with actions drawn by their `chances(observations, masks)`."""
    now, rng = env.reset(list(range(FIRST_TEST_SEED, FIRST_TEST_SEED + env.battles))), np.random.default_rng(0)
    won, has_ended = np.zeros((2, env.battles), bool)
    while not has_ended.all():
        weights = chances(now.observations, now.masks).reshape(now.masks.shape)
        now = env.step((weights / rng.standard_exponential(weights.shape)).argmax(axis=2))
        won |= now.won[:, 0] & now.over & ~has_ended
        has_ended |= now.over
    return won.mean()


def random_play(task, tests=TESTS):
    return share_won(VectorEnv(task, tests), lambda observations, masks: masks)


def assault(task, tests=TESTS):
    env, wins = ArrayEnv(task), 0
    for seed in range(FIRST_TEST_SEED, FIRST_TEST_SEED + tests):
        env.reset(seed)
        env.sim.assign(env.sim.team("blue"), "assault")
        wins += env.sim.run().winner == "blue"
    return wins / tests


def trained(task, seed, updates, wrap=lambda env: env, tests=TESTS):
    """The share won, and the seconds of processor time that training took."""
    began = time.process_time()
    network = train(wrap(VectorEnv(TRAINS_ON.get(task, task), BATTLES)), updates, seed, say=lambda words: None)
    seconds = time.process_time() - began
    return share_won(wrap(VectorEnv(task, tests)), lambda *seen: network.forward(*seen)[1]), seconds


def main(task="3v3-v0", seed=0, updates=UPDATES, tests=TESTS):
    print(f"{task}: random play wins {random_play(task, tests):.1%}, and assault {assault(task, tests):.1%}")
    for name, wrap in (("PPO", lambda env: env), ("PPO that sees only the step", Blindfold)):
        share, seconds = trained(task, seed, updates, wrap, tests)
        print(f"{name} wins {share:.1%}, after {seconds:.0f} s of training")


if __name__ == "__main__":
    main(*sys.argv[1:2], *map(int, sys.argv[2:4]))
