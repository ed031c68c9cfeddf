import dataclasses
import tracemalloc

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import defilade as dl
import defilade_scenarios
from defilade.errors import DefiladeError
from defilade.replay import load_replay
from defilade_tools.cli import app
from defilade_tools.viewer.camera import Box, Camera, Lens
from defilade_tools.viewer.film import Film, write_gif
from defilade_tools.viewer.offscreen import photograph, picture
from defilade_tools.viewer.palette import liveries
from defilade_tools.viewer.view import View
from viewer.battles import FAULTY_SCRIPT, crowd, recorded, write_yard

pytestmark = pytest.mark.usefixtures("gl")
SIZE = 488, 248


def render(*arguments):
    return CliRunner().invoke(app, ["render", *map(str, arguments)], catch_exceptions=False)


def colour_at(pixels, replay, cell):
    """In a picture without panels."""
    lens = Lens.fit(Camera(), Box(0, 0, *pixels.shape[1::-1]), replay.header.height, replay.header.width)
    at = lens.pixels(complex(*cell))
    return pixels[int(at.imag), int(at.real)].astype(int)


@pytest.fixture
def replay(yard):
    return recorded(dl.load_scenario(yard)).replay


@pytest.mark.parametrize("name", defilade_scenarios.names())
def test_the_first_frame_of_each_bundled_scenario_shows_heat(name):
    replay = recorded(dl.load_scenario(defilade_scenarios.find(name)), ticks=0).replay
    heated, bare = (picture(replay, 0, SIZE, panels="none", layer=layer) for layer in ("auto", "none"))
    assert heated.shape == (248, 488, 3) and heated.dtype == np.uint8
    assert (heated != bare).any(axis=2).sum() > 200


def test_a_picture_does_not_depend_on_those_before_it(replay):
    first = picture(replay, 80, unit="red-1")
    for tick in (replay.last_tick, 0, 78, 79):
        assert (picture(replay, tick, team="red", belief=True, layer="lost", zoom=2) != first).any()
    assert (picture(replay, 80, unit="red-1") == first).all()


def test_each_kind_of_ground_has_its_own_colour(replay):
    pixels = picture(replay, 0, SIZE, panels="none", layer="none")
    colours = np.array([colour_at(pixels, replay, cell) for cell in [(7, 9), (11, 3), (18, 3), (2, 6), (14, 7)]])
    gaps = abs(colours[:, None] - colours).max(axis=2)
    assert (gaps + 99 * np.eye(5) > 12).all()


def test_units_glide_between_cells(replay):
    def blue_middle(tick, phase):
        pixels = photograph(View(replay, tick, layer="none", panels="none", phase=phase, glide=1), SIZE)
        return np.nonzero(pixels[..., 2] > 210)[1].mean()

    steps = np.diff([blue_middle(tick, phase) for tick in range(24, 30) for phase in (0.5, 1)])
    assert (steps > 0.3).all() and (steps < 5).all()  # a cell is 20 pixels


def test_shots_and_blasts_are_drawn_and_then_fade(yard):
    recorder = recorded(dl.load_scenario(yard), ticks=0)
    recorder.sim.add_threat((7, 9), damage=1, fuse=3)
    recorder.run()
    replay = recorder.replay
    before, during, after = (picture(replay, tick, SIZE, panels="none", layer="none") for tick in (0, 5, 15))
    assert colour_at(during, replay, (7, 9))[0] > 200
    assert (colour_at(after, replay, (7, 9)) == colour_at(before, replay, (7, 9))).all()
    tick = next(tick for tick in range(replay.last_tick) if replay.frame(tick).shots[:, 4].any())
    frame = replay.frame(tick)
    origin, impact = frame.points(frame.shots[frame.shots[:, 4] > 0][0, :2])
    pixels = picture(replay, tick, SIZE, panels="none", layer="none")
    assert colour_at(pixels, replay, (origin + impact) / 2).max() > 120


def test_sixty_four_teams_all_look_different():
    names = [f"team{number}" for number in range(63)]
    assert len(set(liveries([*names, "blue"]))) == 64
    replay = recorded(crowd(64, "Ünïcödé 軍 <b>" * 3), ticks=20).replay
    pixels = picture(replay, 0, (584, 584), panels="none", layer="none")[4:-4, 4:-4]
    middles = pixels.reshape(8, 72, 8, 72, 3)[:, 31:41, :, 31:41].transpose(0, 2, 1, 3, 4).reshape(64, -1)
    assert len(np.unique(middles // 32, axis=0)) == 64
    assert picture(replay, 20, unit=replay.unit_names[-1], belief=True).std() > 10


@pytest.mark.parametrize("size", [(16, 16), (301, 221), (761, 321), (2560, 1440)])
def test_a_map_of_one_cell_at_any_size(size):
    text = '[map]\nrows = "."\n[units.a]\n[teams.blue]\nsquads = [{ unit = "a", count = 1, area = [0, 0, 1, 1] }]'
    pixels = picture(recorded(dl.parse_scenario(text), ticks=2).replay, 0, size, unit="blue-1")
    assert pixels.shape[1::-1] == size
    assert (abs(pixels - 255 * np.array(liveries(["blue"])[0].colour[:3])).max(axis=2) < 30).any()


def test_a_replay_renders_as_its_scenario_does(yard, tmp_path):
    recorded(dl.load_scenario(yard), ticks=60).save(tmp_path / "a.replay")
    render(yard, "--out", tmp_path / "live.png", "--tick", 60, "--panels", "bars")
    render(tmp_path / "a.replay", "--out", tmp_path / "recorded.png", "--tick", 60, "--panels", "bars")
    expected = picture(load_replay(tmp_path / "a.replay"), 60, panels="bars")
    for name in ("live.png", "recorded.png"):
        with Image.open(tmp_path / name) as image:
            assert (np.asarray(image) == expected).all()


def test_films_hold_the_frames_asked_for(yard, replay, tmp_path):
    options = "--ticks", "60:80", "--size", "487x247", "--speed", 20, "--fps", 10, "--panels", "none"
    last = View(replay, 80, panels="none", glide=1)
    render(yard, "--out", tmp_path / "a.gif", *options)
    with Image.open(tmp_path / "a.gif") as image:
        assert (image.n_frames, image.info["duration"], image.info["loop"]) == (11, 100, 0)
        image.seek(10)
        assert abs(np.asarray(image.convert("RGB"), int) - photograph(last, (487, 247))).mean() < 4
    render(yard, "--out", tmp_path / "a.mp4", *options)
    facts, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "a.mp4"))
    assert (facts["size"], facts["fps"], len(frames)) == (SIZE, 10, 11)
    assert abs(np.frombuffer(frames[-1], np.uint8) - photograph(last, SIZE).ravel().astype(int)).mean() < 4


def test_a_long_gif_takes_no_more_memory_than_a_short_one(replay, tmp_path):
    film, peaks = Film(View(replay, 0, panels="none"), 100, SIZE, 200, 20), []
    for speed in (200, 20):
        tracemalloc.start()
        write_gif(tmp_path / "a.gif", dataclasses.replace(film, speed=speed), lambda _: None)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out a.jpg", ".png, .gif or .mp4"),
        ("--out no/a.png", "cannot be written"),
        ("--out a.png --size big", "WIDTHxHEIGHT"),
        ("--out a.png --size 0x10", "from 16"),
        ("--out a.png --tick 999999", "not in the replay"),
        ("--out a.png --layer thret", "did you mean 'threat'"),
        ("--out a.png --team green", "unknown team"),
        ("--out a.png --unit blue-9", "unknown unit"),
        ("--out a.png --panels some", "panels"),
        ("--out a.png --zoom nan", "zoom"),
        ("--out a.png --centre 99,0", "centre"),
        ("--out a.png --ticks 1:2", "--tick for a PNG"),
        ("--out a.gif --ticks 9:2", "ends before"),
        ("--out a.gif --speed 0", "--speed"),
        ("--out a.gif --fps 60", "50 frames"),
        ("--out a.gif --layer eastward", "unknown layer"),
    ],
)
def test_bad_options_are_named_and_write_nothing(options, message, yard, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DefiladeError, match=message):
        render(yard, *options.split())
    assert sorted(file.name for file in tmp_path.iterdir()) == ["yard.py", "yard.toml"]


def test_a_failed_render_leaves_the_old_file(tmp_path):
    (tmp_path / "a.gif").write_text("old")
    with pytest.raises(DefiladeError, match="lost the <b>map</b>"):
        render(write_yard(tmp_path, FAULTY_SCRIPT), "--out", tmp_path / "a.gif")
    assert (tmp_path / "a.gif").read_text() == "old"


def test_a_picture_never_replaces_the_map(tmp_path):
    Image.new("RGB", (4, 4), "white").save(tmp_path / "map.png")
    squads = 'squads = [{ unit = "a", count = 1, area = [0, 0, 1, 1] }]'
    (tmp_path / "a.toml").write_text(f'[map]\nfile = "map.png"\n[units.a]\n[teams.blue]\n{squads}')
    with pytest.raises(DefiladeError, match="another name"):
        render(tmp_path / "a.toml", "--out", tmp_path / "map.png")
