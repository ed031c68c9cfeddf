"""Checking the time limit that sweeps and tournaments share."""

import math
import numbers

from defilade.errors import DefiladeError


def seconds_of(time_limit: object) -> float:
    """A battle's time limit, which is infinite for None."""
    if time_limit is None:
        return math.inf
    if isinstance(time_limit, bool) or not isinstance(time_limit, numbers.Real) or not float(time_limit) > 0:
        raise DefiladeError(f"the time limit must be a number of seconds above 0, or inf, not {time_limit!r}")
    return float(time_limit)
