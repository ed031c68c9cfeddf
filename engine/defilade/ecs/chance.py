"""Randomness without state.

A draw is a hash of the seed and of what it is for, so no result depends on the order in which units are visited.
A unit is known to it by its serial, which no other unit has, and not by its slot.
"""

import numpy as np

from defilade.compiled import helper, inline

# Purposes, so that two draws about one unit in one tick are unrelated.
SPAWN, TARGET, HIT, RIGHT_OF_WAY, MIRROR, POSITION, EXPLORE, STAGGER, NEAREST_ENEMY, BLAME, GUESS, USERS = range(12)
DETECTION, REPORT = range(12, 14)


@inline
def mix(key: int, value: int) -> int:
    """The SplitMix64 finaliser over a key and one more number."""
    bits = np.uint64(key) + (np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits ^ (bits >> np.uint64(31))))


@helper
def key_for(seed: int, purpose: int, tick: int, serial: int) -> int:
    return mix(mix(mix(seed, purpose), tick), serial)


@helper
def draw(key: int, index: int) -> float:
    """A number from 0 up to 1."""
    return (mix(key, index) & (2**53 - 1)) / 2**53


@inline
def mirror_of(seed: int, serial: int) -> int:
    """The way that a unit breaks ties between directions, for a whole battle."""
    return key_for(seed, MIRROR, 0, serial) & 3
