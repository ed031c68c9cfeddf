import pytest

from battles import advance, battle, field, squad
from oracles import curved_heat

SURE = {"accuracy": 1, "cooldown": 1, "damage": 1}
DUMMY = {"dummy": {"health": 1e6}}


def hits(rows, shooter, target, ticks=2000, sight=12, **weapon):
    units = DUMMY | {"gun": {"sight": sight, "weapon": SURE | weapon}}
    sim = battle(rows, units=units, blue=[squad("gun", shooter)], red=[squad("dummy", target)])
    return advance(sim, ticks).figures()["red"]["damage_taken"] / ticks


def test_range_sight_walls_and_cooldown():
    assert hits(field(12, 1), (0, 0), (8, 0), 10) == 1
    assert hits(field(12, 1), (0, 0), (9, 0), 10) == 0
    assert hits(field(12, 1), (0, 0), (8, 0), 10, sight=5) == 0
    assert hits("..#..", (0, 0), (4, 0), 10) == 0
    assert hits("..~..", (0, 0), (4, 0), 10) == 1
    assert hits(field(12, 1), (0, 0), (8, 0), 10, cooldown=5) == 0.2


@pytest.mark.parametrize(("x", "y"), [(0, 0), (63, 63), (64, 64), (127, 127), (128, 128), (63, 140), (69, 0), (70, 0)])
def test_a_long_range_reaches_exactly_its_disc_across_words_and_rows_of_the_bitmaps(x, y):
    for reach in (8.6, 9.9, 70, 83):
        is_in_range = (x - 70) ** 2 + (y - 70) ** 2 <= reach**2
        assert hits(field(141, 141), (70, 70), (x, y), 2, sight=100, range=reach) == is_in_range


def test_low_cover_protects_by_direction():
    rows = ".........\n" * 4 + "...o.....\n" + ".........\n" * 4
    assert hits(rows, (0, 4), (4, 4)) == pytest.approx(0.4, abs=0.04)
    assert hits(rows, (1, 1), (4, 4)) == pytest.approx(0.4, abs=0.04)
    assert hits(rows, (4, 0), (4, 4)) == 1
    assert hits(rows, (8, 4), (4, 4)) == 1


def test_accuracy_and_falloff():
    assert hits(field(9, 1), (0, 0), (8, 0), accuracy=0.3) == pytest.approx(0.3, abs=0.04)
    assert hits(field(9, 1), (0, 0), (4, 0), falloff=0.8) == pytest.approx(0.6, abs=0.04)


def test_suppression_spoils_aim_and_wears_off():
    units = {
        "gun": {"health": 1e6, "weapon": SURE},
        "pinner": {"health": 60, "weapon": SURE | {"accuracy": 0, "suppression": 0.01}},
    }
    sim = battle(
        field(5, 1), units=units, blue=[squad("gun", (0, 0))], red=[squad("pinner", (4, 0))], rules={"recovery": 0.005}
    )
    assert sim.run().ticks > 65
    assert sim.unit("blue-1").suppression == pytest.approx(0.005 * (sim.tick + 1))
    assert advance(sim, 200).unit("blue-1").suppression == 0


def test_splash_strikes_enemies_near_the_target_but_not_friends_or_through_walls():
    units = {"gun": {"weapon": SURE | {"splash": 2, "damage": 10}}}
    rows = ".......\n....###\n......."
    red = [squad("walker", at) for at in [(4, 0), (6, 0), (5, 2)]]
    sim = advance(battle(rows, units=units, blue=[squad("gun", (0, 0)), squad("walker", (5, 0))], red=red), 1)
    assert [sim.unit(name).health for name in ("red-1", "red-2", "red-3", "blue-2")] == [90, 90, 100, 100]


@pytest.mark.parametrize(("targeting", "alive"), [("nearest", [0, 1, 1]), ("weakest", [1, 1, 0]), ("focus", [0, 0, 0])])
def test_targeting(targeting, alive):
    units = {"gun": {"weapon": SURE | {"damage": 100}}, "frail": {"health": 50}}
    red = [squad("walker", (3, 1)), squad("walker", (5, 1)), squad("frail", (6, 1))]
    sim = advance(
        battle(field(7, 3), units=units, blue=[squad("gun", (0, 0, 1, 3), 3, targeting=targeting)], red=red), 1
    )
    assert [sim.unit(f"red-{n}").alive for n in (1, 2, 3)] == alive


def test_hazard_damage_follows_its_heat():
    sim = battle(
        field(11, 11), blue=[squad("walker", (5, 5)), squad("walker", (7, 5))], threats=[{"at": [5, 5], "damage": 5}]
    )
    heat = curved_heat(sim.terrain.walkable, (5, 5), 6, 6 / 40, 8)
    advance(sim, 4)
    assert sim.unit("blue-1").health == pytest.approx(80)
    assert sim.unit("blue-2").health == pytest.approx(100 - 20 * heat[5, 7] / heat[5, 5])
    assert (sim.run().reason, sim.result.winner) == ("elimination", None)


def test_a_blast_warns_then_strikes_once():
    sim = battle(
        field(3, 1), blue=[squad("walker", (1, 0))], threats=[{"at": [1, 0], "damage": 30, "starts": 5, "fuse": 10}]
    )
    seen = [(advance(sim, 1).team("blue").layer("threat").any(), round(sim.unit("blue-1").health)) for _ in range(20)]
    assert seen == [(False, 100)] * 4 + [(True, 100)] * 10 + [(True, 70)] + [(False, 70)] * 5


def test_a_turret_shoots_all_but_its_own_team():
    turret = {"at": [0, 0], "weapon": SURE, "team": "red"}
    sim = advance(
        battle(field(8, 1), blue=[squad("walker", (6, 0))], red=[squad("walker", (2, 0))], threats=[turret]), 10
    )
    assert (sim.unit("blue-1").health, sim.unit("red-1").health) == (90, 100)
    assert sim.team("blue").layer("threat").any()
    assert not sim.team("red").layer("threat").any()


def test_endings():
    units = {"gun": {"weapon": SURE | {"damage": 100}}}
    duel = battle(field(3, 1), units=units, blue=[squad("gun", (0, 0))], red=[squad("gun", (2, 0))]).run()
    assert (duel.winner, duel.reason, duel.ticks) == (None, "elimination", 1)
    sides = {"blue": [squad("walker", (0, 0))], "red": [squad("walker", (2, 0))], "green": [squad("walker", (4, 0))]}
    peace = battle(field(5, 1), max_ticks=7, **sides).run()
    assert (peace.winner, peace.reason, peace.ticks) == (None, "time", 7)
    objectives = [
        {"area": [0, 0, 3, 1], "points": 9},
        {"area": [4, 0, 1, 1], "points": 2},
        {"area": [0, 0, 1, 1], "points": 9, "teams": ["red"]},
    ]
    held = battle(field(5, 1), objectives=objectives, score_to_win=10, **sides).run()
    assert (held.winner, held.reason, held.ticks) == ("green", "objective", 5)
