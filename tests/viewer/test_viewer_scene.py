"""The parts of the viewer that need no OpenGL."""

import numpy as np
import pytest

import defilade as dl
from defilade.errors import DefiladeError
from defilade_tools.viewer.camera import Box, Camera, Lens
from defilade_tools.viewer.player import Player
from defilade_tools.viewer.scene import Scene
from defilade_tools.viewer.sprites import SHAPE, Shape
from defilade_tools.viewer.view import Timings, View
from viewer.battles import SCRIPT, crowd, recorded, write_yard

EARLY_READER = """
@dl.team_layer
def clock(team):
    return np.full((12, 24), float(team.units[0].tick if team.units else 0))

@dl.system("terrain")
def drain(battle):
    if battle.tick % 2:
        battle.hurt(battle.units[0], battle.team("blue").layer("clock")[0, 0] / 100)
"""


def play(player, until):
    for _ in range(2000):
        if until():
            return
        player.advance(0.1)
    pytest.fail(f"stuck at {player.view}")


def test_looking_at_a_plugins_layer_never_changes_the_outcome(tmp_path):
    file = write_yard(tmp_path, SCRIPT + EARLY_READER)
    player, unwatched = Player(lambda: dl.load_scenario(file)), dl.Simulation(dl.load_scenario(file))
    scene, player.view.layer = Scene(player.view.replay), "clock"
    for tick in range(1, 10):
        player.step(1)
        play(player, lambda tick=tick: player.view.tick == tick)
        scene.compose(player.view, (640, 400))
        assert scene.scale.high >= tick
        unwatched.step()
    assert player.live.sim.state_hash() == unwatched.state_hash()


def test_a_refused_command_keeps_the_future(yard):
    player = Player(lambda: dl.load_scenario(yard))
    play(player, lambda: player.view.tick >= 40)
    replay = player.view.replay
    player.seek(5)
    with pytest.raises(DefiladeError, match="unknown unit"):
        player.command(lambda sim: sim.order_move("nobody", (0, 0)))
    assert player.view.replay is replay


def test_a_decided_battle_still_answers_the_sandbox(yard):
    player = Player(lambda: dl.load_scenario(yard, {"max_ticks": 5}))
    play(player, lambda: player.view.tick == 5)
    player.advance(0.2)
    assert player.view.tick == 5
    player.command(lambda sim: sim.order_move("blue-1", (0, 11)))
    play(player, lambda: player.live.sim.unit("blue-1").position == (0, 11))


def test_a_branch_keeps_the_commands_of_tick_0_as_a_restore_does(yard):
    player = Player(lambda: dl.load_scenario(yard))
    player.command(lambda sim: sim.set_tile((5, 10), "wall"))
    player.command(lambda sim: sim.set_tile((6, 10), "wall"))
    restored = player.live.sim.fork()
    player.seek(0)
    for give in (player.command, lambda command: (restored.restore(0), command(restored))):
        give(lambda sim: sim.set_tile((7, 10), "wall"))
    assert player.live.sim.commands == restored.commands
    assert [command.area[0] for command in restored.commands] == [5, 7]


def test_mending_a_script_that_has_never_loaded_reloads(yard):
    player, extra = Player(lambda: dl.load_scenario(yard)), yard.with_name("extra.py")
    extra.write_text("def (")
    yard.write_text(yard.read_text().replace('"yard.py"', '"yard.py", "extra.py"'))
    play(player, lambda: "extra.py" in player.view.error)
    extra.write_text("")
    play(player, lambda: not player.view.error)


@pytest.mark.parametrize("size", [(320, 240), (560, 330), (760, 400), (900, 520), (1280, 800), (1920, 1080)])
@pytest.mark.parametrize("row", [None, 40])
def test_no_text_leaves_the_screen_or_lies_on_other_text(size, row):
    replay = recorded(crowd(64, "Ünïcödé Жук and a very long name "), ticks=40).replay
    timings = Timings(tuple((f"combat/a_long_system_{number}", 1500.0) for number in range(20)), 1000)
    unit = None if row is None else replay.unit_names[row]
    view = View(replay, 40, unit=unit, speed=1280, timings=timings, is_live=True, own_layers=("a_long_name" * 4,))
    panels = Scene(replay).compose(view, size).panels
    glyphs = panels[(panels[:, SHAPE] == Shape.GLYPH) & (panels[:, 3] > 0)]
    low, high = glyphs[:, :2] - glyphs[:, 2:4], glyphs[:, :2] + glyphs[:, 2:4]
    assert len(glyphs) > 20 and (low >= 0).all() and (high <= size).all()
    shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).min(axis=2)
    assert (np.triu(shared, 2) <= 1).all()


def test_a_huge_map_is_thinned_to_the_screen():
    for zoom in (1, 3, 40, 1e9):
        lens = Lens.fit(Camera(zoom, 16_000 + 500j), Box(0, 0, 800, 600), 1024, 16_384)
        assert 0 < len(range(16_384)[lens.patch.columns]) <= 804
        x, _ = lens.cell_at(400 + 300j)
        assert lens.patch.columns.start <= x < lens.patch.columns.stop
