"""The layer of regions."""

import numpy as np

import defilade as dl
from defilade.replay import Recorder
from defilade_tools.viewer.offscreen import picture
from defilade_tools.viewer.scene import Scene
from defilade_tools.viewer.view import View
from viewer.battles import run

SIZE, CELL, CORNER = (488, 248), 20, 4
ROWS = "\n".join("." * 11 + ("." if y in (5, 6) else "#") + "." * 12 for y in range(12))
HALLS = f"""
map.rows = '''\n{ROWS}'''
units.guard = {{ sight = 3 }}
teams.blue.squads = [{{ unit = "guard", area = [0, 0, 1, 1] }}]
teams.red.squads = [{{ unit = "guard", area = [23, 11, 1, 1] }}]
"""


def halls():
    """Two, whose doorway gets a door at tick 3."""
    recorder = Recorder(dl.Simulation(dl.parse_scenario(HALLS)))
    run(recorder, 2)
    recorder.sim.set_tile((11, 5, 1, 2), "door")
    return run(recorder, 2)


def card(scene, tick, cell, **options):
    pointer = complex(*(CORNER + CELL * (each + 0.5) for each in cell))
    scene.compose(View(scene.replay, tick, panels="none", pointer=pointer, **{"layer": "regions"} | options), SIZE)
    return dict(scene.cell_values)


def test_the_layer_paints_the_map_of_its_tick(gl):
    replay = halls()
    plain, before, after = (
        picture(replay, tick, SIZE, layer=layer, panels="none").astype(int)[CORNER + 10 :: CELL, CORNER + 10 :: CELL]
        for tick, layer in ((1, "none"), (1, "regions"), (4, "regions"))
    )
    assert abs(before[3, 3] - before[9, 8]).max() < 8 < abs(before[3, 3] - before[3, 18]).max()
    assert abs(before[3, 3] - plain[3, 3]).max() > 20 and np.array_equal(before[2, 11], plain[2, 11])
    assert before[5, 11].min() > 150 and after[5, 11, 0] > 2 * after[5, 11, 1]


def test_the_card_follows_the_tick_the_layer_and_what_the_team_believes():
    scene = Scene(halls())
    assert card(scene, 1, (11, 5))["choke 1–2"] == card(scene, 4, (11, 5))["shut door 1–2"] == "2 wide"
    assert "choke 1–2" in card(scene, 4, (11, 5), belief=True)
    assert (card(scene, 4, (20, 2))["region"], card(scene, 4, (20, 2))["its area"]) == ("2", "144")
    assert "region" not in card(scene, 4, (20, 2), layer="threat")


def test_a_plugins_layer_of_the_same_name_takes_its_place():
    replay = halls()
    own = {"own_layers": ("regions",), "own_layer": lambda *_: np.full((12, 24), 7.0)}
    assert card(Scene(replay), 4, (3, 3), **own)["regions"] == "7"
    assert View(replay, 4, **own).layers.count("regions") == 1
