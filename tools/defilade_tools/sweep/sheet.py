"""Rows as cells that a spreadsheet leaves alone."""

import re
from collections.abc import Mapping

from defilade.errors import DefiladeError
from defilade.maps.files import printable
from defilade_tools.sweep.fingerprint import difference, digest, fingerprint
from defilade_tools.sweep.plan import Plan
from defilade_tools.sweep.rows import FAILED, FIGURES, Outcome, Row

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_FORMULA = r"[\s=+\-@'#＝＋－＠].*"
_NUMBER_OR_DATE = rf"(?=.*\d)[\d\We]*(({_MONTH}|[ap]m?|t)[\d\W]*)?"
_NOT_READ_AS_TEXT = re.compile(f"{_FORMULA}|{_NUMBER_OR_DATE}|true|false", re.IGNORECASE)
_READ_AS_MEANT = re.compile(r"-?\d+(\.\d+)?(e[+-]\d+)?|\[.*")  # a TOML number or list
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_PLACE = re.compile(r"x(\d+)y(\d+)")
_FINGERPRINT = re.compile(r"sweep(-\w+){3,}")


def as_text(text: str) -> str:
    """One line, behind an apostrophe if a spreadsheet would take it for a formula, a number or a date."""
    line = _CONTROL.sub(lambda match: printable(match[0]), text)
    return f"'{line}" if _NOT_READ_AS_TEXT.fullmatch(line) else line


def _number(cell: str) -> float:
    number = float(cell)
    return int(number) if number.is_integer() else number


def _seal(row: Row) -> str:
    """Shows whether the cells that are read back have been cut or edited."""
    outcome = row.outcome
    figures = [float(figure) for team in outcome.teams.values() for figure in team.values()]
    return "row-" + digest(
        row.key, outcome.reason, outcome.winner, outcome.ticks, outcome.hash, figures, outcome.deaths
    )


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
        self.columns = [
            *("setting", *map(as_text, plan.keys), "seed", "swapped", "winner", "reason", "ticks"),
            *(columns[name] for columns in self._team_columns.values() for name in FIGURES),
            *("hash", "error", "command"),
            *(columns["deaths"] for columns in self._team_columns.values()),
            *("sweep", "check"),
        ]

    def cells(self, row: Row) -> dict[str, object]:
        outcome = row.outcome
        cells: dict[str, object] = {
            "setting": row.setting,
            "seed": row.seed,
            "swapped": int(row.swapped),
            "winner": as_text(outcome.winner or ""),
            "reason": outcome.reason,
            "ticks": "" if row.failed else outcome.ticks,
            "hash": as_text(outcome.hash),
            "error": as_text(outcome.error),
            "command": as_text(row.command),
            "sweep": self._fingerprint,
            "check": _seal(row),
        }
        for key, text in self._plan.arms[row.setting, row.swapped].varied.items():
            cells[as_text(key)] = text if _READ_AS_MEANT.fullmatch(text) else as_text(text)
        for team, figures in outcome.teams.items():
            columns = self._team_columns[team]
            cells |= {columns[name]: _number(str(figure)) for name, figure in figures.items()}
            cells[columns["deaths"]] = " ".join(f"x{x}y{y}" for x, y in outcome.deaths[team])
        return cells

    def require_same_sweep(self, cells: Mapping[str, str]) -> None:
        theirs = cells.get("sweep", "")
        if theirs != self._fingerprint and _FINGERPRINT.fullmatch(theirs) and cells.get("check"):
            raise DefiladeError(f"it holds a sweep with {difference(self._fingerprint, theirs)}")

    def row(self, cells: Mapping[str, str]) -> Row | None:
        """None unless the cells say what was written."""
        try:
            arm = self._plan.arms[int(_number(cells["setting"])), bool(_number(cells["swapped"]))]
            row = Row.of(arm, int(_number(cells["seed"])), self._outcome(cells, list(arm.scenario.spec.teams)))
            return row if (cells["sweep"], cells["check"]) == (self._fingerprint, _seal(row)) else None
        except (KeyError, ValueError, OverflowError):
            return None

    def _outcome(self, cells: Mapping[str, str], teams: list[str]) -> Outcome:
        if cells["reason"] == FAILED:
            return Outcome(FAILED, error=cells["error"].removeprefix("'"))
        figures, deaths = {}, {}
        for team in teams:
            columns = self._team_columns[team]
            figures[team] = {name: _number(cells[columns[name]]) for name in FIGURES}
            deaths[team] = [(int(x), int(y)) for x, y in _PLACE.findall(cells[columns["deaths"]])]
        winner = self._teams[cells["winner"]] if cells["winner"] else None
        ticks = int(_number(cells["ticks"]))
        return Outcome(cells["reason"], winner, ticks, cells["hash"].removeprefix("'"), figures, deaths)
