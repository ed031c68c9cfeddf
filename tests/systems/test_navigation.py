import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, squad, trail

HAZARD = {"at": [20, 10], "strength": 6, "radius": 5, "damage": 5}


def crossing(behaviour="move", count=6, **keys):
    return battle(field(41, 21), blue=[squad("rifleman", (0, 7, 6, 7), count, behaviour, goal=[38, 10])], **keys)


@pytest.mark.parametrize("count", [6, 40])
def test_a_heat_weight_takes_a_squad_round_a_hazard_that_it_would_walk_through(count):
    careful, blind = (
        crossing(count=count, heat_weight=weight, threats=[HAZARD]).run().teams["blue"] for weight in (4, 0)
    )
    assert blind["damage_taken"] > 20 * count
    assert careful["damage_taken"] < 1 * count


def test_a_route_is_replanned_when_a_hazard_comes_and_when_it_goes():
    late = crossing(count=1, threats=[HAZARD | {"starts": 25}]).run()
    assert late.teams["blue"]["damage_taken"] < 1
    wide = HAZARD | {"radius": 10}
    stays, goes = (crossing(count=1, threats=[wide | keys]).run().ticks for keys in ({}, {"ends": 6}))
    assert goes < stays - 8


def test_a_route_is_replanned_when_an_enemy_comes_into_view():
    sim = battle(
        field(61, 25), blue=[squad("walker", (0, 12), 1, "move", goal=[60, 12])], red=[squad("post", (30, 12))]
    )
    cells = np.array(trail(sim, "blue-1", 400))
    assert (cells[:15, 1] == 12).all()
    assert np.hypot(*(cells - (30, 12)).T).min() >= 5
    assert cells[-1].tolist() == [60, 12]


@pytest.mark.parametrize("behaviour", ["move", "assault"])
def test_a_unit_waits_at_a_shut_door_until_it_opens(behaviour):
    sim = battle(
        "....+....",
        blue=[squad("walker", (0, 0), 1, behaviour, goal=[8, 0])],
        changes=[{"tick": 90, "area": [4, 0, 1, 1]}],
    )
    assert advance(sim, 89).unit("blue-1").position == (3, 0)
    assert sim.run().reason == "done"
    assert sim.unit("blue-1").position == (8, 0)


def test_a_wall_that_drops_is_walked_round_and_never_closes_on_a_unit():
    sim = battle(field(9, 3), blue=[squad("walker", (0, 0), 1, "move", goal=[8, 0])])
    advance(sim, 9).set_tile((2, 0, 3, 1), "wall")
    sim.step()
    assert str(sim.terrain).splitlines()[0] == "...##...."
    assert sim.run().reason == "done"
    assert str(sim.terrain).splitlines()[0] == "..###...."


def test_a_small_budget_slows_planning_and_starves_no_one():
    rows = str(dl.generate_map("town", 60, 40, seed=2))
    goal = np.argwhere(dl.generate_map("town", 60, 40, seed=2).walkable)[-1, ::-1].tolist()
    squads = [squad("walker", (0, 0, 20, 40), 20, "move", goal=goal)]
    sim = battle(rows, blue=squads, rules={"path_budget": 60}, max_ticks=3000)
    work = advance(sim, 20).battle.state.work
    assert 0 < work.searches < 20
    assert work.expanded < 60 * 20 + 2400
    assert sim.run().reason == "done"


def test_a_large_squad_shares_one_field_and_a_small_one_searches():
    small, large = (advance(crossing(count=count), 1).battle.state.work for count in (6, 40))
    assert (small.searches, small.fields) == (6, 0)
    assert (large.searches, large.fields) == (0, 1)


def test_move_needs_no_goal_if_it_is_told_where_to_go_in_a_scenario_or_a_command():
    told, assigned = (
        battle(field(9, 3), blue=[squad("walker", (0, 0), **keys)])
        for keys in ({"behaviour": "move", "params": {"to": [8, 2]}}, {})
    )
    assigned.assign("blue", "move", params={"to": (8, 2)})
    assert [advance(sim, 60).unit("blue-1").position for sim in (told, assigned)] == [(8, 2), (8, 2)]
