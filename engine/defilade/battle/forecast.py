"""The battle that a commander imagines."""

import contextlib
from collections.abc import Iterator
from typing import Any, NoReturn

from defilade.battle import snapshots
from defilade.battle.battle import Battle
from defilade.battle.changes import carry_out
from defilade.battle.commands import Command, KeepKnown, Reseed
from defilade.battle.controls import Controls
from defilade.battle.knowledge import assume_of_enemies
from defilade.battle.runner import Runner
from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import Behaviour
from defilade.behaviours.views import Unit
from defilade.errors import DefiladeError
from defilade.orders.order import as_ticks

# So that a trial which adds a few trees need not move the tables, and its end move them back.
_SPARE_ROWS = {"plan_count": 48, "term_count": 512, "node_count": 256}


class Forecast(Controls):
    """A battle to try plans in, from `Headquarters.imagine`. It holds only what one team knows.

    It has a Simulation's methods for changing a battle, for any team: `spawn` adds an enemy that is only guessed at. It
    never ends, so that every plan can be judged after the same time. It cannot be kept between a commander's calls.
    """

    def __init__(self, truth: Battle, team: int, assume: str | Behaviour | Tree) -> None:
        battle = self._battle = Battle(truth.scenario, truth.state.copy())
        self.roster, self.scenario = battle.roster, battle.scenario
        snapshots.lend_objects(truth, battle, team)
        self.command(Reseed(self.tick, 0))
        self.command(KeepKnown(self.tick, battle.state.model.team_names[team]))
        for count, rows in _SPARE_ROWS.items():
            battle.state.make_room(count, rows)
        assume_of_enemies(self, team, assume)
        scripts = battle.state.in_use("script")
        running = [unit for unit in self.units if scripts["running"][unit.slot]] if truth.minds.scripts else []
        scripts["running"][battle.state.in_use("health")["alive"] == 0] = False
        for unit in running:
            self.assign(unit, assume)

    def __repr__(self) -> str:
        return f"<Forecast, tick {self.tick}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Forecast is for one call of a commander; imagine another in the next")

    @property
    def tick(self) -> int:
        """The last tick run. It starts at the real battle's tick."""
        return self._battle.tick

    @property
    def units(self) -> list[Unit]:
        """The living units of every team. They have the names that they have in the real battle."""
        return self._battle.units

    @property
    def scores(self) -> dict[str, int]:
        """Each team's points, by name."""
        return self.roster.scores()

    def command(self, command: Command) -> Any:
        """Carry out `command`. It is not recorded, as a forecast is never run again from its start."""
        self.roster.forget_layers()
        return carry_out(command, self._battle)

    def run(self, ticks: int) -> None:
        """Advance the forecast by `ticks`."""
        last = self.tick + as_ticks(ticks, "ticks")
        while self.tick < last:
            Runner(self._battle).run(last - self.tick, with_result=False)

    @contextlib.contextmanager
    def trial(self, seed: int | None = None) -> Iterator[None]:
        """Undo, at its end, all that is done inside `with forecast.trial():`. Trials can be nested.

        A `seed` gives other random numbers. Plans that are tried on the same seed have the same luck, so they compare
        better. It raises DefiladeError if a generator is running in the forecast; use trees there.
        """
        if any(script.generator for script in self._battle.minds.scripts.values()):
            raise DefiladeError("a trial cannot begin while a generator runs in the forecast; use trees there")
        before = snapshots.take(self._battle)
        if before.expected is not None:
            raise DefiladeError("a trial cannot begin while the forecast holds something that cannot be copied")
        try:
            if seed is not None:
                self.command(Reseed(self.tick, seed))
            yield
        finally:
            snapshots.put(self._battle, before)
