"""The commands of formats 1 to 4, whose orders and trees held numbers, in the form that is stored now."""

import math
from typing import Any

from defilade.orders.order import ANY_TARGET
from defilade.replay.container import damaged
from defilade.replay.older.numbers import ANCHORS, FIRE, FORMATIONS, INTERRUPTS, LEGEND, NODES
from defilade.replay.older.terms import condition_with_names, query_with_names, term_with_names
from defilade.tactics.terms import Anchor

_ORDERS = dict(enumerate(LEGEND.orders))
_GOAL_BY_DEFAULT = ("move", "take", "hold", "attack", "advance", "hunt")
_NONE = -1  # as a target, or as a limit of ticks
_SPACINGS = 6


def with_names(commands: list[Any]) -> list[Any]:
    """What this leaves as it was, `from_stored` checks."""
    try:
        return [_command(each) for each in commands]
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise damaged(f"a command: {error!r}") from None


def _command(stored: dict[str, Any]) -> dict[str, Any]:
    """Every stored command passes through here."""
    if stored["type"] == "GiveOrder":
        return stored | {"order": _order(stored["order"])}
    if stored["type"] == "Assign" and stored.get("tree") is not None:
        return stored | {"tree": _tree(stored["tree"])}
    return stored


def _tree(stored: dict[str, Any]) -> dict[str, Any]:
    return stored | {
        "kind": NODES[stored["kind"]],
        "children": [_tree(child) for child in stored.get("children", ())],
        "condition": condition_with_names(stored.get("condition")),
        "scores": list(map(term_with_names, stored.get("scores", ()))),
        "order": None if stored.get("order") is None else _order(stored["order"]),
    }


def _order(stored: dict[str, Any]) -> dict[str, Any]:
    kind, goal, target = _ORDERS[stored["kind"]], stored["goal"], stored["target"]
    if isinstance(goal, int):
        goal = Anchor[ANCHORS[goal]].value
    return {
        "kind": kind,
        "goal": Anchor.GOAL.value if goal is None and kind in _GOAL_BY_DEFAULT else goal,
        "target": target if target > 0 else None if target == _NONE else ANY_TARGET,
        "query": query_with_names(stored["query"]),
        "every": 0 if kind == "march" else stored["think_every"],
        "arguments": list(_arguments(kind, stored).items()),
        "until": [name for bit, name in enumerate(INTERRUPTS) if stored["until"] >> bit & 1],
        "ticks": None if stored["ticks"] == _NONE else stored["ticks"],
        "fire": FIRE[stored["targeting"]],
        "sneak": stored.get("sneak", False),
        "together": stored.get("together", False),
    }


def _arguments(kind: str, stored: dict[str, Any]) -> dict[str, Any]:
    """Each kind had its own use for `reach` and `think_every`."""
    if kind == "move" and stored["reach"]:
        return {"within": math.sqrt(stored["reach"])}
    if kind == "face" and stored["reach"]:
        return {"heading": stored["reach"] - 1}
    if kind == "march":
        spacing, shape = divmod(stored["think_every"], len(FORMATIONS))
        return {"formation": FORMATIONS[shape], "spacing": 1 + spacing % _SPACINGS}
    return {"weapon": stored["weapon"]} if kind == "use" else {}
