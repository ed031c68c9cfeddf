"""Which properties are true. A member of a class property is named OUTER.INNER."""

from collections.abc import Iterator

import msgspec

from defilade.errors import DefiladeError
from defilade.maps.tiled import schema
from defilade.maps.tiled.budget import check_depth

_TRUE = (b"true", b"1")


def truth_of(properties: schema.Properties) -> dict[str, bool]:
    if isinstance(properties, dict):
        properties = [schema.Property(name, value) for name, value in properties.items()]
    return dict(_flattened(properties, "", 0))


def _flattened(properties: list[schema.Property], prefix: str, depth: int) -> Iterator[tuple[str, bool]]:
    check_depth(depth, "class properties")
    for entry in properties:
        name, value = prefix + entry.name.strip(), bytes(entry.value)
        if len(name) > schema.MAX_NAME:
            raise DefiladeError(f"the name of the property {name[:60]!r}... is over {schema.MAX_NAME} characters")
        if entry.type == "class":
            yield from _flattened(entry.members or _members_in_json(value), f"{name}.", depth + 1)
        else:
            yield name, value.strip(b'" ').lower() in _TRUE


def _members_in_json(value: bytes) -> list[schema.Property]:
    try:
        members = msgspec.json.decode(value or b"{}", type=dict[str, msgspec.Raw])
    except (msgspec.DecodeError, RecursionError):
        raise DefiladeError("the value of a class property must be a table of its members") from None
    return [schema.Property(name, inner, "class" * bytes(inner).startswith(b"{")) for name, inner in members.items()]
