"""Where each field lies in a replay's vector, and what it may hold."""

import math
from typing import NamedTuple

import numpy as np

from defilade.compiled import F64, I32
from defilade.errors import DefiladeError, unknown
from defilade.grid.angles import FULL_CIRCLE
from defilade.grid.checks import check_size
from defilade.limits import MAX_CONTACTS, MAX_SIGHT, MAX_TEAM_CELLS, MAX_THREATS, MAX_UNITS
from defilade.replay import format as fields
from defilade.replay.container import damaged
from defilade.replay.format import FOR_A_DECISION, Header

_THREATS, _UNITS = (fields.BATTLE_FIELDS.index(name) for name in ("threats", "units"))


class Place(NamedTuple):
    """A table's first entry, and how far apart its rows are. The contacts of each team follow the last's."""

    start: int
    stride: int
    fields: tuple[str, ...]
    rows: int | None = None  # None if the vector says
    team_stride: int = 0


class Layout:
    """The battle, the teams and the objectives come first.

    There follow any number of rows, each with one unit, each team's contact with it, and one threat.
    """

    unit_fields: tuple[str, ...] = fields.UNIT_FIELDS
    contact_fields: tuple[str, ...] = fields.CONTACT_FIELDS
    threat_fields: tuple[str, ...] = fields.THREAT_FIELDS
    battle_fields: tuple[str, ...] = fields.BATTLE_FIELDS

    def __init__(self, header: Header) -> None:
        check_size(header.width, header.height)
        teams, cells = len(header.teams), header.width * header.height
        self.team_names = [team.name for team in header.teams]
        self.most_units = min(MAX_UNITS, MAX_CONTACTS // teams)
        if teams * cells > MAX_TEAM_CELLS:
            raise DefiladeError(f"a replay of {teams} teams on {cells:,} cells is past the limits")
        self.tables: dict[str, Place] = {}
        self.fixed_size = 0
        self._add("battle", self.battle_fields, 1)
        self._add("team", fields.TEAM_FIELDS, teams)
        self._add("objective", fields.OBJECTIVE_FIELDS, len(header.objectives))
        self.stride = self._add_rows(header)
        self._limits = {
            "cell": (0, cells - 1),
            "destination": (-1, cells - 1),
            "target": (-1, self.most_units),
            "quarry": (-1, self.most_units),
            "holder": (-2, teams - 1),
            "facing": (0, 7),
            "heading": (0, FULL_CIRCLE - 1),
            "ammo": (-1, 2**31 - 1),
            "error": (0, 127),
            "threats": (0, MAX_THREATS),
            "units": (0, self.most_units),
            "team": (0, teams - 1),
            "type": (0, len(header.types) - 1),
            "sight": (0, MAX_SIGHT),
            "weapon_reach": (0, MAX_SIGHT**2),
            "hits": (0, 2),
            "role": (0, len(fields.ROLES)),
            "leader": (-1, self.most_units),
            "course": (0, len(fields.COURSES) - 1),
            "movement progress": (-math.inf, math.inf),
            "timers": (-math.inf, math.inf),
        }
        self._limits |= dict.fromkeys(("score", "number", "entity"), (0, 2.0**62))
        self._limits |= {f"to_{course}": (fields.UNWEIGHED, -fields.UNWEIGHED) for course in fields.COURSES}
        self._limits |= dict.fromkeys(("known_low", "known_high"), (0, 2**32))
        self._limits |= dict.fromkeys(("known", "stage", "alive"), (0, 2)) | {"waiting": (0, FOR_A_DECISION)}

    def _add(self, table: str, names: tuple[str, ...], rows: int, teams: int = 1) -> None:
        self.tables[table] = Place(self.fixed_size, len(names), names, rows, rows * len(names))
        self.fixed_size += teams * rows * len(names)

    def _add_rows(self, header: Header) -> int:
        """Place the units, the contacts and the threats. Returns the length of a row beyond the fixed part."""
        contacts, contact = self.fixed_size + len(self.unit_fields), len(self.contact_fields)
        threats = contacts + len(header.teams) * contact
        stride = threats + len(self.threat_fields) - self.fixed_size
        self.tables["unit"] = Place(self.fixed_size, stride, self.unit_fields)
        self.tables["contact"] = Place(contacts, stride, self.contact_fields, None, contact)
        self.tables["threat"] = Place(threats, stride, self.threat_fields)
        return stride

    def size_of(self, values: F64) -> int:
        """How long a vector that begins like this must be."""
        return self.fixed_size + self.stride * int(max(values[_THREATS], values[_UNITS]))

    def column(self, values: F64, table: str, field: str, team: int = 0) -> F64:
        if table not in self.tables:
            raise DefiladeError(unknown("table", table, self.tables))
        if not 0 <= team < len(self.team_names):
            raise DefiladeError(f"a team's number must be from 0 to {len(self.team_names) - 1}, not {team}")
        start, stride, names, rows, team_stride = self.tables[table]
        if rows is None:
            rows = int(values[_THREATS if table == "threat" else _UNITS])
        if field in names:
            start += names.index(field) + team * team_stride
            return values[start : start + rows * stride : stride]
        return self._unstored(values, table, field, rows)

    def _unstored(self, values: F64, table: str, field: str, rows: int) -> F64:
        """The column of a field that the vector does not have."""
        raise DefiladeError(unknown(f"field of a {table}", field, self.tables[table].fields))

    def check(self, indices: I32, values: F64) -> None:
        """Refuse numbers that could send a kernel, or an index, out of bounds."""
        most_size = self.fixed_size + self.stride * max(MAX_THREATS, self.most_units)
        if len(indices) != len(values) or ((indices < 0) | (indices >= most_size)).any():
            raise damaged("a change lies outside the battle")
        beyond = indices >= self.fixed_size
        limits = self._limits_by_entry()[
            np.where(beyond, self.fixed_size + (indices - self.fixed_size) % self.stride, indices)
        ]
        if not ((values >= limits[:, 0]) & (values <= limits[:, 1])).all():
            raise damaged("a value is out of range")

    def _limits_by_entry(self) -> F64:
        """For the fixed part of the vector, and one row beyond it."""
        limits = np.zeros((self.fixed_size + self.stride, 2))
        for table, (start, _, names, rows, _) in self.tables.items():
            count = (1 if rows is None else rows) * (len(self.team_names) if table == "contact" else 1)
            row = np.array([self._limits.get(name, (0, 2**31 - 1)) for name in names], np.float64)
            limits[start : start + count * len(names)] = np.tile(row, (count, 1))
        return limits
