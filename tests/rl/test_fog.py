"""Masks and observations tell nothing of an enemy that the team does not see."""

import numpy as np
import pytest

import defilade as dl
from agents import at_random, fight
from battles import field, scenario, squad
from defilade.rl import ACTIONS, ArrayEnv

WEST = ACTIONS.index("west")
UNITS = {
    "sentry": {"fov": 90, "turn": 1},
    "archer": {"sight": 3, "weapon": {"range": 6}},
}


def facing_away(enemy_at, **options):
    sides = {"blue": [squad("sentry", (5, 1), facing="east")], "red": [squad("walker", enemy_at)]}
    return ArrayEnv(scenario(field(12, 3), units=UNITS, **sides), teams=["blue"], **options)


@pytest.mark.parametrize("observe", ["grid", "entities"])
def test_a_step_is_closed_only_by_an_enemy_that_is_shown(observe):
    def closed(enemy_at, fog=True):
        masks = facing_away(enemy_at, observe=observe, fog=fog).reset(0).masks
        return [ACTIONS[action] for action in range(9) if not masks[0, action]]

    assert (closed((4, 1)), closed((6, 1)), closed((4, 1), fog=False)) == ([], ["east"], ["west"])


def test_a_step_into_a_hidden_enemy_goes_on_until_it_would_have_arrived():
    blocked, free = facing_away((4, 1)), facing_away((0, 1))
    for action in (WEST, 0, 0):
        np.testing.assert_array_equal(blocked.step([action]).masks, free.step([action]).masks)
    now, _ = blocked.step([0]), free.step([0])
    assert [env.sim.unit("blue-1").position for env in (blocked, free)] == [(5, 1), (4, 1)]
    assert now.masks[0, :9].all()


@pytest.mark.parametrize("actions", ["steps", "targets"])
def test_an_enemy_that_slips_out_of_sight_opens_no_shot_and_hides_no_other(actions):
    def shots(others):
        sides = {"blue": [squad("archer", (0, 1))], "red": [squad("runner", (3, 1)), *others]}
        env = ArrayEnv(scenario(field(9, 4), units=UNITS, **sides), teams=["blue"], observe="entities", actions=actions)
        env.sim.order("red-1", dl.move((8, 1)))
        return env.step([0]).masks[0, 9:11].tolist()

    assert shots([]) == [0, 0]
    assert shots([squad("walker", (0, 3))]) == [1, actions == "steps"]


@pytest.mark.parametrize("observe", ["grid", "entities"])
@pytest.mark.parametrize("actions", ["steps", "targets", "orders"])
def test_nothing_changes_when_hidden_enemies_are_moved_and_healed(observe, actions):
    made = fight({"units.rifleman.fov": 100, "units.rifleman.sight": 4, "units.rifleman.weapon.damage": 10})
    env, rng, moved = ArrayEnv(made, teams=["blue"], observe=observe, actions=actions), np.random.default_rng(0), 0
    for seed in range(4):
        now = env.reset(seed)
        while not (now := env.step(at_random(now.masks, rng))).over:
            sim, snapshot = env.sim, env.sim.snapshot()
            untouched = sim.battle.state.movement["waited"][:4] == 0  # to run into a unit is to learn of it
            hidden = sim.team("blue").layer("visible") == 0
            enemies = [unit for unit in sim.team("red").units if hidden[unit.position[::-1]]]
            free = hidden & (env.state_grid() == 0).all(axis=2)
            cells = np.argwhere(free)[:, ::-1]
            gaps = abs(cells[:, None] - sim.positions("blue")).max(axis=2).min(axis=1)
            for unit, cell in zip(enemies, cells[np.argsort(gaps + 3 * rng.random(len(cells)))], strict=False):
                sim.move(unit, cell)
                sim.heal(unit, 5)
                moved += 1
            again = env.observe()
            np.testing.assert_array_equal(again.observations, now.observations)
            np.testing.assert_array_equal(again.masks[untouched], now.masks[untouched])
            sim.restore(snapshot)
    assert moved > 100


@pytest.mark.parametrize("fog", [True, False])
def test_the_terrain_channel_shows_a_change_only_to_those_who_know_of_it(fog):
    teams = {"blue": [squad("myope", (2, 0))], "red": [squad("myope", (8, 0))]}
    env = ArrayEnv(scenario(field(12, 1), units={"myope": {"sight": 1}}, **teams), fog=fog, channels=["terrain"])
    env.reset(seed=0)
    env.sim.set_tile((7, 0), "wall")
    blue, red = env.step([0, 0]).observations[..., 0]
    middle = len(blue) // 2
    assert (blue[middle, middle + 5], red[middle, middle - 1]) == (not fog, 1)
