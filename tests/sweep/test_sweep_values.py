from pathlib import Path

import numpy as np
import pytest

from defilade.errors import DefiladeError
from defilade.scenario.overrides import parse_value
from defilade_tools.spreadsheet import as_text
from defilade_tools.sweep import sweep
from defilade_tools.sweep.values import parse_variations, value_text


@pytest.mark.parametrize(
    ("listed", "values"),
    [
        ("0, 2.5,-8", [0, 2.5, -8]),
        ("hold,maps/bob's town.txt", ["hold", "maps/bob's town.txt"]),
        ("[1,2],[3, 4]", [[1, 2], [3, 4]]),
        ('{range=3,note="a,}"},{}', [{"range": 3, "note": "a,}"}, {}]),
        ("\"a,b\",'7'", ["a,b", "7"]),
    ],
)
def test_only_outer_commas_split_values(listed, values):
    assert parse_variations([f"key={listed}"]) == {"key": values}


@pytest.mark.parametrize("options", [["key"], ["key="], ["key=1,,2"], ["key=[1,2"], ["key={a=b}"], ["key=1", "key=2"]])
def test_a_malformed_variation_is_refused(options):
    with pytest.raises(DefiladeError, match="--vary"):
        parse_variations(options)


@pytest.mark.parametrize("value", ["7", "true", "", " a", 'a"\\\n\x1b😀', 1e-9, False, {"a.b": [{"c": "d"}], "": 1}])
def test_a_value_survives_the_command_line(value):
    text = value_text(value)
    assert text.isprintable()
    assert repr(parse_value(text)) == repr(value)


def test_numpy_values_and_paths_become_plain():
    assert [value_text(each) for each in (np.float64(2), np.arange(2), Path("a.txt"))] == ["2.0", "[0,1]", "a.txt"]


@pytest.mark.parametrize(
    "text", ["=1+1", "+a", "-a", "@a", " =a", "007", "12e45", "1/2", "Mar-1", "5 pm", "TRUE", "'a"]
)
def test_text_that_a_spreadsheet_would_change_is_marked(text):
    assert as_text(text) == "'" + text


def test_other_text_is_kept_on_one_line():
    assert [as_text(text) for text in ("blue", "12f45", "e", "a\n=b")] == ["blue", "12f45", "e", "a\\n=b"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"vary": {"teams.blue.heat_weight": [1, -1]}}, "with teams.blue.heat_weight=-1: "),
        ({"vary": {"teams.blue.squads.0.behaviour": ["hold", "asault"]}}, "did you mean 'assault'"),
        ({"vary": {"max_ticks": [5, 5]}}, "each listed once"),
        ({"vary": {"max_ticks": []}}, "one or more values"),
        ({"vary": {"max_ticks": "12"}}, "a list of values"),
        ({"vary": {"max_ticks": [None]}}, "None is not a number"),
        ({"vary": ["max_ticks=1,2"]}, "must be a dictionary"),
        ({"vary": {"max_ticks": [5]}, "overrides": {"max_ticks": 6}}, "both set and varied"),
        ({"vary": {"max_ticks": range(200), "score_to_win": range(200)}}, "too many"),
        ({"seeds": 0}, "seeds must be"),
        ({"workers": -1}, "workers must be"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
    ],
)
def test_bad_input_stops_a_sweep_before_it_starts(tmp_path, arguments, words):
    with pytest.raises(DefiladeError, match=words):
        sweep("ambush", out=tmp_path / "out.csv", **arguments)
    assert not list(tmp_path.iterdir())
