"""Episodes as replays and snapshots, and policies as behaviours."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest

import defilade as dl
from agents import assert_same, at_random, by_rote, fight
from defilade.control.commands import Steer, TakeOver, from_stored
from defilade.replay import load_replay, record, verify, why
from defilade.rl import ArrayEnv, policy
from defilade_tools.tournament import tournament

INTERFACES = [
    {},
    {"observe": "entities", "actions": "targets", "frame_skip": 2},
    {"observe": "entities", "actions": "orders", "frame_skip": 3},
]


def play(env, now, steps=1000, seed=0):
    rng, history = np.random.default_rng(seed), []
    while not now.over and len(history) < steps:
        history.append(now := env.step(at_random(now.masks, rng)))
    return history


@pytest.mark.parametrize("options", INTERFACES)
def test_an_episode_is_recorded_verified_and_resumed(options, tmp_path):
    env, file = ArrayEnv(fight(), teams=["blue"], maps=4, **options), tmp_path / "episode.replay"
    now = play(env, env.reset(7), 2)[-1]
    with record(env.sim, file):
        play(env, now)
        with pytest.raises(dl.DefiladeError, match="one episode"):
            env.reset()
    replay = load_replay(file)
    assert (replay.last_tick, replay.index.hash, verify(replay)) == (env.sim.tick, env.sim.state_hash(), None)
    assert dl.Simulation.resume(file).state_hash() == env.sim.state_hash()
    assert "command" not in {mark.kind for mark in replay.index.marks}


def test_why_says_that_an_agent_steers(tmp_path):
    env = ArrayEnv(fight(), teams=["blue"])
    with record(env.sim, tmp_path / "episode.replay"):
        env.step([0] * 4)
    assert "Steered by an agent" in str(why(load_replay(tmp_path / "episode.replay"), "blue-1", 1))


def test_ticks_that_a_recording_missed_are_an_error(tmp_path):
    sim = dl.Simulation(fight())
    with pytest.raises(dl.DefiladeError, match="ends at tick 0"), record(sim, tmp_path / "missed.replay"):
        sim.run()


@pytest.mark.parametrize("options", INTERFACES)
@pytest.mark.parametrize("steps", [0, 5])
def test_a_restored_or_pickled_episode_goes_the_same_way_again(options, steps):
    env = ArrayEnv(fight(), teams=["blue"], **options)
    then = [first := env.reset(3), *play(env, first, steps)][-1]
    snapshot, tick, twin = env.sim.snapshot(), env.sim.tick, pickle.loads(pickle.dumps(env))
    expected, ending = play(env, then, seed=1), env.sim.state_hash()
    assert not env.alive.all()
    for each, point in ((env, snapshot), (env, tick), (twin, None)):
        if point is not None:
            each.sim.restore(point)
        for again, before in zip(play(each, then, seed=1), expected, strict=True):
            assert_same(again, before)
        assert each.sim.state_hash() == ending
    assert_same(env.reset(), twin.reset())


def test_a_battle_reset_behind_the_environment_is_refused():
    env = ArrayEnv(fight())
    env.sim.reset()
    with pytest.raises(dl.DefiladeError, match="without these agents"):
        env.step([0] * 8)
    assert not play(env, env.reset(1), 1)[0].over


def test_any_stored_actions_are_safe_or_refused():
    env, rng = ArrayEnv(fight({"max_ticks": 500})), np.random.default_rng(0)
    for _ in range(150):
        targets = rng.integers(-9, 20, 8).astype("<i4").tobytes()
        env.sim.command(
            Steer(env.sim.tick, bytes(rng.integers(26, size=8).tolist()), targets, int(rng.integers(1, 99)))
        )
        env.sim.step()
    assert env.sim.figures()["blue"]["shots"]
    for command in (Steer(0, bytes(9)), Steer(0, b"\xff"), Steer(0, b"\0", b"\0"), TakeOver(0, ("blue",))):
        with pytest.raises(dl.DefiladeError, match=r"not actions|as a battle starts"):
            env.sim.command(command)


def test_the_stored_replay_of_format_4_opens_whole():
    replay = load_replay(Path(__file__).parents[1] / "replay/format-4.replay")
    first, *steps = from_stored(replay.index.commands)
    assert first == TakeOver(0, ("blue",), needs_heat=False)
    assert [step.tick for step in steps] == list(range(0, replay.last_tick, 2))
    assert {(len(step.verbs), len(step.targets), step.ticks) for step in steps} == {(4, 16, 2)}
    assert "blue-2" in replay.table("shots")["shooter"]


def learned(behaviour):
    return fight({f"teams.blue.squads.{number}.behaviour": "policy" for number in (0, 1)}, using=[behaviour])


@pytest.mark.parametrize("options", INTERFACES)
def test_a_policy_sees_and_does_in_a_battle_what_it_did_in_training(options):
    def act(observations, masks):
        seen.append((observations.tobytes(), masks.tobytes()))
        return by_rote(observations, masks)

    env = ArrayEnv(fight(), teams=["blue"], **options)
    for seed in range(4):
        now, seen = env.reset(seed), []
        while not now.over:
            now = env.step(act(now.observations, now.masks))
        in_training, seen = seen, []
        sim = dl.Simulation(learned(env.behaviour(act)), seed)
        sim.run()
        assert seen == in_training
        assert sim.figures() == env.sim.figures()


def test_a_policy_is_forked_pickled_recorded_and_assigned(tmp_path):
    behaviour = policy(by_rote, **INTERFACES[1])
    sim = dl.Simulation(learned(behaviour), 1)
    sim.run(ticks=5)
    twins, known = [sim.fork(), pickle.loads(pickle.dumps(sim))], sim.fork(known_to="blue")
    with record(sim, tmp_path / "fight.replay") as recorder:
        recorder.run()
    assert [twin.run().hash for twin in twins] == [sim.result.hash] * 2
    assert verify(load_replay(tmp_path / "fight.replay"), using=[behaviour]) is None
    plain = dl.Simulation(fight(), 1)
    plain.assign(plain.team("blue"), behaviour)
    assert plain.run().teams == sim.result.teams
    before = known.positions("blue")
    known.run(ticks=6)
    assert known.positions("blue").tolist() != before.tolist()


def test_a_policy_in_a_script_enters_a_tournament(tmp_path):
    script = tmp_path / "trained.py"
    script.write_text(
        "import numpy as np\nfrom defilade.rl import policy\n"
        "hunter = policy(lambda seen, masks: np.full(len(masks), 11), observe='entities', actions='orders')\n"
        "idler = policy(lambda seen, masks: np.zeros(len(masks), int), frame_skip=50)\n"
    )
    result = tournament(["hunter", "idler"], scripts=[script], battles=2, workers=1, time_limit=None)
    assert (result.failures, result.score("hunter", "idler").value) == ([], 1)


@pytest.mark.parametrize(
    ("act", "words"), [(lambda *_: [0], "4 whole numbers"), (lambda *_: [0, 99, 0, 0], "blue-2"), (max, "ValueError")]
)
def test_a_policy_that_fails_is_named(act, words):
    with pytest.raises(dl.DefiladeError, match=f"policy 'policy', tick 0.*{words}"):
        dl.Simulation(learned(policy(act))).run()


def test_a_little_of_the_example_runs_and_films(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(Path(__file__).parents[2] / "examples/learn_to_fight.py"))["main"](updates=3, battles=2)
    assert "beats rush in" in capsys.readouterr().out
    assert (tmp_path / "learned.gif").stat().st_size
    assert verify(load_replay("learned.replay")) is None
