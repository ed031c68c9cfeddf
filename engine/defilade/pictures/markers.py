"""Plugins' entities, as marks on the map. They are read from components' fields, so old replays have them too."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from defilade.pictures.colours import Colour, Livery, rgb

Owners = Sequence[tuple[int, Mapping[Any, Any]]]  # of one class: each entity, and its component's fields

_PLACES = "at", "position", "area"
_KIND_COLOURS = rgb(0xE8A0FF), rgb(0x7FE7DC), rgb(0xC8E66E), rgb(0xFFB8A0), rgb(0xA9B8FF)
_COLOUR = re.compile("#[0-9a-fA-F]{6}")


class Marker(NamedTuple):
    """One component of one entity. Lengths are in cells, and whole coordinates are the middles of cells."""

    kind: str  # the component's class
    entity: int
    x: float
    y: float
    width: float  # 0, as is the height, unless it is an area
    height: float
    radius: float
    colour: Colour
    known_to: frozenset[int]  # teams

    def covers(self, x: int, y: int) -> bool:
        return 2 * abs(x - self.x) <= max(self.width, 1) and 2 * abs(y - self.y) <= max(self.height, 1)


def _are_lengths(value: Any, count: int, most: float) -> bool:
    if not isinstance(value, list | tuple) or len(value) != count:
        return False
    return all(type(each) in (int, float) and -0.5 <= each <= most for each in value)


def has_places(owners: Owners) -> bool:
    return bool(owners) and any(place in owners[0][1] for place in _PLACES)


class MarkerReader:
    """A replay's fields can hold anything, so one that makes no sense counts as absent."""

    def __init__(self, shape: tuple[int, int], teams: Sequence[str], liveries: Sequence[Livery]) -> None:
        self._height, self._width = shape
        self._teams, self._liveries = {name: number for number, name in enumerate(teams)}, liveries

    def read(self, components: Mapping[str, Owners], units: Container[int]) -> list[Marker]:
        """Those of all entities but `units`. A class has its colour by its place among all of a battle's classes."""
        return [
            marker
            for number, (kind, owners) in enumerate(components.items())
            if has_places(owners)
            for entity, fields in owners
            if entity not in units
            for marker in self._markers(kind, entity, fields, _KIND_COLOURS[number % len(_KIND_COLOURS)])
        ]

    def _markers(self, kind: str, entity: int, fields: Mapping[Any, Any], colour: Colour) -> Iterator[Marker]:
        longest = self._width + self._height
        at, area = fields.get("at", fields.get("position", ())), fields.get("area", ())
        if _are_lengths(at, 2, longest):
            (x, y), width, height = at, 0, 0
        elif _are_lengths(area, 4, longest) and min(area[2:]) > 0:
            left, top, width, height = area
            x, y = left + (width - 1) / 2, top + (height - 1) / 2
        else:
            return
        if x - width / 2 >= self._width or y - height / 2 >= self._height:
            return
        radius = max(fields["radius"], 0) if _are_lengths([fields.get("radius")], 1, longest) else 0
        owner, own_colour = self._numbers(fields.get("team")), fields.get("colour")
        if isinstance(own_colour, str) and _COLOUR.fullmatch(own_colour):
            colour = rgb(int(own_colour[1:], 16))
        elif owner:
            colour = self._liveries[owner[0]].colour
        known_to = frozenset(owner + self._numbers(fields.get("known_to")))
        yield Marker(kind, entity, x, y, width, height, radius, colour, known_to)

    def _numbers(self, teams: Any) -> list[int]:
        names = teams if isinstance(teams, list | tuple) else [teams]
        return [self._teams[name] for name in names if isinstance(name, str) and name in self._teams]
