"""What the stock behaviours do in a fight, and that they win."""

from pathlib import Path

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, squad
from benchmarks.families import FAMILIES
from benchmarks.fighting import family_scores, gain_of
from defilade.replay import Recorder, why
from defilade_tools.tournament import tournament

CASES = Path(__file__).parents[1] / "systems" / "stalls"
KIT = {
    "bomb": {"range": 8, "fuse": 4, "damage": 60, "uses": 1, "min_range": 3},
    "screen": {"range": 14, "smoke": 30, "uses": 1},
    "aid": {"range": 1.5, "heal": 30},
}


def doing(sim, ticks, team="blue"):
    recorder, seen = Recorder(sim), set()
    for _ in range(ticks):
        recorder.step()
        frame = recorder.replay.frame(sim.tick)
        notes = {unit.name: recorder.replay.order(frame, unit.slot) for unit in sim.team(team).units}
        seen |= {(name, step) for name, note in notes.items() if note for step in note.doing.split(" > ")}
    assert str(why(recorder.replay, f"{team}-1", sim.tick))
    return seen


@pytest.mark.parametrize(("opponent", "least"), [("rush", 0.88), ("first_assault", 0.88), ("sharpshooter", 0.6)])
def test_assault_beats_the_benchmarks_on_a_sample_of_the_held_out_arenas(opponent, least):
    result = tournament(["assault", opponent], battles=96, workers=1, time_limit=None)
    assert result.score("assault", opponent).value > least


@pytest.mark.parametrize("tactic", FAMILIES)
def test_each_tactic_beats_the_fixed_assault_on_its_own_ground(tactic):
    assert gain_of(*(family_scores(tactic, behaviour, 120) for behaviour in (tactic, "second_assault")))[1] > 0


@pytest.mark.parametrize(("cohesion", "spread"), [(True, range(7)), (False, range(12, 99))])
def test_the_fast_keep_with_the_slow(cohesion, spread):
    units = {"quick": {"speed": 0.5, "weapon": {}}}
    blue = [
        squad(unit, (0, 0, 2, 5), 3, "assault", goal=[68, 2], params={"cohesion": cohesion})
        for unit in ("quick", "rifleman")
    ]
    assert np.ptp(advance(battle(field(70, 5), units=units, blue=blue, red=[]), 100).positions("blue")[:, 0]) in spread


def test_it_closes_on_the_weak_soon_and_takes_on_the_strong_only_a_few_at_a_time():
    def opening(blue, red):
        sim = battle(
            field(30, 9),
            blue=[squad("rifleman", (2, 2, 3, 5), blue, "assault", goal=[28, 4])],
            red=[squad("rifleman", (20, 3, 2, 3), red)],
        )
        while not sim.figures()["blue"]["shots"]:
            sim.step()
        return sim.tick, advance(sim, 20).figures()["red"]["shots"]

    assert opening(15, 1)[0] < 75
    assert opening(4, 6)[1] <= 6 * 5 / 2  # half of what all six could fire


def test_the_outnumbered_give_ground():
    red = [squad("rifleman", (30, 2, 3, 5), 12, "rush", goal=[0, 4])]
    sim = battle(field(40, 9), blue=[squad("rifleman", (19, 4), 1, "assault", goal=[38, 4])], red=red)
    assert advance(sim, 40).unit("blue-1").position[0] < 17


def test_the_wounded_leave_the_front():
    def fire_drawn(health, seed):
        blue = [squad("giant", (6, 4), 1, "assault"), squad("giant", (4, 1, 2, 7), 5, "assault")]
        units = {"giant": {"health": 1e5, "weapon": {}}}
        sim = battle(field(20, 9), units=units, blue=blue, red=[squad("giant", (13, 1, 2, 7), 6, "rush")], seed=seed)
        sim.hurt("blue-1", 1000 * (100 - health))
        return sum(advance(sim, 2).team("blue").layer("exposure")[sim.unit("blue-1").position[::-1]] for _ in range(30))

    hurt, whole = (sum(fire_drawn(health, seed) for seed in range(6)) for health in (20, 100))
    assert hurt < 0.75 * whole


def test_it_uses_grenades_smoke_and_aid():
    units = {
        "stormer": {"sight": 16, "weapon": {}, "weapons": KIT},
        "sniper": {"sight": 20, "weapon": {"range": 18, "damage": 5}},
    }
    blue, red = [squad("stormer", (0, 2, 2, 5), 5, "assault", goal=[22, 4])], [squad("sniper", (22, 3, 1, 3), 3)]
    sim, used = battle(field(24, 9), units=units, blue=blue, red=red), set()
    for _ in range(400):
        used |= {getattr(each, "weapon", "aid") for each in advance(sim, 1).events if each.kind in ("use", "heal")}
    assert (used, sim.result.winner) == (set(KIT), "blue")


def test_a_squads_own_targeting_wins_and_the_deadliest_dies_first_otherwise():
    units = {"gunner": {"speed": 0, "weapon": {"damage": 0.02, "cooldown": 1}}, "cook": {"speed": 0}}
    for keys, first in (({}, "red-2"), ({"targeting": "nearest"}, "red-1")):
        red = [squad("cook", (3, 0)), squad("gunner", (6, 0))]
        sim = advance(
            battle(field(8, 1), units=units, blue=[squad("rifleman", (0, 0), 1, "assault", **keys)], red=red), 1
        )
        assert [each.target for each in sim.events if each.kind == "shot" and each.shooter == "blue-1"] == [first]


@pytest.mark.parametrize("behaviour", ["hold", "guard"])
def test_a_defender_hides_from_fire_that_it_cannot_return(behaviour):
    sim = dl.Simulation(dl.load_scenario(CASES / "outranged.toml", {"teams.blue.squads.0.behaviour": behaviour}))
    assert advance(sim, 110).unit("blue-1").health >= 85


def test_kite_goes_round_glass():
    rows = "\n".join("." * 14 + ("G" if y < 6 else ".") + "." * 5 for y in range(7))
    tiles = {"glass": {"symbol": "G", "cost": float("inf"), "blocks_shots": True}}
    sim = battle(
        rows, tiles=tiles, blue=[squad("rifleman", (0, 0), 1, "kite", goal=[17, 3])], red=[squad("walker", (18, 3))]
    )
    assert sim.run().winner == "blue"


def test_a_flank_has_fixers_and_is_taken_only_against_cover():
    def going_round(wall):
        rows = "\n".join("." * 25 + (wall if 8 <= y <= 22 else ".") + "." * 14 for y in range(31))
        blue, red = squad("rifleman", (2, 12, 2, 7), 8, "flank", goal=[28, 15]), squad("rifleman", (26, 12, 1, 7), 7)
        return {name for name, step in doing(battle(rows, blue=[blue], red=[red]), 130) if step == "going round"}

    assert going_round("o") == {f"blue-{number}" for number in (1, 2, 3, 5, 6, 7)}
    assert not going_round(".")
