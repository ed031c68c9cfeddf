"""The errors that a user can fix."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

_ENGINE = Path(__file__).parent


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


def location_in(frames: list[tuple[FrameType, int]]) -> str:
    """The innermost line that is the user's, or failing that the innermost of all."""
    if not frames:
        return ""
    users = [entry for entry in frames if "__defilade_script__" in entry[0].f_globals]
    outside = [entry for entry in frames if not Path(entry[0].f_code.co_filename).is_relative_to(_ENGINE)]
    frame, line = (users or outside or frames)[-1]
    return f", {frame.f_code.co_filename} line {line}, in {frame.f_code.co_name}"


def blame(who: str, error: BaseException) -> ScriptError:
    """An exception from a user's code, with the line of theirs that it came through."""
    problem = str(error) if isinstance(error, DefiladeError) else f"{type(error).__name__}: {error}"
    return ScriptError(f"{who}{location_in(list(traceback.walk_tb(error.__traceback__)))}: {problem}")
