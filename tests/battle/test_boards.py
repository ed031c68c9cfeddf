"""Links, wide units, cut corners and fliers in battles."""

import math
import pickle
import subprocess
import sys
import warnings
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, bundled, cells_of, field, one_to_a_cell, scenario, squad, trail
from defilade.replay import load_replay, record, verify
from defilade.replay.why import why
from oracles import board_steps, line_is_clear, relaxed

FLOORS = ".....#.....\n" * 5
STAIR = {"from": [1, 2], "to": [9, 2], "cost": 3}
GUN = {"range": 6, "accuracy": 1, "damage": 1, "cooldown": 1}
BIG = {
    "ogre": {"size": 2, "health": 300, "weapon": {"range": 1.5, "damage": 40}},
    "cart": {"size": 2, "speed": 1},
    "tank": {"size": 3, "weapon": GUN},
    "gun": {"weapon": GUN},
    "bat": {"flies": True, "weapon": {"range": 3, "damage": 4}},
    "sword": {"weapon": GUN | {"hits": "ground"}},
    "flak": {"weapon": GUN | {"hits": "air"}},
}
LASTING = {"elimination": False}


def events(sim, ticks, kind):
    return [event for _ in range(ticks) for event in advance(sim, 1).events if event.kind == kind]


def random_battle(seed):
    """Both teams have every size, on a map with links of both kinds."""
    rng = np.random.default_rng(seed)
    walls = rng.random((16, 26)) < rng.choice([0.03, 0.1])
    walls[:, 13], walls[:, :6], walls[:, 20:] = rng.random(16) < rng.choice([0.5, 1]), False, False
    links = [
        {"from": [x, int(rng.integers(13))], "to": [23 - x, int(rng.integers(13))], "cost": cost, "one_way": one_way}
        for x, cost, one_way in ((2, 2, False), (3, 0.5, True), (22, 6, True))
    ]
    rules = {"cut_corners": bool(rng.random() < 0.5), "diagonal_cost": float(rng.choice([1, 2**0.5, 2]))}
    teams = {
        name: [
            squad(unit, (x, 0, 6, 16), count, str(rng.choice(["assault", "rush"])))
            for unit, count in (("tank", 1), ("ogre", 2), ("rifleman", 6), ("flak", 1))
        ]
        for name, x in (("blue", 0), ("red", 20))
    }
    rows = "\n".join("".join(".#"[int(each)] for each in row) for row in walls)
    return battle(rows, units=BIG, links=links, rules=rules, max_ticks=4000, seed=seed, **teams), rules


@pytest.mark.parametrize("seed", range(6))
def test_every_step_and_shot_is_legal_and_battles_end(seed):
    sim, rules = random_battle(seed)
    terrain = sim.terrain
    steps = {size: board_steps(terrain.cost, size=size, links=terrain.links, **rules)[1] for size in (1, 2, 3)}
    ends = {start: end for link in terrain.links for start, end in (link[:2], link[1::-1])}
    while sim.result is None:
        before = {unit.name: unit.position for unit in sim.battle.units}
        sim.step()
        one_to_a_cell(sim)
        for unit in sim.battle.units:
            was, legal = before[unit.name], steps[unit.type.size]
            is_beside_landing = was in ends and math.dist(ends[was], unit.position) <= 4.5
            assert was == unit.position or (was, unit.position) in legal or is_beside_landing
        for shot in (event for event in sim.events if event.kind == "shot"):
            shooter, target = sim.unit(shot.shooter), sim.unit(shot.target)
            lines = [
                ends
                for ends in product(cells_of(shooter), cells_of(target))
                if line_is_clear(terrain.transparent, *ends)
            ]
            assert (shot.origin, shot.at) in lines
            assert (
                math.dist(shot.origin, shot.at) == min(math.dist(*ends) for ends in lines) <= shooter.type.weapon.range
            )
    assert sim.result.reason != "time"


@pytest.mark.parametrize("seed", range(8))
def test_a_route_costs_the_least_that_it_can_and_takes_that_long(seed):
    rng = np.random.default_rng(seed)
    tiles, size = rng.choice(list(".....,,#"), (9, 14), p=[0.15] * 5 + [0.09] * 2 + [0.07]), 1 + seed % 2
    tiles[:, 7], tiles[:3, :3], tiles[-3:, -3:], tiles[:3, -3:], tiles[-3:, :3] = "#", ".", ".", ".", "."
    rules = {"cut_corners": seed > 3, "diagonal_cost": [1, 1.5, 2**0.5][seed % 3]}
    links = [{"from": [0, 7], "to": [12, 0], "cost": 2.5, "one_way": True}]
    rows, units = "\n".join(map("".join, tiles)), {"mover": {"size": size, "speed": 0.125}}
    sim = battle(rows, units=units, links=links, rules=rules | LASTING, blue=[squad("mover", (0, 0, size, size))])
    stands, steps = board_steps(sim.terrain.cost, size=size, links=sim.terrain.links, **rules)
    least = relaxed(tiles.shape, stands, steps, {(0, 0): 0})[7, 12]
    sim.order("blue", dl.move((12, 7)))
    cells = trail(sim, "blue-1", math.ceil(8 * least) - 1)
    assert cells[-1] != (12, 7) == advance(sim, 2).unit("blue-1").position
    assert sum(steps[step] for step in pairwise([*cells, (12, 7)])) == pytest.approx(least)


def test_links_can_be_added_and_removed_under_way():
    sim = battle(FLOORS, blue=[squad("runner", (0, 2))], rules=LASTING)
    finder, known = dl.Pathfinder(sim.terrain), sim.team("blue").terrain
    sim.terrain.link((2, 2), (8, 2), cost=5)
    sim.order("blue", dl.move((10, 2)))
    fork = advance(sim, 3).fork()
    sim.terrain.unlink((2, 2), (8, 2))
    assert (finder.find((0, 2), (10, 2)).status, known.links) == ("unreachable", ())
    assert advance(sim, 20).unit("blue-1").position == (4, 2)
    assert advance(fork, 20).unit("blue-1").position == (10, 2)
    sim.restore(2)
    assert (finder.find((0, 2), (10, 2)).cost, known.links) == (9, (((2, 2), (8, 2), 5, False),))


def test_a_refused_link_changes_no_battle():
    sim = battle(FLOORS, blue=[squad("runner", (0, 2))], rules=LASTING)
    before = sim.state_hash()
    with pytest.raises(dl.DefiladeError, match="off the 11×5 map"):
        sim.terrain.link((2, 2), (11, 2))
    assert (sim.state_hash(), sim.commands) == (before, [])


def test_heat_and_noise_follow_a_link_and_sight_does_not():
    units = {"ear": {"hearing": 1}, "loud": {"noise": 9, "speed": 1, "heat": {"strength": 4, "radius": 8}}}
    teams = {"blue": [squad("ear", (0, 2))], "red": [squad("loud", (8, 0))]}
    for links in ([], [STAIR]):
        sim = battle(FLOORS, units=units, links=links, **teams)
        sim.order("red", dl.move((8, 3)))
        assert bool(events(sim, 4, "noise")) == bool(links)
        sim.reveal("red", to="blue", ticks=9)
        blue = advance(sim, 1).team("blue")
        assert (blue.layer("threat")[2, 1] > 0, blue.layer("visible")[:, 6:].any()) == (bool(links), False)
    with_link = blue.layer("threat").copy()
    sim.terrain.unlink((1, 2), (9, 2))
    assert not blue.layer("threat")[:, :5].any()
    sim.terrain.link((1, 2), (9, 2), 3)
    np.testing.assert_array_equal(blue.layer("threat"), with_link)
    sim.terrain.set((1, 2), "wall")
    assert not blue.layer("threat")[:, :5].any()
    sim.terrain.set((1, 2), "open")
    np.testing.assert_array_equal(blue.layer("threat"), with_link)


def test_an_enemy_cannot_hold_a_stair_by_standing_on_it():
    sim = battle(
        FLOORS, links=[STAIR], blue=[squad("rifleman", (0, 0), behaviour="assault")], red=[squad("walker", (9, 2))]
    )
    assert sim.run().winner == "blue"


@pytest.mark.parametrize("formation", ["column", "line", "wedge"])
def test_a_formation_takes_the_stairs(formation):
    rows, links = ("." * 14 + "#" + "." * 30 + "\n") * 12, [{"from": [12, 5], "to": [17, 5]}]
    sim = battle(rows, links=links, rules=LASTING, blue=[squad("walker", (0, 2, 4, 8), 6)])
    sim.order("blue", dl.march((40, 6), formation=formation))
    assert (advance(sim, 700).positions("blue")[:, 0] > 14).all()


def test_a_wide_unit_goes_round_a_gap_that_is_too_narrow():
    rows = "....#....\n.........\n....#....\n....#....\n.........\n.........\n"
    sim = battle(rows, units=BIG, rules=LASTING, blue=[squad("cart", (0, 0, 2, 2))])
    sim.order("blue", dl.move((8, 0)))
    cells = trail(sim, "blue-1", 30)
    assert (4, 4) in cells and cells[-1] == (7, 0)


def test_a_wide_unit_opens_both_leaves_of_a_door_and_holds_it_open():
    rows, units = "...+...\n" * 2, {"cart": {"size": 2, "opens": ["door"]}}
    sim = battle(rows, units=units, rules=LASTING, blue=[squad("cart", (0, 0, 2, 2))])
    sim.order("blue", dl.move((5, 0)))
    assert {event.at for event in events(sim, 34, "opening")} == {(3, 0), (3, 1)}
    sim.order("blue", dl.move((2, 0)))
    assert advance(sim, 30).unit("blue-1").position == (2, 0)
    sim.terrain.set((3, 0, 1, 2), "wall")
    one_to_a_cell(advance(sim, 2))
    sim.order("blue", dl.move((5, 0)))
    assert not advance(sim, 40).terrain.walkable[:, 3].any() and sim.unit("blue-1").position == (5, 0)


CORRIDOR = "......##########......\n" * 3 + ("." * 22 + "\n") * 2 + "......##########......\n" * 3


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("others", "count"), [("walker", 1), ("walker", 14), ("ogre", 1), ("ogre", 3)])
@pytest.mark.parametrize("meets", ["head on", "at rest"])
def test_friends_give_way_in_a_corridor(seed, others, count, meets):
    area = (16, 0, 6, 8) if meets == "head on" else (6, 3, 10, 2)
    squads = [squad("ogre", (0, 2, 4, 4), name="one"), squad(others, area, count, name="rest")]
    sim = battle(CORRIDOR, units=BIG, rules=LASTING, blue=squads, seed=seed)
    sim.order("one", dl.move((19, 3)))
    if meets == "head on":
        sim.order("rest", dl.move((2, 4)))
    for _ in range(900):
        one_to_a_cell(advance(sim, 1))
    assert sim.unit("blue-1").position[0] >= 16
    assert meets == "at rest" or (sim.positions("blue")[1:, 0] < 8).all()


def test_a_wide_friend_at_rest_lets_a_small_one_by():
    sim = battle(CORRIDOR, units=BIG, rules=LASTING, blue=[squad("walker", (0, 3)), squad("ogre", (9, 3, 2, 2))])
    sim.order("blue-1", dl.move((20, 3)))
    assert advance(sim, 600).unit("blue-1").position == (20, 3)


@pytest.mark.parametrize("at", [(0, 7), (14, 7), (7, 0), (7, 14)])
def test_a_wide_unit_shoots_and_is_shot_at_the_same_range_on_every_side(at):
    for gap, has_shots in ((0, True), (1, False)):
        x, y = (each + 1 + gap * int(np.sign(each - 7)) for each in at)
        sim = battle(field(17, 17), units=BIG, blue=[squad("tank", (7, 7, 3, 3))], red=[squad("gun", (x, y))])
        assert {shot.shooter for shot in events(sim, 2, "shot")} == ({"blue-1", "red-1"} if has_shots else set())


def test_a_wide_unit_is_seen_by_any_cell_and_hurt_once_by_a_blast():
    units = BIG | {"mortar": {"weapon": GUN | {"splash": 3, "damage": 10, "cooldown": 99}}}
    rows = "..#...\n......\n"
    sim = battle(
        rows.replace("..#", ".##"), units=units, blue=[squad("mortar", (0, 1))], red=[squad("cart", (3, 0, 2, 2))]
    )
    assert not line_is_clear(sim.terrain.transparent, (0, 1), (3, 0))
    assert [(each.unit, each.amount) for each in events(sim, 3, "damage")] == [("red-1", 10)]
    assert sim.unit("blue-1").enemies[0].position == (3, 0)
    sim.add_threat((5, 1), damage=5, radius=1.5, fuse=1)
    assert [each.unit for each in events(sim, 4, "damage")] == ["red-1"]


@pytest.mark.parametrize("seed", range(6))
def test_terms_measure_between_the_nearest_cells(seed):
    rng = np.random.default_rng(seed)
    walls = rng.random((12, 75)) < 0.05
    walls[4:7, 62:65], walls[:3, 57:60] = False, False
    own, other = [("gun", "tank"), ("tank", "gun"), ("tank", "tank")][seed % 3]
    rows, size = "\n".join("".join(".#"[int(each)] for each in row) for row in walls), {"gun": 1, "tank": 3}
    teams = {"blue": [squad(own, (57, 0, *[size[own]] * 2))], "red": [squad(other, (62, 4, *[size[other]] * 2))]}
    sim = battle(rows, units=BIG, **teams)
    sim.reveal("red", to="blue", ticks=5)
    unit, enemy, side = advance(sim, 1).unit("blue-1"), cells_of(sim.unit("red-1")), range(size[own])
    terms = dl.line_of_fire(), dl.firepower(), dl.incoming_fire(), dl.sight_of(), dl.distance_to()
    explanation = unit.explain(dl.Query(dl.ring(dl.TARGET, 0, 11), *terms))
    finalists = [each for each in explanation.candidates if each.terms]
    assert len(finalists) > 10
    for finalist in finalists:
        pairs = list(product([(finalist.point[0] + dx, finalist.point[1] + dy) for dx in side for dy in side], enemy))
        clear = min((math.dist(*ends) for ends in pairs if line_is_clear(~walls, *ends)), default=math.inf)
        nearest = min(math.dist(*ends) for ends in pairs)
        assert [value for _, value, _ in finalist.terms] == pytest.approx(
            [*[float(clear <= 6)] * 3, float(clear <= 12), nearest]
        )


@pytest.mark.parametrize(
    ("shooter", "victims"), [("gun", {"red-1", "red-2"}), ("sword", {"red-2"}), ("flak", {"red-1"})]
)
def test_a_weapon_hits_only_what_it_can(shooter, victims):
    units = BIG | {shooter: {"weapon": BIG[shooter]["weapon"] | {"splash": 2}}, "kite": {"flies": True}}
    sim = battle(
        field(9, 3), units=units, blue=[squad(shooter, (0, 1))], red=[squad("kite", (4, 1)), squad("walker", (5, 1))]
    )
    assert {event.unit for event in events(sim, 5, "damage")} == victims
    for name in ("red-1", "red-2"):
        for term in (dl.incoming_fire(), dl.layer("threat")):
            assert (sim.unit(name).explain(dl.Query(dl.reachable(0), term)).candidates[0].score > 0) == (
                name in victims
            )


@pytest.mark.parametrize("source", ["unit", "turret", "later turret"])
@pytest.mark.parametrize(("hits", "feared_by"), [("air", "kite"), ("ground", "runner")])
def test_only_those_that_a_weapon_can_hit_go_round_its_heat(source, hits, feared_by):
    weapon = {"range": 3, "hits": hits}
    units = {
        "kite": {"flies": True, "speed": 1, "sight": 30},
        "runner": {"speed": 1, "sight": 30},
        "aa": {"weapon": weapon},
    }
    for mover in ("kite", "runner"):
        red, threats = (
            [squad("aa", (12, 1))] * (source == "unit"),
            [{"at": [12, 1], "weapon": weapon}] * (source == "turret"),
        )
        sim = battle(field(25, 12), units=units, rules=LASTING, threats=threats, blue=[squad(mover, (0, 2))], red=red)
        if source == "later turret":
            sim.add_threat((12, 1), weapon=weapon)
        sim.order("blue", dl.move((24, 2)))
        assert (max(y for _, y in trail(sim, "blue-1", 40)) > 3) == (mover == feared_by)


def test_a_hunter_passes_over_a_flier_that_it_cannot_hit_and_a_second_weapon_covers_the_air():
    units = BIG | {
        "kite": {"flies": True},
        "both": {"weapon": GUN | {"hits": "ground"}, "weapons": {"aa": GUN | {"hits": "air"}}},
    }
    red = [squad("kite", (6, 1)), squad("walker", (18, 1))]
    sim = advance(battle(field(20, 3), units=units, blue=[squad("sword", (4, 1), behaviour="assault")], red=red), 900)
    assert [sim.unit(name).alive for name in ("red-1", "red-2")] == [True, False]
    assert (
        battle(field(20, 3), units=units, blue=[squad("both", (4, 1), behaviour="assault")], red=red).run().winner
        == "blue"
    )


def test_spawns_moves_and_reinforcements_find_room_for_a_wide_unit():
    late = squad("tank", (0, 0, 7, 3), 3, arrives=2)
    sim = battle(field(9, 9), units=BIG, rules=LASTING, blue=[squad("walker", (1, 1)), late])
    sim.move(sim.spawn("tank", team="blue", at=(8, 8)), (0, 0))
    one_to_a_cell(advance(sim, 3))
    assert len(sim.positions("blue")) == 5


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"blue": [squad("ogre", (0, 0))]},
            r"squads\.0\.area.*a ogre|ogre is 2×2 cells, which is too wide for this area",
        ),
        ({"blue": [squad("ogre", (0, 0, 1, 5), arrives=5)]}, "too wide for this area"),
        ({"blue": [squad("ogre", (4, 0, 2, 5))]}, "has 0 open squares of 2×2 cells"),
        ({"blue": [squad("ogre", (0, 0, 3, 5), 3)]}, "has 2 open squares of 2×2 cells, too few for 3"),
        ({"links": [{"from": [0, 0], "to": [11, 0]}]}, r"links.*\(11, 0\) is off the 11×5 map"),
        ({"links": [{"from": [0, 0], "to": [5, 0]}], "units": {}}, r"to: \[5, 0\] is in a wall"),
        ({"links": [{"from": [0, 0]}]}, "the key 'to' is missing"),
        ({"links": [STAIR | {"cost": 0}]}, "cost"),
        (
            {"links": [STAIR | {"one_way": True}], "blue": [squad("walker", (9, 0), goal=[0, 0])]},
            "out of the squad's reach",
        ),
        ({"units": {"giant": {"size": 9}}}, "from 1 to 8"),
        ({"units": {"x": {"weapons": {"g": {"fuse": 5, "hits": "air"}}}}}, "acts on all that are near"),
        ({"rules": {"neighbours": 6}}, "4 or 8"),
    ],
)
def test_bad_scenarios_are_refused(keys, message):
    with pytest.raises(dl.DefiladeError, match=message):
        scenario(FLOORS, **{"units": BIG, "blue": [squad("walker", (0, 0))]} | keys)


def relinked_battle():
    sim = advance(dl.Simulation(bundled("two_floors"), 1), 5)
    sim.terrain.link((3, 3), (40, 20), cost=2)
    return sim


def test_replays_hold_links_and_wide_units(tmp_path, monkeypatch):
    sim, file, seen = relinked_battle(), tmp_path / "a.replay", {}
    with record(sim, file) as recorder:
        for tick in range(6, 400):
            if tick == 100:
                sim.terrain.unlink((3, 3), (40, 20))
                sim.add_threat((8, 8), weapon={"hits": "air"})
            recorder.step()
            if tick % 33 == 0:
                seen[tick] = sim.terrain.links, sim.team("defenders").layer("friendly")
    replay = load_replay(file)
    assert verify(replay) is None
    for tick, (links, friendly) in seen.items():
        frame = replay.frame(tick)
        assert replay.terrain(frame).links == links
        np.testing.assert_array_equal(replay.layer(frame, 1, "friendly"), friendly)
        assert "Path" in str(why(replay, "attackers-1", tick))
    assert dl.Simulation.resume(file).run() == sim.run()
    monkeypatch.setattr("defilade.replay.resume.release", lambda: "later")
    monkeypatch.setattr("defilade.replay.resume.rerun", lambda *_: "it differs")
    for tick, links in ((99, seen[99][0]), (330, seen[330][0]), (None, seen[396][0])):
        with pytest.warns(dl.ResumeWarning):
            resumed = dl.Simulation.resume(file, tick)
        assert resumed.terrain.links == links
        one_to_a_cell(advance(resumed, 50))


def test_a_stored_save_with_links_opens_and_resumes():
    """`relinked_battle`, recorded to tick 150 by the release that brought format 6."""
    file = Path(__file__).parents[1] / "replay/saves/floors-6.replay"
    replay, links = load_replay(file), relinked_battle().terrain.links
    assert replay.terrain(replay.frame(150)).links == links
    with warnings.catch_warnings(action="ignore", category=dl.ResumeWarning):
        sim = dl.Simulation.resume(file)
    assert (sim.tick, sim.terrain.links, sim.battle.unit("attackers-1").type.size) == (150, links, 2)
    one_to_a_cell(advance(sim, 50))


def test_forks_and_other_processes_go_on_alike():
    sim = advance(relinked_battle(), 200)
    known, twin, saved = sim.fork(known_to="attackers"), sim.fork(), pickle.dumps(sim)
    assert known.terrain.links == sim.terrain.links
    for _ in range(100):
        one_to_a_cell(advance(known, 1))
        advance(twin, 1)
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).run().hash)"
    there = subprocess.run([sys.executable, "-c", program], input=saved, capture_output=True, check=True).stdout
    assert sim.run().hash == twin.run().hash == there.decode().strip()


@pytest.mark.parametrize("unit", ["ogre", "tank"])
def test_being_placed_by_the_top_left_favours_neither_side(unit):
    teams = {name: [squad(unit, (x, 0, 6, 18), 5, "assault")] for name, x in (("blue", 0), ("red", 24))}
    mirrored = scenario(field(30, 18), units=BIG | {"tank": {"size": 3, "weapon": {}}}, **teams)
    winners = [dl.Simulation(mirrored, seed).run().winner for seed in range(400)]
    assert abs(winners.count("blue") - winners.count("red")) < 60
