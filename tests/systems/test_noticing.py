"""A side knows of changes to the map, and of grenades, only what it saw or did, or the scenario said."""

import random

import numpy as np
import pytest

import defilade as dl
from battle.melee import check_invariants
from battles import advance, battle, field, squad
from defilade.replay import Recorder
from defilade.tactics.layers import BUILT_IN_LAYERS

WALLED = "..........#.........................#...\n"
ROWS = WALLED * 3 + "..........#..............o..........+...\n" + WALLED * 3
UNITS = {
    "myope": {"sight": 5, "speed": 1},
    "sapper": {
        "opens": ["door"],
        "speed": 1,
        "weapons": {
            "grenade": {"range": 7, "fuse": 15, "damage": 80, "accuracy": 1},
            "smoke": {"range": 7, "smoke": 20},
        },
    },
}
DEEDS = {
    "a door": lambda sim: sim.order("red-1", dl.move((38, 3))),
    "smoke": lambda sim: sim.order("red-1", dl.use("smoke", at=(24, 3))),
    "a grenade": lambda sim: sim.order("red-1", dl.use("grenade", at=(24, 3))),
    "set_tile": lambda sim: sim.set_tile((20, 0, 2, 5), "wall"),
    "terrain.set": lambda sim: sim.terrain.set((20, 0, 2, 5), "cover"),
}
LISTENING = dl.tree.repeat(dl.wait(until=dl.Event.TERRAIN_CHANGED))


def apart(**keys):
    teams = {"blue": [squad("myope", (1, 1))], "red": [squad("sapper", (30, 3))]}
    sim = battle(ROWS, units=UNITS, threats=[{"at": [21, 6], "damage": 0.001, "radius": 12}], **teams, **keys)
    sim.assign("blue", LISTENING)
    return advance(sim, 1)


def all_that_blue_is_shown(sim):
    blue, twin = sim.team("blue"), sim.fork(known_to="blue")
    layers = [blue.layer(name).tobytes() for name in BUILT_IN_LAYERS]
    return blue.events, blue.terrain.codes.tobytes(), layers, twin.state_hash(), advance(twin, 3).state_hash()


@pytest.mark.parametrize("deed", DEEDS)
def test_what_happens_out_of_sight_shows_nowhere(deed):
    quiet, busy, has_happened = apart(), apart(), False
    DEEDS[deed](busy)
    for _ in range(30):
        assert all_that_blue_is_shown(busy) == all_that_blue_is_shown(quiet)
        quiet.step(), busy.step()
        has_happened |= any(event.kind in ("terrain", "smoke") for event in busy.events)
    assert has_happened


def test_the_side_that_does_it_knows():
    sim = apart()
    DEEDS["a grenade"](sim)
    assert advance(sim, 3).team("red").layer("danger")[3, 24] > 79 > sim.team("blue").layer("danger").max()
    DEEDS["smoke"](sim)
    assert advance(sim, 8).terrain.smoke.any()
    np.testing.assert_array_equal(sim.team("red").terrain.smoke, sim.terrain.smoke)
    sim.move("red-1", (39, 0))
    assert not advance(sim, 25).team("red").terrain.smoke.any()


def test_a_change_is_news_when_it_is_first_seen():
    sim = apart()
    found = dl.Pathfinder(sim.team("blue").terrain)
    sim.terrain.set((20, 0, 1, 7), "wall")
    assert found.find((19, 3), (21, 3)).cost == 2
    advance(sim, 3).move("blue-1", (17, 3))
    events = advance(sim, 1).team("blue").events
    assert [(each.area, each.tile) for each in events if each.kind == "terrain"] == [
        ((20, y, 1, 1), "wall") for y in range(7)
    ]
    assert [each.kind for each in sim.events if each.kind != "damage"] == [
        "order"
    ]  # it was interrupted, and waits again
    assert found.find((19, 3), (21, 3)).cost == np.inf


def test_the_scenarios_changes_are_known_but_not_who_is_in_their_way():
    changes = [{"tick": 3, "area": [29, 3, 3, 1], "to": "wall"}]
    sim = advance(apart(changes=changes), 2)
    assert [(each.area, each.tile) for each in sim.team("blue").events if each.kind == "terrain"] == [
        ((29, 3, 3, 1), "wall")
    ]
    assert sim.team("blue").terrain.walkable[3, 29:32].tolist() == [False] * 3
    assert sim.team("red").terrain.walkable[3, 29:32].tolist() == [False, True, False]


def test_a_grenade_is_felt_from_when_it_is_seen():
    sim = apart()
    DEEDS["a grenade"](sim)
    advance(sim, 4).move("blue-1", (20, 3))
    advance(sim, 1)
    for name in ("danger", "threat"):
        np.testing.assert_array_equal(sim.team("blue").layer(name), sim.team("red").layer(name))


def test_a_threat_known_to_one_team_is_in_its_danger_alone():
    sim = apart()
    sim.add_threat((5, 5), damage=3, known_to="blue")
    assert (advance(sim, 1).team("blue").layer("danger")[5, 5], sim.team("red").layer("danger")[5, 5]) == (
        pytest.approx(3),
        0,
    )


@pytest.mark.parametrize("behaviour", ["move", "march", "assault"])
def test_a_unit_whose_way_was_shut_goes_on_when_it_opens_out_of_sight(behaviour):
    rows = field(12, 20)
    sim = battle(
        rows, units=UNITS, blue=[squad("myope", (0, 0), 1, behaviour, goal=[11, 0])], rules={"elimination": False}
    )
    sim.terrain.set((10, 0, 1, 20), "wall")
    advance(sim, 40).set_tile((10, 19), "open")
    assert advance(sim, 150).unit("blue-1").position == (11, 0)


@pytest.mark.parametrize("seed", range(6))
def test_a_side_has_each_cell_as_it_last_saw_it_and_its_replay_agrees(seed):
    dice, spot = random.Random(seed), lambda: (dice.randrange(70), dice.randrange(12))
    teams = {
        name: [squad("myope", (0, 0, 70, 12), 2, "patrol", params={"points": [spot(), spot()]})]
        for name in ("blue", "red")
    }
    teams["green"] = {"allies": ["blue"], "squads": [squad("myope", (0, 0, 70, 12))]}
    sim = battle(field(70, 12), units=UNITS, seed=seed, **teams)
    expected, from_events = ({name: sim.terrain.tiles.copy() for name in teams} for _ in range(2))
    layers, recorder = {}, sim
    for tick in range(1, 70):
        recorder = Recorder(sim) if tick == 20 else recorder
        x, y = spot()
        sim.set_tile((x, y, min(3, 70 - x), min(2, 12 - y)), dice.choice(["wall", "open", "cover", "slow"]))
        seen_before = {name: sim.team(name).layer("visible") > 0 for name in teams}
        recorder.step()
        for name, known in expected.items():
            team = sim.team(name)
            np.copyto(known, sim.terrain.tiles, where=seen_before[name] | (team.layer("visible") > 0))
            for x, y, width, height, tile in (
                (*each.area, each.tile) for each in team.events if each.kind == "terrain"
            ):
                from_events[name][y : y + height, x : x + width] = sim.terrain.tileset.number(tile)
            np.testing.assert_array_equal(team.terrain.tiles, known)
            np.testing.assert_array_equal(from_events[name], known)
            np.testing.assert_array_equal(team.layer("terrain") == 2, known == dl.Tile.SLOW)
        layers[tick] = expected["blue"].copy(), {name: sim.team("blue").layer(name) for name in ("threat", "cover")}
    assert (expected["blue"] != sim.terrain.tiles).any()
    replay = recorder.replay
    for tick in dice.sample(range(19, 70), 12):
        np.testing.assert_array_equal(replay.on_known_map(replay.frame(tick), 0).tiles, layers[tick][0])
        for name, layer in layers[tick][1].items():
            np.testing.assert_array_equal(replay.layer(replay.frame(tick), 0, name), layer)
    twin = sim.fork(known_to="blue")
    assert (twin.terrain.tiles != expected["blue"]).sum() <= 3  # where its units have just stepped
    check_invariants(advance(twin, 20))
