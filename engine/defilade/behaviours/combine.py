"""Making one generator of several, with conditions in Python. Use each with `yield from`."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from defilade.behaviours.nodes import Tree
from defilade.behaviours.orders import Order, Script, as_ticks, wait
from defilade.behaviours.script import EVENTS, not_an_order
from defilade.behaviours.views import Unit
from defilade.ecs.interrupts import CHECK, ENDINGS, NEWS, Event
from defilade.errors import DefiladeError

Action = Callable[[Unit], Script | Tree]


class Option(NamedTuple):
    judge: Callable[[Unit], object]
    action: Action


def when(condition: Callable[[Unit], object], action: Action) -> Option:
    """For `priority`: `action` can act while `condition` is true."""
    return Option(condition, action)


def sequence(unit: Unit, *actions: Action) -> Script:
    """Each in turn."""
    for action in actions:
        yield from action(unit)


def wait_for(unit: Unit, signal: str) -> Script:
    """Stay and shoot until the squad signals."""
    while not unit.heard(signal):
        yield wait(until=Event.SIGNAL)


def priority(unit: Unit, *options: Option | Action, every: int = 10) -> Script:
    """The first that can act, acts; one that is cut short runs its `finally` blocks. It never ends.

    It looks again when an order ends, on any interrupt, and `every` so many ticks.
    """
    listed = [option if isinstance(option, tuple) else Option(bool, option) for option in options]

    def ranked(running: int) -> Iterator[int]:
        return (number for number, (condition, _) in enumerate(listed) if condition(unit))

    yield from _arbitrate(unit, [action for _, action in listed], ranked, every)


def utility(
    unit: Unit, *options: tuple[Callable[[Unit], float], Action], margin: float = 0.1, every: int = 10
) -> Script:
    """Of pairs (score, action), the highest score acts, until another beats it by `margin`. It never ends."""

    def ranked(running: int) -> list[int]:
        scores = [score(unit) + (margin if number == running else 0) for number, (score, _) in enumerate(options)]
        return sorted(range(len(options)), key=lambda number: -scores[number])

    yield from _arbitrate(unit, [action for _, action in options], ranked, every)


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


def _arbitrate(unit: Unit, actions: list[Action], ranked: Callable[[int], Iterable[int]], every: int) -> Script:
    every = as_ticks(every, "every", 1)
    actions = [*actions, _idle]
    # An action that ends in the tick that it began had nothing to do, and is passed over for the rest of it.
    began_at = [-1] * len(actions)
    running, script, order, outcome = -1, _idle(unit), wait(), 0
    try:
        while True:
            chosen = next((n for n in ranked(running) if n == running or began_at[n] != unit.tick), len(actions) - 1)
            following: Order | None = order
            resumed = False
            if chosen != running:
                script.close()
                running, script, began_at[chosen] = chosen, iter(actions[chosen](unit)), unit.tick
                following = _next_order(script, None)
            elif its_own := outcome & (ENDINGS | order.until | order.watch):
                following = _next_order(script, EVENTS[its_own])
            else:
                resumed = True
            if following is None:
                running = -1
                continue
            order = following
            outcome = int((yield Order(
                *order[:9],
                order.watch | NEWS | CHECK,
                min(order.check_every or every, every),
                resumed or order.resumed,
                (script, *order.via),
                order.tree,
            )))  # fmt: skip
    finally:
        script.close()
