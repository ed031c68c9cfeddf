"""Checking the arguments that sweeps and tournaments share."""

import math
import numbers

from defilade.errors import DefiladeError

MAX_BATTLES = 5_000_000
MAX_WORKERS = 1024


def ignore(*_: object) -> None:
    """The default listener."""


def require_count(name: str, count: object, most: int, least: int = 1) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    if not isinstance(count, numbers.Integral) or not least <= int(count) <= most:
        raise DefiladeError(f"{name} must be a whole number from {least} to {most:,}, not {count!r}")


def check_workers(workers: object) -> None:
    """Refuse anything but a number of processes, or None."""
    if workers is not None:
        require_count("workers", workers, MAX_WORKERS)


def seconds_of(time_limit: object) -> float:
    """A battle's time limit, which is infinite for None."""
    if time_limit is None:
        return math.inf
    if isinstance(time_limit, bool) or not isinstance(time_limit, numbers.Real) or not float(time_limit) > 0:
        raise DefiladeError(f"the time limit must be a number of seconds above 0, or inf, not {time_limit!r}")
    return float(time_limit)
