import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from defilade.errors import DefiladeError
from defilade.maps import load_map

WALKABLE = np.array([[1, 0, 1], [0, 1, 1]], bool)
PICTURE = ".#.\n#.."


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_black_is_wall_and_white_is_open(mode, tmp_path):
    Image.fromarray(WALKABLE).convert("RGB").convert(mode).save(tmp_path / "a.PNG")
    assert str(load_map(tmp_path / "a.PNG")) == PICTURE


def test_sixteen_bit_grey_is_scaled(tmp_path):
    Image.fromarray(np.array([[0, 0x8080, 0xFFFF, 7]], np.uint16)).save(tmp_path / "a.png", transparency=7)
    assert str(load_map(tmp_path / "a.png", legend={"#808080": "slow", "transparent": "water"})) == "#,.~"


def test_other_colours_need_a_legend(tmp_path):
    file = tmp_path / "a.png"
    pixels = [[(0, 0, 0, 255), (0, 0, 255, 255), (0, 0, 255, 128), (0, 0, 0, 0)]]
    Image.fromarray(np.array(pixels, np.uint8)).save(file)
    with pytest.raises(DefiladeError, match=r"\(1, 0\).*#0000ff \(2 px\), transparent \(1 px\)"):
        load_map(file)
    with pytest.raises(DefiladeError, match="'blue' must be a colour"):
        load_map(file, legend={"blue": "water"})
    assert str(load_map(file, legend={"#0000FF": "water", "transparent": "open", "#000000": "cover"})) == "o~~."


def test_a_png_header_is_checked_first(tmp_path):
    file = tmp_path / "a.png"
    Image.fromarray(WALKABLE).save(file)
    content = file.read_bytes()
    header = b"IHDR" + struct.pack(">II", 100_000, 100_000) + content[24:29]
    file.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(DefiladeError, match="100000×100000 cells is too large"):
        load_map(file)
    file.write_bytes(content[:43])
    with pytest.raises(DefiladeError, match="not a readable PNG"):
        load_map(file)


@pytest.mark.parametrize("dtype", [bool, "u1", ">i4", "f2", "f8"])
@pytest.mark.parametrize("order", "CF")
def test_arrays(dtype, order, tmp_path):
    np.save(tmp_path / "a.npy", np.array(WALKABLE * 3, dtype, order=order))
    assert str(load_map(tmp_path / "a.npy")) == PICTURE


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.array([[{}]]), "not object"), (np.ones(3), "2-D"), (np.ones((0, 3)), "empty"), ([[1, np.nan]], "nan")],
)
def test_arrays_that_are_not_maps(array, message, tmp_path):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(DefiladeError, match=message):
        load_map(tmp_path / "a.npy")


@pytest.mark.parametrize(("side", "message"), [(10**6, "too large"), (4096, "ends before")])
def test_an_array_header_is_checked_first(side, message, tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (side, side)})
    with pytest.raises(DefiladeError, match=message):
        load_map(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a.npy", "a.tmx"])
def test_a_legend_that_means_nothing_is_refused(name):
    with pytest.raises(DefiladeError, match="a legend is for text and PNG"):
        load_map(name, legend={"#": "wall"})
