import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from defilade.errors import DefiladeError
from defilade.maps import load_map, read_map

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


@pytest.mark.parametrize("name", ["a.png", "a.pgm"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_wall_is_darker_than_the_threshold(name, dtype, tmp_path):
    white = int(np.iinfo(dtype).max)
    grey = np.random.default_rng(0).integers(0, white + 1, (9, 11))
    grey[0, :4] = 0, white, white * 4 // 5, white * 4 // 5 - 1
    Image.fromarray(grey.astype(dtype)).save(tmp_path / name)
    for percent in (0, 20, 65, 100):
        walls = ~load_map(tmp_path / name, threshold=percent / 100).walkable
        assert (walls == (100 * (white - grey) > percent * white)).all()
    with pytest.raises(DefiladeError, match=r"give threshold = 0\.5"):
        load_map(tmp_path / name)


def test_a_threshold_takes_what_the_legend_leaves(tmp_path):
    file = tmp_path / "a.png"
    pixels = [[(0, 0, 0, 200), (0, 0, 0, 50), (0, 0, 0, 0), (255, 0, 0, 255), (0, 0, 255, 255)]]
    Image.fromarray(np.array(pixels, np.uint8)).save(file)
    level = read_map(file, threshold=0.5, legend={"#FF0000": "slow"})
    assert (str(level.terrain), level.places("symbol:#FF0000")[0].tolist()) == ("#..,#", [[3, 0]])
    assert str(load_map(file, legend={"other": "water"})) == "##~~~"
    for keys, message in [({"threshold": 128}, "from 0 to 1"), ({"threshold": 1, "legend": {"other": "wall"}}, "drop")]:
        with pytest.raises(DefiladeError, match=message):
            load_map(file, **keys)


@pytest.mark.parametrize(
    "content",
    [
        b"P2\n# a scan\n3 2\n15\n15 1 14\n2 13 15\n",
        b"\xef\xbb\xbfP2\r\n3 2\r\n15\r\n15 1 14\r\n2 13 15",
        b"P5\r\n# a scan\r\n3 2\r\n255\r\n\xff\n\xff\r\xff\xff",
        b"P5 3 2 1000\n" + (WALKABLE * 900).astype(">u2").tobytes(),
        b"P1\n3 2\n010\n100",
    ],
)
def test_the_kinds_of_pgm(content, tmp_path):
    (tmp_path / "a.pgm").write_bytes(content)
    assert str(load_map(tmp_path / "a.pgm", threshold=0.5)) == PICTURE


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"P5 99999 99999 255\n", "too large"), (b"P5 3 2 255\nab", "readable PGM"), (b"Pf 1 1 -1\n0000", "floats")],
)
def test_a_bad_pgm(content, message, tmp_path):
    (tmp_path / "a.pgm").write_bytes(content)
    with pytest.raises(DefiladeError, match=message):
        load_map(tmp_path / "a.pgm", threshold=0.5)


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
