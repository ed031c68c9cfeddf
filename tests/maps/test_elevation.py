"""Elevation as mapping tools save it: GeoTIFFs and ESRI ASCII grids, and their gaps."""

import http.server
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import rasterio
from typer.testing import CliRunner

import defilade as dl
from defilade.maps import scale_heights
from defilade.replay import load_replay, record
from defilade_tools.cli import app

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
CASES = Path(__file__).parent / "cases"
YS, XS = np.mgrid[:32, :32]
SLOPE, CORNER = 500 + XS + YS // 2, (XS < 16) & (YS < 16)
HILL = (100 + YS + 2 * XS)[:4, :5]


def create(file, dtype="int16", count=1, driver="GTiff", **options):
    return rasterio.open(file, "w", driver=driver, width=32, height=32, count=count, dtype=dtype, **options)


@pytest.mark.parametrize(("name", "expected"), [("planar.tif", SLOPE), ("hill.asc", HILL)])
def test_ordinary_files(name, expected, capfd):
    np.testing.assert_array_equal(dl.load_heights(CASES / name, 1), expected)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "int32", "float32", "float64"])
@pytest.mark.parametrize(
    "options",
    [
        {"interleave": "band", "crs": "EPSG:32633"},
        {"compress": "lzw", "predictor": 2, "endianness": "big"},
        {"compress": "zstd", "tiled": True, "blockxsize": 16, "blockysize": 16, "bigtiff": "yes"},
        {"driver": "COG"},
    ],
)
def test_any_layout(dtype, options, tmp_path):
    values = np.random.default_rng(0).uniform(0, 255, (32, 32)).astype(dtype)
    with create(tmp_path / "a.tif", dtype, **options) as dataset:
        dataset.write(values, 1)
    np.testing.assert_array_equal(dl.load_heights(tmp_path / "a.tif", 1), values)


@pytest.mark.parametrize(
    ("values", "options"),
    [(SLOPE % 16, {"nbits": 4}), (~CORNER, {"sparse_ok": True, "tiled": True, "blockxsize": 16, "blockysize": 16})],
)
def test_small_samples_and_blocks_of_zeros_that_were_left_out(values, options, tmp_path):
    with create(tmp_path / "a.tif", "uint8", **options) as dataset:
        dataset.write(values.astype("u1"), 1)
    np.testing.assert_array_equal(dl.load_heights(tmp_path / "a.tif", 1), values)


def with_gap(kind, folder):
    if kind.endswith(".tif"):
        return CASES / kind
    file, hollow = folder / "a.tif", np.where(CORNER, 7, SLOPE)
    if kind == "alpha":
        with create(file, "float32", 2, alpha="yes") as dataset:
            dataset.write(np.stack([hollow, ~CORNER * 255]))
    elif kind == "ascii":
        with create(file := folder / "a.asc", driver="AAIGrid", nodata=7) as dataset:
            dataset.write(hollow, 1)
    else:
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=kind != "mask beside"), create(file, nodata=7) as dataset:
            dataset.write(np.where(XS < 8, SLOPE, hollow), 1)
            dataset.write_mask(~(CORNER & (XS < 8)))
    return file


@pytest.mark.parametrize("kind", ["sparse.tif", "mask.tif", "alpha", "ascii", "mask and value", "mask beside"])
def test_every_mark_of_no_data_is_refused_or_filled(kind, tmp_path):
    file = with_gap(kind, tmp_path)
    with pytest.raises(dl.DefiladeError, match=r'\(0, 0\).*no data.*256 in all.*gaps = "fill"'):
        dl.load_heights(file, 1)
    heights = dl.load_heights(file, 1, gaps="fill")
    np.testing.assert_array_equal(heights[~CORNER], SLOPE[~CORNER])
    assert 508 <= heights[CORNER].min() <= heights[CORNER].max() <= 524  # as the cells round the gap


def harmonic(values, missing):
    """Each missing value as the mean of its neighbours, by solving the equations."""
    equations, knowns = np.eye(values.size), np.where(missing, 0, values).ravel()
    for y, x in np.argwhere(missing):
        around = [(y + dy, x + dx) for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0))]
        around = [at for at in around if 0 <= at[0] < values.shape[0] and 0 <= at[1] < values.shape[1]]
        for at in around:
            equations[y * values.shape[1] + x, np.ravel_multi_index(at, values.shape)] = -1 / len(around)
    return np.linalg.solve(equations, knowns).reshape(values.shape)


@pytest.mark.parametrize("seed", range(20))
def test_a_fill_is_close_to_the_smoothest(seed):
    dice = np.random.default_rng(seed)
    height, width = dice.integers(1, 25, 2)
    values = (np.sin(XS / 5 + seed) + np.cos(YS / 7))[:height, :width]
    missing = dice.random(values.shape) < 0.2
    missing[dice.integers(height) :, dice.integers(width) :] = True
    missing[0, 0] = False
    heights = scale_heights(np.where(missing, np.nan, values), 1, gaps="fill")
    np.testing.assert_array_equal(heights, scale_heights(np.ma.array(values, mask=missing), 1, gaps="fill"))
    np.testing.assert_array_equal(heights[~missing], values[~missing])
    known = values[~missing]
    assert known.min() - 1e-12 <= heights.min() <= heights.max() <= known.max() + 1e-12
    assert abs(heights - harmonic(values, missing)).max() <= 0.05 * np.ptp(known) + 1e-12


def test_a_wide_gap_in_a_slope_becomes_that_slope():
    ys, xs = np.mgrid[:300, :300]
    slope = 0.3 * xs + 0.1 * ys
    heights = scale_heights(np.where(np.hypot(xs - 140, ys - 155) < 110, np.nan, slope), 1, gaps="fill")
    np.testing.assert_allclose(np.gradient(heights), np.gradient(slope), atol=0.05)


def test_one_height_fills_any_gap_and_none_is_refused():
    values = np.full((3, 3000), -9999)
    with pytest.raises(dl.DefiladeError, match="no data in any"):
        scale_heights(values, gaps="fill")
    values[1, 0] = 4
    assert (scale_heights(values, gaps="fill") == 4).all()


@pytest.mark.parametrize("heights", ['"gap.tif"', '"gap.asc"', "[[nan, 102, 104]]"])
def test_a_scenario_fills_gaps_and_its_replay_opens(heights, tmp_path):
    shutil.copy(CASES / "gap.tif", tmp_path)
    (tmp_path / "gap.asc").write_text((CASES / "hill.asc").read_text().replace("\n100", "\n-9999"))
    file = tmp_path / "a.toml"
    file.write_text(
        f'max_ticks = 2\nmap = {{ heights = {heights}, height_scale = 0.1, gaps = "fill" }}\nunits.scout = {{}}\n'
        'teams.blue.squads = [{ unit = "scout", area = [0, 0, 1, 1] }]'
    )
    scenario = dl.load_scenario(file)
    assert scenario.terrain.heights[0, :3] == pytest.approx([10.2, 10.2, 10.4], abs=0.15)
    with record(dl.Simulation(scenario), tmp_path / "a.replay") as recorder:
        recorder.run()
    assert load_replay(tmp_path / "a.replay").header.scenario["map"]["gaps"] == "fill"
    assert CliRunner().invoke(app, ["verify", str(tmp_path / "a.replay")], catch_exceptions=False).exit_code == 0
    with pytest.raises(dl.DefiladeError, match="no data"):
        dl.load_scenario(file, {"map.gaps": "error"})
    with pytest.raises(dl.DefiladeError, match=r"map\.gaps.*without heights"):
        dl.load_scenario(file, {"map": {"rows": "..", "gaps": "fill"}})


def test_the_commands_fill_gaps(tmp_path):
    heights = ["--heights", CASES / "gap.tif", "--height-scale", 0.1, "--gaps", "fill"]
    for command in (["map"], ["map", CASES / "ros.yaml"], ["new", tmp_path, "--map", CASES / "ros.yaml"]):
        assert CliRunner().invoke(app, list(map(str, command + heights)), catch_exceptions=False).exit_code == 0
    terrain = dl.load_scenario(tmp_path / "scenario.toml").terrain
    assert terrain.heights[:, 1:] == pytest.approx(HILL[:, 1:] / 10)
    assert terrain.walkable.sum() == 3


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.upper().replace("\n", " \n\n").replace(" ", "\t"),
        lambda text: text.replace("108\n", "108 ").replace("105 ", "105\n"),
        lambda text: text.replace("104", "104,0").replace("106", "1.06e2"),
        lambda text: text.replace("NODATA_value -9999\n", "").replace("corner", "center"),
    ],
)
def test_ascii_grids_as_people_save_them(change, tmp_path):
    (tmp_path / "a.TXT").write_bytes(change((CASES / "hill.asc").read_text()).encode())
    np.testing.assert_array_equal(dl.load_heights(tmp_path / "a.TXT", 1), HILL)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("101", "n/a", "line 8: 'n/a' is not a number"),
        (" 111", "", "5×4 cells, but only 19 values"),
        ("111", "111 0", "5×4 cells, but more values"),
        ("ncols 5", "ncols 5.5", "whole numbers"),
        ("ncols 5", "", "starts with its size"),
        ("ncols 5", "ncols 1e9", "too large"),
    ],
)
def test_damaged_ascii_grids(old, new, message, tmp_path):
    (tmp_path / "a.asc").write_text((CASES / "hill.asc").read_text().replace(old, new))
    with pytest.raises(dl.DefiladeError, match=message):
        dl.load_heights(tmp_path / "a.asc", 1)


@pytest.mark.parametrize(("options", "message"), [({"count": 2}, "2 bands"), ({"dtype": "complex64"}, "complex")])
def test_tiffs_that_are_not_heights(options, message, tmp_path):
    create(tmp_path / "a.tif", **options).close()
    with pytest.raises(dl.DefiladeError, match=message):
        dl.load_heights(tmp_path / "a.tif", 1)


@pytest.fixture
def server():
    """The URL of a server of this test's own, and the requests that it has had."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def log_message(self, *message):
            requests.append(message)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        yield f"/vsicurl/http://127.0.0.1:{listener.server_port}/a.tif", requests
        listener.shutdown()


def test_a_file_cannot_make_gdal_open_another(server, tmp_path):
    url, requests = server
    virtual = (
        '<VRTDataset rasterXSize="32" rasterYSize="32"><VRTRasterBand dataType="Int16" band="1"><SimpleSource>'
        "<SourceFilename>{}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    for source in (url, CASES / "planar.tif"):
        for name in ("a.tif", "a.asc"):
            (tmp_path / name).write_text(virtual.format(source))
            with pytest.raises(dl.DefiladeError, match=r"not a readable TIFF|ESRI ASCII grid starts"):
                dl.load_heights(tmp_path / name, 1)
    with create(tmp_path / "linked.tif") as dataset:
        dataset.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=url)
    with pytest.raises(dl.DefiladeError, match="links to another file"):
        dl.load_heights(tmp_path / "linked.tif", 1)
    file = shutil.copy(CASES / "planar.tif", tmp_path)
    (tmp_path / "planar.tif.ovr").write_text(virtual.format(url))
    np.testing.assert_array_equal(dl.load_heights(file, 1), SLOPE)
    assert not requests


def test_only_a_tiff_imports_rasterio():
    program = (
        "import sys, defilade as dl, defilade_scenarios; dl.load_scenario(defilade_scenarios.find('ridge')); "
        "dl.load_heights(sys.argv[1], 1); assert not {'rasterio', 'yaml'} & set(sys.modules) - before"
    )
    prelude = "import sys, numba; before = set(sys.modules); "
    subprocess.run([sys.executable, "-c", prelude + program, CASES / "hill.asc"], check=True)
