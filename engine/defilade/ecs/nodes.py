"""The kinds of node in a behaviour tree, and the verdicts of a condition."""

from typing import Literal, get_args

NodeKind = Literal[
    "order", "condition", "signal", "forget",  # no children
    "when", "repeat", "attempt", "take_turns", "named", "option",  # one
    "branch", "sequence", "fallback", "priority", "utility",
    "wary", "jointly",  # one child, and no row of its own
]  # fmt: skip
NODE_NAMES: tuple[NodeKind, ...] = get_args(NodeKind)
(
    LEAF, CHECK, SEND, FORGET, WHEN, REPEAT, ATTEMPT, TURNS, NAMED, OPTION, BRANCH, SEQUENCE, FALLBACK, PRIORITY,
    UTILITY, *_,
) = range(len(NODE_NAMES))  # fmt: skip
HOLDS, DOES_NOT_HOLD = -1, -2
