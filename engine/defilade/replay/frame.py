"""One tick of a replay."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F64, I32, I64, U8, Table
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import points_at
from defilade.grid.links import LinkStep
from defilade.grid.tiles import SMOKE
from defilade.replay.layout import Layout

_FRACTIONAL = ("health", "suppression", "strength", "decay", "damage", "speed", "sight")


@dataclass(frozen=True, eq=False)
class Frame:
    """The state at the end of a tick. Cells are flat indices, and `points` turns them into (x, y).

    A unit keeps its row until it is removed; then the row's `number` is 0 until a new unit takes it.
    The fields of each table are listed in format.py. Frames share one `tiles` array until `codes` changes.
    """

    tick: int
    tiles: U8
    shots: I32  # a row of SHOT_FIELDS for each shot of this tick
    values: F64
    layout: Layout
    codes: U8  # `tiles`, plus 128 where there is smoke
    link_steps: Table[LinkStep]  # `Replay.terrain` has them as links

    @property
    def smoke(self) -> NDArray[np.bool_]:
        """True where smoke lies."""
        return self.codes >= SMOKE

    def column(self, table: str, field: str) -> NDArray[Any]:
        """A field of each row of "battle", "team", "objective", "unit" or "threat"."""
        values = self.layout.column(self.values, table, field)
        return values if field in _FRACTIONAL else values.astype(np.int64)

    def units(self, field: str) -> NDArray[Any]:
        """A field of every unit, living or dead, by row."""
        return self.column("unit", field)

    def contacts(self, team: int, field: str) -> NDArray[Any]:
        """What a team knows of every unit, by row."""
        return self.layout.column(self.values, "contact", field, team).astype(np.int64)

    @cached_property
    def cast(self) -> I64:
        """The number, team and type of each row's unit. Frames for which this is equal have the same units."""
        return np.stack([self.units(field) for field in ("number", "team", "type")])

    def name_of(self, row: int) -> str:
        """Such as "blue-3"; empty for an empty row."""
        number, team, _ = self.cast[:, row].tolist()
        return f"{self.layout.team_names[team]}-{number}" if number else ""

    def row_of(self, unit: str) -> int:
        """The row of a unit, living or dead, by its name."""
        (team, _, number), teams = str(unit).rpartition("-"), self.layout.team_names
        if team not in teams or not number.isdecimal() or len(number) > 17:
            raise DefiladeError(
                unknown("unit", unit, filter(None, map(self.name_of, range(min(self.cast.shape[1], 2000)))))
            )
        numbers = self.cast[0] * (self.cast[1] == teams.index(team))
        if not int(number) or int(number) not in numbers:
            has = f"{team}-{numbers[numbers > 0].min()} to {team}-{numbers.max()}" if numbers.any() else "none"
            raise DefiladeError(f"unknown unit {unit!r} at tick {self.tick}; team {team!r} then has {has}")
        return int(np.argmax(numbers == int(number)))

    def threats(self, field: str) -> NDArray[Any]:
        """A field of every threat. Its `stage` is 0 if it is absent, 1 before it goes off and 2 while it harms."""
        return self.column("threat", field)

    def threats_known_to(self) -> I64:
        """For each threat, a bit for each team that feels its heat."""
        return np.asarray(self.threats("known_low") | self.threats("known_high") << 32)

    def points(self, cells: NDArray[Any]) -> I64:
        """Cells as (x, y), along a new last axis."""
        return points_at(cells, self.tiles.shape[1])
