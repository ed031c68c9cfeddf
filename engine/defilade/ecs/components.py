"""The engine's own components. They hold a row, never an array: the numbers live in the state's tables."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Body:
    """Marks a unit. Its entity is `row + 1`."""

    row: int

    def __deepcopy__(self, memo: object) -> "Body":
        return self


@dataclass(frozen=True, slots=True)
class Hazard:
    """Marks a threat."""

    row: int
