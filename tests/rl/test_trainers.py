"""The faces that trainers call, and short runs of the trainers themselves."""

import re
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

from agents import aggressively
from defilade.rl import gym_env, gym_vector_env, smac_env
from manual import ROOT, blocks


def test_the_vector_environment_is_gymnasiums_own_vector_of_single_ones():
    """Until a battle's first episode ends: later ones draw their seeds in other ways."""
    ours, rng = gymnasium.make_vec("defilade/3v3-v0", 6), np.random.default_rng(0)
    theirs = gymnasium.vector.SyncVectorEnv(
        [lambda: gym_env("3v3-v0")] * 6, autoreset_mode=ours.metadata["autoreset_mode"]
    )
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    (seen, info), (expected, _), first = ours.reset(seed=7), theirs.reset(seed=7), np.ones(6, bool)
    while first.any():
        np.testing.assert_array_equal(seen[first], expected[first])
        actions = aggressively(info["action_mask"], rng)
        (seen, *outputs, info), (expected, *others, their_info) = ours.step(actions), theirs.step(actions)
        for mine, other in zip(outputs, others, strict=True):
            np.testing.assert_allclose(mine[first], other[first])
        for row in np.flatnonzero(first & (outputs[1] | outputs[2])):
            np.testing.assert_array_equal(info["final_obs"][row], their_info["final_obs"][row])
            assert info["final_info"]["is_success"][row] == their_info["final_info"]["is_success"][row]
            first[row] = False


def test_gymnasiums_wrappers_take_the_vector_environment():
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(gym_vector_env("3v3-v0", 4, workers=2))
    env.reset(seed=1)
    for _ in range(120):
        env.step(env.action_space.sample())
    env.close()
    assert len(env.return_queue) >= 4


def test_smacs_interface_as_a_runner_calls_it():
    def episodes(seed):
        env, rng, endings = smac_env("3v3-v0", seed=seed), np.random.default_rng(0), []
        sizes = env.get_env_info()
        for _ in range(8):
            (observations, state), is_over, steps = env.reset(), False, 0
            while not is_over:
                assert np.shape(observations) == (sizes["n_agents"], sizes["obs_shape"])
                assert state.shape == (sizes["state_shape"],)
                masks = np.array(env.get_avail_actions())
                assert masks[1].tolist() == env.get_avail_agent_actions(1)
                assert masks.shape == (3, sizes["n_actions"])
                reward, is_over, info = env.step(aggressively(masks, rng))
                observations, state, steps = env.get_obs(), env.get_state(), steps + 1
            assert info["battle_won"] == (env.arrays.sim.result.winner == "blue") == (reward > 0.5)
            assert info.get("episode_limit", False) == (steps == sizes["episode_limit"])
            endings.append((steps, info["battle_won"]))
        assert env.get_stats()["battles_won"] == sum(won for _, won in endings)
        return endings

    assert episodes(1) == episodes(1) != episodes(2)


RECIPES = [block for language, block in blocks(ROOT / "docs/guides/training.md") if language == "python"]


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.split()[1].partition(".")[0])
def test_the_manuals_recipes_run(recipe, request, tmp_path):
    if not request.config.getoption("--train") and re.search("sb3|stable_baselines|torch", recipe):
        pytest.skip("needs PyTorch and the trainers: pass --train")
    subprocess.run([sys.executable, "-c", recipe], cwd=tmp_path, check=True)
