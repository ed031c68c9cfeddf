"""Recordings of battles in which everything changes."""

import collections
import contextlib
import copy
import random

import numpy as np
import pytest

import defilade as dl
from battle.melee import Story, battle, careful, trials
from battles import advance, field, squad
from defilade.replay import load_replay, record, verify, why

TABLES = {"shots": "shot", "damage": "damage", "deaths": "death", "spawns": "spawn", "revivals": "revival"}
TABLES |= {"removals": "removal", "terrain": "terrain", "scores": "score", "orders": "order"}
TABLES |= {"uses": "use", "heals": "heal", "blasts": "blast", "openings": "opening", "noises": "noise", "smoke": "smoke"}


@pytest.mark.parametrize("seed", trials(8))
def test_a_recording_verifies_resumes_and_explains(seed, tmp_path):
    hashes, names, file = {}, {}, tmp_path / "melee.replay"

    def watch(sim):
        hashes[sim.tick] = sim.state_hash()
        names[sim.tick] = [unit.name for unit in (*sim.battle.units, *sim.battle.bodies)]

    story = Story(seed, watch=watch)
    replay, using = story.recorded(file), story.scenario.using
    assert replay.index.hash == story.hashes[-1]
    assert verify(replay, using=using) is None
    assert dl.Simulation.resume(file, using=using).state_hash() == story.hashes[-1]
    for tick in random.Random(seed).sample(sorted(hashes), 2):
        assert dl.Simulation.resume(file, tick, using=using).state_hash() == hashes[tick]
        for name in names[tick]:
            assert str(why(replay, name, tick)).startswith(name)


@pytest.mark.parametrize("seed", trials(8))
def test_a_replay_has_the_live_events(seed, tmp_path):
    live, known, codes, units = {}, {}, {}, []

    def watch(sim):
        live[sim.tick], known[sim.tick] = sim.events, sim.team("red").events
        units.extend((sim.tick, unit.name, *unit.position, unit.health) for unit in sim.battle.units)
        codes[sim.tick] = sim.terrain.codes.copy()

    replay = Story(seed, watch=watch).recorded(tmp_path / "melee.replay")
    assert all(np.array_equal(replay.frame(tick).codes, codes[tick]) for tick in reversed(codes))
    assert {tick: replay.events(tick) for tick in live} == live
    assert {tick: replay.events(tick, "red") for tick in live} == known
    for name, kind in TABLES.items():
        table, events = replay.table(name), [each for tick in live for each in live[tick] if each.kind == kind]
        for column in table.keys() & {"tick", "unit", "amount", "shooter", "killer", "source", "order", "tile"}:
            assert table[column].tolist() == [getattr(each, column) or "" for each in events]
    table = replay.table("units")
    kept = table["alive"] & (table["tick"] > 0)
    rows = zip(*(table[name][kept].tolist() for name in ("tick", "unit", "x", "y", "health")), strict=True)
    assert collections.Counter(rows) == collections.Counter(units)


@dl.behaviour
def pace(unit, to, rest=1):
    while True:
        yield dl.move(to)
        yield dl.wait(rest)
        yield dl.move(unit.home)


def test_a_function_that_was_passed_in_is_asked_for_again(tmp_path):
    sim, file = battle(field(9, 3), blue=[squad("runner", (0, 0))]), tmp_path / "pace.replay"
    with record(sim, file) as recorder:
        sim.assign("blue", pace, params={"to": (8, 0)})
        sim.spawn("soldier", team="blue", at=(0, 2), behaviour=careful, goal=(8, 2))
        advance(recorder, 12)
    with pytest.raises(dl.DefiladeError, match=r"pace.*using="):
        dl.Simulation.resume(file)
    resumed = dl.Simulation.resume(file, using=[pace, careful])
    assert advance(resumed, 9).state_hash() == advance(sim, 9).state_hash()


def test_a_fork_that_is_known_to_a_team_can_be_recorded(tmp_path):
    story = Story(3)
    twin = story.sim.fork(seed=5, known_to="blue")
    with record(twin, tmp_path / "twin.replay") as recorder:
        advance(recorder, 10)
    assert verify(load_replay(tmp_path / "twin.replay"), using=story.scenario.using) is None


ODD = [
    -1,
    0,
    1,
    2,
    7,
    63,
    64,
    2**31,
    2**62,
    -(2**63),
    0.5,
    float("nan"),
    float("inf"),
    None,
    "",
    "blue",
    "unit",
    [],
    {},
]


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list | tuple) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize("seed", trials(3))
def test_changed_commands_are_refused_or_found_to_differ(seed, tmp_path):
    story, rng = Story(4 * seed), random.Random(seed)
    replay = story.recorded(tmp_path / "melee.replay")
    stored, caught = replay.index.commands, 0
    for _ in range(40):
        replay.index.commands = copy.deepcopy(stored)
        places = list(places_in(replay.index.commands))
        (holder, key), (other, other_key) = rng.sample(places, 2)
        holder[key] = copy.deepcopy(rng.choice([*ODD, *4 * [other[other_key]]]))
        caught += 1
        with contextlib.suppress(dl.DefiladeError):
            caught -= verify(replay, using=story.scenario.using) is None
    assert caught > 20
