import numpy as np
import pytest
from scipy.stats import binomtest

import defilade as dl
from defilade_tools.sweep import plot_deaths, sweep
from defilade_tools.sweep.new_maps import new_map
from defilade_tools.sweep.plan import make_plan
from sweep.sweep_scenes import SCRIPT, read_cells, rerun_hash

CAVES = """
max_ticks = 200
map.generate = { kind = "caves", width = 24, height = 16, seed = 5, mirror = "x" }
units.rifleman.weapon = { range = 6, damage = 50 }
teams.blue.squads = [{ unit = "rifleman", count = 3, area = [1, 1, 2, 2], behaviour = "rush", goal = [22, 1] }]
teams.red.squads = [{ unit = "rifleman", count = 3, area = [21, 1, 2, 2], behaviour = "assault", goal = [1, 1] }]
threats = [{ at = [8, 0], strength = 1, radius = 2 }]
"""


def write(folder, text=CAVES):
    (folder / "caves.toml").write_text(text)
    return folder / "caves.toml"


@pytest.mark.parametrize("blue", ["blue", '"a.b"'])
def test_every_battle_reruns_by_its_command_and_the_file_resumes(tmp_path, blue):
    file, out = write(tmp_path, CAVES.replace("teams.blue", f"teams.{blue}")), tmp_path / "out.csv"
    options = {"vary": {"map.generate.kind": ["caves", "hills"]}, "swap_sides": True, "out": out, "new_maps": True}
    sweep(file, seeds=2, **options)
    result = sweep(file, seeds=3, **options)
    assert result == sweep(file, seeds=3, workers=1, **options | {"out": None})
    assert not result.failures and any(row.outcome.moved for row in result.rows)
    assert [rerun_hash(row.command) for row in result.rows] == [row.outcome.hash for row in result.rows]
    assert [row["map_seed"] for row in read_cells(out)] == [*"556677" * 2]
    with pytest.raises(dl.DefiladeError, match="other settings"):
        sweep(file, seeds=3, **options | {"vary": {"map.generate.kind": ["hills", "caves"]}})


def test_places_move_no_further_than_they_must_and_stay_mirrored(tmp_path):
    arm = make_plan(write(tmp_path), {}, {}, swap_sides=False, new_maps=True).arms[0, False]
    moved = set()
    for seed in range(25):
        fitted = new_map(arm.scenario, arm.first_map, seed)
        spec, terrain = fitted.scenario().spec, dl.generate_map("caves", 24, 16, seed=5 + seed, mirror="x")
        assert (fitted.terrain.tiles == terrain.tiles).all()
        (blue,), (red,) = (team.squads for team in spec.teams.values())
        x, y, width, height = blue.area
        assert (red.area, red.goal) == ((24 - x - width, y, width, height), (23 - blue.goal[0], blue.goal[1]))
        cells = np.argwhere(terrain.walkable)[:, ::-1]
        for now, written in ((blue.goal, (22, 1)), (spec.threats[0].at, (8, 0))):
            assert np.square(np.subtract(now, written)).sum() == np.square(cells - written).sum(axis=1).min()
        assert (blue.area == (1, 1, 2, 2)) == (terrain.walkable[1:3, 1:3].sum() >= 3)
        moved |= {key.rpartition(".")[2] for key in fitted.moved}
    assert moved == {"area", "goal", "at"}


def test_each_map_is_one_trial_of_the_interval(tmp_path):
    result = sweep(write(tmp_path), seeds=20, new_maps=True)
    blue = result.summaries[0].teams["blue"]
    assert 0 < blue.wins < 20
    assert blue.win_rate[1:] == pytest.approx(binomtest(blue.wins, 20).proportion_ci(method="wilson"))
    assert "pooled over 20 maps" in result._repr_html_()
    plot_deaths(result, tmp_path / "deaths.svg")
    assert "on all the maps" in (tmp_path / "deaths.svg").read_text("utf-8")


def test_a_failed_script_has_a_command_that_fits_its_map(tmp_path):
    (tmp_path / "tactics.py").write_text(SCRIPT.replace("yield dl.advance(unit.goal)", "yield 1 / 0"))
    file = write(tmp_path, 'scripts = ["tactics.py"]' + CAVES.replace("rush", "charge"))
    (row,) = sweep(file, seeds=1, workers=1, new_maps=True).failures
    with pytest.raises(dl.ScriptError, match="ZeroDivisionError"):
        rerun_hash(row.command)


def test_a_map_with_no_room_fails_its_battle(tmp_path):
    crowd = {"teams.*.squads.0.count": 180, "teams.blue.squads.0.area": [0, 0, 12, 16]}
    crowd["teams.red.squads.0.area"] = [12, 0, 12, 16]
    (row,) = sweep(write(tmp_path), overrides=crowd, seeds=1, new_maps=True).failures
    assert "on map 5: there is no room for teams." in row.outcome.error


def test_the_map_must_be_a_generated_one():
    with pytest.raises(dl.DefiladeError, match="needs a generated one"):
        sweep("ambush", new_maps=True)
    town = {"map": {"generate": {"kind": "town", "width": 60, "height": 40}}, "max_ticks": 5}
    assert not sweep("ambush", overrides=town, seeds=3, new_maps=True).failures
