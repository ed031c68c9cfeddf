"""The baseline is the commit's engine, whatever the working tree holds."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import baseline

# A builtin, as a worker cannot import this module.
WHICH_ENGINE = eval, "getattr(__import__('defilade'), 'WHICH', 'current')"


def test_each_worker_runs_its_own_engine(tmp_path):
    for name in ("engine/defilade", "scenarios/defilade_scenarios"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "__init__.py").write_text("WHICH = 'released'")
    for command in ("init", "add .", "-c user.name=Test -c user.email=test@example.org commit -m Release", "tag one"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    (tmp_path / "engine/defilade/__init__.py").write_text("WHICH = 'edited'")

    with baseline.worker(baseline.export("one", tmp_path)) as old, baseline.worker() as new:
        assert (old(*WHICH_ENGINE), new(*WHICH_ENGINE)) == ("released", "current")
    assert baseline.export("HEAD", tmp_path) == baseline.export("one", tmp_path)  # kept by hash, as names move


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["HEAD", "--out", "page.md"], "no --out"),
        (["HEAD", "paths"], "no suites"),
        (["no-such-commit"], "cannot export"),
    ],
)
def test_a_comparison_needs_a_commit_and_writes_no_page(arguments, message, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(baseline.__file__).parents[1]))
    command = [sys.executable, "-m", "benchmarks", "--against", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr
    assert not list(tmp_path.iterdir())
