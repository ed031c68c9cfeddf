"""Links, and units that are wider than a cell."""

import itertools

import numpy as np
import pytest

import defilade as dl
from defilade.replay import Recorder
from defilade_tools.viewer.palette import LINK
from defilade_tools.viewer.scene import Scene
from defilade_tools.viewer.sprites import COLOUR, HALF_SIZE, SHAPE, Shape
from defilade_tools.viewer.view import View
from viewer.battles import run

SIZE, CELL, CORNER = (488, 248), 20, 4
ROWS = "\n".join(["." * 11 + "#" + "." * 12] * 12)
FLOORS = f"""
map.rows = '''\n{ROWS}'''
units.scout = {{ speed = 0.5 }}
units.ogre = {{ size = 3, fov = 90, sight = 4 }}
teams.blue.squads = [{{ unit = "scout", area = [8, 1, 1, 1], behaviour = "stand" }}]
teams.red.squads = [{{ unit = "ogre", area = [3, 6, 3, 3], behaviour = "stand" }}]
"""


def floors():
    return Recorder(dl.Simulation(dl.parse_scenario(FLOORS)))


def pixel(x, y):
    return complex(CORNER + CELL * (x + 0.5), CORNER + CELL * (y + 0.5))


def drawn(scene, tick, **options):
    return scene.compose(View(scene.replay, tick, panels="none", **options), SIZE)


def test_a_wide_unit_is_drawn_over_its_cells_and_picked_by_each():
    scene = Scene(run(floors(), 1))
    board = drawn(scene, 1).board
    scout, ogre = board[board[:, SHAPE] == Shape.UNIT]
    assert (complex(*scout[:2]), complex(*ogre[:2])) == (pixel(8, 1), pixel(4, 7))
    assert ogre[HALF_SIZE] == pytest.approx(3 * scout[HALF_SIZE])
    for x, y in itertools.product(range(1, 8), range(4, 11)):
        drawn(scene, 1, pointer=pixel(x, y))
        is_on_it = 3 <= x < 6 and 6 <= y < 9
        assert (scene.unit_at(pixel(x, y)) == "red-1") == ("red-1" in dict(scene.cell_values)) == is_on_it


def test_a_wide_units_cone_is_cut_to_what_any_of_its_cells_sees():
    recorder = floors()
    recorder.sim.set_tile((6, 5, 1, 3), "wall")  # only its bottom row looks past this
    (cone,), views = drawn(Scene(run(recorder, 1)), 1).cones
    assert complex(*cone[:2]) == pixel(4, 7)
    middle = len(views) // 2  # is its top left cell
    assert views[middle + 2, middle + 6] and not views[middle, middle + 4]


def test_links_are_drawn_while_they_last():
    recorder = floors()
    run(recorder, 1)
    recorder.sim.terrain.link((1, 1), (20, 1))
    recorder.sim.terrain.link((1, 10), (20, 10), one_way=True)
    run(recorder, 2)
    recorder.sim.terrain.unlink((1, 1), (20, 1))
    scene = Scene(run(recorder, 2))

    def entrances(tick):
        board = drawn(scene, tick).board
        arrows = board[(board[:, SHAPE] == Shape.ARROW) & np.isclose(board[:, COLOUR], LINK).all(axis=1)]
        return {complex(*each[:2]) for each in arrows}

    assert entrances(3) == {pixel(1, 1), pixel(20, 1), pixel(1, 10)}
    assert (entrances(0), entrances(5)) == (set(), {pixel(1, 10)})


@pytest.mark.parametrize("far_end", [12, 22])
def test_a_unit_that_takes_a_link_is_never_drawn_between_its_ends(far_end):
    recorder = floors()
    recorder.sim.terrain.link((10, 1), (far_end, 1))
    recorder.sim.order("blue-1", dl.move((far_end, 3)))
    scene, places = Scene(run(recorder, 20)), set()
    for tick, phase in itertools.product(range(21), (0.1, 0.5, 0.9)):
        drawn(scene, tick, glide=1, phase=phase)
        places.add(round((scene.picker.pixels[0].real - CORNER) / CELL - 0.5, 2))
    assert far_end in places and any(8 < x < 9 for x in places)
    assert not [x for x in places if 10 < x < far_end]
