"""Height files give their stored values times the scale, or an error that says what to do."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import defilade as dl
from defilade.maps import read_map, scale_heights


def save(file, values, **options):
    if file.suffix == ".npy":
        np.save(file, values)
    else:
        Image.fromarray(values).save(file, **options)
    return file


def write_tiff(file, values, compressed=False, tags=()):
    """One strip in the array's own byte order, written without Pillow."""
    order = ">" if values.dtype.byteorder == ">" else "<"
    strip = zlib.compress(values.tobytes()) if compressed else values.tobytes()
    height, width = values.shape
    fields = {256: width, 257: height, 258: 8 * values.itemsize, 259: 8 if compressed else 1, 262: 1, 273: 8}
    fields |= {279: len(strip), 339: 1 + "uif".index(values.dtype.kind), **dict(tags)}
    entries = b"".join(struct.pack(f"{order}HHIH2x", tag, 3, 1, value) for tag, value in sorted(fields.items()))
    header = (b"MM" if order == ">" else b"II") + struct.pack(f"{order}HI", 42, 8 + len(strip))
    file.write_bytes(header + strip + struct.pack(f"{order}H", len(fields)) + entries + bytes(4))
    return file


def wide_values(dtype):
    least, most = (-0.25, 1e6) if "f" in dtype else (np.iinfo(dtype).min + 2, np.iinfo(dtype).max)
    return np.array([[least, most, 3], [0, 1, 100]], dtype)


@pytest.mark.parametrize(
    ("name", "dtype"), [("a.png", "u1"), ("é b.PNG", "u2"), ("a.TIFF", "u2"), ("a.npy", ">f8"), ("a.npy", "i2")]
)
def test_values_are_scaled(name, dtype, tmp_path):
    values = wide_values(dtype)
    np.testing.assert_array_equal(dl.load_heights(save(tmp_path / name, values), 2**-10), values / 1024)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "<u2", ">u2", "<i2", ">i2", "<u4", "<i4", ">i4", "<f4", ">f4", "<f8", ">f8"]
)
def test_no_tiff_is_misread(dtype, compressed, tmp_path):
    values = wide_values(dtype)
    file = write_tiff(tmp_path / "a.tif", values, compressed)
    np.testing.assert_array_equal(dl.load_heights(file, 2**-20), values.astype(float) / 2**20)


@pytest.mark.parametrize("big_tiff", [False, True])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_as_a_paint_program_shows_it(orientation, big_tiff, tmp_path):
    values = np.arange(6, dtype="f4").reshape(2, 3)
    file = save(tmp_path / "a.tif", values, tiffinfo={274: orientation}, big_tiff=big_tiff)
    with Image.open(file) as shown:
        np.testing.assert_array_equal(dl.load_heights(file, 1), shown)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_tiff_that_shows_zero_as_white_gives_its_stored_values(dtype, tmp_path):
    file = write_tiff(tmp_path / "a.tif", np.array([[0, 1]], dtype), tags={262: 0})
    assert dl.load_heights(file).tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("name", "values", "options", "message"),
    [
        ("a.png", np.zeros((2, 2, 3), "u1"), {}, "greyscale.*RGB"),
        ("a.png", np.zeros((2, 2, 2), "u1"), {}, "greyscale.*LA"),
        ("a.tif", np.zeros((2, 2, 2), "u1"), {}, "no data in any of its cells"),
        ("a.tif", np.zeros((2, 2, 3), "u1"), {}, "Terrain-RGB"),
        ("a.jpg", np.zeros((2, 2), "u1"), {}, "must end in one of"),
        ("a.png", np.array([[1, 7]], "u2"), {"transparency": 7}, r"\(1, 0\) is 7, which stands for no data"),
        ("a.tif", np.array([[0], [-0.1]], "f4"), {"tiffinfo": {42113: "-0.1"}}, r"\(0, 1\) is -0.1, .* no data"),
        ("a.tif", np.array([[0, -3.4e38]], "f4"), {}, "no data"),
        ("a.npy", np.array([[0, np.nan, np.inf]]), {}, r"\(1, 0\) is nan.*2 in all"),
        ("a.npy", np.array([[0, -32768]], "i2"), {}, "no data"),
        ("a.npy", np.array([[{}]], object), {}, "real numbers"),
        ("a.npy", np.zeros(3), {}, "2-D"),
        ("a.png", np.zeros((1, 16_385), "u1"), {}, "too large"),
    ],
)
def test_files_that_hold_no_heights(name, values, options, message, tmp_path):
    with pytest.raises(dl.DefiladeError, match=f"{name}: .*{message}"):
        dl.load_heights(save(tmp_path / name, values, **options), 0.01)


@pytest.mark.parametrize("tags", [{256: 16_000, 257: 16_000}, {322: 16_000, 323: 16_000}])
def test_a_tiff_that_claims_a_huge_size_is_not_decoded(tags, tmp_path):
    with pytest.raises(dl.DefiladeError, match="too large"):
        dl.load_heights(write_tiff(tmp_path / "a.tif", np.zeros((2, 2), "u2"), True, tags))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.npy"])
def test_a_truncated_file_is_refused(name, tmp_path):
    file = save(tmp_path / name, np.random.default_rng(0).integers(0, 2**16, (30, 30), "u2"))
    content = file.read_bytes()
    for length in (0, 5, 60, len(content) // 2, len(content) - 40):
        file.write_bytes(content[:length])
        with pytest.raises(dl.DefiladeError, match=name):
            dl.load_heights(file, 0.001)


@pytest.mark.parametrize("top", [255, 2000, 65_535])
def test_a_forgotten_scale_is_an_error_even_with_a_wide_sea(top):
    hills = dl.generate_map("hills", 60, 40).heights
    values = np.pad(np.rint(hills * top / hills.max()), 60)
    with pytest.raises(dl.DefiladeError, match=f"from 0 to {top}.*Set height_scale"):
        scale_heights(values)
    assert scale_heights(values, 4 / top).max() == pytest.approx(4)


def test_cliffs_that_are_meant_are_kept():
    terraces, crags = [[0, 5, 5, 10], [0, 0, 5, 10]], [list(range(0, 100, 5))]
    assert scale_heights(terraces).tolist() == terraces
    assert scale_heights(crags, 1).tolist() == crags


def test_a_map_takes_heights_from_a_file_or_an_array(tmp_path):
    (tmp_path / "a.txt").write_text(".#.")
    file = save(tmp_path / "h.png", np.array([[0, 2, 4]], "u2"))
    for heights, files in ((file, [file]), (str(file), [file]), ([[0, 2, 4]], [])):
        loaded = read_map(tmp_path / "a.txt", heights=heights, height_scale=0.25)
        assert (str(loaded.terrain), loaded.terrain.heights.tolist()) == (".#.", [[0, 0.5, 1]])
        assert loaded.files == (tmp_path / "a.txt", *files)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"heights": [[0], [0], [0]]}, "the heights are 1×3, and must be 3×1"),
        ({"heights": [0, 0, 0]}, "rows of numbers"),
        ({"heights": [[0, 0, 0], [0]]}, "regular array"),
        ({"heights": "none.png"}, "none.png: no such file"),
        ({"height_scale": 1}, "without heights"),
        ({"gaps": "fill"}, "gaps means nothing without heights"),
        ({"heights": [[0, 0, 0]], "gaps": True}, 'gaps must be "error" or "fill"'),
        ({"heights": [[0, 0, 0]], "height_scale": 0}, "would level"),
        ({"heights": [[0, 0, 0]], "height_scale": "1/30"}, "height_scale must be a number"),
        ({"heights": [[0, 0, 9000]], "height_scale": 2}, "within 16,000"),
    ],
)
def test_heights_that_do_not_fit(keys, message, tmp_path):
    (tmp_path / "a.txt").write_text(".#.")
    with pytest.raises(dl.DefiladeError, match=message):
        dl.load_map(tmp_path / "a.txt", **keys)


@pytest.mark.parametrize("take", [scale_heights, lambda heights: dl.Terrain(np.ones((1, 2)), heights=heights)])
def test_masked_heights_are_refused(take):
    take(np.ma.masked_equal([[1, 2]], 0))
    with pytest.raises(dl.DefiladeError, match="masked values"):
        take(np.ma.masked_equal([[1, 0]], 0))
