"""Sweeps with allies, neutrals, tiles and heights."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from defilade.errors import DefiladeError
from defilade_tools.cli import app
from defilade_tools.sweep import plot_deaths, plot_rates, sweep
from defilade_tools.sweep.fingerprint import difference, fingerprint
from defilade_tools.sweep.plan import make_plan
from defilade_tools.sweep.values import parse_variations
from sweep.sweep_scenes import read_cells, rerun_hash

PACT = '''
max_ticks = 200
tiles.hedge = { symbol = "H", cost = 3, blocks_sight = true }
map.rows = """
..........~~
.....H....~~
............
............
"""
units.guard = { fov = 180, weapon = { range = 12, accuracy = 1 } }
units.boat.costs = { water = 1, open = inf }
units.farmer = {}
teams.blue = { allies = ["=green"], squads = [{ unit = "guard", count = 2, area = [0, 2, 1, 2], facing = "east" }] }
teams.red.squads = [{ unit = "guard", area = [8, 2, 2, 2] }]
teams."=green".squads = [{ unit = "guard", area = [1, 3, 1, 1] }]
teams.folk = { neutral = true, squads = [{ unit = "farmer", area = [4, 0, 1, 1] }] }
'''


@pytest.fixture
def pact(tmp_path):
    (tmp_path / "pact.toml").write_text(PACT)
    return tmp_path / "pact.toml"


def swapped(file, overrides=None):
    return make_plan(file, {}, overrides or {}, swap_sides=True).arms[0, True].scenario.spec


def test_allies_share_their_wins_and_neutrals_have_none(pact, tmp_path):
    vary, out = parse_variations(["tiles.hedge.cost=2,inf", "units.guard.fov=90"]), tmp_path / "out.csv"
    result = sweep(pact, vary, seeds=2, swap_sides=True, workers=1, out=out)
    for summary in result.summaries:
        assert [team.wins for team in summary.teams.values()] == [4, 0, 4, 0]
        assert (summary.teams["=green"].win_rate.value, summary.teams["folk"].win_rate) == (1, None)
    assert {row["winners"] for row in read_cells(out)} == {"blue + =green"}
    assert rerun_hash(result.rows[-1].command) == result.rows[-1].outcome.hash
    assert sweep(pact, vary, seeds=2, swap_sides=True, workers=1, out=out) == result
    plot_rates(result, tmp_path / "rates.png")
    plot_deaths(result, tmp_path / "deaths.png")


def test_run_names_every_winner(pact):
    text, data = (CliRunner().invoke(app, ["run", str(pact), *more]).stdout for more in ([], ["--json"]))
    assert "blue and =green win by elimination" in text
    assert "folk (neutral)" in text
    assert json.loads(data)["winners"] == ["blue", "=green"]


def test_a_side_swaps_whole_with_its_facing_and_neutrals_stay(pact):
    more = {
        "threats": [{"at": [0, 0], "weapon": {}, "team": team} for team in ("=green", "folk")],
        "objectives": [{"area": [4, 2, 1, 1], "teams": ["red"]}],
    }
    spec = swapped(pact, more)
    assert [(team.squads[0].area, team.squads[0].facing) for team in spec.teams.values()] == [
        ((8, 2, 2, 2), None),
        ((0, 2, 1, 2), "east"),
        ((8, 2, 2, 2), None),
        ((4, 0, 1, 1), None),
    ]
    assert ([threat.team for threat in spec.threats], spec.objectives[0].teams) == (["red", "folk"], ["blue", "=green"])


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ({"teams.red.squads": [{"unit": "boat", "area": [10, 0, 2, 2]}]}, "a 'guard' can stand nowhere in"),
        ({"objectives": [{"area": [4, 2, 1, 1], "teams": ["blue"]}]}, "only part of the alliance of 'blue'"),
        ({"teams.folk.neutral": False}, "this scenario has 3"),
    ],
)
def test_a_swap_that_would_be_wrong_is_refused(pact, overrides, words):
    with pytest.raises(DefiladeError, match=f"cannot swap sides: .*{words}"):
        swapped(pact, overrides)


def test_the_fingerprint_covers_a_file_of_heights(pact, tmp_path):
    prints = []
    for top in (0.1, 0.2):
        np.save(tmp_path / "hill.npy", top * np.eye(4, 12))
        prints.append(fingerprint(make_plan(pact, {}, {"map.heights": "hill.npy"}, swap_sides=False)))
    assert difference(*prints) == "another scenario, map or script"


def test_another_engine_is_named_before_what_follows_from_it():
    assert difference("sweep-a-b-c-d", "sweep-a-x-y-d") == "another engine version"


def test_relief_can_be_varied(pact):
    hills = {"map": {"generate": {"kind": "hills", "width": 12, "height": 8, "density": 0}}}
    plan = make_plan(pact, parse_variations(["map.generate.relief=0.5,1"]), hills, swap_sides=False)
    low, high = (np.ptp(arm.scenario.terrain.heights) for arm in plan.arms.values())
    assert 0 < low < high
