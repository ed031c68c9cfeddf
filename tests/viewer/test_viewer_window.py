"""Each test is a whole sitting, as a window takes seconds to open."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import defilade as dl
from defilade.replay import load_replay, verify, why
from defilade_tools.viewer.palette import ALARM, HEALING, liveries
from viewer.battles import FAULTY_SCRIPT, SCRIPT, YARD, recorded

SMALL = "--size", "900x600"
BLUE, RED = (255 * np.array(livery.colour[:3]) for livery in liveries(["blue", "red"]))


def shows(pixels, at, colour):
    return abs(pixels[at[1], at[0]] - colour).max() < 30


def alarm_pixels(desktop):
    return (abs(desktop.pixels() - 255 * np.array(ALARM[:3])).max(axis=2) < 3).sum()


def test_looking_around_never_changes_the_outcome(view, yard, tmp_path):
    with view(yard, "--tick", 0, "--record", "seen.replay", *SMALL) as desktop:
        blue, red = (desktop.ask(f"player.live.sim.unit('{team}-1').position") for team in ("blue", "red"))
        first, beside = desktop.pixels(), desktop.cell(0, blue[1])
        assert shows(first, desktop.cell(*blue), BLUE) and shows(first, desktop.cell(*red), RED)
        desktop.press("0", until="view.layer == 'none'")
        assert not shows(desktop.pixels(), beside, first[beside[::-1]]), "the first frame shows heat"

        desktop.press("f", until="view.belief")
        assert not shows(desktop.pixels(), desktop.cell(*red), RED)
        desktop.press("t", until="view.team == 1")
        assert shows(desktop.pixels(), desktop.cell(*red), RED)
        assert not shows(desktop.pixels(), desktop.cell(*blue), BLUE)
        desktop.click(desktop.button("belief", None), until="not view.belief")
        desktop.click(desktop.button("team", 0), until="view.team == 0")
        desktop.click(desktop.button("layer", "eastward"), until="scene.scale.layer == 'eastward'")
        ramp = desktop.pixels()[desktop.cell(0, 10)[1], [desktop.cell(x, 10)[0] for x in (1, 8, 22)]].sum(axis=1)
        assert ramp[0] < ramp[1] < ramp[2]
        desktop.point(desktop.cell(14, 7))
        values = dict(desktop.ask("scene.cell_values"))
        assert (values["(14, 7)"], values["terrain"], values["eastward"]) == ("slow", "2", "14")

        at = desktop.cell(*blue)
        desktop.click(at, button=4, until="view.camera.zoom > 1")
        assert np.allclose(desktop.cell(*blue), at, atol=1), "the wheel zooms about the pointer"
        desktop.drag(
            (300, 300), (360, 330), until=f"abs(scene.lens.pixels({complex(*blue)}) - {complex(*at) + 60 + 30j}) < 2"
        )
        assert shows(desktop.pixels(), (at[0] + 60, at[1] + 30), BLUE)
        assert desktop.ask("view.unit") is None, "a drag is no click"
        desktop.press("c", until="view.camera.zoom == 1")
        desktop.xdotool("windowsize", desktop.id, 1100, 700)
        desktop.wait("scene.layout.score.width == 1100")
        assert shows(desktop.pixels(), desktop.cell(*red), RED)

        plain = desktop.pixels()
        desktop.press("h", until="view.shows_help")
        assert (desktop.pixels() != plain).any(axis=2).mean() > 0.15
        desktop.press("Escape", until="not view.shows_help")

        desktop.press("Right", "Right", "Right", "Left", until="(view.tick, view.replay.last_tick) == (2, 3)")
        assert desktop.ask("scene.scale.problem"), "a plugin's layer has no past"
        desktop.click(desktop.cell(*blue), until="view.unit == 'blue-1'")
        desktop.press("plus", "plus", "plus", "plus", "minus", until="view.speed == 160")
        desktop.press("space", until="player.live.sim.result and view.tick == view.replay.last_tick")
        desktop.wait("view.timings and 'combat' in dict(view.timings.systems)")
        assert desktop.quit() == 0
    seen = load_replay(tmp_path / "seen.replay")
    assert seen.index.hash == dl.Simulation(dl.load_scenario(yard)).run().hash


def test_scrubbing_and_inspecting_a_replay(view, yard, tmp_path):
    recorder = recorded(dl.load_scenario(yard))
    recorder.save(tmp_path / "yard.replay")
    replay = recorder.replay
    yard.unlink()
    with view("yard.replay", "--tick", 70, *SMALL) as desktop:
        before = desktop.pixels()
        desktop.press("End", until=f"view.tick == {replay.last_tick}")
        assert (desktop.pixels() != before).any()
        desktop.press("Home", "bracketright", until=f"view.tick == {replay.marks[0].tick}")
        late, early = (
            desktop.place(f"scene.track.x_of({tick}) + 1j * scene.track.box.centre.imag") for tick in (90, 70)
        )
        desktop.drag(late, early, until="view.tick == 70")
        desktop.xdotool("mousemove", 1399, 899)
        desktop.wait("view.pointer is None")
        assert (desktop.pixels() == before).all()

        frame = replay.frame(70)
        desktop.click(desktop.cell(*frame.points(frame.units("cell"))[3]), until="view.unit == 'red-1'")
        assert desktop.ask("str(scene.study.account)") == str(why(replay, "red-1", 70))
        assert "Rations: days 3" in desktop.ask("scene.study.components")
        desktop.click(desktop.place("scene.layout.side.centre"), button=5, until="view.scroll > 0")
        desktop.press("Escape", until="view.unit is None")
        desktop.point(desktop.cell(5, 5))
        desktop.press("d", until="'live battle' in view.notice")
        assert desktop.quit() == 0


def test_sandbox_commands_are_recorded_and_branch(view, yard, tmp_path):
    (tmp_path / "yard-seed0.replay").write_text("mine")
    with view(yard, "--tick", 20, "--layer", "threat", *SMALL) as desktop:
        warm, wall = desktop.cell(7, 10), desktop.cell(12, 10)
        before = desktop.pixels()
        desktop.point(desktop.cell(6, 10))
        desktop.press("d", until="view.tick == 21")
        desktop.point(wall)
        desktop.press("w", until="view.tick == 22")
        after = desktop.pixels()
        assert after[warm[::-1]][0] > before[warm[::-1]][0] + 60
        assert after[wall[::-1]].min() > before[wall[::-1]].max() + 30

        desktop.click(
            desktop.cell(*desktop.ask("player.live.sim.unit('blue-1').position")), until="view.unit == 'blue-1'"
        )
        desktop.click(desktop.cell(0, 11), button=3, until="view.notice == 'blue-1: move to (0, 11)'")
        desktop.press("Right", until="view.tick == 23")
        assert desktop.ask("scene.study.account.path[-1].tolist()") == [0, 11]

        desktop.press("Left", "Left", until="view.tick == 21")
        desktop.point(desktop.cell(20, 10))
        desktop.press("u", until="view.tick == view.replay.last_tick == 22")
        assert desktop.ask("[(each.tick, each.at) for each in player.live.sim.commands]") == [
            (20, (6, 10)),
            (21, (20, 10)),
        ]
        assert desktop.pixels()[wall[::-1]][1] < after[wall[::-1]][1] - 40, "the wall is gone"
        desktop.press("s", until="view.notice == 'Saved yard-seed0-2.replay'")
        desktop.press("n", until="(view.replay.header.seed, view.tick) == (1, 0)")
    assert (tmp_path / "yard-seed0.replay").read_text() == "mine"
    saved = load_replay(tmp_path / "yard-seed0-2.replay")
    assert [mark.tick for mark in saved.marks if mark.kind == "command"] == [21, 22]
    assert verify(saved, tmp_path) is None


def test_saving_reloads_and_errors_leave_the_window_open(view, yard):
    script = yard.with_suffix(".py")
    with view(yard, "--tick", 30, "--layer", "none", *SMALL) as desktop:
        calm = alarm_pixels(desktop)
        yard.write_text(YARD.replace("count = 3", "count = 5"))
        desktop.wait("len(view.replay.unit_names) == 7 and view.tick == 30")

        script.write_text("def (")
        desktop.wait("'SyntaxError' in view.error")
        assert alarm_pixels(desktop) > calm + 500
        desktop.press("Left", until="view.tick == 29")

        script.write_text(FAULTY_SCRIPT)
        desktop.wait("'lost the <b>map</b>' in view.error")
        desktop.press("Home", "Right", until="view.tick == 1")

        script.write_text(SCRIPT)
        desktop.wait("not view.error")
        assert alarm_pixels(desktop) < calm + 100
        desktop.xdotool("windowsize", desktop.id, 3, 2)
        desktop.wait("scene.layout.map.width == 3")
        assert desktop.quit() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_view_points_to_render():
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    command = [sys.executable, "-m", "defilade_tools", "view", "ambush"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "no display" in done.stderr and "defilade render" in done.stderr and "Traceback" not in done.stderr


def test_without_opengl_both_commands_say_so(display, tmp_path):
    no_drivers = {"__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path), "__GLX_VENDOR_LIBRARY_NAME": "mesa"}
    no_drivers |= {"GALLIUM_DRIVER": "none", "DISPLAY": display}
    for arguments in (["view", "ambush"], ["render", "ambush", "--out", tmp_path / "a.png"]):
        command = [sys.executable, "-m", "defilade_tools", *arguments]
        done = subprocess.run(command, env=os.environ | no_drivers, capture_output=True, text=True, timeout=180)
        assert done.returncode == 1
        assert "needs OpenGL 3.3" in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_replay_of_format_1_plays_to_its_end_with_the_inspector(view):
    with view(Path(__file__).parents[1] / "replay/format-1.replay", "--unit", "blue-11", "--tick", 100) as desktop:
        assert desktop.ask("scene.study.components")[-1].startswith("Medic: supplies")
        desktop.press(*["plus"] * 6, "space", until="view.tick == view.replay.last_tick")
        assert desktop.quit() == 0


def test_a_unit_that_arrives_later_can_be_inspected_and_sent_somewhere(view):
    with view("waves", "--unit", "red-3", "--tick", 12, *SMALL) as desktop:
        desktop.click(desktop.cell(58, 2), button=3, until="view.notice == 'red-3: move to (58, 2)'")
        desktop.press("Right", until="view.tick == 13")
        assert desktop.ask("scene.study.account.path[-1].tolist()") == [58, 2]


def test_taking_command_while_paused_and_handing_back(view, yard, tmp_path):
    blues = ("blue-1", "blue-2", "blue-3")
    sturdy = "--set", "units.rifleman.health=40000"  # a busy machine pauses late
    with view(yard, *sturdy, "--tick", 5, "--layer", "none", "--record", "led.replay", *SMALL) as desktop:

        def place_of(unit):
            return desktop.cell(*desktop.ask(f"player.live.sim.unit('{unit}').position"))

        def run_until(condition):
            desktop.press("space", until=condition.replace("unit(", "player.live.sim.unit("))
            desktop.press("space", until="view.is_paused and not view.glide")
            return desktop.ask("view.tick")

        desktop.press("k", until="'Select units first' in view.notice")
        desktop.point(desktop.cell(0, 0))
        plain = desktop.pixels()
        desktop.with_shift("mousedown", 1, "mousemove", *desktop.cell(22, 6), until="view.band")
        inside = desktop.cell(8, 3)[::-1]
        assert (desktop.pixels()[inside] > plain[inside] + 8).all(), "the box shows while it is dragged"
        desktop.xdotool("mouseup", 1)
        desktop.wait(f"view.selection == {blues} and not view.band and view.camera.centre is None")
        desktop.with_shift("mousemove", *place_of("blue-3"), "click", 1, until=f"view.selection == {blues[:2]}")
        desktop.click(desktop.cell(6, 10), button=3, until="view.notice == '2 units: move to (6, 10)'")
        greens = desktop.pixels() - 255 * np.array(HEALING[:3])
        x, y = desktop.cell(6, 10)
        assert (abs(greens[y - 25 : y + 25, x - 25 : x + 25]).max(axis=2) < 3).sum() > 20, "its goal is marked"
        desktop.click(place_of("blue-3"), until="view.unit == 'blue-3'")
        desktop.press("k", until="view.notice == 'blue-3: hold'")
        desktop.press("t", "ctrl+1", until="view.selection == ('red-1', 'red-2')")
        desktop.click(desktop.button("order", "hold"), until="view.notice == '2 units: hold'")
        assert desktop.ask("view.tick, view.replay.last_tick") == (5, 5), "orders do not end a pause"

        post = desktop.ask("player.live.sim.unit('blue-3').position")
        desktop.press("plus", "plus", until="view.speed == 80")
        arrived = run_until("all(unit(name).distance_to((6, 10)) < 2 for name in ('blue-1', 'blue-2'))")
        assert desktop.ask("player.live.sim.unit('blue-3').position") == post

        desktop.press("t", "Tab", until=f"view.selection == {blues}")
        desktop.click(desktop.button("order", "advance"), until="view.aiming == 'advance'")
        desktop.click(desktop.cell(14, 3), until="view.notice == '3 units: advance to (14, 3)'")
        desktop.press("minus", "minus", until="view.speed == 20")
        met = run_until("len(unit('blue-1').enemies) == 2")
        desktop.click(place_of("red-2"), button=3, until="view.notice == '3 units: attack red-2'")
        desktop.press("Right", "Escape", "ctrl+a", until=f"view.tick == {met + 1} and view.selection == {blues}")
        desktop.press("y", until="view.notice == '3 units: handed back'")
        desktop.press("Right", until=f"view.tick == {met + 2}")
        assert desktop.quit() == 0
    led = load_replay(tmp_path / "led.replay")
    assert verify(led, tmp_path) is None
    for tick, words in ((6, "move to (6, 10)"), (arrived + 1, "advance to (14, 3)"), (met + 1, "attack red-2")):
        assert f"Order: {words}, given at tick {tick}" in str(why(led, "blue-1", tick))
    assert why(led, "blue-1", met + 2).sections["Doing"][0] == f"march, since tick {met + 2}"
