import json
import ntpath
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import defilade_scenarios
from defilade.errors import DefiladeError
from defilade.replay import load_replay
from defilade_tools.starter import write_starter
from forked import run_command

DEFILADE = [sys.executable, "-m", "defilade_tools"]


def defilade(*arguments, status=0, **options):
    if options.keys() <= {"cwd"}:
        done = run_command(*arguments, **options)
    else:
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
    assert list(result) == ["winner", "reason", "ticks", "hash", "teams", "winners", "measures"]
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


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
def test_a_failed_new_leaves_nothing_in_the_way(tmp_path):
    import resource

    done = defilade("new", tmp_path, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert "cannot be written" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_new_takes_back_its_first_file_if_the_second_fails(tmp_path, monkeypatch):
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda a, b: replace(a, b / "no" if b.suffix == ".py" else b))
    with pytest.raises(DefiladeError, match=r"tactics\.py: cannot be written"):
        write_starter(tmp_path, None, {})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not Unicode")
def test_new_refuses_a_map_whose_name_a_scenario_cannot_hold(tmp_path):
    (tmp_path / "\udcff.txt").write_text("....\n....\n")
    assert "UTF-8" in defilade("new", tmp_path / "fight", "--map", tmp_path / "\udcff.txt", status=1).stderr
    assert not (tmp_path / "fight").exists()


def test_new_names_a_map_on_another_drive_in_full(tmp_path, monkeypatch):
    (tmp_path / "map.txt").write_text("....\n....\n")
    with monkeypatch.context() as windows:
        windows.setattr(os.path, "relpath", lambda *_: ntpath.relpath("C:/map.txt", "D:/fight"))
        scenario = write_starter(tmp_path / "fight", tmp_path / "map.txt", {})
    assert tomllib.loads(scenario.read_text())["map"]["file"] == (tmp_path / "map.txt").as_posix()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--json a --trace a", "--json and --trace both name"),
        ("--trace ./a.png --plot A.png", "--plot and --trace both name"),
        ("--json a --trace link", "both name"),
        ("--json no/a", "no such folder"),
    ],
)
def test_profile_checks_its_outputs_before_the_battle(tmp_path, options, words):
    (tmp_path / "link").symlink_to("a")
    done = defilade("profile", "kite", *options.split(), status=1, cwd=tmp_path)
    assert (done.stdout, words in done.stderr, list(tmp_path.iterdir())) == ("", True, [tmp_path / "link"])


def test_only_a_new_profile_may_replace_the_one_compared(tmp_path):
    command = "profile", "kite", "--ticks", 2
    defilade(*command, "--json", "a", cwd=tmp_path)
    assert "overwrite" in defilade(*command, "--compare", "a", "--trace", "a", status=1, cwd=tmp_path).stderr
    defilade(*command, "--compare", "a", "--json", "a", cwd=tmp_path)


def in_shell(command, folder, **variables):
    line = f"{shlex.join(DEFILADE)} {command}"
    return subprocess.run(line, shell=True, cwd=folder, env=os.environ | variables, capture_output=True, text=True)


def test_an_output_may_not_be_standard_output_too(tmp_path):
    assert "standard output and --json" in in_shell("profile kite --json a > a", tmp_path).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(("redirection", "words"), [(">/dev/full", "No space left on device"), (">&-", "it is closed")])
@pytest.mark.parametrize("command", ["--help", "list", "profile kite --ticks 2 --json p.json"])
def test_an_unwritable_standard_output_is_one_error_and_loses_no_file(
    tmp_path, command, redirection, words, unbuffered
):
    done = in_shell(f"{command} {redirection}", tmp_path, PYTHONUNBUFFERED=unbuffered)
    lines = [line for line in done.stderr.splitlines() if not line.startswith("Compiling")]
    assert (done.returncode, lines) == (1, [f"error: standard output cannot be written: {words}"])
    assert (tmp_path / "p.json").exists() == ("p.json" in command)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
def test_an_unwritable_standard_error_stops_nothing(tmp_path, redirection):
    done = in_shell(f"sweep kite --seeds 1 {redirection}", tmp_path)
    assert (done.returncode, "Win rate" in done.stdout) == (0, True)


def test_a_reader_that_has_gone_is_not_an_error_to_report():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*DEFILADE, "schema"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize("command", ["run kite", "sweep kite", "new fight"])
def test_disabling_the_compiler_is_a_clear_error(tmp_path, command):
    done = defilade(*command.split(), status=1, cwd=tmp_path, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert "NUMBA_DISABLE_JIT is set" in done.stderr


def test_dependencies_rule_out_installations_that_break():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    versions = {each.name: each.specifier for each in map(Requirement, project["dependencies"])}
    assert "psutil" in versions
    assert "0.17.5" not in versions["typer"]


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


def write_plugin(folder, statement):
    """A scenario whose plugin runs `statement` in every tick."""
    (folder / "p.py").write_text(f"import defilade as dl\n@dl.system('outcome')\ndef act(battle):\n    {statement}\n")
    squads = "teams.blue.squads = [{ unit = 'u', area = [0, 0, 1, 1] }]"
    (folder / "s.toml").write_text(f"scripts = ['p.py']\nmap.rows = '.'\nunits.u = {{}}\n{squads}")
    return folder / "s.toml"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (r"'blue', 'held\n\x1b[2J'", r"blue wins (held\n\x1b[2J) after 130 ticks"),
        ("'blue', 'done'", "blue wins (done) after"),
        ("None, 'a truce'", "a draw (a truce) after"),
    ],
)
def test_run_prints_a_plugins_own_ending(tmp_path, arguments, words):
    assert words in defilade("run", write_plugin(tmp_path, f"battle.tick == 130 and battle.end({arguments})")).stdout


@pytest.mark.parametrize("command", ["run", "view"])
def test_a_recording_never_replaces_another_scenario(tmp_path, command):
    other = Path(shutil.copy(defilade_scenarios.find("flank"), tmp_path))
    no_display = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    assert "is not a replay" in defilade(command, "kite", "--record", other, status=1, env=no_display).stderr
    assert (list(tmp_path.iterdir()), other.read_bytes()) == ([other], defilade_scenarios.find("flank").read_bytes())


@pytest.mark.parametrize(("statement", "status"), [("1 / 0", 1), ("raise KeyboardInterrupt", 130)])
def test_a_run_that_stops_at_tick_1_keeps_the_earlier_replay_and_says_so(tmp_path, statement, status):
    file = tmp_path / "a.replay"
    earlier = Path(shutil.copy(Path(__file__).parents[1] / "replay/format-1.replay", file)).read_bytes()
    done = defilade("run", write_plugin(tmp_path, statement), "--record", file, status=status)
    assert done.stderr.endswith(f"note: {file} is as it was; the ticks so far are in {tmp_path / 'a.partial.replay'}\n")
    assert (file.read_bytes(), load_replay(tmp_path / "a.partial.replay").last_tick) == (earlier, 0)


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
