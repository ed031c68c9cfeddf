"""The errors that a user can fix."""

import difflib
from collections.abc import Iterable


class DefiladeError(Exception):
    """Bad input. The message names the value and, where it can, the fix."""


class ScriptError(DefiladeError):
    """A user's script or plugin failed. The original exception is the `__cause__`."""


class ResumeWarning(UserWarning):
    """A save was made under other rules, so it goes on from its recorded frame, with behaviours begun afresh."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """An error message for a name that is not among `known`, with the nearest match."""
    choices = sorted(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower()[:200], by_lower_case, n=1)
    if nearest:
        return f"unknown {kind} {name!r}; did you mean {by_lower_case[nearest[0]]!r}?"
    if not choices:
        return f"unknown {kind} {name!r}; none is defined"
    listed = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    return f"unknown {kind} {name!r}; choose from {listed}"
