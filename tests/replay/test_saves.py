"""A save resumes, whichever release made it."""

import json
import pickle
import random
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import esper
import msgspec
import numpy as np
import pytest

import defilade as dl
import defilade_scenarios
from battle.melee import Story, check_invariants, trials
from battles import advance, battle, bundled, squad
from defilade.control.commands import LoadFrame, from_stored
from defilade.replay import load_replay, record, verify
from defilade.scenario.schema import ScenarioSpec
from replay.saves.facts import TICKS, facts, play_depot

HERE = Path(__file__).parent
SAVES = HERE / "saves"
RELEASES = sorted(file.stem.partition("-")[2] for file in SAVES.glob("facts-*.json"))


def stored_facts(release):
    return json.loads((SAVES / f"facts-{release}.json").read_text())


@pytest.fixture
def other_rules(monkeypatch):
    """As in a later release, in which no battle goes as it did."""
    monkeypatch.setattr("defilade.replay.resume.release", lambda: "later")
    monkeypatch.setattr("defilade.replay.resume.rerun", lambda *_: "it differs")


def from_frame(file, tick=None, **keys):
    with pytest.warns(dl.ResumeWarning, match="goes on from the frame recorded at tick"):
        return dl.Simulation.resume(file, tick, **keys)


def save(sim, file):
    with record(sim, file):
        return file


def test_a_battle_with_look_ahead_verifies_and_resumes(tmp_path):
    sim = dl.Simulation(bundled("flank", {"teams.blue.commander": "look_ahead"}))
    with record(sim, tmp_path / "a.replay") as recorder:
        advance(recorder, 120)
    assert verify(load_replay(tmp_path / "a.replay")) is None
    assert dl.Simulation.resume(tmp_path / "a.replay").state_hash() == sim.state_hash()


def test_every_default_of_a_scenario_is_read_back_as_it_was():
    spec = {
        "map": {"generate": {"kind": "town"}},
        "units": {"a": {"weapon": {}, "weapons": {"b": {}}}},
        "teams": {"blue": {"squads": [{"unit": "a", "area": "x"}]}},
        "tiles": {"mud": {}},
        "threats": [{"at": [0, 0], "weapon": {}}],
        "changes": [{"tick": 1, "area": "x"}],
        "objectives": [{"area": "x"}],
    }
    new = msgspec.convert(spec, ScenarioSpec)
    assert repr(msgspec.convert(msgspec.to_builtins(new), ScenarioSpec)) == repr(new)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("tick", TICKS)
@pytest.mark.usefixtures("other_rules")
def test_a_stored_save_goes_on_from_what_its_release_showed(release, tick):
    sim = from_frame(SAVES / f"depot-{release}.replay", tick, scripts=SAVES)
    assert facts(sim) == stored_facts(release)["depot"][str(tick)]
    assert sim.team("blue").board == {"password": "swordfish"}
    check_invariants(sim)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.filterwarnings("ignore::defilade.ResumeWarning")
def test_stored_saves_resume_under_the_present_rules_and_are_fought_out(release):
    for name, scripts in (("depot", SAVES), ("flank", None)):
        sim, expected = dl.Simulation.resume(SAVES / f"{name}-{release}.replay", scripts=scripts), stored_facts(release)
        assert facts(sim) == (expected["flank"] if name == "flank" else expected["depot"][str(TICKS[-1])])
        assert sim.run().ticks > facts(sim)["tick"] - 1 > TICKS[-1]


@pytest.mark.usefixtures("other_rules")
def test_a_save_of_one_frame_in_format_4_keeps_all_that_the_frame_holds():
    found = facts(from_frame(SAVES / "depot-4-one-frame.replay", scripts=SAVES))
    expected = stored_facts("4")["depot"][str(TICKS[-1])]
    for each in (found, expected):
        each["threats"] = sorted(each["threats"].values())
        for unit in each["units"].values():
            unit["weapons"] = unit["weapons"]["main"][0] if unit["weapons"] and unit["what"][0] == "grenadier" else None
    assert found == expected


@pytest.mark.parametrize("name", ["1", "1-river", "2", "3", "4"])
@pytest.mark.parametrize("is_forced", [False, True])
@pytest.mark.filterwarnings("ignore::defilade.ResumeWarning")
def test_every_format_resumes_at_its_frames(name, is_forced, request):
    if is_forced:
        request.getfixturevalue("other_rules")
    replay, scripts = load_replay(file := HERE / f"format-{name}.replay"), defilade_scenarios.find("minefield").parent
    for tick in (1, replay.last_tick // 3, replay.last_tick // 2, replay.last_tick):
        sim, frame = dl.Simulation.resume(file, tick, scripts=scripts), replay.frame(tick)
        rows = np.flatnonzero(frame.units("number"))
        units = [sim.unit(frame.name_of(row)) for row in rows]
        assert (sim.tick, len(units)) == (tick, len(sim.battle.units + sim.battle.bodies))
        assert [list(unit.position) for unit in units] == frame.points(frame.units("cell")[rows]).tolist()
        assert [unit.health for unit in units] == frame.units("health")[rows].tolist()
        np.testing.assert_array_equal(sim.terrain.codes, frame.codes)
        for kind, owners in replay.components(tick).items():
            made = sim.battle.entities(sim.scenario.library.components[kind])
            assert [entity for entity, _ in made] == [entity for entity, _ in owners]
        check_invariants(advance(sim, 30))
    assert dl.Simulation.resume(file, scripts=scripts).run().ticks >= replay.last_tick


def test_another_releases_save_that_still_goes_the_same_way_is_run_again(tmp_path, monkeypatch):
    sim = advance(dl.Simulation(bundled("flank")), 50)
    with monkeypatch.context() as patch:
        patch.setattr("defilade.replay.describe.release", lambda: "earlier")
        patch.setattr("defilade.replay.recorder.state_hash", lambda _: "of other bytes")
        file = save(sim, tmp_path / "a.replay")
    with warnings.catch_warnings(action="error"):
        assert dl.Simulation.resume(file).state_hash() == sim.state_hash()
    assert verify(load_replay(file)) is None


def test_this_releases_save_is_refused_if_its_script_has_changed(tmp_path):
    file = save(advance(dl.Simulation(dl.load_scenario(SAVES / "depot.toml")), 50), tmp_path / "a.replay")
    (tmp_path / "depot.py").write_text((SAVES / "depot.py").read_text().replace("% 45", "% 44"))
    with pytest.raises(dl.DefiladeError, match="same scripts"):
        dl.Simulation.resume(file, scripts=tmp_path)


@pytest.mark.usefixtures("other_rules")
def test_a_recording_that_began_in_mid_battle_keeps_everything(tmp_path):
    sim = dl.Simulation(dl.load_scenario(SAVES / "depot.toml"), 3)
    expected = play_depot(sim, sim.step, TICKS[3])
    with record(sim, tmp_path / "a.replay") as recorder:
        expected |= play_depot(sim, recorder.step, TICKS[-1])
    for tick in TICKS[3:]:
        assert facts(from_frame(tmp_path / "a.replay", tick, scripts=SAVES)) == expected[str(tick)]
    assert from_frame(tmp_path / "a.replay", scripts=SAVES).figures() == sim.figures()


@pytest.mark.usefixtures("other_rules")
def test_each_unit_begins_afresh_what_it_was_doing(tmp_path):
    sim = from_frame(SAVES / "depot-4.replay", 128, scripts=SAVES)
    advance(sim, 1)
    doing = {unit.name: sim.battle.scheduler.doing(unit.slot).partition(" > ")[0] for unit in sim.battle.units}
    assert doing == {
        **dict.fromkeys(("blue-1", "blue-2", "blue-3"), "assault"),
        **{"blue-4": "lay_smoke", "blue-5": "patrol", "blue-6": "guard", "blue-7": "guard"},
        **dict.fromkeys(("red-1", "red-2", "red-3"), "hold"),
        "red-4": "rush",
    }
    assert (sim.unit("blue-6").goal, sim.unit("blue-4").component(dl.Movement).speed) == ((12, 6), 0.5)
    advance(sim, 321 - sim.tick)
    assert (sim.terrain.walkable[9, 14], sim.squad("late").size) == (True, 1)
    assert sim.unit("blue-4").component(dl.Movement).speed == 0.25


@pytest.mark.usefixtures("other_rules")
def test_what_is_in_the_air_lands_and_smoke_lifts_on_time():
    replay = load_replay(SAVES / "depot-4.replay")
    for tick in (150, 158):  # a grenade has just been thrown; it lies on the ground
        sim = from_frame(SAVES / "depot-4.replay", tick, scripts=SAVES)
        blast = next(each for each in advance(sim, 165 - tick).events if each.kind == "blast")
        assert blast in replay.events(165)
    sim = from_frame(SAVES / "depot-4.replay", 95, scripts=SAVES)
    for team in ("blue", "red"):
        sim.assign(team, "stand")
    for tick in range(96, 170):
        np.testing.assert_array_equal(advance(sim, 1).terrain.smoke, replay.frame(tick).smoke)


def test_a_battle_resumed_from_its_frame_can_be_copied_saved_and_resumed_again(tmp_path, request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("defilade.replay.resume.rerun", lambda *_: "it differs")
        sim = from_frame(SAVES / "depot-4.replay", 150, scripts=SAVES)
    start = sim.state_hash()
    with record(sim, tmp_path / "a.replay") as recorder:
        advance(recorder, 20)
    assert verify(load_replay(tmp_path / "a.replay"), SAVES) is None
    copies = sim.fork(), pickle.loads(pickle.dumps(sim)), dl.Simulation.resume(tmp_path / "a.replay", scripts=SAVES)
    assert {advance(each, 20).state_hash() for each in copies} == {advance(sim.fork(), 20).state_hash()}
    request.getfixturevalue("other_rules")
    assert facts(from_frame(tmp_path / "a.replay", scripts=SAVES)) == facts(sim)
    with pytest.raises(dl.DefiladeError, match="resumed from the frame of tick 150"):
        sim.restore(149)
    sim.restore(150)
    assert sim.state_hash() == start


class Pack:
    def __init__(self, weight):
        self.weight = weight


@dl.component
@dataclass
class Odds:
    pack: Pack | None = None
    dice: random.Random | None = None
    counts: np.ndarray | None = None
    by_unit: dict[dl.Unit, tuple[int, int]] = field(default_factory=dict)
    mistyped: int = 0


@dl.system("outcome")
class Clock(esper.Processor):
    def __init__(self):
        self.ticks = 0
        esper.create_entity(Odds())

    def process(self, battle):
        self.ticks += 1
        ((_, odds),) = battle.entities(Odds)
        odds.pack, odds.dice, odds.counts, odds.mistyped = Pack(2.5), random.Random(1), np.arange(3), 0.5
        odds.by_unit = {battle.unit("blue-1"): (1, 2)}


@pytest.mark.usefixtures("other_rules")
def test_components_come_back_as_their_classes_and_systems_keep_their_attributes(tmp_path):
    sim = advance(battle("....", using=[Odds, Clock], blue=[squad("walker", (0, 0))]), 7)
    sim.hurt("blue-1", 30)
    twin = from_frame(save(sim, tmp_path / "a.replay"), using=[Odds, Clock])
    ((_, odds),) = twin.battle.entities(Odds)
    assert (odds.pack.weight, odds.dice.random(), odds.counts.tolist()) == (2.5, random.Random(1).random(), [0, 1, 2])
    assert (odds.by_unit, odds.mistyped) == ({twin.unit("blue-1"): (1, 2)}, 0.5)
    assert (advance(twin, 1).battle.plugins[0].instance.ticks, twin.unit("blue-1").health) == (8, 70)


@pytest.mark.usefixtures("other_rules")
def test_a_battle_that_was_over_stays_over(tmp_path):
    with record(sim := dl.Simulation(bundled("kite")), tmp_path / "a.replay") as recorder:
        result = recorder.run()
        recorder.step()
    for tick in (None, result.ticks):
        found = from_frame(tmp_path / "a.replay", tick).result
        assert (found.winner, found.reason, found.ticks) == (result.winner, result.reason, result.ticks)
    assert from_frame(tmp_path / "a.replay", result.ticks - 1).result is None
    assert sim.result == result


@pytest.mark.parametrize("seed", trials(8))
@pytest.mark.usefixtures("other_rules")
def test_a_random_story_goes_on_from_its_frame(seed, tmp_path):
    sim = Story(seed, 25).sim
    twin = from_frame(save(sim, tmp_path / "a.replay"), using=sim.scenario.using)
    assert facts(twin) == facts(sim)
    check_invariants(advance(twin, 20))


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_save_is_refused_or_gives_a_whole_battle(seed):
    scenario, dice = dl.load_scenario(SAVES / "depot.toml"), random.Random(seed)
    stored = msgspec.json.encode(load_replay(SAVES / "depot-5-one-frame.replay").index.last_save)
    for _ in range(60):
        data = holder = msgspec.json.decode(stored)
        while True:
            key = dice.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key]):
                break
            holder = holder[key]
        holder[key] = dice.choice([-1, 0, 1, 99, 2**31, 2**62, 1e300, "", "blue-1", "red", None, [], [99, 99]])
        try:
            (command,) = from_stored([data])
            assert isinstance(command, LoadFrame)
            (sim := dl.Simulation(scenario)).command(command)
            advance(sim, 3)
        except dl.DefiladeError:
            continue
        assert len(np.unique(sim.positions("blue"), axis=0)) == sim.team("blue").size
