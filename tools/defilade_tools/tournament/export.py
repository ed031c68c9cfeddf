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
    record |= {"hash": outcome.hash or None, "error": outcome.error or None, "command": battle.command}
    return record | {name: getattr(battle, name) for name in ("rules", "size", "mission")}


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


def summary(result: TournamentResult, losses: int = 1, conduct: int = 0) -> dict[str, Any]:
    """What `--json` prints: every figure of the report, with each player's worst `losses`.

    With `conduct`, each player has that too, from so many battles.
    """
    return {
        "battles": len(result.battles),
        "arenas": len(result.schedule.arenas),
        "tuning": result.schedule.conditions.tuning,
        "timeouts": sum(battle.timed_out for battle in result.battles) / len(result.battles),
        "players": {player: _standing(result, player, losses, conduct) for player in result.ratings},
        "failures": [_record(battle) for battle in result.failures],
    }


def _standing(result: TournamentResult, player: str, losses: int, conduct: int) -> dict[str, Any]:
    plurals = {"kind": "kinds", "army": "armies", "rules": "rules", "size": "sizes", "mission": "missions"}
    return {
        "rating": result.ratings[player]._asdict(),
        "score": result.score(player)._asdict(),
        "timeouts": result.timeouts(player),
        "against": {other: result.score(player, other)._asdict() for other in result.opponents(player)},
        **{
            plural: {each: result.score(player, **{factor: each})._asdict() for each in result.levels(factor) if each}
            for factor, plural in plurals.items()
        },
        **({"conduct": result.conduct(player, battles=conduct)._asdict()} if conduct else {}),
        "worst_losses": [_record(battle) for battle in result.worst_losses(player)[:losses]],
    }
