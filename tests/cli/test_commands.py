import json
import os
import signal
import subprocess
import sys
import time

import pytest

import defilade_scenarios
from defilade.replay import load_replay

DEFILADE = [sys.executable, "-m", "defilade_tools"]


def defilade(*arguments, status=0, **options):
    done = subprocess.run([*DEFILADE, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def test_help_imports_no_heavy_library():
    done = subprocess.run([sys.executable, "-X", "importtime", *DEFILADE[1:], "--help"], capture_output=True, text=True)
    assert "sweep" in done.stdout
    assert not {"numpy", "numba", "rich", "pyglet"} & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_list_run_record_verify_and_why(tmp_path):
    assert all(name in defilade("list").stdout for name in ["ambush", "big_battle"])
    result = json.loads(defilade("run", "ambush", "--seed", 3, "--json", "--record", tmp_path / "a b.replay").stdout)
    assert list(result) == ["winner", "reason", "ticks", "hash", "teams"]
    assert {"alive", "lost", "damage_taken"} <= set(result["teams"]["red"])
    readable = defilade("run", "ambush", "--seed", 3).stdout
    assert f"{result['winner']} wins" in readable
    assert result["hash"] in readable
    assert "the same" in defilade("verify", tmp_path / "a b.replay").stdout
    assert "Doing" in defilade("why", tmp_path / "a b.replay", "--unit", "blue-3", "--tick", 212).stdout
    assert (
        "runs from 0 to" in defilade("why", tmp_path / "a b.replay", "--unit", "blue-3", "--tick", -1, status=1).stderr
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "ambsh"], "did you mean 'ambush'"),
        (["run", "gone.toml"], "gone.toml: no such file"),
        (["run", "ambush", "--set", "max_ticks"], "KEY=VALUE"),
        (["run", "ambush", "--record", "no/such/folder/x.replay"], "cannot be written"),
        (["run", "ambush", "--record", defilade_scenarios.find("ambush")], "another name"),
    ],
)
def test_errors_go_to_standard_error(arguments, words):
    done = defilade(*arguments, status=1)
    assert (done.stdout, words in done.stderr) == ("", True)


def test_new_writes_a_battle_that_runs_and_never_overwrites(tmp_path):
    defilade("new", tmp_path / "my fight")
    (tmp_path / "my fight/tactics.py").write_text((tmp_path / "my fight/tactics.py").read_text() + "print('mine')\n")
    assert "already there" in defilade("new", tmp_path / "my fight", status=1).stderr
    done = defilade("run", tmp_path / "my fight/scenario.toml", "--json")
    assert json.loads(done.stdout)["reason"] == "elimination"
    assert "mine" in done.stderr


@pytest.mark.parametrize(
    "arguments", [["movingai/den312d.map"], ["tiled/zombie_shooter/level1.tmx", "--walls", "objects:wall"]]
)
def test_new_makes_a_battle_on_a_real_map(tmp_path, shared, arguments):
    defilade("new", tmp_path, "--map", shared / "maps" / arguments[0], *arguments[1:])
    assert json.loads(defilade("run", tmp_path, "--json").stdout)["reason"] == "elimination"


def test_names_are_shown_as_text(tmp_path):
    name = r"[bold]é[/x]\u001b[2J"
    squads = "squads = [{ unit = 'u', area = [0, 0, 1, 1] }]"
    (tmp_path / "s.toml").write_text(f'max_ticks = 1\nmap.rows = "."\nunits.u = {{}}\nteams."{name}".{squads}', "utf-8")
    assert r"[bold]é[/x]\x1b[2J" in defilade("run", tmp_path / "s.toml").stdout
    assert r"[bold]\xe9" in defilade("run", tmp_path / "s.toml", env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_its_replay(tmp_path, stop):
    endless = ["--set", "max_ticks=1000000000", "--set", "teams.blue.squads.behaviour=stand"]
    command = [*DEFILADE, "run", "flank", *endless, "--record", tmp_path / "a.replay"]
    # A shell that starts tests in the background has them ignore SIGINT.
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
    ) as process:
        while process.poll() is None and not any(file.stat().st_size for file in tmp_path.iterdir()):
            time.sleep(0.05)
        process.send_signal(stop)
    assert process.returncode == 130
    replay = load_replay(tmp_path / "a.replay")
    assert replay.frame(replay.last_tick).tick > 256


def test_profile_writes_its_files_compares_and_fails_over_budget(tmp_path):
    files = {
        option: tmp_path / name for option, name in [("--json", "p.json"), ("--plot", "p.png"), ("--trace", "t.json")]
    }
    report = defilade(
        "profile", "minefield", "--budget", "tick=100s", *(word for pair in files.items() for word in pair)
    ).stdout
    assert all(words in report for words in ("combat/give_aid", "cells expanded", "tend", "Worst ticks"))
    assert files["--plot"].read_bytes().startswith(b"\x89PNG")
    saved, events = json.loads(files["--json"].read_text()), json.loads(files["--trace"].read_text())["traceEvents"]
    assert [event["dur"] for event in events if event["name"] == "combat"] == pytest.approx(saved["times"]["combat"])
    done = defilade("profile", files["--json"], "--compare", files["--json"], "--budget", "influence=0.001us", status=1)
    assert ("the same battle" in done.stdout, "over budget: influence" in done.stderr) == (True, True)
    assert "not a profile" in defilade("profile", "ambush", "--compare", files["--trace"], status=1).stderr
