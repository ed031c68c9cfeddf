"""Whatever is written must open, and nothing that was there is lost."""

from pathlib import Path

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, bundled, field, squad
from defilade.ecs.tables import EventRow
from defilade.replay import TABLES, Recorder, container, load_replay, record, verify, why
from defilade.replay.format import EVENT
from defilade.tactics.layers import BUILT_IN_LAYERS

HERE = Path(__file__).parent
HOLDER = """
    import collections, dataclasses, enum, fractions, numpy as np

    class Mood(enum.Enum):
        CALM = 1

    class Plain:
        def __init__(self):
            self.count = 3

    @dl.component
    @dataclasses.dataclass
    class Bag:
        held: object = None

    @dl.system("outcome")
    def fill(battle):
        for unit, bag in battle.each(Bag) if battle.tick == {tick} else ():
            bag.held = {value}
"""


def holding(value, tick=1):
    blue = [squad("walker", (0, 0), components={"Bag": {}})]
    return battle(field(2, 1), HOLDER.format(value=value, tick=tick), blue=blue, max_ticks=500)


def walker():
    return battle(field(9, 9), blue=[squad("walker", (0, 0))])


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        ("{1: 'a', 'b': 2}", {1: "a", "b": 2}),
        ("{(1, 2): [3]}", {(1, 2): [3]}),
        ("Plain()", {"count": 3}),
        ("{'b', 'a', 1}", ["a", "b", 1]),
        ("{unit: Mood.CALM}", {"blue-1": 1}),
        (
            "[np.arange(2), np.float32(0.5), collections.deque([1]), fractions.Fraction(1, 3)]",
            [[0, 1], 0.5, [1], "1/3"],
        ),
        ("2**70", "0x400000000000000000"),
    ],
)
def test_ordinary_data_in_a_component_is_hashed_copied_and_recorded(tmp_path, value, stored):
    sim = holding(value)
    with record(sim, tmp_path / "a.replay") as recorder:
        advance(recorder, 3)
    assert load_replay(tmp_path / "a.replay").components(3) == {"Bag": [(1, {"held": stored})]}
    assert sim.fork().run() == sim.run() != holding("None").run()


@pytest.mark.parametrize(("value", "what"), [("[lambda: 1]", "a function"), ("iter([])", "a list_iterator")])
def test_the_rest_is_refused_early_by_component_and_field(tmp_path, value, what):
    sim = holding(value, tick=5)
    with pytest.raises(dl.DefiladeError, match=f"Bag.held, of blue-1, holds {what}"):
        sim.run()
    assert sim.tick <= 5 + 16
    with (
        pytest.raises(dl.DefiladeError, match=r"Bag\.held"),
        record(holding(value, 5), tmp_path / "a.replay") as recorder,
    ):
        recorder.run()
    assert load_replay(tmp_path / "a.replay").last_tick == 4


def test_many_small_changes_of_terrain_make_a_small_file(tmp_path):
    sim, rng, truth = battle(field(512, 512), blue=[squad("walker", (0, 0))]), np.random.default_rng(0), {}
    with record(sim, tmp_path / "a.replay") as recorder:
        for tick in range(1, 41):
            for cell in rng.integers(512, size=(65, 2)):
                sim.set_tile(cell, "wall")
            sim.set_tile((0, 0, 512, 256), "wall" if tick % 20 else "open")
            recorder.step()
            truth[tick] = sim.terrain.tiles.copy()
    replay = load_replay(tmp_path / "a.replay")
    assert (tmp_path / "a.replay").stat().st_size < 300_000
    for tick in (40, 1, 20, 19):
        np.testing.assert_array_equal(replay.frame(tick).tiles, truth[tick])


@pytest.mark.parametrize(("block", "file"), [(100_000, 10**9), (2**20, 2**21 + 20_000)])
def test_a_recording_stops_before_it_is_too_large_to_open(tmp_path, monkeypatch, block, file):
    monkeypatch.setattr(container, "MAX_BLOCK_BYTES", block)
    monkeypatch.setattr(container, "MAX_FILE_BYTES", file)
    sim = walker()
    with pytest.raises(dl.DefiladeError, match="the replay is full"), record(sim, tmp_path / "a.replay") as recorder:
        for tick in range(5000):
            sim.set_tile((4, 4), "wall" if tick % 2 else "open")
            recorder.step()
    replay = load_replay(tmp_path / "a.replay")
    assert replay.frame(sim.tick).tiles.tolist() == sim.terrain.tiles.tolist()
    assert verify(replay) is None


def test_only_a_replay_is_replaced(tmp_path):
    (file := tmp_path / "other.toml").write_text("max_ticks = 5")
    with pytest.raises(dl.DefiladeError, match="is not a replay"), record(walker(), file):
        pass
    with pytest.raises(dl.DefiladeError, match="is not a replay"):
        Recorder(walker()).save(file)
    assert (file.read_text(), list(tmp_path.iterdir())) == ("max_ticks = 5", [file])


def test_a_run_that_fails_leaves_an_earlier_replay_alone(tmp_path):
    for ticks in (3, 7):
        with record(walker(), tmp_path / "a.replay") as recorder:
            advance(recorder, ticks)
    for name in ("a.partial.replay", "a.partial2.replay"):
        with pytest.raises(dl.ScriptError) as caught, record(holding("1 / 0"), tmp_path / "a.replay") as recorder:
            recorder.run()
        assert name in caught.value.__notes__[0]
        assert (load_replay(tmp_path / "a.replay").last_tick, load_replay(tmp_path / name).last_tick) == (7, 0)
    assert len(list(tmp_path.iterdir())) == 3


def test_a_frame_names_the_fields_that_it_has():
    frame = Recorder(walker()).replay.frame(0)
    for ask in (frame.units, frame.threats, lambda field: frame.contacts(0, field)):
        with pytest.raises(dl.DefiladeError, match=r"unknown field of a .* 'nope'.*cell"):
            ask("nope")


def test_a_replay_of_format_1_shows_the_heat_and_sight_of_its_own_rules():
    """The arrays are the layers that the live battle had, at ticks 2 and 11, in the release that recorded it."""
    replay, live = load_replay(HERE / "format-1-river.replay"), np.load(HERE / "format-1-river.npz")
    for name in ("threat", "visible"):
        np.testing.assert_array_equal([replay.layer(replay.frame(tick), 0, name) for tick in (2, 11)], live[name])
    assert live["threat"][:, 5].any()
    assert not live["threat"][:, :5].any()
    assert "heat here 0.00" in str(why(replay, "blue-1", 11))


def test_a_replay_of_format_1_gives_the_tables_that_it_can():
    replay = load_replay(HERE / "format-1.replay")
    figures, shots, deaths = replay.index.result["teams"], replay.table("shots"), replay.table("deaths")
    for team, other in (("blue", "red"), ("red", "blue")):
        own = np.char.startswith(shots["shooter"].astype(str), team)
        assert (own.sum(), shots["hit"][own].sum()) == (figures[team]["shots"], figures[team]["hits"])
        assert all(target.startswith(other) for target in shots["target"][own])
    assert [f"{unit} dies" for unit in deaths["unit"]] == [mark.text for mark in replay.marks if mark.kind == "death"]
    assert replay.table("teams")["alive"][-2:].tolist() == [team["alive"] for team in figures.values()]
    with pytest.raises(dl.DefiladeError, match="format 1 has no damage"):
        replay.table("damage")


def test_events_are_stored_as_the_state_holds_them():
    assert EventRow.dtype == EVENT


def test_the_stored_replay_of_format_2_opens_whole():
    replay = load_replay(HERE / "format-2.replay")
    rows = {name: len(replay.table(name)["tick"]) for name in TABLES}
    assert [name for name in TABLES if not rows[name]] == ["uses", "heals", "blasts", "openings", "noises", "smoke"]
    assert replay.table("spawns")["unit"].tolist() == ["red-3", "red-4", "blue-3"]
    assert replay.table("removals")["unit"].tolist() == ["red-3"]
    assert replay.frame(6).row_of("red-3") == replay.frame(20).row_of("blue-3")
    assert rows["shots"] == sum(team["shots"] for team in replay.index.result["teams"].values())
    assert replay.frame(31).tiles[0, 9] == dl.Tile.WALL != replay.frame(30).tiles[0, 9]
    assert all(replay.layer(replay.frame(25), 0, name).shape == (6, 20) for name in BUILT_IN_LAYERS)
    assert "when health() < 2" in str(why(replay, "blue-3", 25))
    assert len(replay.commands()) == len(replay.index.commands) == 11


def test_why_still_answers_for_the_dead_once_their_bodies_are_cleared():
    sim = battle(field(9, 1), blue=[squad("walker", (0, 0, 2, 1), 2)], rules={"bodies": 1})
    recorder = advance(Recorder(sim), 2)
    sim.hurt("blue-1", 500, by="blue-2")
    advance(recorder, 5)
    sim.spawn("walker", team="blue", at=(5, 0))
    advance(recorder, 5)
    assert sim.battle.bodies == []
    assert why(recorder.replay, "blue-1", 12).title.endswith("it died at tick 3, killed by blue-2")


def test_the_stored_replay_of_format_3_opens_whole():
    replay = load_replay(HERE / "format-3.replay")
    assert all(len(replay.table(name)["tick"]) for name in ("uses", "heals", "blasts", "openings", "noises", "smoke"))
    assert replay.table("uses")["weapon"].tolist() == ["smoke", "grenade"]
    first, smoky, last = (replay.frame(tick) for tick in (0, replay.table("smoke")["tick"][0], replay.last_tick))
    assert str(replay.terrain(first)).splitlines()[1] == "..H+....o..."
    assert str(replay.terrain(last)).splitlines()[1] == "..H........."
    assert (first.smoke.any(), smoky.smoke.any(), last.smoke.any()) == (False, True, False)
    assert (replay.terrain(last).heights[0, 11], replay.setting.sides) == (0.75, [0, 1, 0, -1])
    assert (first.units("heading")[0], first.units("ammo").tolist()) == (90, [3, 3, -1, -1])
    assert all(replay.layer(smoky, 0, name).shape == (3, 12) for name in BUILT_IN_LAYERS)
    assert "open the door at (3, 1)" in str(why(replay, "blue-1", 2))
    assert len(replay.commands()) == len(replay.index.commands) == 4


@pytest.mark.parametrize("name", ["ambush", "capture", "kite", "ridge", "two_floors"])
def test_running_records_what_stepping_does(name, tmp_path):
    with record(dl.Simulation(bundled(name), 2), tmp_path / "run.replay") as recorder:
        recorder.run()
    with record(dl.Simulation(bundled(name), 2), tmp_path / "stepped.replay") as recorder:
        while recorder.sim.result is None:
            recorder.step()
    assert (tmp_path / "run.replay").read_bytes() == (tmp_path / "stepped.replay").read_bytes()
