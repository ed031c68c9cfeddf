"""The battle that a commander imagines."""

import math
from contextlib import AbstractContextManager
from typing import Any, Protocol

from defilade.behaviours.roster import Roster
from defilade.behaviours.views import Unit
from defilade.control.commands import Command, Reseed
from defilade.control.controls import Controls
from defilade.grid.checks import as_number
from defilade.orders.order import as_ticks


class Imagined(Protocol):
    """What carries a Forecast out."""

    roster: Roster

    def units(self) -> list[Unit]: ...
    def command(self, command: Command) -> Any: ...
    def run_to(self, tick: int, effort: float) -> int: ...
    def fork(self) -> "Imagined": ...
    def state_hash(self) -> str: ...
    def trial(self, seed: int | None) -> AbstractContextManager[None]: ...


class Forecast(Controls):
    """A battle to try plans in, from `Headquarters.imagine`. It holds only what one team knows.

    It has a Simulation's methods for changing a battle, for any team: `spawn` adds an enemy that is only guessed at. It
    never ends, so that every plan can be judged after the same time. It can be kept in `hq.memory`, to go on in a later
    call; its units cannot, so keep their names.
    """

    def __init__(self, imagined: Imagined) -> None:
        self._imagined, self.roster = imagined, imagined.roster

    def __repr__(self) -> str:
        return f"<Forecast, tick {self.tick}>"

    def as_data(self) -> str:
        """Internal: what stands for it in a battle's hash."""
        return self._imagined.state_hash()

    def __reduce__(self) -> tuple[Any, ...]:
        return Forecast, (self._imagined,)

    @property
    def tick(self) -> int:
        """The last tick run. It starts at the real battle's tick."""
        return self.roster.state.tick

    @property
    def units(self) -> list[Unit]:
        """The living units of every team. They have the names that they have in the real battle."""
        return self._imagined.units()

    @property
    def scores(self) -> dict[str, int]:
        """Each team's points, by name."""
        return self.roster.scores()

    def command(self, command: Command) -> Any:
        """Carry out `command`. It is not recorded, as a forecast is never run again from its start."""
        return self._imagined.command(command)

    def run(self, ticks: int, effort: float = math.inf) -> int:
        """Advance the forecast by `ticks`, or stop sooner once it has used so much `effort`. Returns the effort used.

        Effort is counted in cells, as `rules.decision_budget` is, so it is the same on every machine.
        """
        return self._imagined.run_to(self.tick + as_ticks(ticks, "ticks"), as_number(effort, "effort", most=math.inf))

    def fork(self, seed: int | None = None) -> "Forecast":
        """A copy, with other random numbers if there is a `seed`. Unlike a `trial`, it can last for many calls."""
        twin = Forecast(self._imagined.fork())
        if seed is not None:
            twin.command(Reseed(twin.tick, seed))
        return twin

    def trial(self, seed: int | None = None) -> AbstractContextManager[None]:
        """Undo, at its end, all that is done inside `with forecast.trial():`. Trials can be nested.

        A `seed` gives other random numbers. Plans that are tried on the same seed have the same luck, so they compare
        better. It raises DefiladeError if a generator is running in the forecast; use trees there.
        """
        return self._imagined.trial(seed)
