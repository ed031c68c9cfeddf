"""Making and running the battle behind a commander's Forecast."""

import contextlib
from collections.abc import Iterator
from typing import Any

from defilade.battle import snapshots
from defilade.battle.changes import carry_out
from defilade.battle.core import BattleCore
from defilade.battle.digest import state_hash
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
_EFFORT_A_TICK, _EFFORT_A_UNIT = 30, 8  # of the systems that have no budget


class _Imagined:
    def __init__(self, battle: BattleCore) -> None:
        self._battle, self.roster = battle, battle.roster

    def units(self) -> list[Unit]:
        return self._battle.units

    def command(self, command: Command) -> Any:
        self.roster.forget_layers()
        return carry_out(command, self._battle)

    def run_to(self, tick: int, effort: float) -> int:
        battle, used = self._battle, 0
        while battle.tick < tick and used < effort:
            work, began = battle.state.attached().work, battle.tick
            before = work.effort_spent + work.expanded
            a_tick = _EFFORT_A_TICK + _EFFORT_A_UNIT * battle.state.slot_count
            # Decisions and paths take up to a few times as much again, and it should not go far past the limit.
            Runner(battle).run(int(min(tick - began, 1 + (effort - used) / (6 * a_tick))), with_result=False)
            used += work.effort_spent + work.expanded - before + a_tick * (battle.tick - began)
        return used

    def fork(self) -> "_Imagined":
        battle = self._battle
        return _reopened(type(battle)(battle.scenario, battle.state.copy()), self._snapshot(with_contents=False))

    def state_hash(self) -> str:
        return state_hash(self._battle)

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_snapshot, (type(self._battle), self._snapshot())

    def _snapshot(self, with_contents: bool = True) -> snapshots.Snapshot:
        if any(script.generator for script in self._battle.scheduler.scripts.values()):
            raise DefiladeError("a forecast cannot be copied or tried while a generator runs in it; use trees there")
        snapshot = snapshots.take(self._battle, with_contents)
        if snapshot.expected is not None:
            raise DefiladeError("a forecast cannot be copied or tried while it holds something that cannot be copied")
        return snapshot

    @contextlib.contextmanager
    def trial(self, seed: int | None) -> Iterator[None]:
        before = self._snapshot()
        try:
            if seed is not None:
                self.command(Reseed(self._battle.tick, seed))
            yield
        finally:
            snapshots.put(self._battle, before)


def _reopened(battle: BattleCore, snapshot: snapshots.Snapshot) -> _Imagined:
    snapshots.put(battle, snapshot)
    return _Imagined(battle)


def _from_snapshot(kind: type[BattleCore], snapshot: snapshots.Snapshot) -> _Imagined:
    return _reopened(kind(snapshot.scenario), snapshot)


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
