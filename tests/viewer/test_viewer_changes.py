"""Units that are spawned, removed, revived and moved, as they are drawn. No OpenGL is needed."""

from pathlib import Path

import numpy as np
import pytest

import defilade as dl
from battles import battle, bundled, field, squad
from defilade.errors import DefiladeError
from defilade.replay import Recorder, load_replay, why
from defilade_tools.viewer.palette import WHITE, liveries
from defilade_tools.viewer.pen import Pen
from defilade_tools.viewer.scene import Scene
from defilade_tools.viewer.sprites import COLOUR, SHAPE, Shape
from defilade_tools.viewer.view import View

SIZE = 1280, 800
BLUE, RED = (livery.colour for livery in liveries(["blue", "red"]))


def recording(script="", **keys):
    keys = {"blue": [squad("walker", (1, 1))], "red": [], "rules": {"elimination": False, "bodies": 2}} | keys
    return Recorder(battle(field(30, 10), script, **keys))


def steps(recorder, ticks):
    for _ in range(ticks):
        recorder.step()


def drawn(replay, shape, colour=None, tick=None, **view):
    """The points, in cells, of the sprites of one shape on the map."""
    scene = Scene(replay)
    board = scene.compose(View(replay, replay.last_tick if tick is None else tick, **view), SIZE).board
    board = board[board[:, SHAPE] == shape]
    if colour is not None:
        board = board[np.isclose(board[:, COLOUR][:, :3], colour[:3]).all(axis=1)]
    points = (board[:, 0] + 1j * board[:, 1] - scene.lens.pixels(0j)) / scene.lens.cell
    return [(round(point.real, 2), round(point.imag, 2)) for point in points.tolist()]


@pytest.fixture
def words(monkeypatch):
    """A function that gives the text of a picture."""
    written, text = [], Pen.text

    def spy(pen, words, *args, **keys):
        written.append(words)
        return text(pen, words, *args, **keys)

    def read(replay, tick, **view):
        written.clear()
        Scene(replay).compose(View(replay, tick, **view), SIZE)
        return list(written)

    monkeypatch.setattr(Pen, "text", spy)
    return read


def test_a_reused_row_is_drawn_and_inspected_as_its_new_unit(words):
    recorder = recording()
    sim, replay = recorder.sim, recorder.replay
    steps(recorder, 1)
    sim.remove("blue-1")
    steps(recorder, 4)
    assert drawn(replay, Shape.UNIT) == drawn(replay, Shape.CROSS) == []
    assert sim.spawn("runner", team="red", at=(1, 0)).slot == 0
    steps(recorder, 1)
    assert drawn(replay, Shape.UNIT, RED, glide=1, phase=0.1) == drawn(replay, Shape.BOX, WHITE) == [(1, 0)]
    assert ["runner" in words(replay, tick) for tick in (0, 6)] == [False, True]

    scene, titles = Scene(replay), []
    for tick in (0, 6, 1):
        scene.compose(View(replay, tick, unit="blue-1"), SIZE)
        titles.append(scene.study.account.title.partition(":")[0])
    assert titles == ["blue-1 (walker) at tick 0", "blue-1 is not in the battle at tick 6", "blue-1 (walker) at tick 1"]
    scene.compose(View(replay, 6), SIZE)
    assert scene.unit_at(scene.lens.pixels(1 + 0j)) == "red-1"


def test_a_battle_can_begin_with_nobody_and_any_unit_that_it_has_had_can_be_chosen():
    recorder = recording(blue=[], red=[squad("rifleman", (9, 9), arrives=3)])
    steps(recorder, 5)
    view, scene = View(recorder.replay, 0, glide=1), Scene(recorder.replay)
    view.choose("auto", None, False, "red-1")
    assert (view.unit, view.team) == ("red-1", 1)
    for view.belief in (False, True):
        for view.tick in (0, 1, 2, 3, 4, 5, 0):
            scene.compose(view, SIZE)
            assert scene.unit_at(scene.lens.pixels(9 + 9j)) == ("red-1" if view.tick >= 3 else None)
    with pytest.raises(DefiladeError, match="unknown unit 'red-2'"):
        view.choose("auto", None, False, "red-2")


def test_a_moved_unit_jumps_and_a_fast_one_glides():
    recorder = recording(blue=[squad("walker", (1, 1)), squad("runner", (1, 5), 1, "move", goal=(29, 5))])
    recorder.sim.modify("blue-2", speed=4)
    steps(recorder, 3)
    recorder.sim.move("blue-1", (20, 1))
    steps(recorder, 1)
    moved, running = drawn(recorder.replay, Shape.UNIT, glide=1, phase=0.5)
    before, after = (drawn(recorder.replay, Shape.UNIT, tick=tick)[1][0] for tick in (3, 4))
    assert (moved, running) == ((20, 1), ((before + after) / 2, 5))
    assert after > before


@pytest.mark.parametrize("change", ["battle.remove('red-1')", "battle.move('red-1', (0, 0))"])
@pytest.mark.parametrize("when", [1, 2])
def test_a_tracer_stays_where_it_was_fired_when_its_shooter_goes(change, when):
    def tracers(script):
        gun = {"gun": {"weapon": {"cooldown": 50, "accuracy": 1}}}
        recorder = recording(script, units=gun, blue=[squad("walker", (20, 8))], red=[squad("gun", (26, 8))])
        steps(recorder, 2)
        return drawn(recorder.replay, Shape.STREAK, RED)

    assert tracers(f"@dl.system('outcome')\ndef go(battle): battle.tick == {when} and {change}") == tracers("") != []


@pytest.mark.parametrize("change", ["remove", "revive"])
def test_a_death_is_drawn_even_if_it_leaves_no_body(change):
    recorder = recording(f"@dl.system('outcome')\ndef go(battle): [battle.{change}(each) for each in battle.bodies]")
    recorder.sim.hurt("blue-1", 1000)
    steps(recorder, 9)
    rings = [drawn(recorder.replay, Shape.BOX, BLUE, tick) for tick in (0, 1, 5, 6)]
    assert rings == [[], [(1, 1)], [(1, 1)], []]
    assert drawn(recorder.replay, Shape.BOX, BLUE, 1, team=1, belief=True) == []


def test_the_score_bar_agrees_with_the_battle_as_bodies_are_cleared_and_revived(words):
    recorder = Recorder(sim := dl.Simulation(bundled("waves")))
    expected = {}
    while sim.result is None:
        recorder.step()
        if any(event.kind in ("removal", "revival") for event in sim.events):
            expected[sim.tick] = [f"{each['alive']}/{each['alive'] + each['lost']}" for each in sim.figures().values()]
    assert len(sim.battle.bodies) < sim.result.teams["red"]["lost"] and len(recorder.replay.table("revivals")["tick"])
    for tick, figures in expected.items():
        assert [text for text in words(recorder.replay, tick) if "/" in text] == figures


def test_the_inspector_shows_a_spawned_units_branch_stats_and_components():
    script = """
        from dataclasses import dataclass, field

        @dl.component
        @dataclass
        class Pack:
            seen: dict = field(default_factory=lambda: {(1, 2): 3, 4: "five"})
    """
    recorder = recording(script, threats=[{"at": (29, 9)}])  # which takes the entity after the first unit's
    tree = dl.tree.named("outer", dl.tree.named("inner", dl.wait()))
    unit = recorder.sim.spawn("walker", team="red", at=(9, 9), behaviour=tree, components={"Pack": {}})
    recorder.sim.modify(unit, speed=0.5)
    steps(recorder, 2)
    scene = Scene(recorder.replay)
    scene.compose(View(recorder.replay, 2, unit="red-1"), SIZE)
    assert "outer > inner" in scene.study.account.sections["Doing"][0]
    stats, _, pack = scene.study.components
    assert stats == "Stats: speed 0.5 (usually 0.25), sight 12, unarmed"
    assert "(1, 2): 3" in pack and "4: 'five'" in pack


def test_a_plugins_own_ending_is_shown(words):
    recorder = recording("@dl.system('outcome')\ndef go(battle): battle.end(None, 'a truce')")
    steps(recorder, 1)
    assert "A draw (a truce)" in words(recorder.replay, 1)


def test_a_replay_of_format_1_is_drawn_whole_with_the_inspector(words):
    replay = load_replay(Path(__file__).parents[1] / "replay/format-1.replay")
    scene = Scene(replay)
    for tick in (*range(0, replay.last_tick, 7), replay.last_tick):
        scene.compose(View(replay, tick, unit="blue-11", belief=tick % 2 == 0, glide=1), SIZE)
        assert str(scene.study.account) == str(why(replay, "blue-11", tick))
        assert scene.study.components[-1].startswith("Medic: supplies")
    deaths = replay.table("deaths")
    tick, colour = int(deaths["tick"][0]), BLUE if deaths["unit"][0].startswith("blue") else RED
    assert (deaths["x"][0], deaths["y"][0]) in drawn(replay, Shape.BOX, colour, tick)
    figures = [f"{each['alive']}/{each['alive'] + each['lost']}" for each in replay.index.result["teams"].values()]
    assert [text for text in words(replay, replay.last_tick) if "/" in text] == figures
