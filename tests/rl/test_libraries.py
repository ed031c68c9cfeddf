"""The environments, as other libraries take them."""

import pickle

import gymnasium
import matplotlib
import numpy as np
import pytest
import supersuit
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, render_test
from pettingzoo.utils import parallel_to_aec

import defilade as dl
from agents import aggressively, fight
from defilade.rl import ArrayEnv, VectorEnv, gym_env, parallel_env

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


def test_supersuits_copies_have_seeds_of_their_own():
    """Stable-Baselines3 resets them without a seed."""
    env = parallel_env(fight(), teams=["blue"], team_reward=True, fixed_roster=True, **OPTIONS)
    env.reset()
    joined = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 8, base_class="gymnasium")

    def next_seeds():
        joined.reset()
        return [each.par_env.arrays.sim.seed for each in joined.vec_envs]

    assert len({*next_seeds(), *next_seeds()}) == 16
    first, again = ((joined.reset(seed=1), next_seeds())[1] for _ in range(2))
    assert (first, len(set(first))) == (again, 8)


@pytest.mark.parametrize(
    ("make", "seeds_of"),
    [(ArrayEnv, lambda env: env.sim.seed), (lambda made: VectorEnv(made, 2), lambda env: env.seeds)],
)
def test_copies_share_a_series_only_if_it_was_seeded(make, seeds_of):
    for seed in (None, 4):
        (env := make(fight())).reset(seed)
        twin = pickle.loads(pickle.dumps(env))
        env.reset(), twin.reset()
        assert (seeds_of(env) == seeds_of(twin)) == (seed is not None)


@pytest.mark.parametrize("max_ticks", [5, 500])
def test_black_death_runs_to_the_end(max_ticks):
    inner = parallel_env(fight({"max_ticks": max_ticks}), teams=["blue"], **OPTIONS)
    with pytest.raises(dl.DefiladeError, match="reset"):
        inner.step({})
    env = supersuit.black_death_v3(inner)
    env.reset(seed=0)
    while env.agents:
        observations, _, terminated, *_ = env.step(dict.fromkeys(env.agents, 1))
        assert sorted(observations) == inner.possible_agents
    assert all(terminated.values()) and inner.arrays.sim.result is not None
    with pytest.raises(dl.DefiladeError, match="reset"):
        inner.step({inner.possible_agents[0]: 0})


def test_agents_are_named_so_that_torchrl_groups_them_by_team():
    """It takes NAME_NUMBER to be of the group NAME, and any other agent to be a group by itself."""
    made = fight(more='teams.old_guard.squads = [{ unit = "guard", count = 2, area = [8, 0, 4, 12] }]')
    env = parallel_env(made)
    assert list(env.reset(seed=0)[0]) == env.possible_agents
    for agent, unit in zip(env.possible_agents, env.arrays.agents, strict=True):
        group, _, number = agent.rpartition("_")
        assert (group, number.isdecimal()) == (env.arrays.sim.unit(unit).team.name, True)


def test_gymnasium_samples_with_the_mask_as_it_is_given():
    env = gym_env(fight(), "blue", **OPTIONS)
    _, info = env.reset(seed=0)
    env.action_space.seed(0)
    for mask in (info["action_mask"], tuple(info["action_mask"])):
        chosen = np.array([env.action_space.sample(mask=mask) for _ in range(200)])
        assert [np.unique(column).tolist() for column in chosen.T] == [np.flatnonzero(row).tolist() for row in mask]


def test_gymnasiums_generator_gives_the_seeds():
    env = gym_env(fight(), "blue")

    def seed_from(number):
        env.np_random = np.random.default_rng(number)
        env.reset()
        return env.arrays.sim.seed

    assert seed_from(1) == seed_from(1) != seed_from(2)


def test_gymnasium_makes_it_and_joins_copies():
    made = fight()
    spec = gymnasium.envs.registration.EnvSpec("fight-v0", "defilade.rl:gym_env")
    env = gymnasium.make(spec, scenario=made, team="blue", render_mode="rgb_array_list")
    env.reset(seed=0)
    env.step(env.action_space.sample())
    assert len(env.render()) == 2
    joined = gymnasium.vector.SyncVectorEnv([lambda: gym_env(made, "blue")] * 2)
    assert joined.reset(seed=0)[1]["action_mask"].shape == (2, 4, 11)


@pytest.mark.parametrize("make", [lambda: gym_env(fight(), "blue", "human"), lambda: parallel_env(fight(), "human")])
def test_the_frame_rate_is_that_of_its_own_metadata(make, monkeypatch):
    matplotlib.use("agg")
    env, other, pauses = make(), make(), []
    monkeypatch.setattr("matplotlib.backend_bases.FigureCanvasBase.start_event_loop", lambda _, s: pauses.append(s))
    env.metadata["render_fps"] = 4
    for each in (env, other):
        each.reset(seed=0)
        each.close()
    assert pauses == [1 / 4, 1 / 20]
