import signal
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

import defilade as dl
import defilade_scenarios
from battles import advance, battle, bundled, field, squad
from defilade.replay import Recorder, load_replay, record, verify, why
from defilade.replay.container import SIGNATURE
from defilade.replay.encoder import Encoder
from defilade.replay.format import VERSION
from defilade.tactics.layers import BUILT_IN_LAYERS


def recorded(sim, file, ticks=None):
    with record(sim, file) as recorder:
        recorder.run() if ticks is None else advance(recorder, ticks)
    return load_replay(file)


def test_every_tick_reads_back_in_any_order(tmp_path):
    sim, truth = dl.Simulation(bundled("ambush"), 1), {}
    with record(sim, tmp_path / "a.replay") as recorder:
        while sim.result is None:
            recorder.step()
            units = [sim.unit(name) for name in recorder.replay.unit_names]
            truth[sim.tick] = [(*unit.position, unit.health) for unit in units], sim.terrain.tiles.copy()
    replay = load_replay(tmp_path / "a.replay")
    assert sim.result == dl.Simulation(bundled("ambush"), 1).run()
    assert (tmp_path / "a.replay").stat().st_size < 10**6
    for tick in np.random.default_rng(0).permutation(list(truth)):
        frame = replay.frame(tick)
        np.testing.assert_array_equal(np.c_[frame.points(frame.units("cell")), frame.units("health")], truth[tick][0])
        np.testing.assert_array_equal(frame.tiles, truth[tick][1])
    assert sum(len(replay.frame(tick).shots) for tick in truth) == sum(
        team["shots"] for team in sim.result.teams.values()
    )
    kinds = [mark.kind for mark in replay.marks]
    assert kinds.count("death") == sum(team["lost"] for team in sim.result.teams.values())
    assert (kinds.count("blast"), kinds.count("terrain"), kinds.count("end")) == (1, 2, 1)


def test_layers_are_those_that_the_team_had():
    sides = {"blue": [squad("rifleman", (0, 0))], "red": [squad("post", (7, 2))]}
    sim = battle(
        "..,......\n....#.o..\n.........",
        threats=[{"at": [3, 2], "damage": 0.01, "starts": 3}],
        changes=[{"tick": 6, "area": [4, 1, 1, 1]}],
        **sides,
    )
    recorder, layers = Recorder(sim), []
    for _ in range(9):
        recorder.step()
        layers.append({name: sim.team("blue").layer(name) for name in BUILT_IN_LAYERS})
    for tick in (9, 1, 4, 7, 2):
        for name, expected in layers[tick - 1].items():
            np.testing.assert_array_equal(recorder.replay.layer(recorder.replay.frame(tick), 0, name), expected)


def test_verify_passes_with_commands_and_from_mid_battle(tmp_path):
    sim = advance(dl.Simulation(bundled("ambush"), 1), 20)
    sim.set_tile((9, 12, 1, 6), "wall")
    with record(advance(sim, 20), tmp_path / "a.replay") as recorder:
        for number in range(30):
            advance(recorder, 10).sim.add_threat((number, 20), damage=1)
        sim.order_move(sim.battle.units[-1].name, (59, 39))
        advance(recorder, 10)
    replay = load_replay(tmp_path / "a.replay")
    assert (replay.first_tick, replay.last_tick, verify(replay)) == (40, 350, None)


def test_verify_needs_scripts_pointed_to_and_names_the_first_difference(tmp_path):
    replay = recorded(dl.Simulation(bundled("minefield")), tmp_path / "a.replay", 60)
    script = defilade_scenarios.find("minefield").with_suffix(".py")
    with pytest.raises(dl.DefiladeError, match="--scripts"):
        verify(replay)
    assert verify(replay, script.parent) is None
    for change, component in [("battle.hurt(unit, 1)", "health of blue-11"), ("medic.rate = 9", "Medic of blue-11")]:
        edit = "\n@dl.system('combat')\ndef edit(battle):\n"
        edit += f"    for unit, medic in battle.each(Medic) if battle.tick == 33 else ():\n        {change}\n"
        (tmp_path / script.name).write_text(script.read_text() + edit)
        difference = verify(replay, tmp_path)
        assert (difference.tick, difference.component) == (33, component)


@pytest.mark.parametrize(
    ("fault", "error"), [("1 / 0", dl.ScriptError), ("raise KeyboardInterrupt", KeyboardInterrupt)]
)
def test_a_run_that_stops_short_leaves_a_replay(tmp_path, fault, error):
    script = f"@dl.behaviour\ndef act(unit):\n    yield dl.wait(300)\n    {fault}"
    with pytest.raises(error):
        recorded(battle(field(3, 1), script, blue=[squad("walker", (0, 0), 1, "act")]), tmp_path / "a.replay")
    replay = load_replay(tmp_path / "a.replay")
    assert (replay.last_tick, replay.frame(300).tick, bool(replay.index.error)) == (300, 300, True)
    assert [file.name for file in tmp_path.iterdir()] == ["a.replay"]


def test_cut_damaged_foreign_and_newer_files_are_told_apart(tmp_path):
    recorded(dl.Simulation(bundled("flank")), tmp_path / "a.replay", 20)
    data = (tmp_path / "a.replay").read_bytes()
    newer = SIGNATURE + struct.pack("<I", VERSION + 1) + data[len(SIGNATURE) + 4 : -4]
    cases = [(data[:length], "cut short") for length in (5, 30, len(data) // 2, len(data) - 1)]
    cases += [
        (data[:99] + bytes([data[99] ^ 1]) + data[100:], "damaged"),
        (b"", "not a Defilade"),
        (b"max_ticks = 1", "not a Defilade"),
    ]
    for content, words in [*cases, (newer + struct.pack("<I", zlib.crc32(newer)), "upgrade")]:
        (tmp_path / "b.replay").write_bytes(content)
        with pytest.raises(dl.DefiladeError, match=f"b.replay: .*{words}"):
            load_replay(tmp_path / "b.replay")


def account(sim, ticks):
    return why(advance(Recorder(sim), ticks).replay, "blue-1", ticks)


def marching(rows=None, **keys):
    return battle(
        rows or field(41, 21),
        blue=[squad("walker", (0, 10 if rows is None else 0), 1, "move", goal=[40, 10 if rows is None else 0])],
        **keys,
    )


def test_why_tells_the_causes_apart():
    fire = {"at": [20, 10], "radius": 4}
    assert "avoids all the heat" in str(account(marching(threats=[fire]), 5))
    assert "Outweighed threat" in str(account(marching(threats=[fire], heat_weight=0.01), 5))
    assert "No other way" in str(account(marching(field(41, 1), threats=[{"at": [20, 0], "radius": 2}]), 5))
    assert "Stale plan" in str(account(marching(threats=[fire | {"starts": 3}], rules={"path_budget": 1}), 5))
    units = {"sniper": {"sight": 1, "weapon": {"range": 20}}}
    unseen = str(account(marching(units=units, red=[squad("sniper", (18, 10))]), 1))
    assert "Unseen enemy: red-1 was at (18, 10), 18.0 away, with a line of fire" in unseen


def test_why_gives_the_order_the_choice_term_by_term_and_the_path():
    sim = battle(
        "...........\n.....o.....\n...........",
        blue=[squad("rifleman", (1, 1), 1, "hold")],
        red=[squad("post", (10, 1))],
    )
    told = account(sim, 5)
    assert told.sections["Doing"][0] == "hold > when knows_enemy(), since tick 1"
    assert told.path.tolist() == [[2, 1], [3, 1], [4, 1]]
    best, runner_up = told.choice.candidates[:2]
    assert (best.point, best.terms[0]) == ((4, 1), ("firepower()", 1, 1))
    assert [value for name, value, _ in best.terms if name.startswith("cover_from")] == [1]
    assert sum(share for _, _, share in runner_up.terms) == pytest.approx(runner_up.score, abs=1e-5)


def test_a_replay_of_format_1_opens_whole():
    replay = load_replay(Path(__file__).parent / "format-1.replay")
    last = replay.frame(replay.last_tick)
    alive = np.bincount(replay.unit_teams, last.units("alive"))
    assert alive.tolist() == [team["alive"] for team in replay.index.result["teams"].values()]
    assert (replay.header.name, replay.last_tick, len(replay.components(1)["Mine"])) == (
        "minefield",
        replay.index.result["ticks"],
        40,
    )
    assert replay.frame(31).tiles[5, 9] == dl.Tile.WALL != replay.frame(30).tiles[5, 9]
    assert all(replay.layer(replay.frame(200), 0, name).shape == (30, 56) for name in BUILT_IN_LAYERS)
    assert "hold from cover: chose" in str(why(replay, "red-1", 100))
    assert len(why(replay, "blue-1", 20).path) > 30


def test_ctrl_c_while_a_chunk_is_written_still_leaves_a_whole_replay(tmp_path, monkeypatch):
    def interrupted_rewind(encoder, rewind=Encoder.rewind):
        rewind(encoder)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Encoder, "rewind", interrupted_rewind)
    with pytest.raises(KeyboardInterrupt):
        recorded(dl.Simulation(bundled("ambush")), tmp_path / "a.replay")
    assert load_replay(tmp_path / "a.replay").frame(255).tick == 255
