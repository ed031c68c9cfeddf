"""Settings drawn from ranges."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from defilade.errors import DefiladeError
from defilade.grid.checks import as_count, as_number
from defilade.scenario.overrides import parse_value
from defilade_tools.sweep.table import MAX_SETTINGS


def latin_hypercube(ranges: Mapping[str, tuple[float, float]], settings: int, seed: int = 0) -> dict[str, list[float]]:
    """A `table` for `sweep` of so many `settings`, which has one in each equal slice of each key's (low, high).

    A range between two ints gives whole numbers, both ends included. It needs scipy.

    >>> sorted(latin_hypercube({"teams.blue.squads.0.count": (3, 6)}, 4)["teams.blue.squads.0.count"])
    [3, 4, 5, 6]
    """
    try:
        from scipy.stats import qmc
    except ModuleNotFoundError:
        raise DefiladeError("a Latin hypercube needs scipy: pip install scipy") from None
    if not isinstance(ranges, Mapping) or not ranges:
        raise DefiladeError(f"ranges must be a dictionary such as {{'rules.cover': (0.0, 0.9)}}, not {ranges!r}")
    design = qmc.LatinHypercube(len(ranges), rng=as_count(seed, "seed", 0, 2**63))
    shares = design.random(as_count(settings, "settings", 1, MAX_SETTINGS)).T.tolist()
    return {key: _spread(key, ends, column) for (key, ends), column in zip(ranges.items(), shares, strict=True)}


def _spread(key: str, ends: Any, shares: list[float]) -> list[float]:
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise DefiladeError(f"{key} needs a range (low, high), not {ends!r}")
    low = as_number(ends[0], f"the low end of {key}", -1e15, 1e15)
    high = as_number(ends[1], f"the high end of {key}", low, 1e15)
    if all(hasattr(end, "__index__") for end in ends):
        return [min(math.floor(low + share * (high + 1 - low)), ends[1]) for share in shares]
    return [low + share * (high - low) for share in shares]


def parse_ranges(options: Iterable[str]) -> dict[str, Any]:
    """The ends of each `KEY=LOW:HIGH`."""
    ranges = {}
    for option in options:
        key, _, ends = (part.strip() for part in option.partition("="))
        if ends.count(":") != 1 or key in ranges:
            raise DefiladeError(f"write --range once for a key, as rules.cover=0.0:0.9, not {option!r}")
        ranges[key] = [parse_value(end.strip()) for end in ends.split(":")]
    return ranges
