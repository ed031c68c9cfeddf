"""Where each field lies in a replay's vector, and what it may hold."""

import math
from typing import NamedTuple

import numpy as np

from defilade.compiled import F64, I32
from defilade.errors import DefiladeError, unknown
from defilade.grid.angles import FULL_CIRCLE, HEADINGS
from defilade.grid.checks import check_size
from defilade.limits import MAX_CONTACTS, MAX_SIGHT, MAX_TEAM_CELLS, MAX_THREATS, MAX_UNITS
from defilade.replay import format as fields
from defilade.replay.container import damaged
from defilade.replay.format import Header

_THREATS, _UNITS = (fields.BATTLE_FIELDS.index(name) for name in ("threats", "units"))
_FIELDS: tuple[tuple[str, ...], ...] = fields.UNIT_FIELDS, fields.CONTACT_FIELDS, fields.THREAT_FIELDS
_FIELDS_2 = fields.UNIT_FIELDS_2, fields.CONTACT_FIELDS_2, fields.THREAT_FIELDS_2
_BEFORE_IT_WAS_STORED = {("threat", "weapon_reach"): 0.0, ("threat", "harm_reach"): 0.0, ("unit", "ammo"): -1.0, ("contact", "error"): 0.0}


class Place(NamedTuple):
    """A table's first entry, and how far apart its rows are. The contacts of each team follow the last's."""

    start: int
    stride: int
    fields: tuple[str, ...]
    rows: int | None = None  # None if the vector says
    team_stride: int = 0


class Layout:
    """The battle, the teams and the objectives come first.

    From format 2 there follow any number of rows, each with one unit, each team's contact with it, and one threat.
    In format 1 there follow all the units, then all of each team's contacts, then any number of threats.
    """

    def __init__(self, header: Header) -> None:
        check_size(header.width, header.height)
        teams, cells, is_old = len(header.teams), header.width * header.height, header.version == 1
        self.team_names = [team.name for team in header.teams]
        self.most_units = min(MAX_UNITS, MAX_CONTACTS // teams)
        units = sum(squad.count for squad in header.squads) if is_old else 0
        if units > self.most_units or teams * cells > MAX_TEAM_CELLS:
            raise DefiladeError(f"a replay of {units:,} units in {teams} teams is past the limits")
        self.tables: dict[str, Place] = {}
        self.fixed_size = 0
        self._add("battle", fields.BATTLE_FIELDS_1 if is_old else fields.BATTLE_FIELDS, 1)
        self._add("team", fields.TEAM_FIELDS, teams)
        self._add("objective", fields.OBJECTIVE_FIELDS, len(header.objectives))
        units_have, contacts_have, threats_have = _FIELDS if header.version > 2 else _FIELDS_2
        contact = len(contacts_have)
        self._implied: dict[tuple[str, str], F64] = {}
        if is_old:
            self._add("unit", fields.UNIT_FIELDS_1, units)
            self._add("contact", contacts_have, units, teams)
            self.stride = len(fields.THREAT_FIELDS_1)
            self.tables["threat"] = Place(self.fixed_size, self.stride, fields.THREAT_FIELDS_1)
            self._imply_units(header)
        else:
            contacts = self.fixed_size + len(units_have)
            self.stride = len(units_have) + teams * contact + len(threats_have)
            self.tables["unit"] = Place(self.fixed_size, self.stride, units_have)
            self.tables["contact"] = Place(contacts, self.stride, contacts_have, None, contact)
            self.tables["threat"] = Place(contacts + teams * contact, self.stride, threats_have)
        self._is_old = is_old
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
            "movement progress": (-math.inf, math.inf),
            "timers": (-math.inf, math.inf),
        }
        self._limits |= dict.fromkeys(("score", "number", "entity"), (0, 2.0**62))
        self._limits |= dict.fromkeys(("known_low", "known_high"), (0, 2**32))
        self._limits |= dict.fromkeys(("known", "stage", "waiting", "alive"), (0, 2))

    def _add(self, table: str, names: tuple[str, ...], rows: int, teams: int = 1) -> None:
        self.tables[table] = Place(self.fixed_size, len(names), names, rows, rows * len(names))
        self.fixed_size += teams * rows * len(names)

    def _imply_units(self, header: Header) -> None:
        """The fields that format 1 leaves to its header."""
        counts = [squad.count for squad in header.squads]
        teams = np.repeat([squad.team for squad in header.squads], counts).astype(np.int64)
        types = np.repeat([squad.type for squad in header.squads], counts).astype(np.int64)
        if (np.diff(teams) < 0).any():
            raise damaged("its squads are out of order")
        entities = np.arange(1, len(teams) + 1)
        columns = {"team": teams, "type": types, "entity": entities, "number": entities - np.searchsorted(teams, teams)}
        columns |= {
            name: np.array([getattr(each, name) for each in header.types])[types] for name in ("speed", "sight")
        }
        self._implied = {("unit", name): column.astype(np.float64) for name, column in columns.items()}

    def size_of(self, values: F64) -> int:
        """How long a vector that begins like this must be."""
        return self.fixed_size + self.stride * int(max(values[_THREATS], 0 if self._is_old else values[_UNITS]))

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
        if (table, field) in _BEFORE_IT_WAS_STORED:
            return np.full(rows, _BEFORE_IT_WAS_STORED[table, field])
        if (table, field) == ("unit", "heading"):
            return np.array(HEADINGS, np.float64)[self.column(values, table, "facing").astype(np.int64)]
        if (table, field) not in self._implied:
            known = [*names, *(name for owner, name in self._implied if owner == table)]
            raise DefiladeError(unknown(f"field of a {table}", field, known))
        return self._implied[table, field]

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
