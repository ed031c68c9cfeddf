"""A meeting of two equal armies on a mirrored map, as the keys of a scenario."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

import defilade as dl
from defilade.grid.checks import Area, Point
from defilade_tools.tournament.armies import HELD_OUT, TUNING, Army

KINDS = ("town", "caves", "scatter", "hills")
FIRST_TUNING_SEED = 1_000_000
MAX_TICKS = 3000
_SIZES = ((48, 32), (60, 40), (40, 30))
_CELLS_A_UNIT = 4


class Arena(NamedTuple):
    """A generated map, and the army that both sides have on it."""

    kind: str
    width: int
    height: int
    seed: int
    army: Army
    army_name: str = ""


def arena(number: int, *, tuning: bool = False, armies: Mapping[str, Army] | None = None) -> Arena:
    """One of an endless series, which goes through every kind of map with every army before it repeats a pair.

    `tuning` gives other maps and other armies than the held-out ones. `armies` take the place of the stock armies.
    """
    named = list((armies or (TUNING if tuning else HELD_OUT)).items())
    rounds, pair = divmod(number, len(KINDS) * len(named))
    width, height = _SIZES[(rounds + pair) % len(_SIZES)]
    name, army = named[pair // len(KINDS)]
    return Arena(KINDS[pair % len(KINDS)], width, height, number + FIRST_TUNING_SEED * tuning, army, name)


@functools.lru_cache(maxsize=64)  # an arena's battles are fought one after another
def _start(units: int, **generate: Any) -> tuple[Area, Point]:
    """An area at the middle of the left edge with room for an army, and the open cell nearest its middle."""
    terrain = dl.generate_map(**generate, mirror="x")
    for grown in range(terrain.width):
        width, height = min(6 + grown, terrain.width // 2), min(8 + 2 * grown, terrain.height)
        top = (terrain.height - height) // 2
        y, x = np.nonzero(terrain.walkable[top : top + height, :width])
        if len(x) >= _CELLS_A_UNIT * units:
            break
    middle = np.argmin((x - x.mean()) ** 2 + (y - y.mean()) ** 2)
    return (0, top, width, height), (int(x[middle]), top + int(y[middle]))


def meeting(place: Arena, left: dict[str, Any], right: dict[str, Any]) -> dict[str, Any]:
    """Blue starts on the left and red on the right, each bound for the other's start.

    `left` and `right` are keys for each of a team's squads, such as its behaviour.
    """
    generate: dict[str, Any] = {"kind": place.kind, "width": place.width, "height": place.height, "seed": place.seed}
    area, (x, y) = _start(sum(count for count, _ in place.army.values()), **generate)
    sides = {
        "blue": (left, list(area), [place.width - 1 - x, y]),
        "red": (right, [place.width - area[2], *area[1:]], [x, y]),
    }
    return {
        "max_ticks": MAX_TICKS,
        "map": {"generate": generate | {"mirror": "x"}},
        "units": {name: keys for name, (_, keys) in place.army.items()},
        "teams": {
            team: {
                "squads": [
                    {"unit": name, "count": count, "area": start, "goal": goal, **keys}
                    for name, (count, _) in place.army.items()
                ]
            }
            for team, (keys, start, goal) in sides.items()
        },
    }
