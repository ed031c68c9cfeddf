"""Magazines, several weapons, grenades, smoke and healing."""

import math

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, squad

SURE = {"accuracy": 1, "damage": 1}
KIT = {
    "grenade": {"range": 6, "min_range": 3, "fuse": 5, "damage": 80, "uses": 2, "accuracy": 1},
    "smoke": {"range": 6, "smoke": 10, "splash": 1.5, "accuracy": 1},
    "aid": {"range": 1.5, "heal": 30, "uses": 3},
    "rocket": {"range": 8, "splash": 1, "damage": 60, "uses": 1, "accuracy": 1},
}
DUMMY = {"health": 1e6, "speed": 0}


def fight(rows, hero, red=(), blue=(), **keys):
    units = {"hero": {"speed": 1} | hero, "dummy": DUMMY}
    return battle(rows, units=units, blue=[squad("hero", (0, 0)), *blue], red=list(red), **keys)


def events(sim, ticks, *kinds):
    return [event for _ in range(ticks) for event in advance(sim, 1).events if event.kind in kinds]


def outcome_of(sim, order, ticks=40):
    def once(unit):
        unit.team.board["outcome"] = yield order

    sim.team("blue").board.clear()
    sim.assign("blue-1", once)
    while ticks and "outcome" not in sim.team("blue").board:
        sim, ticks = advance(sim, 1), ticks - 1
    return sim.team("blue").board.get("outcome")


@pytest.mark.parametrize("is_turret", [False, True])
def test_a_magazine_is_reloaded_until_the_uses_run_out(is_turret):
    weapon = SURE | {"cooldown": 2, "ammo": 3, "reload": 10, "uses": 7}
    keys = {"threats": [{"at": [1, 0], "weapon": weapon, "team": "blue"}]} if is_turret else {}
    sim = fight("....", {} if is_turret else {"weapon": weapon}, [squad("dummy", (3, 0))], **keys)
    assert [shot.tick for shot in events(sim, 80, "shot")] == [1, 3, 5, 15, 17, 19, 29]


def test_a_script_and_a_tree_read_the_same_ammunition_and_cooldown():
    sim = fight(
        "....", {"weapon": SURE | {"cooldown": 2, "ammo": 2, "reload": 4}, "weapons": KIT}, [squad("dummy", (3, 0))]
    )
    unit, here, seen = sim.unit("blue-1"), dl.reachable(0), []
    for _ in range(8):
        seen.append((unit.ammo, unit.cooldown))
        assert [unit.explain(dl.Query(here, term)).candidates[0].score for term in (dl.ammo(), dl.cooldown())] == [
            *seen[-1]
        ]
        sim.step()
    assert seen == [(2, 0), (1, 1), (1, 0), (0, 3), (0, 2), (0, 1), (2, 0), (1, 1)]
    assert (unit.weapons["grenade"], unit.weapons["smoke"].uses) == ((2, 2, 0), math.inf)
    assert unit.best(dl.Query(here, dl.uses_left("aid").between(3, 3))) == (0, 0)
    with pytest.raises(dl.DefiladeError, match=r"unknown weapon 'granade'.*grenade"):
        unit.best(dl.Query(here, dl.ammo("granade")))


def test_a_sidearm_fires_inside_the_least_range_and_during_a_reload():
    hero = {"weapon": SURE | {"min_range": 3, "ammo": 1, "reload": 12}, "weapons": {"pistol": SURE | {"range": 4}}}
    for x, expected in ((2, ["pistol"] * 4), (4, ["main", "pistol", "pistol", "main"]), (6, ["main"] * 2)):
        assert [shot.weapon for shot in events(fight("." * 7, hero, [squad("dummy", (x, 0))]), 16, "shot")] == expected


def test_a_unit_whose_main_weapon_is_spent_closes_to_the_range_of_the_next():
    hero = {"weapon": SURE | {"uses": 2}, "weapons": {"knife": SURE | {"range": 1.5}}}
    sim = fight("." * 9, hero, [squad("dummy", (8, 0))])
    sim.assign("blue", "assault")
    assert [shot.weapon for shot in events(sim, 40, "shot")][:4] == ["main", "main", "knife", "knife"]
    assert sim.unit("blue-1").weapons["main"] == (0, 0, math.inf)


def test_indirect_fire_needs_a_spotter_and_does_not_give_itself_away():
    hero, red = {"weapon": SURE | {"indirect": True}}, [squad("dummy", (6, 0))]
    assert events(fight("..#....", hero, red), 10, "shot") == []
    sim = advance(fight("..#....", hero, red, [squad("walker", (3, 0))]), 1)
    assert [(each.kind, each.source) for each in sim.team("red").events if each.kind != "order"] == [("damage", None)]
    assert [each.name for each in advance(sim, 1).team("red").enemies] == ["blue-2"]


def test_a_grenade_goes_off_after_its_fuse_hurts_friends_and_is_blamed_on_its_thrower():
    sim = fight(
        field(9, 1), {"weapons": KIT}, [squad("walker", (5, 0)), squad("walker", (8, 0))], [squad("walker", (4, 0))]
    )
    sim.order("blue-1", dl.use("grenade", (5, 0)))
    (use,) = events(sim, 2, "use")
    assert (use.tick, use.weapon, use.at, sim.team("red").layer("danger")[0, 5]) == (
        1,
        "grenade",
        (5, 0),
        pytest.approx(80),
    )
    blast, *blows = events(sim, 10, "blast", "damage")
    assert (blast.tick, blast.source, blast.radius) == (6, "blue-1", 2)
    assert [(each.unit, each.source) for each in blows][:2] == [("blue-2", "blue-1"), ("red-1", "blue-1")]
    assert sim.unit("red-1").health == pytest.approx(20) and 20 < sim.unit("blue-2").health < 100
    assert sim.figures()["blue"]["damage_dealt"] == pytest.approx(sim.figures()["red"]["damage_taken"])


def test_a_unit_that_holds_a_position_gets_clear_of_a_grenade():
    slow = {"grenade": KIT["grenade"] | {"fuse": 25}}
    sim = fight(field(14, 9), {"weapons": slow}, [squad("rifleman", (5, 1), 1, "guard")])
    sim.modify("red", damage=0)
    sim.order("blue-1", dl.use("grenade", dl.TARGET))
    assert len(events(sim, 40, "blast")) == 1
    assert sim.unit("red-1").health > 95


def test_use_goes_to_where_it_has_a_shot_turns_and_fails_when_it_is_spent():
    sim = fight(".#..........\n............", {"weapons": KIT, "fov": 60, "turn": 20})
    uses = []
    for target in ((11, 0), (4, 1)):
        assert outcome_of(sim, dl.use("grenade", target)) == dl.Event.DONE
        unit, (x, y) = sim.unit("blue-1"), sim.unit("blue-1").position
        assert 3 <= unit.distance_to(target) <= 6
        assert abs((math.degrees(math.atan2(target[1] - y, target[0] - x)) - unit.heading + 180) % 360 - 180) <= 50
        uses.append(unit.weapons["grenade"].uses)
    assert (uses, outcome_of(sim, dl.use("grenade", (11, 0)), 1)) == ([1, 0], dl.Event.FAILED)


def test_use_fails_at_once_without_a_target_a_way_or_the_weapon():
    sim = fight("..#..", {"weapons": KIT}, blue=[squad("walker", (1, 0))])
    for order in (
        dl.use("grenade"),
        dl.use("smoke", (4, 0)),
        dl.use("smoke", dl.NOISE),
        dl.use("aid"),
        dl.use("main", (1, 0)),
    ):
        assert outcome_of(sim, order, 1) == dl.Event.FAILED
    with pytest.raises(dl.DefiladeError, match="unknown weapon 'smoek'"):
        sim.order("blue-1", dl.use("smoek"))


def test_smoke_blocks_sight_for_its_time_and_not_feet_and_stays_out_of_walls():
    rows = ".......\n..#....\n..#...."
    sim = fight(rows, {"weapons": KIT}, [squad("walker", (6, 0))])
    sim.order("blue-1", dl.use("smoke", (3, 0)))
    seen = [advance(sim, 1).unit("red-1").sees_enemy for _ in range(2)]
    assert np.argwhere(sim.terrain.smoke).tolist() == [[0, 2], [0, 3], [0, 4], [1, 3], [1, 4]]
    walker = sim.fork()
    walker.order("blue-1", dl.move((5, 0)))
    assert advance(walker, 5).unit("blue-1").position == (5, 0)
    seen += [advance(sim, 1).unit("red-1").sees_enemy for _ in range(10)]
    assert (seen, sim.terrain.smoke.any(), str(sim.terrain)) == ([True, *[False] * 10, True], False, rows)


def test_clouds_that_overlap_clear_each_in_its_time():
    sim = fight(field(9, 1), {"weapons": KIT})
    sim.assign("blue-1", dl.tree.sequence(dl.use("smoke", (5, 0)), dl.use("smoke", (4, 0))))
    lying = [np.flatnonzero(advance(sim, ticks).terrain.smoke).tolist() for ticks in (2, 5, 5, 5)]
    assert lying == [[4, 5, 6], [3, 4, 5, 6], [3, 4, 5], []]


def test_a_medic_walks_to_the_worst_hurt_and_heals_no_further_than_full():
    sim = fight(field(9, 2), {"weapons": KIT}, blue=[squad("walker", (3, 0)), squad("walker", (8, 0))])
    sim.hurt("blue-2", 10)
    sim.hurt("blue-3", 35)
    advance(sim, 1).assign("blue-1", dl.tree.repeat(dl.tree.fallback(dl.use("aid"), dl.wait(5))))
    heals = [(each.unit, each.source, each.amount) for each in events(sim, 60, "heal")]
    assert heals == [("blue-3", "blue-1", 30), ("blue-2", "blue-1", 10), ("blue-3", "blue-1", 5)]


@pytest.mark.parametrize(
    ("weapon", "tiles", "after"),
    [
        ("rocket", {}, "......o#o"),
        ("grenade", {}, ".......#o"),
        ("rocket", {"cover": {"toughness": 61}}, ".....oo#o"),
        ("grenade", {"cover": {"destroyed_to": ""}}, ".....oo#o"),
        ("grenade", {"cover": {"destroyed_to": "slow"}}, ".....,,#o"),
    ],
)
def test_blasts_destroy_what_they_are_strong_enough_for(weapon, tiles, after):
    sim = fight(".....oo#o", {"weapons": KIT}, tiles=tiles)
    sim.order("blue-1", dl.use(weapon, (4, 0)))
    assert str(advance(sim, 10).terrain) == after


def test_a_rocket_breaches_a_wall_that_can_fall_and_a_waiting_unit_goes_through():
    tiles = {"brick": {"like": "wall", "symbol": "B", "destroyed_to": "slow"}}
    sim = fight(
        "....B..\n....#..", {"weapons": KIT}, blue=[squad("runner", (0, 1), 1, "move", goal=[6, 1])], tiles=tiles
    )
    advance(sim, 10).order("blue-1", dl.use("rocket", (4, 0)))
    assert advance(sim, 15).unit("blue-2").position == (6, 1)


def test_a_shot_into_the_dark_tells_its_team_nothing():
    def report(red):
        sim = fight(field(9, 1), {"sight": 2, "weapons": KIT}, red)
        sim.order("blue-1", dl.use("rocket", (7, 0)))
        return advance(sim, 1).team("blue").events, sim.figures()["red"]["damage_taken"]

    (empty, _), (occupied, damage) = report([]), report([squad("walker", (7, 0))])
    assert (empty, damage) == (occupied, 60)


def test_a_fork_that_is_known_to_a_team_keeps_what_it_has_just_thrown():
    sim = fight(field(9, 1), {"weapons": KIT})
    sim.order("blue-1", dl.use("smoke", (5, 0)))
    advance(sim, 1)
    for _ in range(2):
        twin = sim.fork(known_to="blue")
        assert [advance(twin.fork(), ticks).terrain.smoke.sum() for ticks in (1, 12)] == [3, 0]
        advance(sim, 1)


def test_a_grenade_suppresses_all_within_its_splash():
    stun = {"stun": KIT["grenade"] | {"damage": 0, "suppression": 1}}
    sim = fight(field(9, 1), {"weapons": stun}, [squad("walker", (x, 0)) for x in (5, 7, 8)])
    sim.order("blue-1", dl.use("stun", (5, 0)))
    assert [(unit.suppression, unit.health) for unit in advance(sim, 6).team("red").units] == [
        (1, 100),
        (1, 100),
        (0, 100),
    ]


@pytest.mark.parametrize("weapon", ["rocket", "grenade"])
@pytest.mark.parametrize("flies", [False, True])
def test_what_is_aimed_at_a_wall_bursts_on_the_near_side(weapon, flies):
    red = [squad("dummy", (3, 1)), squad("dummy", (5, 0))]
    sim = fight("....#..\n....#..", {"weapons": KIT, "flies": flies}, red)
    sim.order("blue-1", dl.use(weapon, at=(4, 0)))
    assert [event.unit for event in events(sim, 10, "damage")] == ["red-1"]


@pytest.mark.parametrize("neighbours", [4, 8])
@pytest.mark.parametrize("indirect", [False, True])
def test_a_unit_far_inside_its_least_range_backs_off_to_fire(neighbours, indirect):
    hero = {"weapon": {"range": 20, "min_range": 10, "indirect": indirect}}
    sim = fight(field(20, 5), hero, [squad("walker", (2, 0))], rules={"neighbours": neighbours})
    sim.assign("blue-1", "assault")
    assert sim.run().winner == "blue"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("number", [np.float16, np.float32, np.int16])
def test_a_narrow_numpy_number_is_taken_without_a_warning(number):
    sim = fight("....", {"fov": 90})
    assert outcome_of(sim, dl.face(number(90))) == dl.Event.DONE


def test_a_medic_treats_a_civilian_in_view_but_not_an_enemy_or_one_unseen():
    white = {"neutral": True, "squads": [squad("walker", (3, 0)), squad("walker", (19, 0))]}
    sim = fight(field(20, 2), {"weapons": KIT}, [squad("walker", (2, 1))], white=white)
    for name in ("white-1", "white-2", "red-1"):
        sim.hurt(name, 50)
    advance(sim, 1)
    outcomes = [outcome_of(sim, dl.use("aid", sim.unit(name))) for name in ("white-2", "red-1", "white-1")]
    assert outcomes == [dl.Event.FAILED, dl.Event.FAILED, dl.Event.DONE]
    assert (sim.unit("white-1").health, sim.unit("blue-1").weapons["aid"].uses) == (80, 2)
