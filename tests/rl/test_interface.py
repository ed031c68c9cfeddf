"""Observations, actions and rewards, against what the public views say."""

import math

import numpy as np
import pytest

import defilade as dl
from agents import aggressively, assert_same, at_random, fight
from battles import field, scenario, squad
from defilade.rl import CHANNELS, FEATURES, ArrayEnv, Rewards

SNIPER = {"sniper": {"speed": 1, "weapon": {"damage": 30, "accuracy": 1, "cooldown": 4, "range": 6, "ammo": 2}}}


def offset(unit, point):
    dx, dy = np.subtract(point, unit.position)
    distance = math.hypot(dx, dy)
    return [1, *np.divide([dx, dy, distance], distance + unit.type.sight), distance <= unit.type.weapon.range]


def nearest(unit, others, count):
    """Those as near as each other go in the order that they came into the battle."""
    ranked = sorted(others, key=lambda other: (round(math.dist(unit.position, other.position), 9), other.entity))
    rows = [[*offset(unit, other.position), other.health / other.type.health] for other in ranked[:count]]
    return rows + [[0] * 6] * (count - len(rows))


@pytest.mark.parametrize("count", [3, 45])
def test_entities_are_the_nearest_friends_and_enemies(count):
    made = fight({f"teams.{team}.squads.0.count": count for team in ("blue", "red")})
    env, rng = (
        ArrayEnv(made, teams=["blue"], observe="entities", friends=3, enemies=6, fog=False),
        np.random.default_rng(0),
    )
    now = env.reset(1)
    while not now.over and env.sim.tick < 25:
        now, units = env.step(at_random(now.masks, rng)), env.sim.battle.units
        for unit, rows in zip(map(env.sim.unit, env.agents), now.observations, strict=True):
            friends = [other for other in units if other.team == unit.team and other != unit]
            own = [1, *(np.add(unit.position, 0.5) / (18, 12) * 2 - 1), 0, 0, unit.health / 100]
            goal = [*offset(unit, unit.goal), 0] if unit.goal else [0] * 6
            enemies = nearest(unit, [other for other in units if other.team != unit.team], 6)
            expected = np.array([own, goal, *nearest(unit, friends, 3), *enemies])
            np.testing.assert_allclose(rows[:, :6], expected * unit.alive, atol=1e-6)
    assert not env.alive.all()


def test_an_enemy_is_unknown_then_seen_then_remembered():
    rows = "......\n.####.\n......"
    env = ArrayEnv(
        scenario(rows, units=SNIPER, blue=[squad("sniper", (2, 0))], red=[squad("sniper", (2, 2))]),
        observe="entities",
        friends=0,
        enemies=1,
    )

    def after(*actions):
        rows = [env.step([0, env.actions.index(action)]) for action in actions][-1].observations[0]
        return dict(zip(FEATURES, rows[2].tolist(), strict=True))

    assert not any(after("nothing").values())
    seen = after("west", "west", "north", "north", "nothing")
    assert (seen["visible"], seen["x"], seen["ammo"], seen["cooldown"]) == (1, pytest.approx(-2 / 14), 1, 0)
    fired = after("fire at nearest")
    assert (fired["ammo"], fired["cooldown"]) == (0.5, 0.75)
    lost = after("south", "south", "east", "east")
    assert (lost["present"], lost["visible"], lost["ammo"], lost["health"]) == (1, 0, 0, 1)
    assert lost["x"] < 0  # where it was last seen, though it is now due south


def test_a_type_that_no_squad_has_changes_no_number():
    def types(listed):
        units = {name: {} for name in listed}
        sides = {"blue": [squad("pike", (0, 0))], "red": [squad("bow", (1, 0)), squad("horse", (8, 0), arrives=1)]}
        env = ArrayEnv(scenario(field(9, 1), units=units, **sides), observe="entities", friends=0, enemies=4)
        env.sim.spawn("imp", team="red", at=(2, 0))
        env.sim.spawn("orc", team="red", at=(3, 0))
        return env.step([0, 0]).observations[0, [0, 2, 5, 3, 4], FEATURES.index("type")].tolist()

    numbers = types(["pike", "bow", "horse", "imp", "orc"])
    assert numbers == types(["ram", "orc", "pike", "cart", "bow", "imp", "horse", "ship"])
    assert numbers[:3] == pytest.approx([0, 1 / 3, 2 / 3])
    assert -1 <= min(numbers[3:]) < max(numbers[3:]) < 0


def test_chosen_channels_are_those_of_the_whole_and_need_no_heat():
    chosen = ["enemies", "is_friend", "terrain", "is_enemy", "visible"]
    whole, part = ArrayEnv(fight(), teams=["blue"]), ArrayEnv(fight(), teams=["blue"], channels=chosen)
    (now, _), rng = (whole.reset(2), part.reset(2)), np.random.default_rng(0)
    while not now.over:
        actions = at_random(now.masks, rng)
        now, some = whole.step(actions), part.step(actions)
        layers = dict(zip(CHANNELS, np.moveaxis(now.observations, -1, 0), strict=True))
        layers |= {"is_friend": layers["friends"] > 0, "is_enemy": layers["enemies"] > 0}
        np.testing.assert_array_equal(some.observations, np.stack([layers[name] for name in chosen], -1))
        assert not part.sim.team("blue").layer("threat").any()
    assert whole.sim.team("blue").layer("threat").any()


def test_heat_comes_back_for_a_unit_that_is_given_a_behaviour():
    env = ArrayEnv(fight(), teams=["blue"], observe="entities", frame_skip=3)
    env.reset(2)
    env.sim.spawn("rifleman", team="blue", at=env.sim.unit("red-1").position, behaviour="assault")
    env.step([0] * 4)
    assert env.sim.team("blue").layer("threat").any()


def test_an_attack_hits_the_chosen_enemy_and_is_open_only_with_a_shot():
    red = [squad("walker", at) for at in ((2, 0), (4, 1), (1, 4), (9, 0))]
    rows = "..........\n..........\n..........\n####......\n.........."
    made = scenario(rows, units=SNIPER, blue=[squad("sniper", (0, 0))], red=red)
    env = ArrayEnv(made, teams=["blue"], observe="entities", actions="targets")
    first = env.actions.index("attack enemy 0")
    assert env.reset(0).masks[0, first:].tolist() == [1, 1, 0, 0, 0]
    assert not env.step([first + 1]).masks[0, first:].any()
    for _ in range(8):
        env.step([0])
    assert [unit.health for unit in env.sim.team("red").units] == [100, 70, 100, 100]
    assert env.sim.unit("blue-1").position == (0, 0)


def test_the_engine_walks_for_an_agent_that_gives_orders():
    rows = ".#..........\n.#..........\n............"
    blue = [squad("sniper", (0, 0), goal=[2, 0])]
    made = scenario(rows, units=SNIPER, blue=blue, red=[squad("walker", (11, 0))])
    env = ArrayEnv(made, teams=["blue"], observe="entities", actions="orders", frame_skip=4)

    def after(action, steps):
        for chosen in [env.actions.index(action), *[0] * steps]:
            if env.step([chosen]).over:
                break
        return env.sim.unit("blue-1").position

    assert (
        not env.reset(0).masks[0, [env.actions.index(name) for name in ("go home", "go west", "attack enemy 0")]].any()
    )
    assert after("advance", 0) != (0, 0)
    assert (after("go home", 3), after("go southeast", 3)) == ((0, 0), (5, 2))
    after("attack enemy 0", 20)
    assert env.sim.result.winner == "blue"


def test_a_lone_team_whose_orders_are_done_goes_on():
    env = ArrayEnv(scenario(field(9, 1), blue=[squad("runner", (0, 0))]), actions="orders", frame_skip=20)
    assert not env.step([env.actions.index("go east")]).over
    assert env.sim.unit("blue-1").position == (5, 0)


def test_a_skipped_frame_is_the_same_as_holding_the_action():
    sides = {"blue": [squad("sniper", (0, 0))], "red": [squad("walker", (9, 0))]}
    made, rewards = scenario(field(12, 1), units=SNIPER, **sides), Rewards(tick=1)
    slow, quick = (ArrayEnv(made, teams=["blue"], frame_skip=skip, rewards=rewards) for skip in (1, 3))
    for name in ("east", "nothing", "fire at nearest", "fire at nearest", "east", "west"):
        steps = [slow.step([slow.actions.index(name)]) for _ in range(3)]
        now = quick.step([quick.actions.index(name)])
        np.testing.assert_array_equal(now.observations, steps[-1].observations)
        assert now.rewards[0] == pytest.approx(sum(step.rewards[0] for step in steps))
    assert quick.sim.unit("red-1").health == 40


def test_frame_skip_leaves_few_steps_without_a_choice():
    def idle_share(skip):
        made = fight({"units.rifleman.speed": 0.25, "units.guard.speed": 0.25, "max_ticks": 200})
        env, rng, idle = ArrayEnv(made, frame_skip=skip), np.random.default_rng(0), []
        now = env.reset(0)
        while not now.over:
            idle += (now.masks[env.alive].sum(axis=1) == 1).tolist()
            now = env.step(at_random(now.masks, rng))
        return np.mean(idle)

    assert idle_share(6) < 0.05 < 0.5 < idle_share(1)


def test_a_team_reward_is_the_mean_and_the_dead_share_the_ending():
    made, rewards = fight({"max_ticks": 5000}), Rewards(win=100, loss=-100)
    own, shared = (ArrayEnv(made, rewards=rewards, team_reward=is_on, fixed_roster=is_on) for is_on in (False, True))
    (now, _), rng = (own.reset(3), shared.reset(3)), np.random.default_rng(0)
    while not now.over:
        actions, was_dead = aggressively(now.masks, rng), ~own.alive
        now, team = own.step(actions), shared.step(actions)
        ending = np.repeat([100, -100], 4) * {"blue": 1, "red": -1, None: 0}[own.sim.result and own.sim.result.winner]
        means = (now.rewards + ending * was_dead).reshape(2, 4).mean(axis=1)
        np.testing.assert_allclose(team.rewards, means.repeat(4), atol=1e-4)
        assert team.terminated.tolist() == [now.over] * 8
        assert (team.masks[~own.alive, 1:].any(), team.observations[~own.alive].any()) == (False, False)
    assert was_dead.any() and ending.any()


def test_looking_again_changes_nothing():
    env, rng = ArrayEnv(fight(), observe="entities", actions="targets"), np.random.default_rng(0)
    now = env.reset(0)
    while not now.over:
        now = env.step(at_random(now.masks, rng))
        before = env.sim.state_hash()
        assert_same(env.observe(), now._replace(rewards=np.zeros(8)))
        assert env.sim.state_hash() == before


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"observe": "entity"}, "entities"),
        ({"actions": ["steps"]}, "kind of actions"),
        ({"channels": ["heat", "fog"]}, "unknown channel 'fog'"),
        ({"channels": []}, "channel"),
        ({"observe": "entities", "view": 5}, "view= means nothing"),
        ({"enemies": 3}, "enemies= means nothing"),
        ({"view": 4}, "odd"),
        ({"frame_skip": 0}, "frame_skip must"),
        ({"frameskip": 2}, "frame_skip"),
        ({"fog": "no"}, "True or False"),
        ({"maps": "many"}, '"new"'),
        ({"teams": ["blu"]}, "blue"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(dl.DefiladeError, match=words):
        ArrayEnv(fight(), **options)
