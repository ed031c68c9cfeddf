import numpy as np
import pytest
from scipy.stats import qmc
from typer.testing import CliRunner

import defilade as dl
from battles import bundled
from defilade_tools.cli import app
from defilade_tools.sweep import sweep
from defilade_tools.sweep.table import settings_of
from sweep.sweep_scenes import read_cells, rerun_hash

HEAT, SPEED = "teams.blue.heat_weight", "units.archer.speed"
SHORT = {"max_ticks": 60}
CLEAN = 'a.b,c,d,e\n0.5,"[1,2]",true,hold\n2,"[3,4]",false,rush\n'
ROWS = [{"a.b": 0.5, "c": [1, 2], "d": True, "e": "hold"}, {"a.b": 2, "c": [3, 4], "d": False, "e": "rush"}]


class Frame:
    """As much of pandas' and polars' as a table needs."""

    def __init__(self, columns, array):
        self.columns, self._array = columns, array

    def __getitem__(self, name):
        return self._array[:, self.columns.index(name)]


def test_a_latin_hypercube_in_any_form_gives_the_battles_of_its_rows():
    design = qmc.scale(qmc.LatinHypercube(2, rng=1).random(3), [0, 0.2], [8, 0.5])
    rows = [{HEAT: heat, SPEED: speed} for heat, speed in design]
    expected = [dl.Simulation(bundled("kite", SHORT | {HEAT: a, SPEED: b})).run().hash for a, b in design.tolist()]
    for table in (rows, {HEAT: design[:, 0], SPEED: design[:, 1]}, Frame([HEAT, SPEED], design)):
        result = sweep("kite", table=table, overrides=SHORT, seeds=1)
        assert [row.outcome.hash for row in result.rows] == expected
    assert [summary.values for summary in result.summaries] == rows
    assert result.summaries[0].label == "{:g}, {:g}".format(*design[0])
    assert rerun_hash(result.rows[-1].command) == expected[-1]


def test_a_rounded_array_can_give_whole_numbers():
    assert [row.outcome.ticks for row in sweep("kite", table={"max_ticks": np.round([2.2, 6.9])}, seeds=1).rows] == [
        2,
        7,
    ]


def test_the_command_crosses_a_file_with_vary_and_resumes_only_the_same_table(tmp_path):
    table, out = tmp_path / "design.csv", tmp_path / "out.csv"
    table.write_text(f"{HEAT},{SPEED}\n0,0.3\n8,0.4\n8,0.4\n")
    command = ["sweep", "kite", "--table", str(table), "--vary", "max_ticks=5,9", "--seeds", "1", "--out"]
    assert CliRunner().invoke(app, [*command, str(out)]).exit_code == 0
    assert [(row[HEAT], row["ticks"]) for row in read_cells(out)] == [(heat, ticks) for heat in "088" for ticks in "59"]
    assert "already has 6 of the 6" in CliRunner().invoke(app, [*command, str(out)]).stderr
    assert "would overwrite" in str(CliRunner().invoke(app, [*command, str(table)]).exception)
    table.write_text(f"{HEAT},{SPEED}\n0,0.3\n")
    assert "other settings" in str(CliRunner().invoke(app, [*command, str(out)]).exception)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff\n" + CLEAN.replace("\n", "\r\n,,,\r\n"),
        CLEAN.replace("\n", ",,\r"),
        "a.b;c;d;e\n.5;[1,2];TRUE;hold\n2;[3,4];False;rush",
        'a.b\tc\td\te\n 0.5 \t[1, 2]\ttrue\t"hold"\n2.000\t[3,4]\tfalse\trush\n',
    ],
)
def test_a_file_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "design.csv").write_bytes(text.encode())
    assert repr(settings_of(tmp_path / "design.csv")) == repr(ROWS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no settings"),
        ("a,b\n", "no settings"),
        ("1,2\n3,4", "line 1 must name a scenario key"),
        (",a\n0,1", "column 1 has no name"),
        ("a,a\n1,2", "two columns are called a"),
        ("My design\na,b\n1,2", "names must come first"),
        ("a,b\n[1,2],3", "line 2 has 3 cells"),
        ("a,b\n[1,2]", "line 2: a: '\\[1' is not a TOML value"),
        ("a,b\n1,2\n3", "line 3: b is empty"),
        ("a;b\n0,5;1", "decimal point"),
        ("a;b\n1.000;1", "may be in thousands"),
        ("a\n" + "1\n" * 10_001, "too many settings"),
        ("a\n" + "1" * 9_000_000, "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, words):
    (tmp_path / "design.csv").write_text(text)
    with pytest.raises(dl.DefiladeError, match=f"design.csv: .*{words}"):
        settings_of(tmp_path / "design.csv")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"table": 3}, "must be a list"),
        ({"table": []}, "no settings"),
        ({"table": np.ones((2, 2))}, "must be a dictionary"),
        ({"table": {HEAT: 1}}, "must be a list"),
        ({"table": {HEAT: [1], SPEED: [1, 2]}}, "of one length"),
        ({"table": [{HEAT: 1}, {SPEED: 1}]}, "rows 0 and 1 differ"),
        ({"table": [{HEAT: 1}, {HEAT: -1}]}, f"with {HEAT}=-1"),
        ({"table": [{HEAT: 1}], "vary": {HEAT: [2]}}, "both in the table and varied"),
        ({"table": [{HEAT: 1}], "overrides": {HEAT: 2}}, "both in the table and set"),
        ({"table": {HEAT: range(200)}, "vary": {"max_ticks": range(200)}}, "too many"),
    ],
)
def test_a_bad_table_is_refused(arguments, words):
    with pytest.raises(dl.DefiladeError, match=words):
        sweep("kite", **arguments)
