import os
import signal
import subprocess
import sys
import time

import pytest
from PIL import Image
from typer.testing import CliRunner

from defilade.errors import DefiladeError
from defilade_tools.cli import app
from defilade_tools.sweep import plot_deaths, plot_rates, sweep
from sweep.sweep_scenes import DUEL, read_cells, rerun_hash, write_duel


def run(*arguments):
    return CliRunner().invoke(app, ["sweep", *map(str, arguments)])


def test_a_sweep_prints_saves_and_draws(tmp_path):
    out, plot, deaths = (tmp_path / name for name in ("results.csv", "plot.png", "deaths.png"))
    experiment = ["ambush", "--vary", "teams.blue.heat_weight=0,2,8", "--seeds", 2, "--swap-sides"]
    result = run(*experiment, "--set", "rules.cover=0.5", "--out", out, "--plot", plot, "--deaths", deaths)
    assert result.exit_code == 0, result.exception
    assert all(words in result.stdout for words in ("Win rate, %", "paired by seed", "Time-outs"))
    assert "Battles: 12 of 12" in result.stderr
    rows = read_cells(out)
    assert [row["teams.blue.heat_weight"] for row in rows] == [*"000022228888"]
    assert [rerun_hash(row["command"]) for row in rows] == [row["hash"].lstrip("'") for row in rows]
    assert (0x00, 0x72, 0xB2) in {colour for _, colour in Image.open(plot).convert("RGB").getcolors(10**6)}
    assert Image.open(deaths).width > Image.open(plot).width


def test_names_are_drawn_as_they_are_and_teams_may_differ(tmp_path):
    file = write_duel(tmp_path, DUEL.replace("teams.red", "teams.'_$\\bad{$'"))
    alone = {"blue": {"squads": [{"unit": "rifleman", "area": [0, 0, 1, 1]}]}}
    for result, name in (
        (sweep(file, seeds=1, workers=1), "_$\\bad{$"),
        (sweep(file, {"teams": [alone, {"green": alone["blue"]}]}, seeds=2, workers=1), "green"),
    ):
        for draw in (plot_rates, plot_deaths):
            draw(result, tmp_path / "picture.svg")
            assert name in (tmp_path / "picture.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "words"),
    [("x.txt", "must end in"), ("no/x.png", "no such folder"), ("out.png", "different files"), ("map.png", "reads")],
)
def test_a_picture_is_checked_before_the_battles(tmp_path, name, words):
    Image.new("RGB", (12, 4), "white").save(tmp_path / "map.png")
    out = tmp_path / "out.png"
    error = run(write_duel(tmp_path), "--set", "map.file=map.png", "--out", out, "--plot", tmp_path / name).exception
    assert isinstance(error, DefiladeError)
    assert words in str(error)
    assert not out.exists()


def test_failures_are_reported_after_the_results(tmp_path):
    file = write_duel(tmp_path, each_battle="raise ValueError('\\x1b[2J')")
    result = run(file, "--seeds", 2, "--workers", 1, "--plot", tmp_path / "a.svg", "--deaths", tmp_path / "b.svg")
    assert result.exit_code == 1
    assert "2 of 2 battles failed" in str(result.exception)
    assert "Failures" in result.stdout
    assert "\\x1b[2J" in result.stderr
    assert "defilade run" in result.stderr
    assert all("2 of 2 failed" in (tmp_path / name).read_text("utf-8") for name in ("a.svg", "b.svg"))


def test_the_time_limit_is_an_option(tmp_path):
    result = run(write_duel(tmp_path, each_battle="while True: pass"), "--seeds", 1, "--time-limit", 0.5)
    assert "time limit of 0.5 s" in result.stderr


def customised(folder, code):
    """An environment in which every Python process first runs `code`."""
    (folder / "sitecustomize.py").write_text(code)
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}


def test_a_sweep_ends_even_if_joblib_cannot_kill_its_workers(tmp_path):
    environment = customised(tmp_path, "import sys; sys.modules['psutil'] = None") | {"PATH": str(tmp_path)}
    command = [sys.executable, "-m", "defilade_tools", "sweep", write_duel(tmp_path), "--seeds", "1"]
    subprocess.run(command, env=environment, check=True, timeout=120)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_sweep_leaves_no_workers_and_resumes(tmp_path, stop):
    stuck, go, out = tmp_path / "stuck", tmp_path / "go", tmp_path / "out.csv"
    stall = f"if seed == 5 and not os.path.exists({str(go)!r}): os.mkdir({str(stuck)!r}); time.sleep(600)"
    file = write_duel(tmp_path, each_battle=stall)
    command = [sys.executable, "-m", "defilade_tools", "sweep", file, "--seeds", "8", "--workers", "1", "--out", out]
    as_on_windows = customised(tmp_path, "import os; parent = os.getppid(); os.getppid = lambda: parent")
    with subprocess.Popen(command, env=as_on_windows, stderr=subprocess.PIPE, text=True) as process:
        while not stuck.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(getattr(signal, stop))
        _, errors = process.communicate(timeout=60)  # the pipe stays open while any worker lives
    if stop == "SIGINT":
        assert (process.returncode, "resumes" in errors, "Traceback" in errors) == (130, True, False)
    assert 0 < len(read_cells(out)) < 8
    go.touch()
    assert sweep(file, seeds=8, out=out, workers=1) == sweep(file, seeds=8, workers=1)
