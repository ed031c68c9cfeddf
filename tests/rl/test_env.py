import runpy
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import defilade as dl
import defilade_scenarios
from battles import bundled, field, scenario, squad
from defilade.rl import ACTIONS, ArrayEnv, Rewards, parallel_env

EAST, SOUTH, FIRE = (ACTIONS.index(name) for name in ("east", "south", "fire at nearest"))
KILLER = {"killer": {"speed": 1, "weapon": {"damage": 100, "accuracy": 1, "cooldown": 1, "range": 3}}}


def skirmish():
    sides = {"blue": [squad("killer", (0, 0, 5, 8), 6)], "red": [squad("killer", (5, 0, 5, 8), 6, "assault")]}
    return scenario(field(10, 8), units=KILLER, max_ticks=60, **sides)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("teams", [None, ["blue"]])
def test_pettingzoos_own_tests(teams):
    parallel_api_test(parallel_env(skirmish(), teams=teams), num_cycles=100)
    parallel_api_test(parallel_env(defilade_scenarios.find("ambush"), teams=teams), num_cycles=50)
    parallel_seed_test(lambda: parallel_env(skirmish(), teams=teams))


def test_actions_reach_the_right_units_on_the_first_tick_and_after_deaths():
    blue = [squad("killer", (0, y)) for y in (0, 5, 10)]
    env = parallel_env(scenario(field(9, 12), units=KILLER, blue=blue, red=[squad("killer", (2, 0))]))
    env.reset(seed=1)
    _, rewards, terminated, _, _ = env.step({"blue_3": EAST, "red_1": FIRE})
    assert env.arrays.sim.positions("blue").tolist() == [[0, 5], [1, 10]]
    assert [agent for agent, is_out in terminated.items() if is_out] == ["blue_1"]
    assert rewards == pytest.approx({"blue_1": -1, "blue_2": 0, "blue_3": 0, "red_1": 1.5})
    observations, *_ = env.step({"blue_1": EAST, "blue_2": SOUTH, "red_1": EAST})
    assert env.arrays.sim.positions("blue").tolist() == [[0, 6], [1, 10]]
    assert env.arrays.sim.positions("red").tolist() == [[3, 0]]
    assert list(observations) == env.agents == ["blue_2", "blue_3", "red_1"]


def test_an_unavailable_action_does_what_no_action_does():
    rng = np.random.default_rng(0)
    wild, tame = (ArrayEnv(bundled("two_doors"), teams=["defenders"]) for _ in range(2))
    now, _ = wild.reset(3), tame.reset(3)
    while not now.over:
        actions = rng.integers(len(ACTIONS), size=len(wild.agents))
        tame.step(actions * now.masks[np.arange(len(actions)), actions])
        now = wild.step(actions)
        assert wild.sim.state_hash() == tame.sim.state_hash()
    assert wild.sim.figures()["defenders"]["shots"] > 0
    with pytest.raises(dl.DefiladeError, match="reset"):
        wild.step(actions)


def test_observations_match_the_teams_layers():
    env, rng = ArrayEnv(bundled("ambush"), teams=["red"]), np.random.default_rng(1)
    env.reset(0)
    enemies_seen = 0
    for tick in range(260):
        now = env.step(rng.integers(len(ACTIONS), size=len(env.agents)))
        if tick % 20:
            continue
        team, truth = env.sim.team("red"), env.state_grid()
        heat, visible = team.layer("threat"), team.layer("visible")
        picture = np.dstack([truth[..., 0] - 1, truth[..., 2], truth[..., 1] * visible, heat / (1 + heat), visible])
        picture = np.pad(picture, ((6, 6), (6, 6), (0, 0))) + np.array([1, 0, 0, 0, 0])
        for name, observation in zip(env.agents, now.observations, strict=True):
            x, y = env.sim.unit(name).position
            np.testing.assert_allclose(
                observation, picture[y : y + 13, x : x + 13] * env.sim.unit(name).alive, atol=1e-6
            )
        enemies_seen += now.observations[..., 2].any()
    assert enemies_seen


def test_time_truncates_rewards_are_configurable_and_results_are_kept():
    fight = scenario(field(9, 1), max_ticks=2, blue=[squad("runner", (0, 0))], red=[squad("runner", (8, 0))])
    env = parallel_env(fight, render_mode="rgb_array", rewards=Rewards(tick=-2))
    first = env.reset(seed=0)[0]["blue_1"]
    kept = first.copy()
    env.step({"blue_1": EAST})
    _, rewards, terminated, truncated, _ = env.step({})
    assert (rewards["red_1"], terminated["red_1"], truncated["red_1"], env.agents) == (-2, False, True, [])
    np.testing.assert_array_equal(first, kept)
    assert env.state_space.contains(env.state())
    assert env.render()[0, 100].tolist() == [0, 114, 178]


@pytest.mark.parametrize(
    ("actions", "words"), [({"blue_1": 11}, "11, for blue-1"), ({"blue_1": 1.5}, "whole"), ({"blue-1": 0}, "blue_1")]
)
def test_bad_actions_are_named(actions, words):
    env = parallel_env(skirmish())
    env.reset(seed=0)
    with pytest.raises(dl.DefiladeError, match=words):
        env.step(actions)


def test_the_example_learns():
    history = runpy.run_path(str(Path(__file__).parents[2] / "examples/learn_to_dodge.py"))["train"](200)
    assert np.mean(history[-20:]) > np.mean(history[:5]) + 0.5
