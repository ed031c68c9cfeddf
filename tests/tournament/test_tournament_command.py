import csv
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import defilade as dl
from defilade_tools.cli import app
from defilade_tools.cli import tournament as command

HERE = "--workers", 1, "--time-limit", "inf"
SCRIPT = """
import defilade as dl
print("loading")
started = []

@dl.behaviour(needs_goal=True)
def mine(unit, motto: str = ""):
    started.append(unit.name)
    yield dl.wait(len(started) + len(motto))
    yield dl.advance(unit.goal)
    yield dl.hunt()

@dl.behaviour
def broken(unit):
    raise ValueError("oops")
    yield

@dl.behaviour
def stuck(unit):
    while unit.name == "blue-1":
        pass
    yield dl.hunt()
"""
ARMIES = re.search(
    r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/guides/tournaments.md").read_text("utf-8"), re.S
)[1]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell and its signals")


def run(*arguments):
    return CliRunner().invoke(app, ["tournament", *map(str, arguments)])


def rows_of(file):
    assert file.read_text("utf-8").startswith("\ufeffarena,")  # or Excel would garble names
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


@pytest.fixture
def script(tmp_path):
    file = tmp_path / "it's $my script.py"
    file.write_text(SCRIPT, "utf-8")
    return file


@pytest.fixture
def watched(monkeypatch):
    """The hashes of the battles that the viewer was asked to show."""
    hashes = []

    def view(file, seed):
        hashes.append(dl.Simulation(dl.load_scenario(file), seed).run().hash)

    monkeypatch.setattr(command, "view_command", view)
    return hashes


@posix_only
def test_every_command_shows_exactly_its_battle(tmp_path, script, watched):
    armies, out = tmp_path / "my armies.toml", tmp_path / "out.csv"
    armies.write_text(ARMIES, "utf-8")
    players = '1e5=mine:motto="it\'s, $HOME",heat_weight=0', "sharpshooter", "rush:targeting=focus"
    options = "--script", script, "--army-file", armies, "--armies", "host", "--tuning", "--battles", 4, "--out", out
    result = run(*players, *options, *HERE)
    assert result.exit_code == 0, result.exception
    assert all(words in result.stdout for words in ("Rating", "Score against", "caves", "host", "Time-outs", "#"))
    assert "loading" not in result.stdout
    rows, printed = rows_of(out), re.findall(r"^  (defilade .*)", result.stdout, re.M)
    assert printed and set(printed) <= {row["command"] for row in rows}
    assert rows[0]["blue"] == "'1e5"
    for row in rows:
        shell = ["sh", "-c", "defilade() { printf '%s\\n' \"$@\"; }; " + row["command"]]
        assert CliRunner().invoke(app, subprocess.check_output(shell, text=True).splitlines()).exit_code == 0
    assert watched == [row["hash"].lstrip("'") for row in rows]


def test_json_agrees_with_the_rows_and_a_saved_battle_runs(tmp_path):
    out, saved = tmp_path / "out.csv", tmp_path / "battle.toml"
    figures = json.loads(run("rush", "first_assault", "--battles", 48, "--json", "--out", out, *HERE).stdout)
    rows, rush = rows_of(out), figures["players"]["rush"]
    points = [{"rush": 1, "": 0.5, "first_assault": 0}[row["winner"]] for row in rows]
    assert rush["against"]["first_assault"]["value"] == pytest.approx(sum(points) / 48)
    assert (len(rush["kinds"]), len(rush["armies"]), figures["failures"]) == (4, 6, [])
    (loss,) = rush["worst_losses"]
    again = run(*shlex.split(loss["command"].replace("--watch", "--run"))[2:], "--json", "--save", saved)
    assert json.loads(again.stdout)["hash"] == loss["hash"]
    assert dl.Simulation(dl.load_scenario(saved), loss["seed"]).run().hash == loss["hash"]


def test_failed_battles_are_counted_and_can_be_seen_again(script):
    result = run(
        "broken", "stuck", "--against", "rush", "--script", script, "--battles", 2, "--workers", 1, "--time-limit", 2
    )
    assert "3 of 4 battles failed" in str(result.exception)
    assert "ValueError: oops" in result.stderr and "time limit of 2 s" in result.stderr and "in stuck" in result.stderr
    again = re.search(r"To see it again: defilade tournament (.*)", result.stderr)[1]
    assert "ValueError: oops" in str(run(*shlex.split(again)).exception)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("knight = 3", "knigt = 3", "line 7: armies.host.knigt: unknown unit 'knigt'; did you mean 'knight'"),
        ("archer = 10", "archer = 0", "line 6: armies.levy.archer: 0 is not allowed"),
        ("health = 60", "helth = 60", "line 2: units.archer.helth: unknown key"),
        ("archer = 10", "archer = 2000", "army 'levy' on arena 0"),
        ("[armies]", "[armies", "not valid TOML"),
    ],
)
def test_a_mistake_in_an_army_file_is_placed(tmp_path, old, new, words):
    (tmp_path / "a.toml").write_text(ARMIES.replace(old, new), "utf-8")
    error = run("--army-file", tmp_path / "a.toml").exception
    assert isinstance(error, dl.DefiladeError) and words in str(error)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("rush --watch 1", "needs two players"),
        ("rush stand --run -1", "the arena must be"),
        ("rush stand --watch 1 --json", "--json means nothing with --watch"),
        ("--save a.toml", "needs --watch or --run"),
        ("--out no/a.csv", "no such folder"),
        ("--script a.py --out a.py", "would overwrite"),
        ("--script b.py", "is a fixed opponent"),
    ],
)
def test_options_are_checked_first(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    Path("a.py").write_text(SCRIPT, "utf-8")
    Path("b.py").write_text(SCRIPT.replace("mine", "sharpshooter"), "utf-8")
    error = run(*arguments.split()).exception
    assert isinstance(error, dl.DefiladeError) and words in str(error)


@posix_only
def test_ctrl_c_ends_it_quietly(tmp_path, script):
    arguments = [
        "mine",
        "rush",
        "--script",
        script,
        "--battles",
        "20000",
        "--workers",
        "1",
        "--out",
        tmp_path / "a.csv",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "defilade_tools", "tournament", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        loads = (line for line in process.stderr if "loading" in line)
        for _ in range(10):  # the first few are the checks, and the rest are battles
            next(loads)
        os.killpg(process.pid, signal.SIGINT)
        said, printed = process.stderr.read(), process.stdout.read()
    assert (process.returncode, printed, list(tmp_path.iterdir())) == (130, "", [script])
    assert "Interrupted" in said and "Traceback" not in said
