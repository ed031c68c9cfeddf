"""Agents learn, by policy gradient in plain numpy, to leave a fire and shoot back.

python examples/learn_to_dodge.py [EPISODES]
"""

import sys

import numpy as np

import defilade as dl
from defilade.rl import ACTIONS, ArrayEnv

SCENARIO = """
max_ticks = 60
map.generate = { kind = "scatter", width = 21, height = 21, density = 0 }
units.recruit = { speed = 1, weapon = { range = 14, damage = 5, accuracy = 0.8, cooldown = 2 }, sight = 16 }
units.bunker = { health = 1e6, speed = 0 }
teams.blue.squads = [{ unit = "recruit", count = 12, area = [7, 7, 7, 7] }]
teams.red.squads = [{ unit = "bunker", area = [10, 0, 1, 1] }]
threats = [{ at = [10, 10], strength = 2, radius = 7, damage = 6 }]
"""


def features(observations):
    flat = observations.reshape(len(observations), -1)
    return np.hstack([flat, np.ones((len(flat), 1), np.float32)])


def play(env, weights, rng):
    """One battle. Returns each tick's features, gradient of the log chance, and reward."""
    now, ticks = env.reset(), []
    while not now.over:
        seen = features(now.observations)
        preferences = seen @ weights
        chances = np.exp(preferences - preferences.max(axis=1, keepdims=True)) * now.masks + 1e-30 * now.masks
        chances /= chances.sum(axis=1, keepdims=True)
        actions = (chances.cumsum(axis=1) >= rng.random((len(seen), 1)) * 0.999999).argmax(axis=1)
        now = env.step(actions)
        ticks.append((seen, np.eye(len(ACTIONS))[actions] - chances, now.rewards))
    return map(np.array, zip(*ticks, strict=True))


def train(episodes, seed=0):
    """Returns the mean reward of an agent in each episode."""
    env, rng = ArrayEnv(dl.parse_scenario(SCENARIO), teams=["blue"], view=5), np.random.default_rng(seed)
    weights = np.zeros((features(env.reset(seed).observations).shape[1], len(ACTIONS)))
    history = []
    for _ in range(episodes):
        seen, gradients, rewards = play(env, weights, rng)
        ahead = np.arange(len(rewards)) - np.arange(len(rewards))[:, None]
        returns = np.where(ahead >= 0, 0.9 ** np.abs(ahead), 0) @ rewards
        advantages = returns - returns.mean(axis=1, keepdims=True)
        weights += 0.01 * np.einsum("taf,tac,ta->fc", seen, gradients, advantages, optimize=True)
        history.append(rewards.sum(axis=0).mean())
    return history


if __name__ == "__main__":
    history = train(int(sys.argv[1]) if len(sys.argv) > 1 else 1024)
    for doubling in range(len(history).bit_length()):
        first, last = 2**doubling // 2, 2**doubling
        print(f"episodes {first + 1} to {last}: mean reward {np.mean(history[first:last]):+.2f}")
