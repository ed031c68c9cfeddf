"""Scenario values as they are typed on a command line."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from defilade.errors import DefiladeError
from defilade.scenario.load import MAX_NESTING
from defilade.scenario.overrides import parse_value

_BARE_WORD = re.compile(r"[\w./-]+")
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_FITS_IN_A_KEY = re.compile(r"[\w-]+( [\w-]+)*")
_OPENERS = ("[", "{", '"', "'")


def parse_variations(options: Iterable[str]) -> dict[str, list[Any]]:
    """The values of each `KEY=A,B,C`."""
    variations = {}
    for option in options:
        key, equals, listed = (part.strip() for part in option.partition("="))
        if not equals:
            raise DefiladeError(f"write --vary as KEY=A,B,C, as in teams.blue.heat_weight=0,2,8, not {option!r}")
        if key in variations:
            raise DefiladeError(f"{key} is varied twice; list all its values in one --vary")
        variations[key] = _split(key, listed)
    return variations


def _split(key: str, listed: str) -> list[Any]:
    values, unfinished = [], ""
    for piece in listed.split(","):
        text = (unfinished + piece).strip()
        if not text:
            raise DefiladeError(f"--vary {key} has an empty value; look for a stray comma")
        if is_unfinished(text):
            unfinished += piece + ","
        else:
            values.append(parse_value(text))
            unfinished = ""
    if unfinished:
        raise DefiladeError(
            f"--vary {key}: {unfinished[:-1]!r} is not a TOML value; close its brackets, and quote text inside them"
        )
    return values


def is_unfinished(text: str) -> bool:
    """Whether text that was cut at a comma was cut inside a list, a table or a string."""
    return text.startswith(_OPENERS) and parse_value(text) == text


def value_text(value: Any) -> str:
    """One printable line that `parse_value` reads as `value`."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str) and _BARE_WORD.fullmatch(value) and parse_value(value) == value:
        return str(value)
    return toml_value(value)


def toml_value(value: Any, depth: int = 0) -> str:
    """A value as one line of TOML."""
    if depth > MAX_NESTING:
        raise DefiladeError(f"lists and tables are nested more than {MAX_NESTING} deep")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, int | float):
        return repr(value).lower()
    if isinstance(value, str | os.PathLike):
        return _quoted(os.fspath(value))
    if isinstance(value, list | tuple):
        return "[" + ",".join(toml_value(inner, depth + 1) for inner in value) + "]"
    if isinstance(value, Mapping):
        return (
            "{" + ",".join(f"{toml_key(str(key))}={toml_value(inner, depth + 1)}" for key, inner in value.items()) + "}"
        )
    raise DefiladeError(f"{value!r} is not a number, text, a list or a table")


def fits_in_a_key(name: str) -> bool:
    """Whether a name can be one step of a dotted key."""
    return bool(_FITS_IN_A_KEY.fullmatch(name))


def toml_key(key: str) -> str:
    """A key as TOML, quoted if it must be."""
    return key if _BARE_KEY.fullmatch(key) else _quoted(key)


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in escaped) + '"'
