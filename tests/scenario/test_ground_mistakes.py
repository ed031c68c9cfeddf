"""Tiles, heights, alliances and weapons: what a file may say, and what it is told when it is wrong."""

import pickle
import re

import numpy as np
import pytest
from PIL import Image

import defilade as dl

GOOD = """\
tiles.hedge = { symbol = "H", cost = 3, blocks_sight = true }
[map]
rows = '''
..H~~.
..+~~.
'''
heights = [
    [0, 0, 0.5, 0, 0, 0],
    [0, 0, 0.5, 0, 0, 1],
]
[units.boat]
costs = { water = 1, open = inf }
[units.guard]
fov = 90
opens = ["door"]
weapon = { ammo = 5, reload = 45 }
weapons.smoke = { smoke = 40 }
[teams.blue]
allies = ["green"]
squads = [{ unit = "guard", area = [0, 0, 2, 2], facing = "east", goal = [2, 1] }]
[teams.green]
squads = [{ unit = "boat", area = [2, 0, 3, 2], count = 2 }]
[teams.white]
neutral = true
squads = []
[[changes]]
tick = 5
area = [0, 0, 1, 1]
to = "hedge"
"""
INLINE = GOOD[GOOD.index("heights") : GOOD.index("[units.boat]")]


def load(tmp_path, text, **keys):
    (tmp_path / "fight.toml").write_bytes(text.encode())
    return dl.load_scenario(tmp_path / "fight.toml", **keys)


def fate(scenario):
    return dl.Simulation(scenario).run(ticks=9) or dl.Simulation(scenario).state_hash()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"H",', '"HH",', "line 1: tiles.hedge.symbol: 'HH' is not one character"),
        ('"H",', '"#",', "line 1: tiles.hedge.symbol: '#' is the symbol of 'wall' too"),
        ("cost = 3", "cost = 0", "line 1: tiles.hedge.cost: 0 is not allowed"),
        ("cost = 3", "cost = nan", "line 1: tiles.hedge.cost: nan is not allowed"),
        ("cost = 3", 'colour = "green"', "line 1: tiles.hedge.colour: 'green' is not a colour"),
        ("cost = 3", 'opens_to = "opn"', "line 1: tiles.hedge.opens_to: unknown tile 'opn'; did you mean 'open'?"),
        ("blocks_sight", "block_sight", "line 1: tiles.hedge.block_sight: unknown key"),
        ("..H~~.", "..F~~.", "map.rows: "),
        ("water = 1", "watr = 1", "line 12: units.boat.costs.watr: unknown tile 'watr'; did you mean 'water'?"),
        ('["door"]', '["hedge"]', "line 15: units.guard.opens: the tile 'hedge' does not open"),
        ('to = "hedge"', 'to = "hedg"', "line 29: changes[0].to: unknown tile 'hedg'"),
        ("[2, 0, 3, 2]", "[0, 0, 2, 2]", "line 22: teams.green.squads[0].area: [0, 0, 2, 2] has 0 open cells that its"),
        ("count = 2", "goal = [1, 0]", "line 22: teams.green.squads[0].goal: [1, 0] is on open ground; the nearest"),
        ("0, 0, 1],", "0, 1],", "line 9: map.heights[1]: this row has 5 heights, and the first has 6"),
        ("    [0, 0, 0.5, 0, 0, 1],\n", "", "line 7: map.heights: the heights are 6×1, and must be 6×2"),
        ("0, 0, 1],", "0, 0, nan],", "line 7: map.heights: the height at (5, 1) is nan"),
        ("0, 0, 1],", '0, 0, "high"],', "line 9: map.heights[1][5]: "),
        ("0.5, 0, 0, 1]", "5, 0, 0, 1]", "line 20: teams.blue.squads[0].goal: [2, 1] is out of the squad's reach"),
        (INLINE, "heights = []\n", "line 7: map.heights: "),
        (INLINE, 'heights = "gone.png"\n', "line 7: map.heights: "),
        (INLINE, "height_scale = 2\n", "line 7: map.height_scale: this key means nothing without heights"),
        ('["green"]', '["gren"]', "line 19: teams.blue.allies: unknown team 'gren'; did you mean 'green'?"),
        ('["green"]', '["blue"]', "line 19: teams.blue.allies: 'blue' cannot be its own ally"),
        ('["green"]', '["white"]', "line 19: teams.blue.allies: 'white' is neutral, so it can have no allies"),
        ('["green"]', '"green"', "line 19: teams.blue.allies: "),
        ("neutral = true", 'neutral = true\nallies = ["blue"]', "line 25: teams.white.allies: 'white' is neutral"),
        ('"east"', '"up"', "line 20: teams.blue.squads[0].facing: unknown value 'up'"),
        ("fov = 90", "fov = 400", "line 14: units.guard.fov: 400 is not allowed"),
        ("ammo = 5", "min_range = 9", "line 16: units.guard.weapon.min_range: 9 is beyond its range"),
        ("smoke = 40", "smoke = 40, heal = 3", "line 17: units.guard.weapons.smoke.smoke: a weapon has one effect"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, message):
    assert GOOD.count(old) == 1
    with pytest.raises(dl.DefiladeError, match=re.escape(message)) as error:
        load(tmp_path, GOOD.replace(old, new))
    assert " line " in str(error.value)


def test_letter_case_and_line_ends_change_nothing(tmp_path):
    shouted = GOOD
    for word in ('"green"', '"door"', '"east"', '"hedge"', "water =", "fov", "allies", "blocks_sight"):
        shouted = shouted.replace(word, word.upper())
    assert fate(load(tmp_path, "\ufeff" + shouted.replace("\n", "\r\n"))) == fate(load(tmp_path, GOOD))


def test_heights_from_a_file_are_the_same_and_travel_with_the_scenario(tmp_path):
    inline = load(tmp_path, GOOD)
    Image.fromarray((inline.terrain.heights * 1024).astype(np.uint16)).save(tmp_path / "hill.png")
    filed = load(tmp_path, GOOD.replace(INLINE, f'heights = "hill.png"\nheight_scale = {1 / 1024}\n'))
    assert tmp_path / "hill.png" in filed.files
    (tmp_path / "hill.png").unlink()
    assert np.array_equal(pickle.loads(pickle.dumps(filed)).terrain.heights, inline.terrain.heights)


def test_heights_alone_make_a_map_of_open_ground():
    scenario = dl.parse_scenario("map.heights = [[0, 1, 2]]\nunits.a = {}\nteams.blue.squads = []")
    assert (str(scenario.terrain), scenario.terrain.heights.tolist()) == ("...", [[0, 1, 2]])


def test_the_new_keys_can_be_overridden(tmp_path):
    scenario = load(tmp_path, GOOD, overrides={"tiles.hedge.cost": 7, "units.guard.weapons.smoke.range": 2})
    assert (scenario.terrain.tileset["hedge"].cost, scenario.spec.units["guard"].weapons["smoke"].range) == (7, 2)
