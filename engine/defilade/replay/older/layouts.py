"""The vectors of earlier formats, and the fields that they lack."""

import numpy as np

from defilade.compiled import F64
from defilade.errors import DefiladeError
from defilade.grid.angles import HEADINGS
from defilade.replay.container import damaged
from defilade.replay.format import Header
from defilade.replay.layout import Layout, Place

_UNIT_FIELDS = (
    "cell", "alive", "health", "facing", "suppression", "target", "quarry", "destination", "waiting",
    "route_index", "route_length", "planned_at", "ordered_at", "chose_at",
)  # fmt: skip
_THREAT_FIELDS = (
    "cell", "strength", "decay", "damage", "stage", "harms_at", "ends_at", "is_turret", "known_low", "known_high",
)  # fmt: skip
_BEFORE_IT_WAS_STORED = {
    ("threat", "weapon_reach"): 0.0,
    ("threat", "harm_reach"): 0.0,
    ("threat", "hits"): 0.0,
    ("unit", "ammo"): -1.0,
    ("contact", "error"): 0.0,
    ("unit", "leader"): -1.0,
    **{("unit", name): 0.0 for name in ("role", "course", "odds", "to_wait", "to_hold", "to_close", "to_concentrate")},
}


class Layout6(Layout):
    unit_fields: tuple[str, ...] = (
        *_UNIT_FIELDS,
        "number",
        "team",
        "type",
        "entity",
        "speed",
        "sight",
        "heading",
        "ammo",
    )

    def _unstored(self, values: F64, table: str, field: str, rows: int) -> F64:
        if (table, field) in _BEFORE_IT_WAS_STORED:
            return np.full(rows, _BEFORE_IT_WAS_STORED[table, field])
        return super()._unstored(values, table, field, rows)


class Layout5(Layout6):
    threat_fields: tuple[str, ...] = (*_THREAT_FIELDS, "weapon_reach", "harm_reach")


class Layout2(Layout5):
    unit_fields: tuple[str, ...] = (*_UNIT_FIELDS, "number", "team", "type", "entity", "speed", "sight")
    contact_fields = ("known", "cell", "noticed_at")
    threat_fields: tuple[str, ...] = (*_THREAT_FIELDS, "weapon_reach")

    def _unstored(self, values: F64, table: str, field: str, rows: int) -> F64:
        if (table, field) == ("unit", "heading"):
            return np.array(HEADINGS, np.float64)[self.column(values, table, "facing").astype(np.int64)]
        return super()._unstored(values, table, field, rows)


class Layout1(Layout2):
    """After the objectives come all the units, then all of each team's contacts, then any number of threats."""

    unit_fields, threat_fields = _UNIT_FIELDS, _THREAT_FIELDS
    battle_fields = ("threats", "movement progress", "timers")

    def _add_rows(self, header: Header) -> int:
        units, teams = sum(squad.count for squad in header.squads), len(header.teams)
        if units > self.most_units:
            raise DefiladeError(f"a replay of {units:,} units in {teams} teams is past the limits")
        self._add("unit", self.unit_fields, units)
        self._add("contact", self.contact_fields, units, teams)
        self.tables["threat"] = Place(self.fixed_size, len(self.threat_fields), self.threat_fields)
        self._imply_units(header)
        return len(self.threat_fields)

    def _imply_units(self, header: Header) -> None:
        """The fields that it leaves to its header."""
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
        return self.fixed_size + self.stride * int(values[self.battle_fields.index("threats")])

    def _unstored(self, values: F64, table: str, field: str, rows: int) -> F64:
        implied = self._implied.get((table, field))
        return super()._unstored(values, table, field, rows) if implied is None else implied
