"""Words for how a battle ended."""

from defilade.maps.files import printable

_WAYS = {"elimination": " by elimination", "objective": " on points", "time": " on time", "": ""}


def ending(winner: str | None, reason: str, capital: bool = False) -> str:
    """Such as "blue wins on points". A team's name, and a reason that a plugin gave, stay as they were written."""
    way = _WAYS.get(reason, f" ({printable(reason)})")
    if winner is not None:
        return f"{winner} wins{way}"
    words = "all orders were done" if reason == "done" else f"a draw{way}"
    return words[0].upper() + words[1:] if capital else words
