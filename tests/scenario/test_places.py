"""Places that a map marks, and the cells on which squads start."""

import pickle
import re
from pathlib import Path

import pytest

import defilade as dl
from defilade.replay import record
from maps.ldtk_files import entities, entity, int_grid, level, write_ldtk

LETTERS = '''
max_ticks = 20
units.man = { weapon = {} }
teams.blue.squads = [{ unit = "man", area = "symbol:B", behaviour = "assault", goal = "symbol:X" }]
teams.red.squads = [{ unit = "man", area = "symbol:R" }]
threats = [{ at = "symbol:f" }]
objectives = [{ area = "symbol:X" }]
changes = [{ tick = 2, area = "symbol:+" }]
[map]
legend = { " " = "open", B = "open", R = "open", X = "open", f = "slow" }
rows = """
    BB  #  XX  R
     f  +  XX
    B f #      X
    """
'''
ENTITIES = """
max_ticks = 20
map = { file = "a.world", format = "LDtk", level = "One", walls = "layer:Walls" }
units.man = { weapon = {} }
teams.blue.squads = [{ unit = "man", area = "objects:Player", goal = "objects:Mob" }]
teams.red.squads = [{ unit = "man", area = "objects:Mob" }]
"""


def cells(sim, team):
    return sorted(map(tuple, sim.positions(team).tolist()))


def assert_survives_pickling_and_replays(scenario, folder):
    sim = dl.Simulation(scenario, seed=3)
    with record(sim, folder / "a.replay") as recorder:
        recorder.run()
    result = sim.run()
    assert dl.Simulation(pickle.loads(pickle.dumps(scenario)), seed=3).run() == result
    assert dl.Simulation.resume(folder / "a.replay", tick=1).run() == result


def test_letters_mark_places(tmp_path):
    scenario = dl.parse_scenario(LETTERS)
    sim = dl.Simulation(scenario)
    assert (cells(sim, "blue"), cells(sim, "red")) == ([(0, 0), (0, 2), (1, 0)], [(11, 0)])
    assert sim.unit("blue-1").goal == (7, 0)
    assert scenario.places.box("symbol:X") == (7, 0, 2, 2)
    assert scenario.places.middles("symbol:f") == [13, 26]
    assert_survives_pickling_and_replays(scenario, tmp_path)


def test_the_letters_of_the_docs_make_a_battle():
    page = (Path(__file__).parents[2] / "docs/guides/scenarios.md").read_text("utf-8")
    (text,) = [block for block in re.findall(r"```toml\n(.*?)```", page, re.DOTALL) if "symbol:" in block]
    assert cells(dl.Simulation(dl.parse_scenario(text)), "red") == [(14, 1), (15, 2)]


def test_entities_mark_places(tmp_path):
    listed = entities(entity("Player", 0, 0), entity("Mob", 32, 0), entity("Mob", 32, 16))
    layers = [listed, int_grid("Walls", [[0, 1, 0], [0, 0, 0]])]
    file = write_ldtk(tmp_path / "a.world", level("One", layers), level("Two", []))
    scenario = dl.parse_scenario(ENTITIES, file=tmp_path / "fight.toml")
    file.unlink()
    assert cells(dl.Simulation(scenario), "red") == [(2, 0), (2, 1)]
    assert_survives_pickling_and_replays(scenario, tmp_path)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("map.threshold", 0, "map.threshold: this key means nothing with rows"),
        ("map.floor", "layer:*", "map.floor: this key means nothing with rows"),
        ("map.format", "png", "'text' or 'csv'"),
        ("objectives.area", "symbol:Z", r"matches no cell.*symbol:B \(3\)"),
    ],
)
def test_mistakes(key, value, message):
    with pytest.raises(dl.DefiladeError, match=message):
        dl.parse_scenario(LETTERS, {key: value})


def starts(scenario, seed):
    return [x + y * scenario.terrain.width for x, y in dl.Simulation(scenario, seed).positions("blue").tolist()]


def test_starts_follow_a_change_to_the_scenarios_terrain():
    scenario = dl.parse_scenario(LETTERS, {"teams.blue.squads.count": 1})
    assert len({starts(scenario, seed)[0] for seed in range(30)}) == 3
    scenario.terrain.set((0, 0, 2, 1), "wall")
    assert {starts(scenario, seed)[0] for seed in range(30)} == {24}


def test_squads_with_overlapping_areas_never_share_a_cell():
    squads = [{"unit": "man", "area": [x, 0, 3, 1], "count": 2} for x in (0, 1)]
    scenario = dl.parse_scenario(LETTERS, {"teams.blue.squads": squads})
    for seed in range(30):
        assert sorted(starts(scenario, seed)) == [0, 1, 2, 3]
