"""ROS occupancy maps, read from their YAML."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import defilade as dl
from defilade.maps import read_map

CASES = Path(__file__).parent / "cases"
GREYS = np.arange(256, dtype="u1").reshape(16, 16)
KINDS = {"occupied": "wall", "unknown": "water"}


def write_ros(folder, pixels, name="a.png", **keys):
    Image.fromarray(pixels).save(folder / name)
    keys = {"image": name, "free_thresh": 0.196, "occupied_thresh": 0.65} | keys
    (folder / "a.yaml").write_text("".join(f"{key}: {value}\n" for key, value in keys.items()))
    return folder / "a.yaml"


def cells(file):
    return "".join(str(dl.load_map(file, legend=KINDS)).split())


@pytest.mark.parametrize("name", ["a.pgm", "a.png", "é b.BMP"])
@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, "#" * 90 + "~" * 116 + "." * 50),
        ({"free_thresh": ".2", "occupied_thresh": "6e-1", "mode": "scale"}, "#" * 102 + "~" * 103 + "." * 51),
        ({"negate": 1}, "." * 50 + "~" * 116 + "#" * 90),
        ({"negate": "True"}, "." * 50 + "~" * 116 + "#" * 90),
        ({"mode": "raw"}, "." * 20 + "~" * 46 + "#" * 35 + "~" * 155),
    ],
)
def test_every_grey(name, keys, expected, tmp_path):
    assert cells(write_ros(tmp_path, GREYS, name, **keys)) == expected


def test_colours_alpha_and_16_bits(tmp_path):
    colours = np.array([[[0, 255, 0, 255], [255, 255, 110, 255], [255, 255, 255, 254]]], "u1")
    assert cells(write_ros(tmp_path, colours)) == "#.~"
    assert cells(write_ros(tmp_path, GREYS.astype("u2") * 257)) == "#" * 90 + "~" * 116 + "." * 50


def test_its_files_and_places():
    loaded = read_map(CASES / "ros.yaml")
    assert loaded.files == (CASES / "ros.yaml", CASES / "ros.pgm")
    assert [place.tolist() for place in loaded.places("symbol:unknown")] == [[[3, 1]], [[3, 2]]]
    with pytest.raises(dl.DefiladeError, match="did you mean 'unknown'"):
        dl.load_map(CASES / "ros.yaml", legend={"unkown": "open"})


def test_a_real_map(shared, tmp_path):
    picture = shared / "maps/other/warehouse.pgm"
    terrain = dl.load_map(write_ros(tmp_path, GREYS, image=picture))
    np.testing.assert_array_equal(terrain.walkable, np.asarray(Image.open(picture)) > 205)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ros.pgm\n", "gone.pgm\n", r"image .*gone\.pgm: no such file"),
        ("ros.pgm\n", "ros.jpg\n", "save it as PNG"),
        ("image:", "picture:", "ROS robot, and this one gives no image"),
        ("0.196", "19.6", "free_thresh must be a number from 0 to 1"),
        ("0.196", "0,196", "free_thresh must be a number from 0 to 1"),
        ("negate: 0", "negate: 2", "negate must be 0 or 1"),
        ("negate: 0", "mode: binary", "unknown mode"),
        ("0, 0]", "0, 0", "not valid YAML.*line 4"),
        ("[0, 0, 0]", "[" * 1500, "nested too deeply"),
        ("[0, 0, 0]", "0" * 20_000, "too large"),
        ("ros.pgm\n", "!!python/object/apply:os.getcwd []\n", "gives no image"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_are_explained(old, new, message, tmp_path):
    shutil.copy(CASES / "ros.pgm", tmp_path)
    (tmp_path / "a.yml").write_text((CASES / "ros.yaml").read_text().replace(old, new))
    with pytest.raises(dl.DefiladeError, match=message):
        dl.load_map(tmp_path / "a.yml")
