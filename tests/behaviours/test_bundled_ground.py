"""The stories of ridge, breach and infiltrate, and what their tactics gain."""

import math
from typing import NamedTuple

import numpy as np
import pytest

import defilade as dl
import defilade_scenarios
from benchmarks import dead_ground
from benchmarks.tactics import ONE_SIDED_CONTESTS, one_sided_contest

FRONT_DOOR = (10, 12)
each_seed = pytest.mark.parametrize("seed", range(3))


class Story(NamedTuple):
    sim: dl.Simulation
    events: list
    blue: dict  # positions, by tick

    def all(self, kind):
        return [event for event in self.events if event.kind == kind]


def story_of(name, seed, overrides=None):
    story = Story(dl.Simulation(dl.load_scenario(defilade_scenarios.find(name), overrides), seed), [], {})

    def note(sim):
        story.events.extend(sim.events)
        story.blue[sim.tick] = sim.positions("blue").copy()

    story.sim.run(note)
    return story


@each_seed
def test_the_platoon_comes_round_the_ridge_unshot_while_its_ally_draws_fire(seed):
    story = story_of("ridge", seed)
    shots = story.all("shot")
    at_blue = [shot for shot in shots if (shot.target or "").startswith("blue")]
    assert shots[0].shooter.startswith("threat") and shots[0].target.startswith("green")
    assert min(shot.at[0] for shot in at_blue) > 45
    gathered = story.blue[at_blue[0].tick]
    assert len(gathered) == 10 and (np.hypot(*(gathered - np.median(gathered, axis=0)).T) < 8).all()
    assert story.sim.result.winners == ("blue", "green")


@each_seed
def test_a_frontal_attack_is_shelled_on_the_plain_and_meets_the_line_only_at_the_crest(seed):
    story = story_of("ridge", seed, ONE_SIDED_CONTESTS["Dead ground against going straight (`ridge`)"][1])
    at_blue = [shot for shot in story.all("shot") if (shot.target or "").startswith("blue")]
    shells = [shot for shot in at_blue if shot.shooter == "red-11"]
    rifles = [shot for shot in at_blue if shot.shooter.startswith("red") and shot not in shells]
    assert min(shot.at[0] for shot in shells) < 35 and min(math.dist(shot.origin, shot.at) for shot in shells) >= 14
    assert rifles[0].at[0] >= 40


@each_seed
def test_each_door_opens_on_a_formed_stack(seed):
    story = story_of("breach", seed)
    assert len(story.all("opening")) == 5
    for opening in story.all("opening"):
        across, along = np.sort(abs(story.blue[opening.tick] - opening.at), axis=1).T
        assert (across <= 2).all() and (along <= 3).all()  # one may have stepped off the wall to let a friend by


@each_seed
def test_smoke_lies_before_entry_and_no_grenade_goes_in_with_the_hostages(seed):
    story = story_of("breach", seed)
    entry = min(tick for tick, blue in story.blue.items() if (blue[:, 0] >= FRONT_DOOR[0]).any())
    assert story.all("opening")[0].tick < story.all("smoke")[0].tick < entry
    assert [use.weapon for use in story.all("use")] == ["smoke", "grenade", "grenade", "grenade"]
    assert not [blow for blow in story.all("damage") if blow.cause == "splash" and not blow.unit.startswith("red")]
    assert story.sim.terrain.tileset.names[story.sim.terrain.tiles[12, 36]] == "floor"  # the gun's crate
    assert story.sim.result.winner == "blue" and story.sim.result.teams["white"]["alive"] == 3


def test_the_medic_heals_between_rooms():
    assert {heal.source for seed in range(3) for heal in story_of("breach", seed).all("heal")} == {"blue-6"}


@each_seed
def test_the_guards_hear_only_the_stone_and_never_learn_of_the_spy(seed):
    sim, events = dl.Simulation(dl.load_scenario(defilade_scenarios.find("infiltrate")), seed), []
    while sim.result is None:
        sim.step()
        events += sim.events
        assert not sim.team("red").enemies
    heard = [(event.unit, event.cause) for event in events if event.kind == "noise" and event.unit != "blue-1"]
    assert heard == [("red-3", "blast")] and sim.result.winner == "blue"


@pytest.mark.parametrize("name", ONE_SIDED_CONTESTS)
def test_each_tactic_clearly_beats_going_without(name):
    naive, tactic = one_sided_contest(name, seeds=60)
    assert tactic.low > naive.high


def test_dead_ground_halves_the_damage_on_hills_and_keeping_away_does_not():
    straight, flat, hidden = (dead_ground.cross(arm, range(12), dead_ground.JUDGED) for arm in dead_ground.ARMS)
    assert all((arm.arrived == dead_ground.JUDGED.squad).all() for arm in (straight, flat, hidden))
    assert hidden.damage.sum() <= 0.5 * straight.damage.sum() < flat.damage.sum()


@pytest.mark.parametrize("turret_range", [12, 58])
def test_heat_is_high_under_fire_and_nothing_behind_a_crest_or_a_boulder_there(turret_range):
    def heat(crest, boulder):
        row, heights = "." * 60, np.zeros((3, 60))
        heights[:, 6] = crest
        text = f"""
            units.walker = {{}}
            teams.blue.squads = [{{ unit = "walker", area = [59, 0, 1, 1] }}]
            threats = [{{ at = [0, 1], weapon = {{ range = {turret_range} }} }}]
        """
        rows = "\n".join([row, row[:8] + boulder + row[9:], row])
        sim = dl.Simulation(dl.parse_scenario(text, {"map": {"rows": rows, "heights": heights.tolist()}}))
        sim.step()
        return sim.team("blue").layer("threat")

    assert not heat(0.9, "#")[:, 7:].any()
    over_a_bump = heat(0.01, ".")
    assert over_a_bump[1, turret_range] == pytest.approx(over_a_bump[1, 0] / 2)
