"""Time to aim, fire on the move, pinning, corners, and the preset that has them all."""

import math
import random

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, bundled, field, scenario, squad
from defilade.replay import load_replay, record, verify, why
from defilade_tools.viewer.panels.inspector import study
from systems.prepared import STRAIGHT_ON, summary

SURE = {"accuracy": 1, "cooldown": 2, "damage": 1}
DUMMY = {"dummy": {"health": 1e6}}
INFANTRY = {"preset": "infantry"}
WAYS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]


def gun(size=1, **weapon):
    return DUMMY | {"gun": {"health": 1e6, "size": size, "weapon": SURE | weapon}}


def shots(sim, ticks):
    return [each for _ in range(ticks) for each in advance(sim, 1).events if each.kind == "shot"]


def fired(sim, ticks):
    return [(each.tick, each.target) for each in shots(sim, ticks)]


# Aim


@pytest.mark.parametrize("shooter", ["unit", "wide unit", "spare", "turret"])
@pytest.mark.parametrize("aim", [0, 1, 5])
def test_each_new_target_takes_the_time_to_aim(shooter, aim):
    weapon = SURE | {"aim": aim}
    units = gun(1 + (shooter == "wide unit"), aim=aim) | {"victim": {"health": 2}}
    if shooter == "spare":
        units["gun"] = {"weapon": {"range": 1, "aim": 9}, "weapons": {"long": weapon}}
    keys = (
        {"threats": [{"at": [0, 0], "weapon": weapon}]}
        if shooter == "turret"
        else {"blue": [squad("gun", (0, 0, 2, 2))]}
    )
    sim = battle(field(9, 2), units=units, red=[squad("victim", (4, 0)), squad("victim", (7, 0))], **keys)
    first, second = 1 + aim, 5 + 2 * aim
    assert fired(sim, 30) == [(first, "red-1"), (first + 2, "red-1"), (second, "red-2"), (second + 2, "red-2")]


def test_aim_begins_again_when_the_target_has_been_out_of_sight():
    sim = battle(field(7, 1), units=gun(aim=4), blue=[squad("gun", (0, 0))], red=[squad("dummy", (6, 0))])
    advance(sim, 3).set_tile((3, 0), "wall")
    advance(sim, 1).set_tile((3, 0), "open")
    assert fired(sim, 5) == [(9, "red-1")]


@pytest.mark.parametrize(("x", "is_kept"), [(5, True), (3, False)])
def test_a_target_is_kept_unless_another_is_twice_as_good(x, is_kept):
    sim = battle(field(9, 1), units=gun(aim=3), blue=[squad("gun", (0, 0))], red=[squad("dummy", (8, 0))])
    advance(sim, 5).spawn("dummy", team="red", at=(x, 0))
    assert fired(sim, 4)[0] == ((6, "red-1") if is_kept else (9, "red-2"))


@pytest.mark.parametrize("targeting", ["nearest", "weakest", "random", "focus", "deadliest"])
def test_equal_targets_do_not_keep_a_unit_from_firing(targeting):
    red = [squad("dummy", at) for at in ((0, 4), (8, 4), (4, 0), (4, 8))]
    sim = battle(field(9, 9), units=gun(aim=3), blue=[squad("gun", (4, 4), targeting=targeting)], red=red)
    assert [tick for tick, _ in fired(sim, 20)] == list(range(4, 21, 2))


def test_use_takes_the_time_to_aim_too():
    def thrown_at(aim):
        units = {"gun": {"weapons": {"bomb": {"fuse": 5, "aim": aim}}}}
        sim = battle(field(9, 1), units=units, blue=[squad("gun", (0, 0))], red=[squad("walker", (8, 0))])
        advance(sim, 9).order("blue-1", dl.use("bomb", (6, 0)))
        return next(each.tick for _ in range(20) for each in advance(sim, 1).events if each.kind == "use")

    assert thrown_at(6) == thrown_at(0) + 6


def test_a_turret_aims_afresh_at_a_unit_that_has_its_last_targets_slot():
    turret = {"at": [0, 0], "weapon": SURE | {"aim": 3, "cooldown": 10}}
    sim = battle(field(9, 1), units=DUMMY, red=[squad("dummy", (4, 0))], threats=[turret], rules={"elimination": False})
    advance(sim, 4).remove("red-1")
    advance(sim, 5).spawn("dummy", team="red", at=(4, 0))
    assert fired(sim, 9) == [(17, "red-2")]


# On the move


@pytest.mark.parametrize("aim", [0, 3])
@pytest.mark.parametrize("speed", [0.25, 1])
def test_shots_suffer_from_setting_out_until_the_time_to_aim_after_the_last_step(aim, speed):
    units = gun(aim=aim, cooldown=1, moving_accuracy=0)
    units["gun"]["speed"] = speed
    sim = battle(field(7, 2), units=units, blue=[squad("gun", (0, 0))], red=[squad("dummy", (3, 1))])
    assert all(each.hit for each in shots(sim, 10))
    sim.order("blue-1", dl.move((4, 0)))
    assert [each.tick for each in shots(sim, 30) if not each.hit] == list(range(11, 11 + int(4 / speed) + aim))


@dl.hit_rule
def only_a_quarter(shot: dl.Shot) -> float:
    return 1.0 if shot.chance == 0.25 else 1e-12


def test_a_hit_rule_is_given_the_chance_on_the_move_and_suppression_shrinks_with_it():
    units, rules = gun(cooldown=1, moving_accuracy=0.25, suppression=0.04), {"recovery": 0}
    blue, red = [squad("gun", (0, 0), 1, "move", goal=[2, 0])], [squad("dummy", (3, 1))]
    sim = battle(field(7, 2), units=units, blue=blue, red=red, rules=rules, using=[only_a_quarter])
    assert [each.hit for each in shots(sim, 12)] == [True] * 8 + [False] * 4
    assert sim.unit("red-1").suppression == pytest.approx(8 * 0.01 + 4 * 0.04)


# Pinning


@dl.term
def is_down(at: dl.Candidate) -> float:
    return 1.0 * at.unit.pinned


@pytest.mark.parametrize("seed", range(6))
def test_a_pinned_unit_neither_steps_nor_fires_and_then_goes_on(seed):
    rng = random.Random(seed)
    pin_at, speed, size = rng.choice([0.25, 0.5, 1]), rng.choice([0.25, 0.5, 2]), 1 + seed % 2
    units = gun(size, cooldown=1, range=60)
    units["gun"] |= {"speed": speed, "sight": 60}
    turret = {
        "at": [0, 3],
        "team": "red",
        "weapon": {"range": 60, "damage": 0, "cooldown": 3, "suppression": 0.5, "uses": 5},
    }
    blue, red = [squad("gun", (0, 0, size, size), 1, "move", goal=[48, 0])], [squad("dummy", (25, 3))]
    rules = {"pin_at": pin_at, "recovery": 0.0625}
    sim = battle(field(50, 4), units=units, blue=blue, red=red, threats=[turret], rules=rules, heat_weight=0)
    unit, history = sim.unit("blue-1"), []
    for _ in range(50):
        is_pinned, x = unit.suppression >= pin_at, unit.position[0]
        assert unit.pinned == is_pinned
        for term in (dl.pinned(), is_down()):
            assert unit.explain(dl.Query(dl.reachable(0), term)).candidates[0].terms[0][1] == is_pinned
        assert any(each.shooter == "blue-1" for each in shots(sim, 1)) != is_pinned
        assert unit.position[0] - x <= (0 if is_pinned else math.ceil(speed))
        history.append(is_pinned)
    assert any(history)
    assert advance(sim, 250).unit("blue-1").position == (48, 0)


def test_a_tree_can_tell_that_its_unit_is_pinned_and_use_waits_until_it_is_not():
    units, rules = {"gun": {"weapons": {"bomb": {"fuse": 50}}}}, {"pin_at": 0.5, "recovery": 0.03125}
    sim = battle(field(9, 1), units=units, blue=[squad("gun", (0, 0))], rules=rules)
    sim.unit("blue-1").component(dl.Health).suppression = 1
    throw = dl.tree.sequence(dl.tree.when(dl.pinned(), dl.wait(1)), dl.use("bomb", (8, 0)))
    sim.assign("blue-1", throw)
    assert [each.tick for _ in range(30) for each in advance(sim, 1).events if each.kind == "use"] == [18]


@pytest.mark.parametrize(("rows", "splash", "felt"), [("...o.", 0, 0.1), (".....", 0, 0.4), ("...o.", 1, 0.4)])
def test_cover_lessens_suppression_where_it_stops_hits(rows, splash, felt):
    blue, red, rules = [squad("gun", (0, 0))], [squad("dummy", (4, 0))], {"suppression_in_cover": 0.25}
    sim = battle(rows, units=gun(suppression=0.4, splash=splash), blue=blue, red=red, rules=rules)
    assert advance(sim, 1).unit("red-1").suppression == pytest.approx(felt)


# Corners


def cover_of(grid, cell, way, corner):
    """The share of hits from one of eight ways that are stopped, as the manual has it."""
    (x, y), (dx, dy) = cell, way
    beside, ahead = {grid.get((x + dx, y)), grid.get((x, y + dy))}, grid.get((x + dx, y + dy))
    is_corner = dx and dy and beside & set("#+") and ahead not in ("#", "+", None)
    return max(0.6 * ("o" in (*beside, ahead)), corner * bool(is_corner))


def cover_against(grid, cell, shooter, corner):
    dx, dy = shooter[0] - cell[0], shooter[1] - cell[1]
    angle = round(math.atan2(dy, dx) / (math.pi / 4)) * math.pi / 4
    return cover_of(grid, cell, (round(math.cos(angle)), round(math.sin(angle))), corner) * (max(abs(dx), abs(dy)) > 1)


def measured(explain, *terms):
    """For each term, its value at each cell that the unit could have."""
    queries = (dl.Query(dl.ring(dl.SELF, 0, 20), term) for term in terms)
    return [{each.point: each.score for each in explain(query).candidates if not each.rejected_by} for query in queries]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("is_game", [False, True])
def test_terms_count_corners_as_the_manual_says_while_the_map_changes(seed, is_game):
    rng, corner = random.Random(seed), (0.3, 0.8)[seed % 2]
    grid = {(x, y): rng.choice("........##+o") for y in range(9) for x in range(11)}
    here, there = (5, 4), (rng.choice([2, 8]), rng.randrange(9))
    grid[here] = grid[there] = "."
    rows = "\n".join("".join(grid[x, y] for x in range(11)) for y in range(9))
    units = gun(range=20, damage=0.001, cooldown=1)
    made = scenario(
        rows, units=units, blue=[squad("gun", here)], red=[squad("gun", there)], rules={"corner_cover": corner}
    )
    sim = dl.Simulation(made)
    tactics = dl.Tactics(sim.terrain.copy(), {"gun": units["gun"]}, corner_cover=corner)
    for changes in (0, 6, 6, 6):
        for cell in rng.sample(sorted(grid.keys() - {here, there}), changes):
            grid[cell] = rng.choice(".#o")
            for terrain in (sim.terrain, tactics.terrain):
                terrain.set(cell, {".": "open", "#": "wall", "o": "cover"}[grid[cell]])
        sim.reveal("red-1", to="blue", ticks=5)
        advance(sim, 1)
        tactics.update({"ann": here}, {"bob": there})
        explain = (lambda query: tactics.explain(query, "ann")) if is_game else sim.unit("blue-1").explain
        terms = (
            dl.line_of_fire(),
            dl.cover_from(),
            dl.layer("cover"),
            dl.firepower(),
            dl.hit_chance(),
            dl.incoming_fire(),
        )
        lines, *values = measured(explain, *terms)
        spots = {each.point for each in explain(dl.Query(dl.cover_spots(dl.SELF, 20))).candidates}
        layer = tactics.layer("cover") if is_game else sim.unit("blue-1").layer("cover")
        assert lines
        for cell, line in lines.items():
            own, theirs = cover_against(grid, cell, there, corner), cover_against(grid, there, cell, corner)
            ways = sum(cover_of(grid, cell, way, corner) > 0 for way in WAYS)
            expected = own > 0, ways / 8, line * (1 - theirs), line * (1 - theirs), line * (1 - own) * 0.001
            assert [each[cell] for each in values] == pytest.approx(list(map(float, expected)), rel=1e-5), cell
            assert (cell in spots) == (ways > 0)
            if is_game or not changes:  # a battle's layer shows only the changes that its side has seen
                assert layer[cell[::-1]] == ways / 8


@pytest.mark.parametrize("shooter", ["unit", "turret"])
@pytest.mark.parametrize(("at", "corner", "share"), [((6, 0), 0.75, 0.25), ((6, 0), 0, 1), ((6, 4), 0.75, 1)])
def test_a_corner_stops_its_share_of_shots_that_come_past_it(shooter, at, corner, share):
    rows, weapon = field(7, 3) + "###....\n.......", SURE | {"cooldown": 1}
    keys = {"threats": [{"at": at, "weapon": weapon}]} if shooter == "turret" else {"blue": [squad("gun", at)]}
    sim = battle(rows, units=gun(**weapon), red=[squad("dummy", (2, 4))], rules={"corner_cover": corner}, **keys)
    assert advance(sim, 2000).figures()["red"]["damage_taken"] / 2000 == pytest.approx(share, abs=0.04)


# The preset


def test_the_preset_fills_in_only_what_is_left_out_of_weapons_that_shoot():
    weapons = {"own": {"aim": 0, "falloff": 0.1}, "knife": {"range": 1.5}, "bomb": {"fuse": 5}}
    units, threats = {"gun": {"weapon": {}, "weapons": weapons}}, [{"at": [3, 0], "weapon": {}}]
    made = scenario(
        field(4, 1), units=units, blue=[squad("gun", (0, 0))], threats=threats, rules=INFANTRY | {"pin_at": 0}
    )
    found = made.spec.units["gun"].arsenal | {"turret": made.spec.threats[0].weapon}
    assert {name: (each.aim, each.falloff, each.moving_accuracy) for name, each in found.items()} == {
        **dict.fromkeys(["main", "turret"], (4, 0.4, 0.3)),
        **dict.fromkeys(["knife", "bomb"], (0, 0, 1)),
        "own": (0, 0.1, 0.3),
    }
    assert (made.spec.rules.pin_at, made.spec.rules.corner_cover) == (0, 0.6)


def test_the_preset_can_be_chosen_by_an_override_and_holds_for_later_turrets():
    spec = bundled("flank", {"rules.preset": "infantry", "units.*.weapon.aim": 7}).spec
    assert {(each.weapon.aim, each.weapon.moving_accuracy) for each in spec.units.values()} == {(7, 0.3)}
    sim = battle(field(5, 1), units=DUMMY, red=[squad("dummy", (4, 0))], rules=INFANTRY)
    sim.add_threat((0, 0), weapon={})
    assert fired(sim, 6) == [(5, "red-1")]


@pytest.mark.parametrize(("keys", "past_corner"), [({}, 0.4), ({"corner_cover": 0}, 1)])
def test_a_game_can_take_the_preset(keys, past_corner):
    terrain = dl.Terrain(np.ones((5, 7)))
    terrain.set((0, 3, 3, 1), "wall")
    tactics = dl.Tactics(terrain, preset="infantry", **keys)
    tactics.update({"ann": (6, 0)}, {"bob": (2, 4)})
    chance = tactics.explain(dl.Query(dl.reachable(0), dl.hit_chance()), "ann").candidates[0].score
    assert chance == pytest.approx(0.6 * (1 - 0.4 * math.hypot(4, 4) / 8) * past_corner)


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("rules.preset", "infantery", "infantry"),
        ("rules.pin_at", 1.5, "from 0 to 1"),
        ("rules.corner_cover", -1, "from 0 to 1"),
        ("rules.suppression_in_cover", "half", "from 0 to 1"),
        ("units.*.weapon.aim", 0.5, "whole number"),
        ("units.*.weapon.moving_accuracy", math.nan, "from 0 to 1"),
        ("units.*.weapon.range", "far", "a number"),
    ],
)
def test_a_bad_value_is_named(key, value, words):
    name = key.rpartition(".")[2]
    with pytest.raises(dl.DefiladeError, match=f"{name}: .*{words}"):
        bundled("flank", {"rules.preset": "infantry", key: value})
    if name in ("preset", "corner_cover"):
        with pytest.raises(dl.DefiladeError, match=f"{name}: .*{words}"):
            dl.Tactics(dl.Terrain(np.ones((2, 2))), **{name: value})


def test_a_prepared_position_holds_against_a_frontal_attack_and_falls_when_pinned_and_flanked():
    layouts = range(2000, 2008)
    for plan in STRAIGHT_ON:
        assert summary(layouts, plan)[0].value < 0.25, plan
    assert summary(layouts, "pin and flank")[0].value > 0.75
    assert summary(layouts, "flank with half")[0].value < 0.4  # so it is the pinning that does it


# Copies and recordings


def duel():
    turret = {"at": [0, 2], "team": "blue", "weapon": SURE | {"aim": 2, "suppression": 0.2}}
    blue, red = [squad("gun", (0, 0))], [squad("dummy", (6, 0))]
    return battle(field(7, 3), units=gun(aim=5), blue=blue, red=red, threats=[turret], rules={"pin_at": 0.5})


@pytest.mark.filterwarnings("ignore::defilade.ResumeWarning")
@pytest.mark.parametrize("first", [0, 2])
def test_aim_goes_on_in_copies_and_from_any_frame(first, tmp_path, monkeypatch):
    sim, file, expected = advance(duel(), first), tmp_path / "a.replay", shots(duel(), 20)
    with record(sim, file) as recorder:
        advance(recorder, 10 - first)
    assert verify(load_replay(file)) is None
    monkeypatch.setattr("defilade.replay.resume.release", lambda: "later")
    monkeypatch.setattr("defilade.replay.resume.rerun", lambda *_: "it differs")
    for tick in range(3, 11):
        live = advance(duel(), tick)
        rest = [each for each in expected if each.tick > tick]
        for copy in (dl.Simulation.resume(file, tick), live.fork()):
            assert shots(copy, 20 - tick) == rest, tick
        turrets, *later = shots(live.fork(known_to="blue"), 20 - tick)
        assert turrets.tick == tick + 1  # there a turret is taken to be ready
        own, expected_own = ([each.tick for each in some if each.shooter == "blue-1"] for some in (later, rest))
        assert own == expected_own


def test_why_and_the_inspector_tell_of_aiming_and_pinning(tmp_path):
    with record(duel(), tmp_path / "a.replay") as recorder:
        advance(recorder, 10)
    replay = load_replay(tmp_path / "a.replay")
    verbs = [why(replay, "blue-1", tick).sections["Doing"][-1] for tick in range(1, 9)]
    assert verbs == ["Aiming at red-1"] * 5 + ["Shooting at red-1"] * 3
    for tick, is_pinned in ((6, False), (7, True)):
        found = study(replay, frame := replay.frame(tick), "red-1", frame.row_of("red-1"))
        assert ("Pinned" in str(found.account), "pinned" in found.components[1]) == (is_pinned, is_pinned)
