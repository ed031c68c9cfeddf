"""Making one generator of several, with conditions in Python. Use each with `yield from`."""

from collections.abc import Callable, Container
from typing import NamedTuple

from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import EVENTS, not_an_order
from defilade.behaviours.views import Unit
from defilade.ecs.interrupts import CHECK, ENDINGS, NEWS, Event
from defilade.errors import DefiladeError
from defilade.orders.order import Order, Script, as_ticks, order_from
from defilade.orders.wait import wait

Action = Callable[[Unit], Script | Tree]


class Option(NamedTuple):
    judge: Callable[[Unit], object]
    action: Action


def when(condition: Callable[[Unit], object], action: Action) -> Option:
    """An option for `priority`: `action` may run while `condition` is true. Both are functions of the unit.

    This is for generators. A behaviour tree uses `tree.when`.
    """
    return Option(condition, action)


def sequence(unit: Unit, *actions: Action) -> Script:
    """Run `actions` one after another for `unit`, however each ends. Use it with `yield from`.

    An action is a function from a unit to a generator or a tree, such as `stock.assault`.
    """
    for action in actions:
        yield from action(unit)


def wait_for(unit: Unit, signal: str) -> Script:
    """Make `unit` stay and shoot until it gets the signal named `signal`. Use it with `yield from`."""
    while not unit.heard(signal):
        yield wait(until=Event.SIGNAL)


def priority(unit: Unit, *options: Option | Action, every: int = 10) -> Script:
    """Run the first of `options` that can act for `unit`, interrupting any later one. Use it with `yield from`.

    An option is `when(condition, action)`, or a bare action: a function from a unit to a generator or a tree. One that
    is interrupted runs its `finally` blocks, and one that ends in the tick that it began is skipped for that tick.

    It never ends. It chooses again when an order ends, when the unit is hurt, sees or loses an enemy, hears a noise or
    gets a signal, and `every` so many ticks.

    >>> import defilade as dl
    >>> @dl.behaviour
    ... def careful(unit):
    ...     flee = dl.when(lambda unit: unit.health < 30, dl.stock.retreat)
    ...     yield from dl.priority(unit, flee, dl.stock.assault)
    """
    listed = [option if isinstance(option, tuple) else Option(bool, option) for option in options]

    def choose(running: int, passed_over: Container[int]) -> int:
        for number, (condition, _) in enumerate(listed):
            if condition(unit) and (number == running or number not in passed_over):
                return number
        return len(listed)

    yield from _arbitrate(unit, [action for _, action in listed], choose, every)


def utility(
    unit: Unit, *options: tuple[Callable[[Unit], float], Action], margin: float = 0.1, every: int = 10
) -> Script:
    """Run the highest scoring of `options` for `unit`, until another beats it by `margin`. Use it with `yield from`.

    An option is a pair (score, action), both functions of the unit. It never ends. It chooses again when `priority`
    would, which includes `every` so many ticks.
    """

    def choose(running: int, passed_over: Container[int]) -> int:
        scores = [score(unit) + (margin if number == running else 0) for number, (score, _) in enumerate(options)]
        able = [number for number in range(len(options)) if number == running or number not in passed_over]
        return max(able, key=scores.__getitem__, default=len(options))

    yield from _arbitrate(unit, [action for _, action in options], choose, every)


def _idle(unit: Unit) -> Script:
    while True:
        yield wait()


def _next_order(script: Script, outcome: Event | None) -> Order | None:
    try:
        order = script.send(outcome)  # type: ignore[arg-type]
    except StopIteration:
        return None
    if type(order) is not Order:
        script.throw(DefiladeError(not_an_order(order)))
    return order


def _arbitrate(unit: Unit, actions: list[Action], choose: Callable[[int, set[int]], int], every: int) -> Script:
    """`choose` is given the running action and those to pass over. It returns one past the last if none can act."""
    every = as_ticks(every, "every", 1)
    actions = [*actions, _idle]
    # An action that ends in the tick that it began had nothing to do, and is passed over for the rest of it.
    begun: set[int] = set()
    running, script, order, outcome, tick = -1, _idle(unit), wait(), 0, -1
    passed_on = order
    try:
        while True:
            if begun and unit.tick != tick:
                begun.clear()
            chosen = choose(running, begun)
            if chosen != running:
                script.close()
                begun.add(chosen)
                running, script, tick = chosen, iter(actions[chosen](unit)), unit.tick
                following = _next_order(script, None)
            elif its_own := outcome & (ENDINGS | order.until | order.watch):
                following = _next_order(script, EVENTS[its_own])
            else:
                if not passed_on.resumed:
                    passed_on = order_from((*passed_on[:-1], True))  # sets `resumed`, faster than _replace
                outcome = int((yield passed_on))
                continue
            if following is None:
                running = -1
                continue
            order = following
            watch, check_every = order.watch | NEWS | CHECK, min(order.check_every or every, every)
            passed_on = order_from((*order[:-4], watch, check_every, (script, *order.via), order.resumed))
            outcome = int((yield passed_on))
    finally:
        script.close()
