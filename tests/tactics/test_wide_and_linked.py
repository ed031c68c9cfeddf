"""Queries in battles that have links and wide units."""

import pytest

import defilade as dl
from battles import battle, squad

FIELD = "\n".join(["." * 60] * 40)
BOMB = {"range": 8, "fuse": 5, "damage": 60, "splash": 2}
TYPES = {"man": {"weapon": {"range": 2}, "weapons": {"bomb": BOMB}}, "ogre": {"size": 2, "weapon": {"range": 1}}}


def passing(unit, *query):
    return {each.point: each.score for each in unit.explain(dl.Query(*query)).candidates if each.score is not None}


@pytest.mark.parametrize("is_ordered", [False, True])
def test_a_query_that_is_in_use_has_room_for_the_cells_beyond_a_new_link(is_ordered):
    sim = battle(FIELD, units=TYPES, blue=[squad("man", (3, 3))], red=[squad("man", (3, 39))])
    query = dl.Query(dl.reachable(2), -dl.distance_to((51, 30)) * dl.health())
    if is_ordered:
        sim.order("blue-1", dl.hold(query))
    assert sim.unit("blue-1").best(query) == (5, 3)
    for x in range(10, 60, 5):
        sim.terrain.link((3, 3), (x, 30), cost=0.5)
    assert sim.unit("blue-1").best(query) == (51, 30)


def test_a_wide_unit_takes_no_cell_from_which_it_would_cover_a_friend():
    sim = battle(
        FIELD, units=TYPES, blue=[squad("ogre", (3, 3, 2, 2)), squad("man", (7, 4))], red=[squad("man", (3, 39))]
    )
    sim.order("blue-2", dl.move((50, 4)))  # so that its claim is elsewhere
    sim.step()
    cells = passing(sim.unit("blue-1"), dl.ring((7, 4), 0, 1.5))
    assert cells.keys() == {(8, 3), (8, 4), (8, 5), (7, 5), (6, 5)}


def test_a_wide_enemy_threatens_from_its_nearest_cell_and_counts_once_to_a_grenade():
    sim = battle(FIELD, units=TYPES, blue=[squad("man", (12, 3))], red=[squad("ogre", (5, 3, 2, 2))])
    sim.step()
    unit = sim.unit("blue-1")
    threats = passing(unit, dl.points([(x, 4) for x in (1, 2, 9, 10)]), dl.threatened(2))
    assert threats == {(1, 4): 0, (2, 4): 1, (9, 4): 1, (10, 4): 0}
    assert passing(unit, dl.reachable(0), dl.best_throw("bomb")) == {(12, 3): 60}
