"""Time budgets, such as `influence = "1ms"`. They are for the profiler and viewer; no battle looks at a clock."""

import re
from collections.abc import Iterable, Mapping

from defilade.errors import DefiladeError, unknown
from defilade.mistakes import at

WHOLE_TICK = "tick"
DEFAULT_TICK_BUDGET = 1000.0
_TIME = re.compile(r"\s*(\d{1,12}\.?\d{0,12}|\.\d{1,12})\s*(s|ms|us|µs|μs)\s*", re.IGNORECASE)
_MICROSECONDS = {"s": 1e6, "ms": 1e3}


def parse_budgets(budgets: Mapping[str, str], systems: Iterable[str]) -> dict[str, float]:
    """Microseconds by system. A plugin's system is "phase/name", or its name alone."""
    full_names = {name: full for full in (WHOLE_TICK, *systems) for name in (full, full.rpartition("/")[2])}
    parsed = {}
    for name, time in budgets.items():
        with at(name):
            if name not in full_names:
                raise DefiladeError(unknown("system", name, full_names))
            match = _TIME.fullmatch(time)
            if match is None or not float(match[1]):
                raise DefiladeError(f'{time!r} is not a time; write one above 0 with its unit, as "1ms" or "250us"')
            parsed[full_names[name]] = float(match[1]) * _MICROSECONDS.get(match[2].lower(), 1)
    return parsed
