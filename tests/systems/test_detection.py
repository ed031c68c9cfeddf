"""The chance of noticing an enemy, and reports between allies."""

import math

import numpy as np
import pytest

import defilade as dl
from battles import advance, field, scenario, squad
from defilade.replay import Recorder, verify, why

WATCHER = {"watcher": {"sight": 10, "detection": 0.5, "detection_falloff": 0.8, "weapon": {"range": 10, "damage": 0}}}


@pytest.mark.parametrize(("distance", "watchers"), [(1, 1), (9, 1), (9, 2)])
def test_the_share_noticed_is_that_of_a_chance_each_tick_for_each_watcher(distance, watchers):
    blue = [squad("watcher", (distance * side + 10, 0)) for side in (-1, 1)[:watchers]]
    made, seeds = scenario(field(21, 1), units=WATCHER, blue=blue, red=[squad("walker", (10, 0))]), 600
    noticed = sum(bool(advance(dl.Simulation(made, seed), 1).team("blue").enemies) for seed in range(seeds))
    chance = 1 - (1 - 0.5 * (1 - 0.8 * distance / 10)) ** (2 * watchers)  # at the start, and in the tick
    assert abs(noticed - seeds * chance) < 3.5 * math.sqrt(seeds * chance * (1 - chance))


def test_nothing_gives_away_an_unnoticed_enemy_and_a_noticed_one_stays_in_sight():
    made = scenario(field(11, 1), units=WATCHER, blue=[squad("watcher", (0, 0))], red=[squad("walker", (9, 0))])
    firsts = set()
    for seed in range(8):
        sim, seen = dl.Simulation(made, seed), []
        for _ in range(60):
            sim.step()
            unit = sim.unit("blue-1")
            signs = (
                unit.enemies,
                unit.sees_enemy,
                unit.layer("threat").any() or unit.enemies,
                sim.figures()["blue"]["shots"],
            )
            assert len(set(map(bool, signs))) == 1
            seen.append(unit.sees_enemy)
        assert seen == sorted(seen)
        firsts.add(seen.index(True))
    assert len(firsts) > 2


def test_an_enemy_that_fires_is_noticed():
    units = {"dozer": {"detection": 0}}
    sim = dl.Simulation(
        scenario(field(6, 1), units=units, blue=[squad("dozer", (0, 0))], red=[squad("rifleman", (5, 0))])
    )
    assert [advance(sim, 1).unit("blue-1").sees_enemy for _ in range(2)] == [False, True]


def relay(**rules):
    """Green sees red run east. Blue, behind a wall, knows only what green reports."""
    green = {"squads": [squad("scout", (2, 2))], "allies": ["blue"]}
    red = [squad("runner", (0, 3), behaviour="move", goal=[39, 3])]
    rows = field(40, 1) + "#" * 40 + "\n" + field(40, 2)
    return scenario(
        rows, units={"scout": {"sight": 50}}, blue=[squad("walker", (0, 0))], green=green, red=red, rules=rules
    )


def beliefs(made, seed=0):
    sim, known = dl.Simulation(made, seed), {"green": [], "blue": []}
    for _ in range(30):
        sim.step()
        for team, places in known.items():
            places.append(next((enemy.position[0] for enemy in sim.team(team).enemies), None))
    return known["green"], known["blue"]


@pytest.mark.parametrize("delay", [0, 1, 7])
def test_a_late_report_gives_the_old_position(delay):
    green, blue = beliefs(relay(report_delay=delay))
    assert len(set(green)) > 25
    assert blue[delay:] == green[: 30 - delay]
    assert blue[: max(delay - 1, 0)] == [None] * max(delay - 1, 0)


def test_reports_come_so_often_and_so_many_are_lost():
    green, blue = beliefs(relay(report_every=5))
    assert blue[4:] == [green[tick // 5 * 5 - 1] for tick in range(5, 31)]
    fresh = [np.equal(*beliefs(relay(report_loss=0.3), seed))[2:].mean() for seed in range(20)]
    assert np.mean(fresh) == pytest.approx(0.7, abs=0.06)
    assert set(beliefs(relay(report_loss=1))[1]) == {None}


def test_a_death_is_reported_late_too():
    sim = advance(dl.Simulation(relay(report_delay=6, elimination=False)), 10)
    sim.hurt("red-1", 1000)
    forgot = dict.fromkeys(("green", "blue"))
    for _ in range(12):
        sim.step()
        forgot = {team: tick or (None if sim.team(team).enemies else sim.tick) for team, tick in forgot.items()}
    assert forgot["blue"] - forgot["green"] == 6


def test_reports_on_their_way_are_in_forks_replays_and_why():
    sim = dl.Simulation(relay(report_delay=8, report_loss=0.2), seed=3)
    recorder = Recorder(sim)
    for _ in range(15):
        recorder.step()
    assert verify(recorder.replay) is None
    assert f"{sim.team('blue').enemies[0].age} ticks ago" in str(why(recorder.replay, "blue-1", 15))
    assert sim.team("blue").enemies[0].age >= 8
    assert advance(sim.fork(), 9).state_hash() == advance(sim, 9).state_hash()


def test_more_reports_on_their_way_than_there_is_room_for_are_refused():
    text = """
        map.generate = { kind = "scatter", width = 200, height = 200, density = 0 }
        rules.report_delay = %d
        units.walker = {}
        teams.blue.squads = [{ unit = "walker", count = 20000, area = [0, 0, 200, 200] }]
    """
    assert dl.parse_scenario(text % 500).spec.rules.report_delay == 500
    with pytest.raises(dl.DefiladeError, match=r"report_delay: 501 ticks × 20,000 units are too many"):
        dl.parse_scenario(text % 501)
