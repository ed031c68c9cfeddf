"""The baseline is the commit's engine, whatever the working tree holds."""

import subprocess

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

    with baseline.worker(baseline.export(tmp_path, "one")) as old, baseline.worker() as new:
        assert (old(*WHICH_ENGINE), new(*WHICH_ENGINE)) == ("released", "current")
