"""The episodes that are timed are of legal actions, most of which do something."""

import numpy as np
import pytest

from benchmarks import actions, episodes, vectors
from defilade.rl import ArrayEnv, parallel_env


def test_sampling_gives_every_legal_action_and_no_other():
    masks = np.tile(np.array([0, 1, 0, 1, 1], np.int8), (200, 1))
    assert set(actions.sample(masks, np.random.default_rng(0)).tolist()) == {1, 3, 4}


def test_our_episode_is_legal_and_busy():
    env = ArrayEnv(episodes.scenario())
    episode = episodes.play(env, 3, 30)
    now = env.reset(3)
    for chosen in episode.actions:
        assert now.masks[np.arange(162), chosen].all()
        now = env.step(chosen)
    assert 0.7 < episode.effective <= np.mean(np.array(episode.actions) != 0)


def test_an_episode_that_goes_another_way_is_not_timed():
    arrays, pettingzoo = ArrayEnv(episodes.scenario()), parallel_env(episodes.scenario())
    episode = episodes.play(arrays, 3, 5)
    episodes.through_arrays(arrays, episode)
    episodes.through_pettingzoo(pettingzoo, episode, pettingzoo.reset)
    with pytest.raises(AssertionError, match="another way"):
        episodes.through_arrays(arrays, episode._replace(seed=4))


def test_a_batch_counts_only_the_living_and_passes_its_restarts():
    steps = vectors.EPISODE_TICKS + 10
    _, living, restarts = vectors.race([vectors.batch(4, workers=workers) for workers in (1, 2)], steps)
    assert 20 * steps < living < 40 * steps
    assert restarts >= 4


def test_magent_may_stay_move_to_an_empty_cell_or_attack_an_enemy():
    views = np.zeros((1, 13, 13, 5), np.float32)
    views[0, :6, :, 0] = 1  # a wall to the north
    views[0, 6, 5:7, 1] = 1  # a friend to the west, and the agent itself
    views[0, 7, 7, 3] = 1  # an enemy to the southeast
    assert np.flatnonzero(actions.magent_masks(views)).tolist() == [4, 6, 7, 8, 9, 10, 12, 20]


def test_magent_is_as_busy_as_ours_and_repeats_its_episode():
    magent = pytest.importorskip("benchmarks.magent").Magent()
    episode = magent.play(3, 30)
    for repeat in (magent.through_core, magent.through_pettingzoo, magent.bare):
        repeat(episode)
    assert episode.effective == pytest.approx(episodes.play(ArrayEnv(episodes.scenario()), 3, 30).effective, abs=0.1)
