"""Rows as cells that a spreadsheet leaves alone."""

import re
from collections.abc import Iterable, Mapping

from defilade.errors import DefiladeError
from defilade.scenario.overrides import parse_value
from defilade_tools.spreadsheet import as_text
from defilade_tools.sweep.fingerprint import difference, digest, fingerprint
from defilade_tools.sweep.plan import Arm, Plan
from defilade_tools.sweep.rows import FAILED, FIGURES, Outcome, Row
from defilade_tools.sweep.values import toml_value

_READ_AS_MEANT = re.compile(r"-?\d+(\.\d+)?(e[+-]\d+)?|\[.*")  # a TOML number or list
_MEASURE = "measures."
_PLACE = re.compile(r"x(\d+)y(\d+)")
_FINGERPRINT = re.compile(r"sweep(-\w+){3,}")


def _number(cell: str) -> float:
    number = float(cell)
    return int(number) if number.is_integer() else number


def _reason_cell(outcome: Outcome) -> str:
    """A plugin's own reason "failed" gets an apostrophe, so that a filter on the column finds only failures."""
    return f"'{FAILED}" if outcome.reason == FAILED and not outcome.failed else as_text(outcome.reason)


def _seal(row: Row) -> str:
    """Shows whether the cells that are read back have been cut or edited."""
    outcome = row.outcome
    figures = [float(figure) for team in outcome.teams.values() for figure in team.values()]
    ending = outcome.reason, outcome.winner, outcome.ticks, outcome.hash
    measures = sorted(
        (name, f"{value + 0.0:.5g}") for name, value in outcome.measures.items()
    )  # as a spreadsheet keeps
    return "row-" + digest(row.key, *ending, figures, outcome.deaths, outcome.moved, measures)


class Sheet:
    """The columns of one sweep."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._fingerprint = plan, fingerprint(plan)
        self._team_columns = {
            team: {name: as_text(f"{team}_{name}") for name in (*FIGURES, "deaths")} for team in plan.teams
        }
        # Some spreadsheets drop the apostrophe.
        self._teams = {as_text(team).removeprefix("'"): team for team in plan.teams}
        self._teams |= {as_text(team): team for team in plan.teams}
        self._has_allies = any(team.allies for arm in plan.arms.values() for team in arm.scenario.spec.teams.values())
        self._measures: list[str] = []
        self._own_columns = [
            *("setting", *map(as_text, plan.keys), "seed", *["map_seed"] * plan.new_maps, "swapped", "winner"),
            *["winners"] * self._has_allies,
            *("reason", "ticks"),
            *(columns[name] for columns in self._team_columns.values() for name in FIGURES),
            *("hash", "error", "command", *["moved"] * plan.new_maps),
            *(columns["deaths"] for columns in self._team_columns.values()),
            *("sweep", "check"),
        ]

    @property
    def columns(self) -> list[str]:
        at, measures = self._own_columns.index("hash"), (_MEASURE + name for name in self._measures)
        return [*self._own_columns[:at], *measures, *self._own_columns[at:]]

    def add_measures(self, names: Iterable[str]) -> bool:
        """Only battles tell which there are. Returns whether any is new."""
        known, self._measures = self._measures, sorted({*self._measures, *names})
        return known != self._measures

    def measures_in(self, columns: Iterable[str]) -> list[str]:
        names = (
            each.removeprefix(_MEASURE)
            for each in columns
            if each.startswith(_MEASURE) and each not in self._own_columns
        )
        return [name for name in names if name.isidentifier()]

    def cells(self, row: Row) -> dict[str, object]:
        outcome, arm = row.outcome, self._plan.arms[row.setting, row.swapped]
        cells: dict[str, object] = {
            "setting": row.setting,
            "seed": row.seed,
            "swapped": int(row.swapped),
            "winner": as_text(outcome.winner or ""),
            "reason": _reason_cell(outcome),
            "ticks": "" if row.failed else outcome.ticks,
            "hash": as_text(outcome.hash),
            "error": as_text(outcome.error),
            "command": as_text(row.command),
            "sweep": self._fingerprint,
            "check": _seal(row),
        }
        if self._has_allies:
            cells["winners"] = as_text(" + ".join(outcome.winners))
        if arm.first_map is not None:
            cells |= {"map_seed": arm.first_map.seed + row.seed, "moved": toml_value(outcome.moved)}
        for key, text in arm.varied.items():
            cells[as_text(key)] = text if _READ_AS_MEANT.fullmatch(text) else as_text(text)
        for team, figures in outcome.teams.items():
            columns = self._team_columns[team]
            cells |= {columns[name]: _number(str(figure)) for name, figure in figures.items()}
            cells[columns["deaths"]] = " ".join(f"x{x}y{y}" for x, y in outcome.deaths[team])
        return cells | {_MEASURE + name: repr(value).removesuffix(".0") for name, value in outcome.measures.items()}

    def require_same_sweep(self, cells: Mapping[str, str]) -> None:
        theirs = cells.get("sweep", "")
        if theirs != self._fingerprint and _FINGERPRINT.fullmatch(theirs) and cells.get("check"):
            raise DefiladeError(f"it holds a sweep with {difference(self._fingerprint, theirs)}")

    def row(self, cells: Mapping[str, str]) -> Row | None:
        """None unless the cells say what was written."""
        try:
            arm = self._plan.arms[int(_number(cells["setting"])), bool(_number(cells["swapped"]))]
            row = Row.of(arm, int(_number(cells["seed"])), self._outcome(cells, arm))
            return row if (cells["sweep"], cells["check"]) == (self._fingerprint, _seal(row)) else None
        except (KeyError, ValueError, OverflowError):
            return None

    def _outcome(self, cells: Mapping[str, str], arm: Arm) -> Outcome:
        if cells["reason"] == FAILED and not cells["hash"]:  # the apostrophe may have been dropped
            return Outcome(FAILED, error=cells["error"].removeprefix("'"))
        figures, deaths = {}, {}
        for team in arm.scenario.spec.teams:
            columns = self._team_columns[team]
            figures[team] = {name: _number(cells[columns[name]]) for name in FIGURES}
            deaths[team] = [(int(x), int(y)) for x, y in _PLACE.findall(cells[columns["deaths"]])]
        winner = self._teams[cells["winner"]] if cells["winner"] else None
        reason, state_hash = (cells[column].removeprefix("'") for column in ("reason", "hash"))
        moved = parse_value(cells["moved"]) if arm.first_map is not None else {}
        if not isinstance(moved, dict):
            raise ValueError(moved)
        measures = {name: float(cell) for name in self._measures if (cell := cells[_MEASURE + name].strip())}
        ticks, winners = int(_number(cells["ticks"])), arm.side_of(winner)
        return Outcome(
            reason, winner, ticks, state_hash, figures, deaths, winners=winners, moved=moved, measures=measures
        )
