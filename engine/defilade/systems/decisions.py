"""Waking scripts whose orders have ended, and passing their next orders to the compiled half."""

from array import array
from typing import NamedTuple

import esper

from defilade.behaviours.orders import SQUADS_TARGETING, Order, wait
from defilade.behaviours.roster import Roster
from defilade.behaviours.script import Running
from defilade.behaviours.views import goal_cell
from defilade.compiled import direct
from defilade.ecs.columns import NOBODY, WAIT
from defilade.ecs.events import DONE, SIGNAL
from defilade.errors import DefiladeError, ScriptError
from defilade.grid.moves import NOWHERE
from defilade.systems.orders import NEEDS_LAYERS, RESUME, Orders, carry_out, give_order
from defilade.tactics.chooser import NO_QUERY

MOST_ORDERS_A_TICK = 100
_REST = wait()


class Decision(NamedTuple):
    """A journal entry: a unit's new order, and how the last one ended."""

    tick: int
    row: int
    doing: str
    order: Order
    after: int


class DecisionSystem(esper.Processor):
    def __init__(self, roster: Roster, scripts: list[Running]) -> None:
        self.roster, self.scripts = roster, scripts
        self.orders = Orders(roster.state, roster.planner)
        self._give_order = direct(give_order, self.orders, 0, (0,) * 11)
        self._carry = direct(carry_out, self.orders, 0, False)
        self.journal: list[Decision] | None = None
        self.woken = array("q", [0])  # a buffer, so that the profiler can watch it like the kernels' counts
        self._replacements: dict[int, Running] = {}
        roster.state.units["ends_at"] = 0  # so that every script starts in the first tick

    def __getstate__(self) -> dict[str, object]:
        """A copy is not being recorded."""
        return vars(self) | {"journal": None}

    def replace(self, script: Running) -> None:
        """Give a unit another script from the next tick."""
        self._replacements[script.unit.row] = script

    def process(self, battle: object) -> None:
        roster = self.roster
        roster.planner.tidy()
        if roster.outbox:
            self._deliver_signals()
        while self._replacements:
            row, script = self._replacements.popitem()
            self.scripts[row].stop()
            self.scripts[row] = script
            roster.state.column.ends_at[row] = roster.state.column.finished[row] = 0
        if count := self._carry(self.orders, NOBODY, False):
            woken = self.orders.woken[:count]
            for row, outcome in zip(woken[:, 0].tolist(), woken[:, 1].tolist(), strict=True):
                self.wake(row, outcome)

    def wake(self, row: int, outcome: int) -> None:
        script, column = self.scripts[row], self.roster.state.column
        if not column.alive[row]:
            column.finished[row] = True
            script.stop()
            return
        try:
            if outcome == NEEDS_LAYERS:
                outcome = self._carry_out(script, row)
            for _ in range(MOST_ORDERS_A_TICK):
                if not outcome:
                    return
                self.woken[0] += 1
                order = script.resume(outcome)
                if order is None:
                    column.finished[row] = True
                self._give(script, order or _REST, outcome)
                outcome = self._carry_out(script, row)
        except ScriptError:
            raise
        except DefiladeError as error:
            raise script.fault(str(error)) from error
        hint = " Yield wait(1) between them." if outcome & DONE else " Check how each ends, or yield wait(1)."
        raise script.fault(f"{MOST_ORDERS_A_TICK} orders in a row have ended at once, so it would loop for ever.{hint}")

    def _give(self, script: Running, order: Order, after: int) -> None:
        roster, row = self.roster, script.unit.row
        kind, goal, reach, target, query, every, until, ticks, targeting, watch, check_every, resumed, _ = order
        if resumed:
            kind = cell = plan = RESUME
        else:
            plan = NO_QUERY if query is None else roster.planner.plan(query)
            cell = NOWHERE if kind == WAIT else goal_cell(roster, row, goal)
            if self.journal is not None:
                self.journal.append(Decision(roster.state.tick, row, script.doing(), order, after))
        if targeting == SQUADS_TARGETING:
            targeting = roster.squad_of[row].targeting
        self._give_order(
            self.orders, row, (kind, cell, reach, target, plan, every, ticks, until, watch, check_every, targeting)
        )

    def _carry_out(self, script: Running, row: int) -> int:
        outcome = self._carry(self.orders, row, False)
        if outcome == NEEDS_LAYERS:
            assert script.order is not None and script.order.query is not None
            self.roster.planner.lend_layers(script.order.query, self.roster.squad_of[row].team)
            outcome = self._carry(self.orders, row, True)
        return outcome

    def _deliver_signals(self) -> None:
        roster = self.roster
        for rows, signal in dict.fromkeys(roster.outbox):
            roster.state.units["events"][rows.start : rows.stop] |= SIGNAL
            for row in rows:
                roster.inboxes.setdefault(row, set()).add(signal)
        roster.outbox.clear()
