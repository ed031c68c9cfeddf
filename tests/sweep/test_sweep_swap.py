import json

import pytest

from defilade.errors import DefiladeError
from defilade.scenario.scenario import squads_of
from defilade_tools.sweep import sweep
from defilade_tools.sweep.plan import make_plan
from sweep.sweep_scenes import DUEL, rerun_hash, write_duel


def swapped(scenario, overrides=None):
    plan = make_plan(scenario, {}, overrides or {}, swap_sides=True)
    return plan.arms[0, True].scenario, "\n".join(plan.notes)


def places(scenario):
    return [(squad.area, squad.goal) for _, squad in squads_of(scenario.spec)]


def test_teams_exchange_areas_and_goals(tmp_path):
    scenario, _ = swapped(write_duel(tmp_path))
    assert places(scenario) == [((10, 0, 2, 4), (1, 2)), ((0, 0, 2, 4), (10, 2))]
    assert [squad.behaviour for _, squad in squads_of(scenario.spec)] == ["charge", "assault"]


def test_swapping_cancels_the_advantage_of_a_side(tmp_path):
    fire = {"threats": [{"at": [0, 2], "damage": 1000, "radius": 3}]}
    (summary,) = sweep(write_duel(tmp_path), overrides=fire, seeds=5, swap_sides=True, workers=1).summaries
    assert [team.wins for team in summary.teams.values()] == [5, 5]


@pytest.mark.parametrize(
    "name", ["ambush", "big_battle", "flank", "kite", "minefield", "overwatch", "two_doors", "waves"]
)
def test_bundled_scenarios_swap_and_keep_their_forces(name):
    written, other = (arm.scenario for arm in make_plan(name, {}, {}, swap_sides=True).arms.values())
    assert other.counts == written.counts
    assert [goal is None for _, goal in places(other)] == [goal is None for _, goal in places(written)]
    first, second = written.spec.teams
    for team, rival in ((first, second), (second, first)):
        taken, given = other.spec.teams[team].squads[0].area, written.spec.teams[rival].squads[0].area
        assert set(written.places.cells(given)) <= set(written.places.cells(taken))


def test_a_small_area_grows_and_a_missing_goal_is_the_old_start(tmp_path):
    red = {"unit": "rifleman", "area": [6, 1, 1, 1]}
    scenario, notes = swapped(write_duel(tmp_path), {"teams.red.squads": [red]})
    assert places(scenario) == [((6, 1, 2, 1), (0, 1)), ((0, 0, 2, 4), None)]
    assert "blue needs more room" in notes


def test_points_turrets_and_objectives_go_with_the_side(tmp_path):
    overrides = {
        "teams.*.squads.0.behaviour": "patrol",
        "teams.blue.squads.0.params": {"points": [[9, 0]], "pause": 3},
        "threats": [{"at": [0, 0], "weapon": {}, "team": "blue"}],
        "objectives": [{"area": [9, 0, 2, 2], "teams": ["blue"]}],
    }
    scenario, notes = swapped(write_duel(tmp_path), overrides)
    assert "teams.blue.squads.0.params.points stays" in notes
    assert (scenario.spec.threats[0].team, scenario.spec.objectives[0].teams) == ("red", ["red"])
    scenario, _ = swapped(write_duel(tmp_path), overrides | {"teams.red.squads.0.params.points": [[2, 0]]})
    assert scenario.arguments == [{"points": [(2, 0)], "pause": 3}, {"points": [(9, 0)]}]


def test_map_rules_swap_without_changing_head_counts(tmp_path):
    spots = [("west", 0), ("west", 1), ("west", 2), ("east", 7)]
    objects = [{"id": x + 1, "name": name, "x": x + 0.5, "y": 0.5, "point": True} for name, x in spots]
    level = {
        "orientation": "orthogonal",
        "width": 8,
        "height": 1,
        "tilewidth": 1,
        "tileheight": 1,
        "tilesets": [{"firstgid": 1, "name": "tiles", "tilecount": 1}],
    }
    wall = {"type": "tilelayer", "name": "walls", "width": 8, "height": 1, "data": [0, 0, 0, 1, 0, 0, 0, 0]}
    level["layers"] = [wall, {"type": "objectgroup", "name": "spots", "objects": objects}]
    (tmp_path / "level.tmj").write_text(json.dumps(level))
    overrides = {
        "map": {"file": "level.tmj", "walls": "layer:walls"},
        "teams.blue.squads": [{"unit": "rifleman", "area": "objects:west"}],
        "teams.red.squads": [{"unit": "rifleman", "area": "objects:east"}],
    }
    scenario, _ = swapped(write_duel(tmp_path), overrides)
    assert scenario.counts == [3, 1]
    assert places(scenario) == [((5, 0, 3, 1), None), ("objects:west", None)]


def test_what_cannot_swap_is_refused(tmp_path):
    with pytest.raises(DefiladeError, match="cannot swap sides: it needs exactly two teams"):
        swapped("capture")
    text = DUEL.replace('map.file = "field.txt"', 'map.rows = "..........#."').replace("2, 4]", "2, 1]")
    cell = {"teams.red.squads": [{"unit": "rifleman", "area": [11, 0, 1, 1]}], "teams.blue.squads.0.goal": [5, 0]}
    with pytest.raises(DefiladeError, match="cannot swap sides: there is no room for 2 units"):
        swapped(write_duel(tmp_path, text), cell)


def test_reinforcements_keep_their_name_and_time_and_need_no_room(tmp_path):
    late = {"unit": "rifleman", "count": 40, "area": [0, 0, 1, 1], "arrives": 9, "name": "the rest"}
    scenario, notes = swapped(write_duel(tmp_path), {"teams.blue.squads": [late]})
    (squad,) = scenario.spec.teams["blue"].squads
    assert (squad.name, squad.arrives, squad.area, "blue needs" in notes) == ("the rest", 9, (10, 0, 2, 4), False)


def test_a_team_with_no_squads_cannot_swap(tmp_path):
    with pytest.raises(DefiladeError, match="cannot swap sides: the team 'red' has no squads"):
        swapped(write_duel(tmp_path), {"teams.red.squads": []})


def test_a_varied_goal_is_swapped_too_and_every_row_reruns(tmp_path):
    vary = {"teams.blue.squads.0.goal": [(9, 0), (9, 3)]}
    result = sweep(write_duel(tmp_path / "it's $HOME"), vary, seeds=2, swap_sides=True, workers=1)
    assert places(result.plan.arms[1, True].scenario) == [((10, 0, 2, 4), (1, 2)), ((0, 0, 2, 4), (9, 3))]
    assert [rerun_hash(row.command) for row in result.rows] == [row.outcome.hash for row in result.rows]
