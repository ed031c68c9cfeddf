"""Cones, noise and revealing; and that what is hidden stays hidden."""

import math

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, squad

UNITS = {
    "guard": {"fov": 90, "turn": 10, "weapon": {"accuracy": 1, "damage": 1}},
    "listener": {"sight": 0, "hearing": 1},
    "sentry": {"fov": 90, "turn": 30, "hearing": 1},
    "gunner": {"sight": 3, "weapon": {"range": 3, "noise": 12, "damage": 0}},
    "smoker": {"weapon": {}, "weapons": {"smoke": {"smoke": 500, "splash": 5, "accuracy": 1}}},
}


def fight(rows, units=None, **keys):
    return battle(rows, units=UNITS | (units or {}), **keys)


@pytest.mark.parametrize("seed", range(30))
def test_a_cone_is_the_cells_within_half_its_angle(seed):
    rng = np.random.default_rng(seed)
    fov, heading, x = int(rng.integers(1, 360)), int(rng.integers(360)), int(rng.integers(50, 80))
    sim = fight(field(130, 31), {"eye": {"fov": fov, "sight": 15}}, blue=[squad("eye", (x, 15), facing=heading)])
    dy, dx = np.mgrid[-15:16, -x : 130 - x]
    off = np.abs((np.degrees(np.arctan2(dy, dx)) - heading + 180) % 360 - 180) * ((dx != 0) | (dy != 0))
    expected = (off <= fov / 2 + 1e-9) & (dx * dx + dy * dy <= 225)
    assert np.array_equal(sim.team("blue").layer("visible") > 0, expected)


@pytest.mark.parametrize(("towards", "heading", "ticks"), [("south", 90, 9), (340, 340, 2), ((0, 5), 180, 18)])
def test_turning_takes_time(towards, heading, ticks):
    sim = fight(field(11, 11), blue=[squad("guard", (5, 5), facing="east")])
    sim.order("blue-1", dl.face(towards))
    assert advance(sim, ticks - 1).unit("blue-1").heading != heading
    assert advance(sim, 1).unit("blue-1").heading == heading == advance(sim, 50).unit("blue-1").heading


def test_a_unit_without_a_cone_faces_at_once():
    sim = fight(field(5, 5), blue=[squad("walker", (2, 2), facing="north")])
    assert (sim.unit("blue-1").facing, sim.unit("blue-1").heading) == ((0, -1), 270)
    sim.order("blue-1", dl.face("southwest"))
    assert advance(sim, 1).unit("blue-1").facing == (-1, 1)
    assert sim.spawn("guard", team="blue", at=(0, 0), facing=33).heading == 33


def test_a_unit_that_is_shot_from_behind_must_turn_before_it_answers_and_then_turns_back():
    sim = fight(field(11, 3), blue=[squad("guard", (5, 1), facing="east")], red=[squad("rifleman", (0, 1))])
    while not sim.figures()["blue"]["shots"]:
        sim.step()
    assert sim.tick == 1 + math.ceil((180 - 45) / 10) + 1  # it is shot at, turns, and then sees
    sim.remove("red-1")
    assert advance(sim, 20).unit("blue-1").heading == 0


CREST = np.tile([0] * 6 + [1] + [0] * 7, (5, 1))
HIDING = {
    "cone": {"blue": [squad("guard", (3, 2), facing="west")]},
    "crest": {"blue": [squad("rifleman", (3, 2))], "heights": CREST},
    "smoke": {"blue": [squad("smoker", (1, 2))]},
}


def everything_known(how, hidden, hides=True):
    keys = HIDING[how] if hides else {"blue": [squad("rifleman", (3, 2))]}
    sim = fight(field(14, 5), red=[], **keys)
    if how == "smoke" and hides:
        sim.order("blue-1", dl.use("smoke", (7, 2)))
    advance(sim, 3)
    if hidden:
        sim.order(sim.spawn(hidden[0], team="red", at=hidden[1]), dl.move(hidden[2], fire=False))
    blue, known = sim.team("blue"), []
    for _ in range(12):
        unit = advance(sim, 1).unit("blue-1")
        layers = [blue.layer(name).tobytes() for name in ("threat", "exposure", "lost", "visible", "dead_ground")]
        twin = sim.fork(known_to="blue").state_hash()
        known.append((blue.enemies, blue.events, layers, unit.sees_enemy, unit.heading, unit.cooldown, twin))
    return known


@pytest.mark.parametrize("how", HIDING)
def test_a_unit_learns_nothing_of_what_is_hidden(how):
    intruders = [("rifleman", (8, 0), (8, 4)), ("runner", (11, 4), (9, 0))]
    assert everything_known(how, None) == everything_known(how, intruders[0]) == everything_known(how, intruders[1])
    assert everything_known(how, None, hides=False) != everything_known(how, intruders[0], hides=False)


def noises(sim, ticks, team="blue"):
    return [event for _ in range(ticks) for event in advance(sim, 1).team(team).events if event.kind == "noise"]


def shooting_range(rows, listener, **keys):
    """Red shoots green, at the top left."""
    teams = {"red": [squad("gunner", (0, 0))], "green": [squad("walker", (1, 0))]}
    return fight(rows, blue=[squad("listener", listener)], **teams, **keys)


@pytest.mark.parametrize(
    ("rows", "listener", "is_heard"),
    [
        ("." * 14, (12, 0), True),
        ("." * 14, (13, 0), False),
        ("..#.", (3, 0), False),
        ("..~o....+.", (7, 0), True),
        ("..+......", (7, 0), True),
        ("..+......", (8, 0), False),
        (".....\n####.\n.....", (0, 2), True),
        (".......\n######.\n.......", (0, 2), False),
    ],
)
def test_noise_goes_round_corners_and_fades(rows, listener, is_heard):
    assert [each.cause for each in noises(shooting_range(rows, listener), 2)] == ["shot"] * is_heard


def test_a_hearer_gets_an_uncertain_contact_that_is_within_its_uncertainty():
    guesses = set()
    for seed in range(40):
        sim = shooting_range(field(14, 6), (11, 0), seed=seed)
        (noise,), (enemy,) = noises(sim, 2), sim.team("blue").enemies
        assert (enemy.name, enemy.visible, enemy.uncertainty, enemy.position) == ("red-1", False, 3, noise.at)
        assert math.dist(enemy.position, (0, 0)) <= enemy.uncertainty
        assert sim.unit("blue-1").noise == (noise.at, "shot", 0)
        guesses.add(enemy.position)
    assert len(guesses) > 6


@pytest.mark.parametrize(("sneak", "ticks"), [(False, 8), (True, 16)])
def test_running_is_heard_and_sneaking_is_silent_and_slow(sneak, ticks):
    sim = fight(field(9, 3), blue=[squad("listener", (4, 0))], red=[squad("runner", (0, 2))])
    sim.order("red-1", dl.move((8, 2), sneak=sneak))
    assert {each.cause for each in noises(sim, ticks - 1)} == (set() if sneak else {"steps"})
    assert sim.unit("red-1").position != (8, 2) == advance(sim, 1).unit("red-1").position


def test_a_noise_interrupts_an_order_turns_a_head_and_can_be_gone_to():
    sim = fight(field(20, 9), blue=[squad("sentry", (12, 4), facing="east")], red=[])
    look = dl.tree.sequence(dl.wait(until=dl.Event.NOISE), dl.heard_noise(), dl.wait(10), dl.move(dl.NOISE))
    sim.assign("blue", look)
    advance(sim, 9).add_threat((2, 4), fuse=1, damage=0)
    (noise,) = noises(sim, 10)
    assert (noise.cause, sim.unit("blue-1").facing[0]) == ("blast", -1)
    assert advance(sim, 70).unit("blue-1").position == noise.at


def test_friends_and_enemies_in_view_make_no_news():
    sim = fight(
        field(9, 3), blue=[squad("sentry", (0, 1), facing=0), squad("runner", (1, 0))], red=[squad("runner", (3, 1))]
    )
    sim.order("blue-2", dl.move((8, 0)))
    sim.order("red-1", dl.move((8, 1)))
    assert noises(sim, 10) == []


def test_a_revealed_unit_is_tracked_for_a_time_but_not_shot_through_walls():
    green = {"squads": [], "allies": ["blue"]}
    sim = fight("..#......", blue=[squad("rifleman", (0, 0))], red=[squad("runner", (3, 0))], green=green)
    sim.order("red-1", dl.move((8, 0)))
    sim.reveal("red-1", to="blue", ticks=3)
    tracks = [[(each.position, each.visible) for each in advance(sim, 1).team("green").enemies] for _ in range(4)]
    assert tracks == [[((3, 0), True)], [((4, 0), True)], [((5, 0), True)], [((5, 0), False)]]
    assert sim.figures()["blue"]["shots"] == 0
    with pytest.raises(dl.DefiladeError, match="no enemy of green"):
        sim.reveal("blue-1", to="green")


@pytest.mark.parametrize(("phase", "first"), [("threats", 2), ("combat", 3)])
def test_a_plugin_reveals_from_the_next_perception(phase, first):
    @dl.system(phase)
    def radar(battle):
        if battle.tick == 2:
            battle.reveal("red", to="blue")

    sim = fight(".#.", blue=[squad("walker", (0, 0))], red=[squad("walker", (2, 0))], using=[radar])
    seen = [sim.tick for _ in range(5) if any(each.visible for each in advance(sim, 1).team("blue").enemies)]
    assert seen == [first]
