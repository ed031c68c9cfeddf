"""Small battles and random agents, for the tests of environments."""

import numpy as np

import defilade as dl

FIGHT = """
max_ticks = 50
map.generate = { kind = "scatter", width = 18, height = 12, density = 0.15 }
units.rifleman = { speed = 0.5, sight = 7, weapon = { range = 6, damage = 60, cooldown = 3, ammo = 3, reload = 7 } }
units.guard = { speed = 1, fov = 120, hearing = 1, weapon = { range = 5, damage = 50, cooldown = 2 } }
teams.blue.squads = [
    { unit = "rifleman", count = 3, area = [0, 0, 8, 12], goal = [15, 6] },
    { unit = "guard", count = 1, area = [2, 2, 4, 4], facing = "south" },
]
teams.red.squads = [
    { unit = "rifleman", count = 3, area = [7, 0, 11, 12], behaviour = "rush" },
    { unit = "guard", count = 1, area = [12, 0, 6, 12], behaviour = "assault" },
]
"""


def fight(overrides=None, more="", **keys):
    return dl.parse_scenario(FIGHT + more, overrides, **keys)


def at_random(masks, rng):
    return ((1 + rng.random(masks.shape)) * masks).argmax(axis=-1)


def aggressively(masks, rng):
    """At random, but it fires whenever it can."""
    return at_random(masks * np.where(np.arange(masks.shape[-1]) > 8, 2, 1), rng)


def by_rote(observations, masks):
    """A policy that any change in what it sees would lead astray."""
    seeds = np.frombuffer(observations.tobytes(), np.uint32).reshape(len(masks), -1).astype(np.uint64)
    mixed = (seeds * np.arange(1, seeds.shape[1] + 1, dtype=np.uint64)).sum(axis=1) % 1009
    return ((1 + (mixed[:, None] + 3) * np.arange(5, 5 + masks.shape[1]) ** 3 % 101) * masks).argmax(axis=1)


def assert_same(one, other):
    for name, mine, theirs in zip(one._fields, one, other, strict=True):
        np.testing.assert_array_equal(mine, theirs, err_msg=name)
