"""A file in a format that is not ours, or given in the wrong place, gets advice that works."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import defilade as dl
from defilade.maps import parse_rows

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    ("case", "name", "message"),
    [
        ("codes.map", "a.map", 'separated values.*format = "csv"'),
        ("hill.asc", "a.asc", "give it as heights"),
        ("hill.asc", "a.txt", "give it as heights"),
        ("planar.tif", "a.tif", "give it as heights"),
        ("ros.pgm", "a.pgm", "ROS map, give its YAML"),
        ("rgb.png", "a.JPG", "save it as PNG"),
        ("rgb.png", "a.xlsx", "as CSV"),
        ("aspect.tmx", "a.tsx", r"give a \.tmx"),
    ],
)
def test_as_a_map(case, name, message, tmp_path):
    with pytest.raises(dl.DefiladeError, match=message):
        dl.load_map(shutil.copy(CASES / case, tmp_path / name))


@pytest.mark.parametrize("separator", [",", "; ", "\t", " "])
def test_words_are_never_told_to_fill_short_rows(separator):
    with pytest.raises(dl.DefiladeError, match="separated values") as refusal:
        parse_rows((CASES / "codes.map").read_text().replace(", ", separator))
    assert "fill" not in str(refusal.value)


def test_uneven_rows_with_slow_ground_are_not_called_values():
    with pytest.raises(dl.DefiladeError, match="same length"):
        parse_rows("#,oo,#\n#,o,#")


def test_terrain_rgb_is_named_with_the_formula_that_decodes_it():
    with pytest.raises(dl.DefiladeError, match=r"Terrain-RGB.*\(65536 R \+ 256 G \+ B\) / 10 - 10000") as refusal:
        dl.load_heights(CASES / "rgb.png")
    assert "grey" not in str(refusal.value)
    metres = np.asarray(Image.open(CASES / "rgb.png")) @ [65536, 256, 1] / 10 - 10000
    assert metres[1].tolist() == [101, 103, 105, 107, 109]


@pytest.mark.parametrize(
    ("name", "message"), [("N46E007.hgt", "gdal_translate"), ("a.r16", "numpy.fromfile"), ("a.xlsx", "into an array")]
)
def test_as_heights(name, message):
    with pytest.raises(dl.DefiladeError, match=message):
        dl.load_heights(name)
