"""Frames a second in a real window, and Python's share of a frame with a large army."""

import multiprocessing
import os
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import scenes
from benchmarks.harness import Section, span, timed
from defilade_tools.viewer.context import open_window
from defilade_tools.viewer.controls import Controls
from defilade_tools.viewer.player import NORMAL_SPEED, Player
from defilade_tools.viewer.scene import Scene

_SIZE, _FPS = (1280, 800), 30


def _player(name: str) -> Player:
    return Player(lambda: scenes.bundled(name))


def _frame_rate(display: str, ticks: int) -> float:
    os.environ.update(DISPLAY=display, LIBGL_ALWAYS_SOFTWARE="1")
    window = open_window(_SIZE, needs_display=True)
    import pyglet

    from defilade_tools.viewer.window import Viewer

    viewer = Viewer(window, _player("ambush"))

    def stop_at_the_end(_: float) -> None:
        view = viewer.player.view
        if view.tick >= ticks or view.replay.index.result is not None:
            pyglet.app.exit()

    pyglet.clock.schedule_interval(stop_at_the_end, 0.1)
    seconds, _ = timed(viewer.run)
    return (viewer.frames - 1) / seconds


def frames_a_second(ticks: int) -> float:
    """In a new process, as pyglet chooses once between a display and none."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        try:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                return pool.submit(_frame_rate, f":{server.stdout.readline().strip()}", ticks).result()
        finally:
            server.terminate()


def compose_seconds(ticks: int, layer: str, in_command: bool = False) -> list[float]:
    player, seconds = _player("big_battle"), []
    view, scene = player.view, Scene(player.view.replay)
    view.layer = layer
    assert len(view.replay.unit_teams) == 2000
    scene.compose(view, _SIZE)
    if in_command:
        controls = Controls(player, scene)
        controls.command.select_team()
        controls.command.give("advance", scene.lens.box.centre)
    for frame in range(ticks * _FPS // NORMAL_SPEED):
        player.advance(1 / _FPS)
        start = time.perf_counter()
        scene.compose(view, _SIZE, renew_words=frame % (_FPS // 4) == 0)
        seconds.append(time.perf_counter() - start)
    return seconds


def run(shared: Path | None, ticks: int = 400) -> Iterator[Section]:
    section = Section(
        "Viewer",
        f"Battles play live for {ticks} ticks at {NORMAL_SPEED} a second, at 1280×800 with every panel. The frame "
        "rate, capped at 60, is of a real window under Xvfb with software GL, simulation included. Python time is "
        f"the mean `Scene.compose` at {_FPS} frames a second with the whole map in view: reading the replay, the "
        "layer, and every array for the GPU. It leaves out simulation, recording and OpenGL calls.",
        ["Work", "Defilade"],
    )
    rate = frames_a_second(ticks)
    section.add("`ambush`, frames a second", f"{rate:.0f}")
    for title, layer in (("with heat", "auto"), ("with no layer", "none")):
        mean = float(np.mean(compose_seconds(ticks, layer)))
        section.add(f"`big_battle`, 2,000 units, {title}: Python a frame", span(mean))
    mean = float(np.mean(compose_seconds(ticks, "auto", in_command=True)))
    section.add("The same with heat, and 1,000 units selected and under orders", span(mean))
    yield section
