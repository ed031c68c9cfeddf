"""A tournament's result as CSV and as JSON."""

import csv
from pathlib import Path
from typing import Any

from defilade.output import replacing
from defilade_tools.spreadsheet import CSV_ENCODING, as_text
from defilade_tools.sweep.rows import FIGURES
from defilade_tools.tournament.result import Battle, TournamentResult


def _record(battle: Battle) -> dict[str, Any]:
    outcome = battle.outcome
    record = {name: getattr(battle, name) for name in ("arena", "kind", "army", "seed", "blue", "red", "winner")}
    record |= {"reason": outcome.reason, "ticks": None if outcome.failed else outcome.ticks}
    record |= {f"{team}_{name}": outcome.teams.get(team, {}).get(name) for team in ("blue", "red") for name in FIGURES}
    return record | {"hash": outcome.hash or None, "error": outcome.error or None, "command": battle.command}


def write_csv(result: TournamentResult, file: str | Path) -> None:
    """Save a row for each battle, with text that a spreadsheet leaves alone."""
    with (
        replacing(file, unless=result.schedule.conditions.files) as scratch,
        scratch.open("w", encoding=CSV_ENCODING, newline="") as stream,
    ):
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(_record(result.battles[0]))
        for battle in result.battles:
            writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in _record(battle).values())


def summary(result: TournamentResult, losses: int = 1) -> dict[str, Any]:
    """What `--json` prints: every figure of the report, with each player's worst `losses`."""
    return {
        "battles": len(result.battles),
        "arenas": len(result.schedule.arenas),
        "tuning": result.schedule.conditions.tuning,
        "timeouts": sum(battle.timed_out for battle in result.battles) / len(result.battles),
        "players": {player: _standing(result, player, losses) for player in result.ratings},
        "failures": [_record(battle) for battle in result.failures],
    }


def _standing(result: TournamentResult, player: str, losses: int) -> dict[str, Any]:
    return {
        "rating": result.ratings[player]._asdict(),
        "score": result.score(player)._asdict(),
        "timeouts": result.timeouts(player),
        "against": {other: result.score(player, other)._asdict() for other in result.opponents(player)},
        "kinds": {kind: result.score(player, kind=kind)._asdict() for kind in result.kinds},
        "armies": {army: result.score(player, army=army)._asdict() for army in result.armies},
        "worst_losses": [_record(battle) for battle in result.worst_losses(player)[:losses]],
    }
