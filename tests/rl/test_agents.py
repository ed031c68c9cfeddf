"""What agents can see and do beyond the usual: each against the scripting API, or worked out by hand."""

from dataclasses import dataclass

import numpy as np
import pytest

import defilade as dl
from agents import aggressively, at_random, fight
from battles import field, scenario, squad
from defilade.rl import FEATURES, STATE_FEATURES, ArrayEnv, Rewards, parallel_env

ROWS = {"teams": ["blue"], "observe": "entities"}


@dl.component
@dataclass
class Loot:
    coins: float = 3


@dl.system("outcome", each=Loot)
def forage(unit: dl.Unit) -> None:
    loot = unit.component(Loot)
    if loot is not None:
        loot.coins += unit.position[0]


def action(env, name):
    return env.actions.index(name)


def test_under_its_own_fog_a_unit_neither_sees_nor_shoots_what_only_a_friend_sees():
    def shown(fog):
        units = {"blinkered": {"sight": 2, "weapon": {"range": 9, "accuracy": 1}}}
        blue, red = [squad("blinkered", (0, 0)), squad("walker", (9, 0))], [squad("walker", (6, 0))]
        env = ArrayEnv(scenario(field(12, 1), units=units, blue=blue, red=red), fog=fog, actions="steps", **ROWS)
        now = env.reset(0)
        env.step([action(env, "fire at nearest"), 0])
        return now.observations[:, 6, 0].tolist(), now.masks[0, 9], env.sim.figures()["blue"]["shots"]

    assert (shown(True), shown("unit")) == (([1, 1], 1, 1), ([0, 1], 0, 0))


@pytest.mark.parametrize("seed", range(3))
def test_under_its_own_fog_a_unit_sees_what_sight_says(seed):
    made = fight({"units.guard.fov": 360})
    env, rng = (
        ArrayEnv(made, observe="both", view=37, channels=["is_enemy"], fog="unit", teams=["blue"]),
        np.random.default_rng(seed),
    )
    now, sight, count = env.reset(seed), dl.Sight(made.terrain), 0
    while not now.over:
        looked_at = env.sim.team("blue").layer("visible")  # before anyone moved
        seen = {enemy.name: enemy.position for enemy in env.sim.team("blue").enemies if enemy.visible}
        places = [
            each.position
            for each in env.sim.team("red").units
            if each.name in seen and (each.position == seen[each.name] or looked_at[each.position[::-1]])
        ]
        for name, grid, rows, is_alive in zip(env.agents, *env.split(now.observations), env.alive, strict=True):
            if is_alive:
                unit = env.sim.unit(name)
                view, (x, y) = sight.field_of_view(unit.position, unit.type.sight), unit.position
                expected = sorted((b - y + 18, a - x + 18) for a, b in places if view[b, a])
                assert sorted(map(tuple, np.argwhere(grid[..., 0]).tolist())) == expected
                assert rows[6:, 0].sum() == len(expected)
                count += len(expected)
        now = env.step(at_random(now.masks, rng))
    assert count


def test_the_ground_the_goal_and_the_clock_are_channels():
    made = scenario(
        "..#\n..+\n...\n",
        heights=np.array([[0, 0, 0], [1, 0, 0], [0, 0, 0]]),
        blue=[squad("walker", (1, 1), goal=[2, 2])],
        red=[squad("walker", (0, 0))],
        objectives=[{"area": [0, 2, 2, 1]}],
        threats=[{"at": [1, 0], "strength": 1, "radius": 0.5, "damage": 1}],
        max_ticks=4,
    )
    names = ["walls", "doors", "height", "objectives", "goal", "hazards", "time_left"]
    env = ArrayEnv(made, teams=["blue"], view=3, channels=names)
    env.reset(0)
    grid = dict(zip(names, np.moveaxis(env.step([0]).observations[0], 2, 0), strict=True))
    marked = {name: np.argwhere(grid[name]).tolist() for name in ("walls", "doors", "objectives", "goal")}
    assert marked == {"walls": [[0, 2]], "doors": [[1, 2]], "objectives": [[2, 0], [2, 1]], "goal": [[2, 2]]}
    assert grid["height"].tolist() == [[0.5] * 3, [0.75, 0.5, 0.5], [0.5] * 3]
    assert grid["hazards"].argmax() == 1
    assert (grid["time_left"] == 0.75).all()


def test_objectives_have_rows_that_say_who_holds_them():
    zones = [{"area": [8, 0, 2, 1]}, {"area": [0, 0, 2, 1]}, {"area": [4, 0, 1, 1]}]
    made = scenario(field(10, 1), blue=[squad("walker", (1, 0))], red=[squad("walker", (9, 0))], objectives=zones)
    env = ArrayEnv(made, objectives=3, **ROWS)
    env.reset(0)
    rows = dict(zip(FEATURES, env.step([0]).observations[0, -3:].T, strict=True))
    assert (rows["health"].tolist(), rows["in_range"].tolist()) == ([1, 0, -1], [1, 0, 0])
    np.testing.assert_allclose(rows["x"], [0, 3 / 15, 7 / 19])


def test_a_component_is_observed_is_in_the_state_and_pays():
    blue = [squad("walker", (2, 0), components={"Loot": {}})]
    made = scenario(field(5, 1), blue=blue, red=[squad("walker", (4, 0))], using=[Loot, forage])
    env = ArrayEnv(made, features=["Loot.coins"], rewards=Rewards(components={"Loot.coins": 0.5}), frame_skip=2, **ROWS)
    assert env.reset(0).observations[0, 0, -1] == 3 / 4
    now = env.step([0])
    assert (now.observations[0, 0, -1], now.rewards[0]) == (7 / 8, 2)
    assert 7 / 8 in env.state()[len(STATE_FEATURES) :]
    with pytest.raises(dl.DefiladeError, match="coins"):
        ArrayEnv(made, features=["Loot.coin"], **ROWS)


def test_the_state_has_every_unit_seen_or_not():
    env, rng = ArrayEnv(fight(), teams=["blue"]), np.random.default_rng(0)
    now, width = env.reset(2), len(STATE_FEATURES)
    names = [unit.name for team in ("blue", "red") for unit in env.sim.team(team).units]
    while not now.over:
        now, state = env.step(at_random(now.masks, rng)), env.state()
        living = {unit.name: unit for team in ("blue", "red") for unit in env.sim.team(team).units}
        for name, row in zip(names, state[: 8 * width].reshape(8, width), strict=True):
            expected = [0] * 5
            if unit := living.get(name):
                x, y = unit.position
                expected = [1, name.startswith("red") / 2, (x + 0.5) / 9 - 1, (y + 0.5) / 6 - 1, unit.health / 100]
            np.testing.assert_allclose(row[[0, 1, 3, 4, 5]], expected, atol=1e-6)
        assert state[8 * width] == pytest.approx(1 - env.sim.tick / 50)
    assert len(living) < 8


@pytest.mark.parametrize("observe", ["grid", "entities"])
def test_in_a_mirror_both_sides_see_and_do_the_same(observe):
    rows = "..o....o..\n.#......#.\n..........\n"
    sides = {"blue": [squad("runner", (0, 0), goal=[9, 2])], "red": [squad("runner", (9, 0), goal=[0, 2])]}
    env, rng = ArrayEnv(scenario(rows, **sides), observe=observe, mirror=True), np.random.default_rng(1)
    now, places = env.reset(0), set()
    for _ in range(150):
        np.testing.assert_allclose(*now.observations, atol=1e-6)
        np.testing.assert_array_equal(*now.masks)
        masks = now.masks[0].copy()
        masks[[1, 5, 7]] *= env.sim.unit("blue-1").position[0] < 3  # short of the middle, where they would collide
        now = env.step([at_random(masks, rng)] * 2)
        places.add(env.sim.unit("red-1").position)
    assert len(places) > 4


def test_agents_heal_throw_lay_smoke_and_open_doors():
    weapons = {
        "medkit": {"range": 2, "heal": 30, "accuracy": 1},
        "grenade": {"range": 6, "fuse": 2, "damage": 40, "splash": 1, "accuracy": 1, "uses": 1},
        "smoke": {"range": 6, "smoke": 50, "splash": 1, "accuracy": 1, "uses": 1},
    }
    made = scenario(
        "+.......\n........\n",
        units={"jack": {"weapons": weapons, "opens": ["door"]}},
        blue=[squad("jack", (1, 0)), squad("walker", (1, 1))],
        red=[squad("walker", (6, 0))],
    )
    env = ArrayEnv(made, uses=[*weapons, "door"], frame_skip=10, **ROWS)
    assert env.reset(0).masks[:, -4:].tolist() == [[0, 1, 1, 1], [0] * 4]
    env.sim.hurt("blue-2", 50)
    env.step([0, 0])
    for name in ("use medkit", "use grenade", "use smoke", "open door"):
        now = env.step([action(env, name), 0])
    sim = env.sim
    assert (sim.unit("blue-2").health, sim.unit("red-1").health) == (80, 60)
    assert (sim.terrain.smoke[0, 6], sim.terrain.tiles[0, 0]) == (True, dl.Tile.OPEN)
    assert now.masks[0, -4:].tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("seed", range(6))
def test_an_agent_goes_only_where_it_is_told(seed):
    """Friends crowd each other, and enemies walk out of range of a shot."""
    made = fight({"teams.*.squads.0.count": 8, "units.*.weapon.damage": 1, "units.*.speed": 0.4})
    env, rng = ArrayEnv(made, actions="targets", observe="entities", frame_skip=2), np.random.default_rng(seed)
    now, offsets = env.reset(seed), [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
    allowed = {name: {env.sim.unit(name).position} for name in env.agents}
    while not now.over:
        chosen = at_random(now.masks, rng)
        for name, choice in zip(env.agents, chosen, strict=True):
            (x, y), (dx, dy) = env.sim.unit(name).position, offsets[choice if choice < 9 else 0]
            allowed[name] = {(x, y), (x + dx, y + dy)} | (allowed[name] if choice == 0 else set())
        now = env.step(chosen)
        assert [name for name in env.agents if env.sim.unit(name).position not in allowed[name]] == []


def test_each_agents_last_info_says_whether_it_won():
    env, outcomes = parallel_env(fight({"max_ticks": 1500}), fixed_roster=True, observe="entities"), set()
    for seed in range(8):
        (_, infos), rng = env.reset(seed), np.random.default_rng(seed)
        while env.agents:
            assert not any("is_success" in info for info in infos.values())
            masks = np.array([infos[agent]["action_mask"] for agent in env.agents])
            chosen = aggressively(masks, rng)
            *_, infos = env.step(dict(zip(env.agents, chosen.tolist(), strict=True)))
        winner = env.arrays.sim.result.winner
        assert {agent: info["is_success"] for agent, info in infos.items()} == {
            agent: agent.split("_")[0] == winner for agent in env.possible_agents
        }
        outcomes.add(winner)
    assert outcomes - {None}
