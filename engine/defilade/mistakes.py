"""Saying where a scenario is wrong: the file, the line, the key, the value and the likely fix."""

import bisect
import contextlib
import json
import re
import reprlib
import tomllib
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import inspect as kinds

from defilade.errors import DefiladeError, unknown

Key = tuple[str | int, ...]
Value = TypeVar("Value")
_LOCATION = re.compile(r"(?: - at (`key` in )?`\$(.*)`)?$")
_STEP = re.compile(r"\.([^.\[]+)|\[(\d+|\.\.\.)\]")
_CLOSERS = ("", "\n]", '"""', "'''", "\n]]", "\n]}", "\n]}]", "\n]}\n}]")
_LONGEST_SEARCHED = 2**18


class Mistake(DefiladeError):
    def __init__(self, key: Key, problem: str) -> None:
        super().__init__(f"{spell(key)}: {problem}" if key else problem)
        self.key, self.problem = key, problem


def spell(key: Key) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in key).removeprefix(".")


@contextlib.contextmanager
def at(*key: str | int) -> Iterator[None]:
    """Report any DefiladeError of the block as a mistake in `key`."""
    try:
        yield
    except Mistake as mistake:
        raise Mistake((*key, *mistake.key), mistake.problem) from mistake.__cause__
    except DefiladeError as error:
        raise Mistake(key, str(error)) from error.__cause__


def show(value: Any) -> str:
    """A value much as TOML would write it."""
    if isinstance(value, float):
        return repr(value)
    try:
        text = json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError):
        text = reprlib.repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def line_of(text: str, key: Key) -> int | None:
    """The line that brings `key` into a TOML text. The parser keeps no lines, so this parses beginnings of it."""
    lines = text.split("\n")

    def has_key(count: int) -> bool:
        for closer in _CLOSERS:
            with contextlib.suppress(tomllib.TOMLDecodeError):
                value: Any = tomllib.loads("\n".join(lines[:count]).removesuffix("\r") + closer)
                try:
                    for step in key:
                        value = value[step]
                except (LookupError, TypeError):
                    return False
                return True
        return False

    if not key or len(text) > _LONGEST_SEARCHED:
        return None
    line = bisect.bisect_left(range(len(lines) + 1), True, key=has_key)
    return line if line <= len(lines) else line_of(text, key[:-1])


def convert(value: Any, kind: type[Value]) -> Value:
    """`msgspec.convert`, with a Mistake that a scenario's author can act on."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise _explain(str(error), value, kinds.type_info(kind), kind) from None
    except TypeError as error:
        raise Mistake((), f"this cannot be set from TOML: {error}") from None


def bare(kind: kinds.Type) -> kinds.Type:
    while isinstance(kind, kinds.Metadata):
        kind = kind.type
    return kind


def choices_of(kind: kinds.Type) -> list[kinds.Type]:
    kind = bare(kind)
    return (
        [bare(one) for one in kind.types if not isinstance(one, kinds.NoneType)]
        if isinstance(kind, kinds.UnionType)
        else [kind]
    )


def describe(kind: kinds.Type) -> str:
    """What a type allows, in words."""
    return " or ".join(_describe_one(choice) for choice in choices_of(kind))


def _describe_one(kind: Any) -> str:
    match kind:
        case kinds.IntType() | kinds.FloatType():
            noun = "a whole number" if isinstance(kind, kinds.IntType) else "a number"
            if kind.ge is None:
                return noun
            return f"{noun} from {kind.ge:,.16g} " + ("up" if kind.le is None else f"to {kind.le:,.16g}")
        case kinds.LiteralType():
            return " or ".join(map(show, kind.values))
        case kinds.TupleType():
            return f"a list of {len(kind.item_types)}, each {describe(kind.item_types[0])}"
        case kinds.ListType() | kinds.DictType():
            noun = "a list" if isinstance(kind, kinds.ListType) else "a table"
            return (
                noun
                + " that is not empty" * bool(kind.min_length)
                + f", of at most {kind.max_length or 0:,} entries" * bool(kind.max_length)
            )
        case kinds.StrType():
            return "text" if kind.max_length is None else f"text of 1 to {kind.max_length} characters"
        case kinds.BoolType():
            return "true or false"
    return "a table" if hasattr(kind, "fields") else type(kind).__name__.removesuffix("Type").lower()


def _inner(kind: kinds.Type, step: str | int) -> kinds.Type:
    for choice in choices_of(kind):
        if isinstance(step, str) and hasattr(choice, "fields"):
            return next(field.type for field in choice.fields if field.encode_name == step)  # type: ignore[no-any-return]
        if isinstance(step, str) and isinstance(choice, kinds.DictType):
            return choice.value_type
        if isinstance(step, int) and isinstance(choice, kinds.TupleType):
            return choice.item_types[step]
        if isinstance(step, int) and isinstance(choice, kinds.CollectionType):
            return choice.item_type
    return kinds.AnyType()


def _first_bad_name(table: dict[str, Any], root: Any, root_kind: Any, message: str) -> str:
    """msgspec leaves a table's own keys out of its paths. Find the entry that gives this message by itself."""
    entries = list(table.items())
    try:
        for name, value in entries:
            table.clear()
            table[name] = value
            try:
                msgspec.convert(root, root_kind)
            except msgspec.ValidationError as error:
                if str(error) == message:
                    return name
    finally:
        table.clear()
        table.update(entries)
    return entries[0][0]


def _explain(message: str, root: Any, kind: kinds.Type, root_kind: Any) -> Mistake:
    location = _LOCATION.search(message)
    assert location is not None
    key: Key = ()
    value = root
    for name, index in _STEP.findall(location[2] or ""):
        step = name or (_first_bad_name(value, root, root_kind, message) if index == "..." else int(index))
        key, value, kind = (*key, step), value[step], _inner(kind, step)
    fields = [field for choice in choices_of(kind) for field in getattr(choice, "fields", ())]
    if location[1]:
        return Mistake(key, "each name in it must be text of 1 to 100 characters")
    if message.startswith("Object contains unknown field"):
        names = [field.encode_name for field in fields]
        stray = next(name for name in value if name not in names)
        return Mistake((*key, stray), unknown("key", stray, names))
    if message.startswith("Object missing required field"):
        missing = next(field for field in fields if field.required and field.encode_name not in value)
        return Mistake(key, f"the key {missing.encode_name!r} is missing; it takes {describe(missing.type)}")
    for choice in choices_of(kind):
        if isinstance(choice, kinds.LiteralType) and isinstance(value, str) and isinstance(choice.values[0], str):
            return Mistake(key, unknown("value", value, map(str, choice.values)))
    return Mistake(key, f"{show(value)} is not allowed; give {describe(kind)}")
