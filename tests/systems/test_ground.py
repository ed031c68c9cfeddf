"""Tiles as data, ways of moving, heights and doors."""

import math

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, one_to_a_cell, squad, trail

TILES = {
    "hedge": {"symbol": "H", "cost": 3, "blocks_sight": True},
    "forest": {"symbol": "F", "sight_depth": 3, "cover": 0.5},
    "road": {"symbol": "=", "cost": 0.25},
    "glass": {"symbol": "G", "cost": math.inf, "blocks_shots": True},
    "gate": {"symbol": "g", "like": "door"},
}
UNITS = {
    "boat": {"speed": 1, "costs": {"water": 1, "open": math.inf}},
    "bird": {"speed": 1, "flies": True},
    "porter": {"speed": 1, "opens": ["door"]},
    "goat": {"speed": 1, "climb": 5},
    "marksman": {"weapon": {"accuracy": 1, "damage": 1, "cooldown": 1}},
    "dummy": {"health": 1e6},
}


def fight(rows, **keys):
    return battle(rows, tiles=TILES, units=UNITS, **keys)


def traveller(unit, start, goal):
    return [squad(unit, start, 1, "move", goal=list(goal))]


def ticks_to_cross(row, unit="runner", **keys):
    sim = fight(row, blue=traveller(unit, (0, 0), (len(row) - 1, 0)), **keys)
    while sim.unit("blue-1").position != (len(row) - 1, 0):
        assert advance(sim, 1).tick < 200
    return sim.tick


@pytest.mark.parametrize(("row", "ticks"), [(".....", 4), (".HHH.", 10), (".========", 2), (".,F.", 4)])
def test_a_tile_costs_its_time(row, ticks):
    assert ticks_to_cross(row) == ticks


def test_a_road_is_worth_a_detour():
    sim = fight("." * 21 + "\n" + field(21, 2) + "=" * 21, blue=traveller("walker", (0, 0), (20, 0)))
    assert (10, 3) in trail(sim, "blue-1", 80)
    assert sim.unit("blue-1").position == (20, 0)


def test_a_boat_starts_and_stays_on_water_while_a_bird_flies_straight():
    rows = ".~.#.~.\n.~.#.~.\n.~~~~~."
    blue = [squad("boat", (0, 0, 3, 1), 1, "move", goal=[5, 0]), *traveller("bird", (0, 1), (6, 1))]
    sim = fight(rows, blue=blue)
    (alone := sim.fork()).remove("blue-1")
    assert trail(alone, "blue-2", 12) == [(x, 1) for x in range(7)]
    way = trail(sim, "blue-1", 20)
    assert (way[0], way[-1]) == ((1, 0), (5, 0))
    assert {sim.terrain.tiles[y, x] for x, y in way} == {dl.Tile.WATER}
    assert sim.spawn("boat", team="blue", at=(0, 0)).position == (1, 0)


def test_a_boats_queries_offer_only_water():
    sim = fight(".~~.\n.~~.", blue=[squad("boat", (1, 0))])
    for source in (dl.reachable(5), dl.ring(dl.SELF, 0, 5)):
        offered = {each.point for each in sim.unit("blue-1").explain(dl.Query(source)).candidates}
        assert offered == {(1, 0), (2, 0), (1, 1), (2, 1)}


def test_a_cell_waits_to_close_only_on_a_unit_that_could_not_stand_in_it():
    sim = fight("~~.", blue=[squad("boat", (0, 0)), squad("bird", (1, 0))])
    sim.terrain.set((0, 0, 2, 1), "open")
    assert str(sim.terrain) == "~.."


def test_friends_who_move_differently_never_swap_onto_ground_that_they_cannot_enter():
    sim = fight("~~~..\n#####", blue=[*traveller("bird", (4, 0), (0, 0)), squad("boat", (2, 0))])
    for _ in range(40):
        one_to_a_cell(advance(sim, 1))


@pytest.mark.parametrize(
    ("row", "is_seen", "is_shot"),
    [("..H..", 0, 0), ("....H", 1, 1), (".FF.F", 1, 1), (".FFF.", 0, 0), ("..G..", 1, 0), ("..g..", 0, 0)],
)
def test_what_tiles_stop_is_the_same_both_ways(row, is_seen, is_shot):
    sim = advance(fight(row, blue=[squad("marksman", (0, 0))], red=[squad("marksman", (4, 0))]), 3)
    for team in ("blue", "red"):
        assert (len(sim.team(team).enemies), sim.figures()[team]["shots"] > 0) == (is_seen, is_shot)


def test_a_tile_that_can_be_entered_shields_those_in_it():
    sim = advance(fight("....F", blue=[squad("marksman", (0, 0))], red=[squad("dummy", (4, 0))]), 1000)
    assert sim.figures()["blue"]["hits"] == pytest.approx(500, abs=60)


def test_slopes_cost_time_and_cliffs_stop_all_but_climbers():
    assert ticks_to_cross(".....", heights=[[0, 0.5, 1, 1.5, 2]]) == 8
    heights = np.zeros((5, 7))
    heights[:4, 3] = 3
    for unit, crosses in (("runner", False), ("goat", True), ("bird", True)):
        sim = fight(field(7, 5), heights=heights, blue=traveller(unit, (0, 0), (6, 0)))
        sim.terrain.set((3, 4), "wall" if crosses else "open")
        way = trail(sim, "blue-1", 60)
        assert (way[-1], any(heights[y, x] for x, y in way)) == ((6, 0), crosses)


RIDGE = np.tile([0, 0, 0, 0.5, 1, 0.5, 0, 0, 0], (5, 1))


def test_a_crest_stops_shots_and_cools_the_ground_behind_it():
    sim = fight(field(9, 5), heights=RIDGE, blue=[squad("walker", (2, 2))], red=[squad("rifleman", (1, 2))])
    level = fight(field(9, 5), blue=[squad("walker", (2, 2))], red=[squad("rifleman", (1, 2))])
    exposure, heat = sim.team("blue").layer("exposure"), sim.team("blue").layer("threat")
    assert exposure[2].tolist() == [1] * 5 + [0] * 4
    assert np.array_equal(heat[2, :5], level.team("blue").layer("threat")[2, :5])
    assert (heat[2, 5:] < level.team("blue").layer("threat")[2, 5:] / 4).all()
    sim.move("blue-1", (6, 2))
    assert advance(sim, 30).figures()["red"]["shots"] == 0


ROOMS = "..#..\n..+..\n..#.."


def test_a_route_goes_through_a_door_that_the_unit_may_open_and_it_takes_two_steps_longer():
    sim = fight(ROOMS, blue=traveller("porter", (0, 1), (4, 1)))
    events = [event for _ in range(10) for event in advance(sim, 1).events if event.kind in ("opening", "terrain")]
    assert [(event.kind, event.tick) for event in events] == [("opening", 4), ("terrain", 5)]
    assert sim.unit("blue-1").position == (4, 1)
    assert ticks_to_cross("..+..", "porter") == ticks_to_cross(".....") + 2


@pytest.mark.parametrize(("unit", "rows"), [("runner", ROOMS), ("porter", ROOMS.replace("+", "g"))])
def test_a_door_stays_shut_to_the_rest(unit, rows):
    sim = advance(fight(rows, blue=traveller(unit, (0, 1), (4, 1))), 30)
    assert (sim.unit("blue-1").position[0], str(sim.terrain)) == (1, rows)


def test_a_crowd_gets_through_a_maze_of_doors_and_nobody_stands_in_a_shut_one():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        rows = "\n".join(".." + "".join(rng.choice(list("..+#"), 8)) + ".." for _ in range(5)) + "\n" + "+" * 12
        crowd = fight(rows, blue=[squad("porter", (0, 0, 2, 5), 6, "move", goal=[11, 2])], seed=seed)
        for _ in range(70):
            one_to_a_cell(advance(crowd, 1))
        assert crowd.positions("blue")[:, 0].min() >= 8


def test_the_order_opens_a_door_without_going_through():
    outcomes = []

    def knock(unit):
        for door in ((2, 1), (2, 1), (2, 0)):
            outcomes.append((yield dl.open_door(door)))

    sim = fight(ROOMS, blue=[squad("porter", (0, 0))])
    sim.assign("blue", knock)
    advance(sim, 10)
    assert outcomes == [dl.Event.DONE, dl.Event.DONE, dl.Event.FAILED]
    assert (sim.unit("blue-1").position[0], sim.terrain.tiles[1, 2]) == (1, dl.Tile.OPEN)


def test_any_tile_can_be_set_and_scheduled():
    sim = fight("....", blue=[squad("walker", (0, 0))], changes=[{"tick": 2, "area": [1, 0, 1, 1], "to": "Hedge"}])
    sim.set_tile((2, 0), "road")
    sim.terrain.set((3, 0), "glass")
    assert str(advance(sim, 2).terrain) == ".H=G"
    assert [event.tile for event in sim.events if event.kind == "terrain"] == ["hedge"]


@pytest.mark.parametrize(
    ("row", "costs"), [("~" * 11 + "." * 7, {"water": 1, "open": math.inf}), ("." * 11 + "~~~....", {})]
)
def test_a_hunter_that_has_seen_all_its_own_ground_looks_across_the_water(row, costs):
    units = {"hunter": {"costs": costs, "weapon": {}}}
    blue, red = [squad("hunter", (0, 2), 1, "assault")], [squad("walker", (17, 2))]
    sim = battle(f"{row}\n" * 5, units=units, blue=blue, red=red)
    assert sim.run().winner == "blue"


@pytest.mark.parametrize(("opens", "x"), [(["locked", "door"], 4), (["locked"], 1)])
def test_a_door_that_opens_to_another_is_opened_twice(opens, x):
    tiles, units = {"locked": {"like": "door", "symbol": "L", "opens_to": "door"}}, {"thief": {"opens": opens}}
    sim = battle("..L..", tiles=tiles, units=units, blue=[squad("thief", (0, 0), 1, "move", goal=[4, 0])])
    assert advance(sim, 60).unit("blue-1").position == (x, 0)
