"""The fixed tasks. If a pin moves, the task needs a new version: rename it, and run its baselines again."""

import hashlib
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import defilade as dl
from agents import by_rote
from defilade.rl import ArrayEnv, VectorEnv, tasks

PINS = Path(__file__).with_name("tasks.json")


def pin(task):
    """All that a learner would see in four battles. It is rounded, as floats differ by machine."""
    env, digest, rng = VectorEnv(task, 4), hashlib.sha256(), np.random.default_rng(0)
    now = env.reset([1, 2, 3, 4])
    for _ in range(150):
        eager = (
            now.masks
            * np.where(np.arange(len(env.actions)) > 8, 3, 1)
            * np.where(np.arange(len(env.actions)) == 1, 1.3, 1)
        )
        now = env.step(((1 + rng.random(now.masks.shape)) * eager).argmax(axis=2))
        for numbers in (now.observations, now.rewards, env.state()):
            digest.update(np.round(numbers.astype(float) * 997).astype("<i4").tobytes())
        digest.update(now.masks.tobytes() + now.over.tobytes() + now.won.tobytes())
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("task", tasks())
def test_a_task_has_not_moved(task):
    assert pin(task) == json.loads(PINS.read_text())[task]


@pytest.mark.parametrize("task", tasks())
def test_a_task_is_registered_and_its_opponent_is_its_own(task):
    env = gymnasium.make(f"defilade/{task}")
    observations, info = env.reset(seed=3)
    np.testing.assert_array_equal(observations, ArrayEnv(task).reset(3).observations)
    assert env.observation_space.contains(env.step(by_rote(observations, info["action_mask"]))[0])
    red = env.unwrapped.arrays.scenario.spec.teams["red"]
    assert not {squad.behaviour for squad in red.squads} & set(dir(dl.stock))


def test_held_out_maps_are_not_trained_on():
    def maps(task):
        env = ArrayEnv(task)
        return {(env.reset(seed), env.sim.terrain.tiles.tobytes())[1] for seed in range(24)}

    assert len(maps("maps-v0") | maps("held_out-v0")) == 48


def test_options_replace_a_tasks_own_and_a_wrong_version_is_named():
    assert ArrayEnv("3v3-v0", observe="grid", view=5, actions="steps").observation_shape == (5, 5, 4)
    with pytest.raises(dl.DefiladeError, match="5v6-v0"):
        ArrayEnv("5v6-v7")


if __name__ == "__main__":
    PINS.write_text(json.dumps({task: pin(task) for task in tasks()}, indent=1) + "\n")
