"""A commander sees and commands only its own, and is whole in every kind of copy."""

import copy
import pickle

import esper
import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, scenario, squad
from defilade.replay import Recorder, load_replay, record, verify, why
from defilade.rl import ArrayEnv
from defilade_tools.profiler import profile

WANDER = """
@dl.commander(every=7)
def wander(hq):
    hq.memory.setdefault("ticks", []).append(hq.tick)
    forecast = hq.imagine()
    with forecast.trial(seed=1):
        forecast.run(3)
    for squad in hq.squads:
        hq.order(squad, dl.advance((hq.random.randrange(30), hq.random.randrange(12))))
        hq.note(squad, {"stay": 1, "go": hq.tick}, "go")

@dl.behaviour
def idle(unit):
    while True:
        yield dl.wait(3)

@dl.system("influence")
def nothing(battle):
    pass
"""


def wandering(kind="trees"):
    def team(x):
        return {"squads": [squad("rifleman", (x, 2, 3, 6), 3)], "commander": "wander"}

    extra = {"green": [squad("walker", (15, 0), behaviour="idle")]} if kind == "generators" else {}
    script = WANDER if kind == "plugins" else WANDER.replace('@dl.system("influence")', "")
    return scenario(field(30, 12), script, blue=team(0), red=team(27), max_ticks=120, **extra)


def commanded(function, red=None, **keys):
    blue = {"squads": [squad("rifleman", (0, 0, 2, 4), 2, name="ours")], "commander": function.__name__}
    red = red or [squad("rifleman", (38, 0, 2, 4), 2, name="theirs")]
    return battle(field(40, 6), using=[function], blue=blue, red=red, **keys)


def test_it_thinks_when_due_and_its_orders_hold_in_that_tick():
    @dl.commander(every=5)
    def boss(hq):
        hq.memory.setdefault("ticks", []).append(hq.tick)
        if hq.tick == 6:
            hq.think_in(2)
            hq.order(["blue-1"], dl.move((9, 1)))

    sim = commanded(boss)
    sim.run(ticks=6)
    assert [(event.kind, event.unit) for event in sim.events] == [("order", "blue-1")]
    sim.run(ticks=14)
    assert sim.roster.boards["commander", "blue"]["ticks"] == [1, 6, 8, 13, 18]
    assert not sim.commands


def test_the_compiled_loop_is_left_only_to_think(monkeypatch):
    sim, calls = commanded(dl.commander(every=50)(lambda hq: None)), []
    compiled = sim.battle.advance
    monkeypatch.setattr(sim.battle, "advance", lambda *args: calls.append(1) or compiled(*args))
    sim.run(ticks=200)
    assert len(calls) <= 2 * 4 + 1


@pytest.mark.parametrize("kind", ["trees", "generators", "plugins"])
def test_every_copy_goes_on_alike(kind, tmp_path):
    whole = dl.Simulation(wandering(kind), 3).run()
    sim = advance(dl.Simulation(wandering(kind), 3), 31)
    snapshot = sim.snapshot()
    assert (snapshot.expected is None) == (kind != "generators")
    for twin in (sim.fork(), copy.deepcopy(sim), pickle.loads(pickle.dumps(sim))):
        assert twin.run() == whole
    with record(sim, tmp_path / "a.replay") as recorder:
        assert recorder.run() == whole
    for point in (snapshot, 20):
        sim.restore(point)
        assert sim.run() == whole
    sim.reset()
    assert sim.run() == whole


def test_it_thinks_alike_when_esper_runs_the_tick():
    class Idle(esper.Processor):
        def process(self, battle):
            pass

    plain, sim = dl.Simulation(wandering()), dl.Simulation(wandering())
    with sim.world:
        esper.add_processor(Idle())
    assert advance(sim, 30).state_hash() == advance(plain, 30).state_hash()


def test_params_are_fresh_in_each_call():
    @dl.commander
    def boss(hq, seen: list[int]):
        seen.append(hq.tick)
        assert seen == [0, hq.tick]

    blue = {"squads": [squad("walker", (0, 0))], "commander": "boss", "commander_params": {"seen": [0]}}
    advance(battle(field(4, 4), using=[boss], blue=blue), 25)


def test_the_hash_covers_its_memory_and_its_next_turn():
    sim = advance(dl.Simulation(wandering()), 3)
    one, other = sim.fork(), sim.fork()
    one.roster.boards["commander", "red"]["x"] = 1
    other.battle.commanders.due[0] += 1
    assert len({each.state_hash() for each in (sim, one, other)}) == 3


def test_a_known_fork_keeps_only_its_own_commander():
    sim = advance(dl.Simulation(wandering()), 10)
    before = sim.fork(known_to="blue").state_hash()
    sim.roster.boards["commander", "red"]["secret"], sim.battle.commanders.due[1] = 1, 99
    fork = sim.fork(known_to="blue")
    assert fork.state_hash() == before
    advance(fork, 10)
    assert fork.roster.boards["commander", "blue"]["ticks"] == [1, 8, 15]
    assert not fork.roster.boards["commander", "red"]


def test_a_replay_verifies_resumes_and_tells_the_plans(tmp_path):
    @dl.commander(every=4)
    def boss(hq):
        hq.memory["calls"] = hq.memory.get("calls", 0) + 1
        hq.order(hq.team, dl.move((hq.memory["calls"], 1)))
        hq.note("ours" if hq.tick == 1 else "blue-2", {"stay": 0.5, "go": hq.tick}, "stay" if hq.tick == 1 else None)

    with record(sim := commanded(boss, max_ticks=30), file := tmp_path / "a.replay") as recorder:
        result = recorder.run()
    replay = load_replay(file)
    assert verify(replay, using=[boss]) is None
    assert dl.Simulation.resume(file, 14, using=[boss]).run() == result == sim.result
    assert why(replay, "blue-1", 7).sections["Commander"] == [
        "Weighed at tick 1, for ours", "  go: 1", "  stay: 0.5 (chosen)",
    ]  # fmt: skip
    assert [(note.tick, note.chosen) for note in replay.deliberations(7, "blue")] == [(5, "go"), (1, "stay")]
    assert "Commander" not in why(replay, "red-1", 7).sections


@pytest.mark.parametrize("who", ["red", "theirs", "red-1", "red-99", "nobody"])
def test_it_commands_nobody_else_and_learns_nothing_by_trying(who):
    @dl.commander
    def boss(hq):
        hq.order(["blue-1", who], dl.move((5, 5)))

    with pytest.raises(dl.ScriptError, match=f"'{who}' is not blue's to command; it has ours, blue and its units$"):
        commanded(boss).step()


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("hq.assign(hq.team, 'asault')", "unknown behaviour"),
        ("hq.order(3, dl.wait())", "expected a unit"),
        ("hq.note(hq.team, {'a': float('nan')})", "finite scores"),
        ("hq.note(hq.team, {'a': 1}, 'b')", "unknown plan"),
        ("hq.think_in(0)", "ticks"),
        ("hq.imagine().trial('x').__enter__()", "seed"),
    ],
)
def test_an_error_names_the_line_and_the_tick_can_be_taken_back(line, problem):
    script = f"@dl.commander(every=2)\ndef boss(hq):\n    if hq.tick > 1: {line}"
    sim = battle(field(4, 4), script, blue={"squads": [squad("walker", (0, 0))], "commander": "boss"})
    with pytest.raises(dl.ScriptError, match=f"blue's commander, tick 3, test_script.py line 4, in boss: .*{problem}"):
        sim.run()
    sim.restore(2)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"commander": "objectivs"}, "teams.blue.commander: unknown commander"),
        ({"commander": "bare"}, "put @dl.commander above it"),
        ({"commander": "boss"}, "needs commander_params"),
        ({"commander": "boss", "commander_params": {"size": "big"}}, "commander_params.size"),
    ],
)
def test_mistakes_in_a_scenario(keys, problem):
    script = "def bare(hq): pass\n@dl.commander\ndef boss(hq, size: int): pass"
    with pytest.raises(dl.DefiladeError, match=problem):
        scenario(field(4, 4), script, blue={"squads": [], **keys})


def test_a_generator_is_no_commander():
    with pytest.raises(dl.DefiladeError, match="no yield"):
        dl.commander(lambda hq: (yield))


def test_an_objective_shows_only_a_holder_that_scores():
    @dl.commander(every=1)
    def boss(hq):
        hq.memory["seen"] = hq.objectives, hq.scores

    area = [38, 0, 2, 4]
    sim = commanded(boss, objectives=[{"area": area, "points": 2}, {"area": area, "teams": ["blue"], "name": "exit"}])
    (scored, silent), scores = advance(sim, 3).roster.boards["commander", "blue"]["seen"]
    assert (scored.name, scored.holder, scored.points, scores) == ("objective 1", "red", 2, {"blue": 0, "red": 4})
    assert (silent.name, silent.holder) == ("exit", None)
    assert scored.contains(scored.centre) and not scored.contains((37, 0))


def test_a_forecast_holds_what_is_known_and_leaves_no_trace():
    @dl.behaviour
    def patient(unit):
        yield dl.wait()

    @dl.commander
    def dreamer(hq):
        forecast = hq.imagine("rush")
        assert [unit.name for unit in forecast.units] == ["blue-1", "blue-2", "red-1"]
        outcomes = []
        for seed in (1, 2, 1):
            with forecast.trial(seed):
                forecast.spawn("rifleman", team="red", at=(9, 4), behaviour="rush")
                forecast.set_tile((5, 0), "wall")
                forecast.run(25)
                outcomes.append([(unit.name, unit.health) for unit in forecast.units])
        assert outcomes[0] == outcomes[2] != outcomes[1] and forecast.tick == hq.tick

    @dl.commander
    def dullard(hq):
        pass

    sims = [commanded(each, [squad("rifleman", (9, 1)), squad("rifleman", (39, 1))]) for each in (dreamer, dullard)]
    for sim in sims:
        sim.assign("blue-1", patient)
    assert advance(sims[0], 5).state_hash() == advance(sims[1], 5).state_hash()


def test_agents_of_an_environment_have_no_commander():
    env = ArrayEnv(wandering(), teams=["blue"])
    env.reset(seed=1)
    env.step(np.zeros(3, np.int64))
    assert [name for (_, name), board in env.sim.roster.boards.items() if board] == ["red"]


def test_the_profiler_shows_its_time_apart():
    made = profile(wandering("plugins"), ticks=20, budgets={"commander/red": "1s"})
    assert list(made.times)[4:9] == ["influence", "influence/nothing", "commander/blue", "commander/red", "decisions"]
    assert np.flatnonzero(made.times["commander/red"]).tolist() == [0, 7, 14]
    assert min(map(min, made.times.values())) >= 0


def test_notes_of_an_abandoned_future_are_not_recorded():
    sim = dl.Simulation(wandering())
    snapshot = advance(sim, 5).snapshot()
    advance(sim, 3).restore(snapshot)
    recorder = Recorder(sim)
    for _ in range(4):
        recorder.step()
    assert [(note.tick, note.team) for note in recorder.replay.index.deliberations] == [(8, 0), (8, 1)]
