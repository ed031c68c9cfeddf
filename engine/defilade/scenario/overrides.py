"""Changing a scenario's values by dotted key, such as `teams.blue.squads.0.behaviour`."""

import copy
import re
import tomllib
from typing import Any

from defilade.errors import DefiladeError, unknown
from defilade.mistakes import Key

_NAMED_TABLES = (("teams",), ("units",))


def parse_value(text: str) -> Any:
    """A TOML value, where a bare word is text."""
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        return text.strip()
    return value


def apply_override(data: dict[str, Any], dotted: str, value: Any) -> list[Key]:
    """Set a value, and return the keys that were set. `*`, or no index into a list, means every entry."""
    steps = re.sub(r"\[(\d+|\*)\]", r".\1", str(dotted).strip()).split(".")
    if not all(steps) or len(steps) > 16:
        raise DefiladeError(f"{dotted!r} is not a key such as teams.blue.heat_weight")
    try:
        return _set(data, steps, value, ())
    except DefiladeError as error:
        raise DefiladeError(f"cannot set {dotted}: {error}") from None


def _set(holder: Any, steps: list[str], value: Any, key: Key) -> list[Key]:
    step, *rest = steps
    names: list[Any]
    if isinstance(holder, list):
        names = list(range(len(holder)))
        if step.isdecimal():
            if len(step) > 9 or int(step) >= len(holder):
                raise DefiladeError(f"{key[-1]} has {len(holder)} entries, counted from 0")
            names = [int(step)]
        elif step != "*":
            rest = steps
    elif isinstance(holder, dict):
        names = list(holder) if step == "*" else [step]
        # A misspelt name must not quietly make a new team.
        if key in _NAMED_TABLES and rest and step not in (*holder, "*"):
            raise DefiladeError(unknown(str(key[0]).removesuffix("s"), step, holder))
    else:
        raise DefiladeError(f"{key[-1]} is a single value, with no {step!r} in it")
    if not names:
        raise DefiladeError(f"{key[-1] if key else 'the scenario'} is empty")
    if not rest:
        for name in names:
            holder[name] = copy.deepcopy(value)
        return [(*key, name) for name in names]
    inner = [holder.setdefault(name, {}) if isinstance(holder, dict) else holder[name] for name in names]
    return [done for name, entry in zip(names, inner, strict=True) for done in _set(entry, rest, value, (*key, name))]
