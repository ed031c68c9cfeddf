import csv
import io
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import defilade as dl
from battles import bundled
from defilade.errors import DefiladeError
from defilade.replay import TABLES, Replay, load_replay, record
from defilade_tools.cli import app

FORMAT_1 = Path(__file__).parents[1] / "replay/format-1.replay"


def export(*arguments):
    done = CliRunner().invoke(app, ["export", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def rows(text):
    return list(csv.reader(io.StringIO(text)))


def recorded(scenario, file):
    with record(dl.Simulation(scenario), file) as recorder:
        recorder.run()
    return file


@pytest.fixture(scope="module")
def waves(tmp_path_factory):
    return recorded(bundled("waves"), tmp_path_factory.mktemp("export") / "waves.replay")


def test_each_table_holds_what_the_replay_gives_wherever_it_goes(waves, tmp_path):
    export(waves, "--out", tmp_path / "all", "--every", 50)
    replay = load_replay(waves)
    assert {file.name for file in (tmp_path / "all").iterdir()} == {f"{name}.csv" for name in TABLES}
    for name in TABLES:
        every = 50 if name in ("units", "teams") else 1
        text, columns = export(waves, "--table", name, "--every", every), replay.table(name, every=every)
        export(waves, "--table", name, "--every", every, "--out", tmp_path / "one.csv")
        assert text.encode("utf-8-sig") == (tmp_path / "one.csv").read_bytes()
        assert text.encode("utf-8-sig") == (tmp_path / f"all/{name}.csv").read_bytes()
        header, *body = rows(text)
        assert header == list(columns)
        for place, column in enumerate(columns.values()):
            assert [(str if column.dtype == object else float)(row[place]) for row in body] == column.tolist()


def test_a_table_printed_to_a_new_file_has_the_mark_that_excel_needs_and_one_in_a_pipe_has_none(tmp_path):
    command = [sys.executable, "-m", "defilade_tools", "export", FORMAT_1, "--table", "deaths"]
    piped = subprocess.run(command, capture_output=True, check=True).stdout
    for _ in range(2):
        with (tmp_path / "a.csv").open("ab") as file:
            subprocess.run(command, stdout=file, check=True)
    assert piped.startswith(b"tick,")
    assert (tmp_path / "a.csv").read_bytes() == b"\xef\xbb\xbf" + 2 * piped


def test_the_help_names_every_table():
    assert all(name in export("--help").partition("--table")[2] for name in TABLES)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    text = 'max_ticks = 1\nmap.rows = "."\nunits."1e5" = {}\n'
    text += 'teams."=é(),\\n".squads = [{ unit = "1e5", area = [0, 0, 1, 1] }]'
    file = recorded(dl.parse_scenario(text), tmp_path / "a.replay")
    assert rows(export(file, "--table", "units"))[1][:4] == ["0", "'=é(),\\n-1", "'=é(),\\n", "'1e5"]


def test_format_1_gives_the_tables_that_it_has(tmp_path):
    export(FORMAT_1, "--out", tmp_path, "--every", 100)
    assert {file.stem for file in tmp_path.iterdir()} == {"shots", "deaths", "units", "teams"}
    lost = sum(team["lost"] for team in load_replay(FORMAT_1).index.result["teams"].values())
    assert len(rows((tmp_path / "deaths.csv").read_text())) == 1 + lost


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give --table NAME .*shots, deaths, units, teams"),
        ("--out deaths.csv", "give --table NAME"),
        ("--table deths --out a.csv", "did you mean 'deaths'"),
        ("--table orders", "format 1 has no orders"),
        ("--table deaths --every 2", "units and teams only"),
        ("--table units --out units.csv", "would overwrite"),
        ("--out .", "would overwrite"),
        ("--out plain", "not a folder"),
        ("--out no/such", "cannot be written"),
        ("--table units --out .", "not a regular file"),
    ],
)
def test_mistakes_are_named_and_write_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FORMAT_1, "units.csv")
    Path("plain").touch()
    with pytest.raises(DefiladeError, match=message):
        export("units.csv", *options.split())
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {
        "units.csv": FORMAT_1.read_bytes(),
        "plain": b"",
    }


@pytest.mark.parametrize("options", ["--out new", "--out .", "--table units --out shots.csv"])
def test_a_failure_part_way_leaves_every_file_as_it_was(waves, options, tmp_path, monkeypatch):
    def fail_late(replay, tick, frame=Replay.frame):
        if tick > 300:
            raise DefiladeError("damaged")
        return frame(replay, tick)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Replay, "frame", fail_late)
    Path("shots.csv").write_text("old")
    with pytest.raises(DefiladeError, match="damaged"):
        export(waves, *options.split())
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"shots.csv": "old"}


def test_standard_output_may_not_be_the_replay(tmp_path):
    file = Path(shutil.copy(FORMAT_1, tmp_path))
    with file.open("ab") as output:
        command = [sys.executable, "-m", "defilade_tools", "export", file, "--table", "deaths"]
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "which the command reads" in done.stderr) == (1, True)
    assert file.read_bytes() == FORMAT_1.read_bytes()


def test_a_weapons_name_stays_text_in_the_table_of_uses(tmp_path):
    text = """
        max_ticks = 12
        rules.elimination = false
        map.rows = "......."
        units.thrower.weapons."=smoke" = { smoke = 5 }
        teams.blue.squads = [{ unit = "thrower", area = [0, 0, 1, 1] }]
    """
    sim = dl.Simulation(dl.parse_scenario(text))
    with record(sim, tmp_path / "smoke.replay") as recorder:
        sim.order("blue-1", dl.use("=smoke", (4, 0)))
        recorder.run()
    export(tmp_path / "smoke.replay", "--out", tmp_path / "tables")
    uses, smoke = (rows((tmp_path / f"tables/{name}.csv").read_text()) for name in ("uses", "smoke"))
    assert uses[1][uses[0].index("weapon")] == "'=smoke"
    assert [row[-1] for row in smoke] == ["cleared", "0", "1"]
