"""What blows are worth, and who is paid the ending."""

import pickle

import numpy as np
import pytest

import defilade as dl
from agents import aggressively, assert_same, fight
from battles import field, scenario, squad
from defilade.replay import load_replay, record, verify
from defilade.rl import ACTIONS, ArrayEnv, Rewards, VectorEnv, gym_env, parallel_env

EAST, FIRE = ACTIONS.index("east"), ACTIONS.index("fire at nearest")
NOTHING = {"damage_dealt": 0, "damage_taken": 0, "kill": 0, "death": 0, "score": 0, "win": 0, "loss": 0}


def only(**weights):
    return Rewards(**NOTHING | weights)


def gun(damage, reach=9, **keys):
    return {"weapon": {"damage": damage, "accuracy": 1, "falloff": 0, "cooldown": 1, "range": reach}, **keys}


UNITS = {
    "cannon": gun(1000, health=5000),
    "pistol": gun(30),
    "guard": gun(1000, 2, health=10),
    "frail": {"health": 10, "speed": 1},
    "medic": {"weapons": {"kit": {"heal": 25, "range": 3}}},
}


def firing_squad(shooters, victim="frail", script="", **keys):
    """A second enemy, far off, keeps the battle going."""
    blue = [squad(unit, (0, y)) for y, unit in enumerate(shooters)]
    red = [squad(victim, (4, 2), **keys), squad("medic", (29, 0))]
    made = scenario(field(30, 5), script, UNITS, blue=blue, red=red)
    return ArrayEnv(made, teams=["blue"], rewards=only(damage_dealt=1, kill=1000))


def test_overkill_is_not_paid():
    assert firing_squad(["cannon"]).step([FIRE]).rewards.tolist() == [1010]


def test_shooters_share_one_kill_by_their_damage():
    assert firing_squad(["pistol"] * 5).step([FIRE] * 5).rewards.tolist() == [202] * 5
    rewards = firing_squad(["pistol", "cannon"]).step([FIRE] * 2).rewards
    assert rewards == pytest.approx([1010 * 30 / 1030, 1010 * 1000 / 1030])


def test_a_blow_of_nobodys_takes_its_share():
    env = firing_squad(["pistol"])
    env.sim.hurt("red-1", 90)
    assert env.step([FIRE]).rewards.tolist() == [1010 / 4]


def test_an_enemy_killed_as_it_arrives_is_worth_its_health():
    env = firing_squad(["cannon"], arrives=2)
    env.sim.spawn("pistol", team="blue", at=(0, 4), behaviour="stand")  # it shoots too
    env.sim.spawn("post", team="red", at=(8, 0))  # which opens the action, as the other is not there yet
    env.step([0])
    assert env.step([FIRE]).rewards == pytest.approx([1010 * 1000 / 1030])


def test_health_that_is_healed_in_the_last_tick_counts():
    env = firing_squad(["cannon"], "walker")
    env.sim.hurt("red-1", 60)
    medic = env.sim.spawn("medic", team="red", at=(6, 2))
    env.step([0])
    env.sim.order(medic, dl.use("kit", at=(4, 2)))
    assert env.step([FIRE]).rewards.tolist() == [1000 + 40 + 25]


@pytest.mark.parametrize("phase", ["combat", "outcome"])
def test_a_plugins_blow_is_paid_once_whenever_it_lands(phase):
    script = f"@dl.system('{phase}')\ndef stab(battle):\n    battle.hurt('red-1', 70, by='blue-1')"
    env = firing_squad(["pistol"], "walker", script)
    assert [env.step([0]).rewards[0] for _ in range(4)] == [70, 1030, 0, 0]


@pytest.mark.parametrize("frame_skip", [1, 4])
def test_a_team_is_paid_for_just_the_health_and_the_units_that_its_enemy_lost(frame_skip):
    crowds = {f"teams.{team}.squads.0.count": 12 for team in ("blue", "red")} | {"units.rifleman.weapon.splash": 1}
    env = ArrayEnv(fight(crowds), frame_skip=frame_skip, rewards=only(damage_dealt=1, kill=10_000))
    rng = np.random.default_rng(0)
    for seed in range(5):
        now, earned = env.reset(seed), 0
        while not now.over:
            now = env.step(aggressively(now.masks, rng))
            earned += now.rewards.reshape(2, -1).sum(axis=1, dtype=float)
        enemies = [env.sim.figures()[team] for team in ("red", "blue")]
        assert earned == pytest.approx([each["damage_taken"] + 10_000 * each["lost"] for each in enemies], abs=0.1)
        assert earned.min() > 10_000


def last_stand(relief, **keys):
    """Two frail agents, who die in ticks 1 and 3 if they go east. Their relief comes at tick 30."""
    blue = [squad("frail", (2, 0)), squad("frail", (1, 0)), squad(relief, (7, 0), arrives=30)]
    return scenario(field(9, 1), units=UNITS, blue=blue, red=[squad("guard", (5, 0))], **keys)


RELIEFS = pytest.mark.parametrize(("relief", "ending"), [("cannon", 1), ("frail", -1)])
ENDINGS = {"rewards": only(win=1, loss=-1)}


@RELIEFS
def test_a_wiped_out_team_gets_the_ending_that_its_reinforcements_bring(relief, ending):
    made, options = last_stand(relief), {"teams": ["blue"], **ENDINGS}
    env, vector = ArrayEnv(made, **options), VectorEnv(made, 2, **options)
    vector.reset(seed=0)
    steps = [(env.step([EAST] * 2), vector.step([[EAST] * 2] * 2)) for _ in range(3)]
    for now, batch in steps:
        assert_same(now._replace(rewards=batch.rewards[1], terminated=batch.terminated[1]), now)
    assert steps[0][0].terminated.tolist() == [True, False]
    assert (now.rewards.tolist(), now.terminated.all(), env.sim.tick) == ([0, ending], True, 30)
    assert (batch.over.all(), batch.won.tolist()) == (True, [[ending > 0] * 2] * 2)


@RELIEFS
def test_so_does_a_gymnasium_team(relief, ending):
    env, is_over = gym_env(last_stand(relief), "blue", **ENDINGS), False
    env.reset(seed=0)
    while not is_over:
        _, reward, is_over, _, info = env.step(np.array([EAST] * 2))
    assert (reward, info["is_success"]) == (ending, ending > 0)


def returns(env, action_of):
    env.reset(seed=0)
    totals = dict.fromkeys(env.agents, 0)
    while env.agents:
        for agent, reward in env.step({agent: action_of(agent) for agent in env.agents})[1].items():
            totals[agent] += reward
    return list(totals.values())


@RELIEFS
@pytest.mark.parametrize("team_reward", [False, True])
def test_the_last_to_fall_wait_for_the_ending_while_others_play_on(relief, ending, team_reward):
    env = parallel_env(last_stand(relief), team_reward=team_reward, **ENDINGS)
    totals = returns(env, lambda agent: FIRE if agent.startswith("red") else EAST)
    assert totals == [ending * team_reward, ending, -ending]


def test_dying_early_does_not_escape_a_teams_loss():
    env, rng = parallel_env(fight({"max_ticks": 500}), teams=["blue"], team_reward=True), np.random.default_rng(0)
    totals = returns(env, lambda agent: int(rng.integers(9)))
    assert env.arrays.sim.result.winner == "red"
    assert totals == [pytest.approx(-0.005 * 100 - 0.5 - 1)] * 4


def test_a_wait_for_the_ending_is_pickled_and_restored():
    """The bodies are cleared, and the slot of the last to fall is given to another unit."""
    env = ArrayEnv(last_stand("cannon", rules={"bodies": 0}), **ENDINGS)
    for tick in range(14):
        env.step([EAST, EAST, FIRE])
        if tick in (5, 10):
            env.sim.spawn("frail", team="red", at=(8, 0))
    snapshot, twin = env.sim.snapshot(), pickle.loads(pickle.dumps(env))
    expected = [env.step([0] * 3) for _ in range(17)]
    assert expected[0].terminated.tolist() == [True, False, False]
    env.sim.restore(snapshot)
    for each in (env, twin):
        for now in expected:
            assert_same(each.step([0] * 3), now)


def test_an_ally_that_is_no_agent_can_win_for_the_dead(tmp_path):
    blue = {"squads": [squad("frail", (2, 0))], "allies": ["green"]}
    green = [squad("cannon", (39, 0), behaviour="rush", goal=[5, 0])]
    made = scenario(field(40, 1), units=UNITS, blue=blue, green=green, red=[squad("guard", (4, 0))])
    env, vector = ArrayEnv(made, teams=["blue"], **ENDINGS), VectorEnv(made, 1, teams=["blue"], **ENDINGS)
    vector.reset([0])
    with record(env.sim, tmp_path / "episode.replay"):
        now = env.step([0])
    assert (now.rewards.tolist(), now.over, vector.step([[0]]).rewards.tolist()) == ([1], True, [[1]])
    replay = load_replay(tmp_path / "episode.replay")
    assert (replay.last_tick, verify(replay)) == (env.sim.result.ticks, None)


@pytest.mark.parametrize(
    ("elimination", "relief", "ticks"), [(False, [], 1), (True, [squad("frail", (0, 0), arrives=5)], 10_006)]
)
def test_a_battle_that_will_not_be_decided_is_given_up(elimination, relief, ticks):
    sides = {"blue": [squad("frail", (4, 0)), *relief], "red": [squad("guard", (5, 0))]}
    made = scenario(field(9, 1), units=UNITS, max_ticks=10**9, rules={"elimination": elimination}, **sides)
    now = (env := ArrayEnv(made, teams=["blue"], **ENDINGS)).step([0])
    assert (now.rewards[0], now.terminated[0], now.over, env.sim.tick) == (0, True, True, ticks)


@pytest.mark.parametrize(
    "take_away",
    [lambda sim: sim.order("blue-1", dl.advance((19, 0))), lambda sim: sim.assign("blue-1", "rush", goal=(19, 0))],
)
def test_an_agent_that_is_ordered_from_outside_sees_and_earns_but_cannot_act(take_away):
    made = scenario(field(20, 1), units=UNITS, blue=[squad("cannon", (0, 0))], red=[squad("frail", (19, 0))])
    env = ArrayEnv(made, teams=["blue"])
    take_away(env.sim)
    while not (now := env.step([EAST])).over:
        assert (env.alive[0], now.terminated[0], now.observations[0, 6, 6, 1]) == (True, False, 1)
        assert now.masks[0].tolist() == [1] + [0] * 10
    assert now.rewards[0] == pytest.approx(0.01 * 10 + 0.5 + 1)


def test_a_revived_unit_is_no_agent_again():
    env = parallel_env(firing_squad(["pistol", "pistol"]).scenario, teams=["blue"], rewards=only(death=-1))
    env.reset(seed=0)
    env.arrays.sim.hurt("blue-1", 100)
    assert list(env.step({})[1].values()) == [-1, 0]
    env.arrays.sim.revive("blue-1")
    env.step({})
    assert (env.agents, env.arrays.alive.tolist()) == (env.possible_agents[1:], [False, True])
