"""The environments, as other libraries take them."""

import matplotlib
import numpy as np
import pytest
import supersuit
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, render_test
from pettingzoo.utils import parallel_to_aec

from agents import aggressively, fight
from defilade.rl import gym_env, parallel_env

OPTIONS = {"observe": "entities", "actions": "targets", "frame_skip": 3}


@pytest.mark.filterwarnings("error::UserWarning")
def test_pettingzoos_api_test_with_every_option():
    parallel_api_test(parallel_env(fight(), maps=2, team_reward=True, fixed_roster=True, **OPTIONS), num_cycles=50)


def test_pettingzoos_render_test():
    matplotlib.use("agg")
    render_test(lambda render_mode: parallel_to_aec(parallel_env(fight(), render_mode, teams=["blue"])))


def test_supersuit_joins_copies_and_restarts_them():
    one = supersuit.pettingzoo_env_to_vec_env_v1(parallel_env(fight(), teams=["blue"], fixed_roster=True, **OPTIONS))
    env, rng, endings = supersuit.concat_vec_envs_v1(one, 3, base_class="gymnasium"), np.random.default_rng(0), 0
    observations, _ = env.reset(seed=1)
    assert not np.array_equal(observations[:4], observations[4:8])
    for _ in range(40):
        observations, _, terminated, truncated, _ = env.step(rng.integers(14, size=12))
        endings += (terminated | truncated).sum()
    assert (observations.shape, endings % 4) == ((12, 11, 10), 0)
    assert endings >= 24


def test_gymnasiums_checker_and_a_teams_episode():
    env, rng = (
        gym_env(fight({"max_ticks": 500, "teams.red.squads.0.count": 2}), "blue", "rgb_array", **OPTIONS),
        np.random.default_rng(0),
    )
    check_env(env, skip_close_check=True)
    outcomes = set()
    for seed in range(12):
        (_, info), is_over = env.reset(seed=seed), False
        while not is_over:
            np.testing.assert_array_equal(env.action_masks(), info["action_mask"].ravel())
            observations, reward, terminated, truncated, info = env.step(aggressively(info["action_mask"], rng))
            assert env.observation_space.contains(observations)
            is_over = terminated or truncated
        assert info["is_success"] == (env.arrays.sim.result.winner == "blue") == (reward > 0.5)
        outcomes.add(info["is_success"])
    assert outcomes == {False, True}
