"""What the viewer asks of ffmpeg and pyglet."""

import dataclasses
import os
import subprocess
import sys

import imageio_ffmpeg
import numpy as np
import pytest
from typer.testing import CliRunner

from defilade.errors import DefiladeError
from defilade_tools.cli import app
from defilade_tools.viewer.film import Film, write_mp4

COLOURS = np.array([[230, 30, 30], [20, 200, 40], [0, 114, 178], [0, 0, 0], [255, 255, 255]], np.uint8)
LOOP = """
import pyglet
from defilade_tools.cli.options import open_scenario
from defilade_tools.viewer.context import open_window
from defilade_tools.viewer.player import Player

window = open_window((320, 200), needs_display=True)
from defilade_tools.viewer.window import Viewer

viewer = Viewer(window, Player(lambda: open_scenario("kite"), 0))
pyglet.clock.schedule_interval(lambda _: viewer.frames > 3 and pyglet.app.exit(), 0.01)
run = pyglet.app.run
pyglet.app.run = lambda interval: print(interval) or run(interval)
viewer.run()
"""


@dataclasses.dataclass(frozen=True)
class Stripes(Film):
    def frames(self, show_progress):
        yield np.tile(COLOURS.repeat(32, axis=0), (32, 1, 1))


def test_an_mp4_says_how_to_decode_its_colours_and_they_come_back(tmp_path):
    file = tmp_path / "a.mp4"
    write_mp4(file, Stripes(None, 0, (160, 32), 1, 1), print)
    for decoding in ("null", "scale=in_color_matrix=bt709:in_range=tv"):  # by the tags, and as players assume
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", file, "-vf", decoding, "-f", "rawvideo", "-pix_fmt", "rgb24"]
        done = subprocess.run([*command, "-"], capture_output=True, check=True)
        pixels = np.frombuffer(done.stdout, np.uint8).reshape(32, 160, 3)
        assert abs(pixels[16, 16::32].astype(int) - COLOURS).max() <= 4
    assert b"(tv, bt709/bt709/iec61966-2-1" in done.stderr


@pytest.mark.parametrize("is_named", [True, False])
def test_a_missing_ffmpeg_is_named(tmp_path, monkeypatch, is_named):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(tmp_path / "gone") if is_named else "")
    monkeypatch.setattr(imageio_ffmpeg._utils, "_get_ffmpeg_exe", lambda: None)
    error = CliRunner().invoke(app, ["render", "kite", "--out", str(tmp_path / "a.mp4")]).exception
    assert isinstance(error, DefiladeError)
    assert "needs ffmpeg" in str(error)


def test_the_window_gives_pyglet_its_frame_interval(display):
    """On Apple silicon, that interval is how often pyglet's timer wakes."""
    environment = os.environ | {"DISPLAY": display}
    done = subprocess.run([sys.executable, "-c", LOOP], env=environment, capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stdout) == (0, f"{1 / 60}\n"), done.stderr
