"""Words for how a battle ended."""

from collections.abc import Mapping, Sequence
from typing import Any

from defilade.maps.files import printable

_WAYS = {"elimination": " by elimination", "objective": " on points", "time": " on time", "": ""}


def winners_of(result: Mapping[str, Any]) -> list[str]:
    """From a replay's result, which before format 3 has only a `winner`."""
    winners = result.get("winners")
    names = winners if isinstance(winners, list | tuple) and winners else [result.get("winner")]
    return [str(name) for name in names if name is not None]


def ending(winners: Sequence[str], reason: str, capital: bool = False) -> str:
    """Such as "blue wins on points". A team's name, and a reason that a plugin gave, stay as they were written."""
    way = _WAYS.get(reason, f" ({printable(reason)})")
    if winners:
        *others, last = winners
        return f"{', '.join(others)} and {last} win{way}" if others else f"{last} wins{way}"
    words = "all orders were done" if reason == "done" else f"a draw{way}"
    return words[0].upper() + words[1:] if capital else words
