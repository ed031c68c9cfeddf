"""Sweeps and tournaments in a notebook."""

from xml.etree import ElementTree

import defilade as dl
from defilade_tools.sweep import sweep
from defilade_tools.sweep.layout import Table, as_html
from defilade_tools.tournament import tournament

MARKUP = "<script>alert('$1 & $2')</script>"


def tables(page):
    """The cells of each table, from a page that has no tag but ours."""
    root = ElementTree.fromstring(page)
    assert {each.tag for each in root.iter()} <= {"div", "p", "table", "thead", "tbody", "tr", "th", "td"}
    return [[[cell.text for cell in row] for row in table.iter("tr")] for table in root.iter("table")]


def test_a_sweep_shows_its_figures_and_names_as_text():
    teams = {MARKUP: {"squads": [{"unit": "archer", "area": [12, 15, 6, 10]}]}}
    result = sweep("kite", {"description": [MARKUP, "b"]}, overrides={"teams": teams, "max_ticks": 5}, seeds=3)
    rates, differences, counts = tables(result._repr_html_())
    assert rates[1][:3] == [f'"{MARKUP}"', MARKUP, "0"]
    assert [row[0] for row in differences] == ["description", "b"]
    assert [row[1] for row in counts] == ["Battles", "3", "3"]


def test_a_tournament_shows_its_standings_and_errors_as_text():
    @dl.behaviour
    def broken(unit, note=""):
        raise ValueError(note)

    result = tournament(
        [f'broken:note="{MARKUP}"', "rush", "stand"], battles=2, using=[broken], workers=1, time_limit=None
    )
    standings, cross, *_, errors = tables(result._repr_html_())
    assert [row[1] for row in standings[1:]] == list(result.ratings)
    assert len(cross) == len(cross[0]) == 4
    assert MARKUP in errors[1][0] and sum(int(row[1]) for row in errors[1:]) == 4


def test_a_long_table_is_cut():
    page = as_html([Table(["n"], [[number] for number in range(1000)])])
    assert len(tables(page)[0]) == 201 and "not shown: 800" in page
