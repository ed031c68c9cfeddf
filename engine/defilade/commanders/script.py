"""Marking a function as a commander."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, overload

from defilade.errors import DefiladeError
from defilade.orders.order import as_ticks

Commander = Callable[..., None]
Marked = TypeVar("Marked", bound=Commander)


@overload
def commander(function: Marked, /) -> Marked: ...
@overload
def commander(*, every: int = 10) -> Callable[[Marked], Marked]: ...
def commander(function: Any = None, /, *, every: int = 10) -> Any:
    """Mark `function` as a commander: a script for a whole team, which a scenario can name as its `commander`.

    It takes a `Headquarters`, then the team's `commander_params`. It is called in tick 1 and then `every` so many
    ticks, just before units decide. It must be a plain function, not a generator: what it must remember from one call
    to the next goes in `hq.memory`.

    >>> @commander(every=30)
    ... def fall_back(hq, below: int = 4):
    ...     if hq.team.size < below and not hq.memory.get("has fled"):
    ...         hq.memory["has fled"] = True
    ...         hq.assign(hq.team, "retreat")
    """
    ticks = as_ticks(every, "every", 1)

    def mark(function: Any) -> Any:
        if not inspect.isfunction(function) or inspect.isgeneratorfunction(function):
            raise DefiladeError(
                f"a commander is a plain function that is called again and again, with no yield, not {function!r}"
            )
        vars(function)["defilade_commander"] = {"every": ticks}
        return function

    return mark if function is None else mark(function)
