"""Where each field lies in a replay's vector, and what it may hold."""

import math

import numpy as np

from defilade.compiled import F64
from defilade.errors import DefiladeError
from defilade.grid.checks import check_size
from defilade.limits import MAX_CONTACTS, MAX_TEAM_CELLS, MAX_THREATS, MAX_UNITS
from defilade.replay.container import damaged
from defilade.replay.format import (
    BATTLE_FIELDS,
    CONTACT_FIELDS,
    OBJECTIVE_FIELDS,
    TEAM_FIELDS,
    THREAT_FIELDS,
    UNIT_FIELDS,
    Header,
)


class Layout:
    """The vector is these tables, one after another and row by row. Threats come last, as they can grow."""

    def __init__(self, header: Header) -> None:
        check_size(header.width, header.height)
        units, teams, cells = (
            sum(squad.count for squad in header.squads),
            len(header.teams),
            header.width * header.height,
        )
        if units > MAX_UNITS or units * teams > MAX_CONTACTS or teams * cells > MAX_TEAM_CELLS:
            raise DefiladeError(f"a replay of {units:,} units in {teams} teams is past the limits")
        shapes = {
            "battle": (BATTLE_FIELDS, 1),
            "team": (TEAM_FIELDS, teams),
            "objective": (OBJECTIVE_FIELDS, len(header.objectives)),
            "unit": (UNIT_FIELDS, units),
            "contact": (CONTACT_FIELDS, teams * units),
            "threat": (THREAT_FIELDS, MAX_THREATS),
        }
        self.tables: dict[str, tuple[int, tuple[str, ...], int]] = {}
        start = 0
        for table, (fields, rows) in shapes.items():
            self.tables[table] = start, fields, rows
            start += len(fields) * rows
        self.fixed_size, self.most_size = self.tables["threat"][0], start
        self._limits = {
            "cell": (0, cells - 1),
            "destination": (-1, cells - 1),
            "target": (-1, units - 1),
            "quarry": (-1, units - 1),
            "holder": (-2, teams - 1),
            "facing": (0, 7),
            "threats": (0, MAX_THREATS),
            "movement progress": (-math.inf, math.inf),
            "timers": (-math.inf, math.inf),
            "score": (0, 2.0**62),
            "known_low": (0, 2**32),
            "known_high": (0, 2**32),
        } | dict.fromkeys(("known", "stage", "waiting", "alive"), (0, 2))

    def column(self, values: F64, table: str, field: str) -> F64:
        start, fields, rows = self.tables[table]
        if table == "threat":
            rows = int(values[0])
        return values[start + fields.index(field) : start + rows * len(fields) : len(fields)]

    def locate(self, index: int) -> tuple[str, int, str]:
        """The table, row and field of an entry."""
        table, (start, fields, _) = [entry for entry in self.tables.items() if entry[1][0] <= index][-1]
        return table, (index - start) // len(fields), fields[(index - start) % len(fields)]

    def check(self, indices: np.ndarray[tuple[int], np.dtype[np.int32]], values: F64) -> None:
        """Refuse numbers that could send a kernel, or an index, out of bounds."""
        if len(indices) != len(values) or ((indices < 0) | (indices >= self.most_size)).any():
            raise damaged("a change lies outside the battle")
        for start, fields, rows in self.tables.values():
            inside = (indices >= start) & (indices < start + rows * len(fields))
            limits = np.array([self._limits.get(field, (0, 2**31 - 1)) for field in fields], np.float64)
            which = (indices[inside] - start) % len(fields)
            if not ((values[inside] >= limits[:, 0][which]) & (values[inside] <= limits[:, 1][which])).all():
                raise damaged("a value is out of range")
