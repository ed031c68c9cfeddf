"""Five riflemen learn to beat five on `rush`, by PPO in plain numpy. The policy then fights as a behaviour.

python examples/learn_to_fight.py [UPDATES]

It writes learned.gif, and learned.replay for `defilade view`.
"""

import sys

import numpy as np
from PIL import Image

import defilade as dl
from defilade.replay import record
from defilade.rl import ArrayEnv, VectorEnv

SCENARIO = """
max_ticks = 400
map.generate = { kind = "scatter", width = 28, height = 16, mirror = "x", density = 0.1 }
units.rifleman = { weapon = { range = 8, damage = 20, accuracy = 0.6, cooldown = 5 } }
teams.blue.squads = [{ unit = "rifleman", count = 5, area = [1, 3, 5, 10], behaviour = "rush", goal = [24, 8] }]
teams.red.squads = [{ unit = "rifleman", count = 5, area = [22, 3, 5, 10], behaviour = "rush", goal = [3, 8] }]
"""
OPTIONS = {"teams": ["blue"], "observe": "entities", "actions": "orders", "frame_skip": 5, "mirror": True}
BATTLES, STEPS, HIDDEN = 128, 32, 64
DISCOUNT, TRACE, CLIP, ENTROPY, RATE = 0.98, 0.9, 0.2, 0.01, 3e-3


class Network:
    """One hidden layer that all agents share. Its outputs are a score for each action, and then a value."""

    def __init__(self, inputs, actions, rng):
        first, second = rng.normal(0, 2 / inputs**0.5, (inputs, HIDDEN)), rng.normal(0, 0.01, (HIDDEN, actions + 1))
        self.weights = [each.astype(np.float32) for each in (first, np.zeros(HIDDEN), second, np.zeros(actions + 1))]
        self.means, self.squares = ([np.zeros_like(each) for each in self.weights] for _ in range(2))

    def forward(self, observations, masks):
        """The hidden layer, the chance of each action, and the value."""
        first, first_bias, second, second_bias = self.weights
        hidden = np.maximum(observations.reshape(-1, len(first)) @ first + first_bias, 0)
        outputs = hidden @ second + second_bias
        scores = np.where(masks.reshape(len(hidden), -1), outputs[:, :-1], -np.inf)
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        return hidden, chances / chances.sum(axis=1, keepdims=True), outputs[:, -1]

    def act(self, observations, masks):
        return self.forward(observations, masks)[1].argmax(axis=1)

    def learn(self, rate, observations, masks, actions, old_chances, advantages, returns):
        """One step of Adam up PPO's clipped objective."""
        hidden, chances, values = self.forward(observations, masks)
        rows, logs = np.arange(len(actions)), np.log(chances + 1e-12)
        ratios = chances[rows, actions] / old_chances
        pull = advantages * ratios * np.where(advantages > 0, ratios < 1 + CLIP, ratios > 1 - CLIP)
        by_score = -chances * (pull[:, None] + ENTROPY * (logs - (chances * logs).sum(axis=1, keepdims=True)))
        by_score[rows, actions] += pull
        by_output = np.column_stack([by_score, returns - values]) / len(rows)
        by_hidden = by_output @ self.weights[2].T * (hidden > 0)
        inputs = observations.reshape(len(rows), -1)
        gradients = inputs.T @ by_hidden, by_hidden.sum(axis=0), hidden.T @ by_output, by_output.sum(axis=0)
        for weights, mean, square, gradient in zip(self.weights, self.means, self.squares, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weights += rate * mean / (np.sqrt(square) + 1e-6)


def gather(env, now, network, rng):
    """Play on. Returns the last transition, PPO's samples, and whether each battle that ended was won."""
    steps, won, shape = [], [], now.rewards.shape
    for _ in range(STEPS):
        _, chances, values = network.forward(now.observations, now.masks)
        actions = (chances / rng.standard_exponential(chances.shape, np.float32).clip(1e-20)).argmax(axis=1)
        before, now = now, env.step(actions.reshape(shape))
        taken = chances[np.arange(len(actions)), actions]
        steps.append((before, actions, taken, values.reshape(shape), now))
        won += now.won[now.over, 0].tolist()
    samples, advantages = [], 0
    next_values = network.forward(now.observations, now.masks)[2].reshape(shape)
    for before, actions, taken, values, after in reversed(steps):
        # The dead see nothing, so they go by what the living expect of the team's reward.
        goes_on = np.float32(DISCOUNT) * ~after.over[:, None]  # running out of time counts as an ending too
        expected = (next_values * after.alive).sum(axis=1, keepdims=True) / after.alive.sum(axis=1, keepdims=True)
        ahead = (advantages * after.alive).sum(axis=1, keepdims=True) / after.alive.sum(axis=1, keepdims=True)
        advantages, next_values = after.rewards + goes_on * (expected + TRACE * ahead) - values, values
        columns = before.observations, before.masks, actions.reshape(shape), taken.reshape(shape)
        samples.append([column[before.alive] for column in (*columns, advantages, advantages + values)])
    return now, [np.concatenate(column) for column in zip(*samples, strict=True)], won


def train(env, updates, seed=0, say=print):
    """Returns the network. `env` is a VectorEnv with a team reward."""
    rng, won = np.random.default_rng(seed), []
    network, now = Network(np.prod(env.observation_shape), len(env.actions), rng), env.reset(seed=seed)
    for update in range(updates):
        now, samples, endings = gather(env, now, network, rng)
        samples[4] = (samples[4] - samples[4].mean()) / (samples[4].std() + 1e-8)
        for _ in range(2):
            for rows in np.array_split(rng.permutation(len(samples[0])), 8):
                network.learn(RATE * (1 - update / updates), *(column[rows] for column in samples))
        won += endings
        if won and (update % 25 == 24 or update == 2):
            say(f"update {update + 1}: won {np.mean(won):.0%} of {len(won)} battles")
            won = []
    return network


def share_won(behaviour, team, seeds):
    """In ordinary battles, with no environment."""
    scenario = dl.parse_scenario(SCENARIO, {f"teams.{team}.squads.0.behaviour": "learned"}, using=[behaviour])
    return np.mean([dl.Simulation(scenario, seed).run().winner == team for seed in seeds])


def film(network, seed):
    env = ArrayEnv(dl.parse_scenario(SCENARIO), **OPTIONS)
    now, frames = env.reset(seed), []
    with record(env.sim, "learned.replay"):
        while not now.over:
            now = env.step(network.act(now.observations, now.masks))
            frames.append(Image.fromarray(env.render()))
    frames[0].save("learned.gif", save_all=True, append_images=frames[1:], duration=150, loop=0)


def main(updates=200, battles=500):
    env = VectorEnv(dl.parse_scenario(SCENARIO), BATTLES, team_reward=True, **OPTIONS)
    network = train(env, updates)
    blue, red = (
        share_won(env.behaviour(network.act, "learned"), team, range(1, battles + 1)) for team in ("blue", "red")
    )
    print(f"on {battles} new seeds it beats rush in {blue:.0%} of battles as blue, and in {red:.0%} as red")
    film(network, seed=1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
