"""A program that is frozen with PyInstaller works, and never starts itself again."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import defilade as dl
import defilade_scenarios
from defilade.batch import local, processes

GAME = Path(__file__).with_name("game.py")
MAPS = Path(__file__).parents[1] / "maps/cases"


def output_of(*command, folder, **variables):
    folder.mkdir(exist_ok=True)
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_real_build_plays_as_the_program_does_and_compiles_once(request, tmp_path):
    if not request.config.getoption("--freeze"):
        pytest.skip("builds a game with PyInstaller: pass --freeze")
    # One file is the harder kind, as it is unpacked anew at each start. Its name is no sign that it is Python.
    options = ["--onefile", "--name", "python-pit", "--exclude-module=matplotlib", "--exclude-module=scipy"]
    output_of(sys.executable, "-m", "PyInstaller", *options, GAME, folder=tmp_path)
    expected = json.loads(output_of(sys.executable, GAME, MAPS, folder=tmp_path))["found"]
    players = {"PYTHONPATH": "", "NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    for folder, compiled in ((tmp_path / "first", True), (tmp_path / "second", False)):
        printed = output_of(tmp_path / "dist/python-pit", MAPS, folder=folder, **players)
        assert json.loads(printed) == {"found": expected, "compiled": compiled}
        assert len((folder / "starts.txt").read_text().splitlines()) == 1


@pytest.mark.parametrize("name", ["kite", "infiltrate"])
@pytest.mark.parametrize(("attribute", "value"), [("frozen", True), ("executable", "/games/dungeon")])
def test_run_many_starts_no_process(name, attribute, value, monkeypatch):
    scenario, started = dl.load_scenario(defilade_scenarios.find(name), {"max_ticks": 20}), []
    expected = dl.run_many(scenario, 12, workers=1)
    monkeypatch.setattr(sys, attribute, value, raising=False)
    monkeypatch.setattr(local, "cores", lambda: 2)
    monkeypatch.setattr(local, "_SAMPLE_SECONDS", 0)
    monkeypatch.setattr(local, "_WORTHWHILE", float("inf"))
    monkeypatch.setattr(processes, "ProcessWorker", lambda: started.append(1))
    assert dl.run_many(scenario, 12, workers=2) == expected
    assert not started


def test_work_that_needs_a_process_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    with pytest.raises(dl.DefiladeError, match="frozen or embedded program cannot start"):
        processes.ProcessWorker().close()
