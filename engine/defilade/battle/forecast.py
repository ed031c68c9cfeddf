"""Making and running the battle behind a commander's Forecast."""

import contextlib
from collections.abc import Iterator
from typing import Any

from defilade.battle import snapshots
from defilade.battle.changes import carry_out
from defilade.battle.core import BattleCore
from defilade.battle.knowledge import assume_of_enemies
from defilade.battle.runner import Runner
from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import Behaviour
from defilade.behaviours.views import Unit
from defilade.commanders.forecast import Forecast
from defilade.control.commands import Command, KeepKnown, Reseed
from defilade.errors import DefiladeError

# So that a trial which adds a few trees need not move the tables, and its end move them back.
_SPARE_ROWS = {"plan_count": 48, "term_count": 512, "node_count": 256}


class _Imagined:
    def __init__(self, battle: BattleCore) -> None:
        self._battle, self.roster = battle, battle.roster

    def units(self) -> list[Unit]:
        return self._battle.units

    def command(self, command: Command) -> Any:
        self.roster.forget_layers()
        return carry_out(command, self._battle)

    def run_to(self, tick: int) -> None:
        while self._battle.tick < tick:
            Runner(self._battle).run(tick - self._battle.tick, with_result=False)

    @contextlib.contextmanager
    def trial(self, seed: int | None) -> Iterator[None]:
        if any(script.generator for script in self._battle.scheduler.scripts.values()):
            raise DefiladeError("a trial cannot begin while a generator runs in the forecast; use trees there")
        before = snapshots.take(self._battle)
        if before.expected is not None:
            raise DefiladeError("a trial cannot begin while the forecast holds something that cannot be copied")
        try:
            if seed is not None:
                self.command(Reseed(self._battle.tick, seed))
            yield
        finally:
            snapshots.put(self._battle, before)


def imagine(truth: BattleCore, team: int, assume: str | Behaviour | Tree) -> Forecast:
    battle = type(truth)(truth.scenario, truth.state.copy())
    forecast = Forecast(_Imagined(battle))
    snapshots.lend_objects(truth, battle, team)
    forecast.command(Reseed(forecast.tick, 0))
    forecast.command(KeepKnown(forecast.tick, battle.state.model.team_names[team]))
    for count, rows in _SPARE_ROWS.items():
        battle.state.make_room(count, rows)
    assume_of_enemies(forecast, team, assume)
    scripts = battle.state.in_use("script")
    running = [unit for unit in forecast.units if scripts["running"][unit.slot]] if truth.scheduler.scripts else []
    scripts["running"][battle.state.in_use("health")["alive"] == 0] = False
    for unit in running:
        forecast.assign(unit, assume)
    return forecast
