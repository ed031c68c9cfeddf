"""Behaviour trees: behaviours as data, which run compiled and cost nothing to copy.

A child is a tree, an order, or a condition. An order succeeds unless it ends with `Event.FAILED`, and a condition
succeeds if it holds. When the whole tree ends, its unit stays and fires. A tree outlives any one enemy, so an order
in it can aim at TARGET or at a place; one that names a particular unit raises DefiladeError.

>>> import defilade as dl
>>> COVER = dl.Query(dl.reachable(8), 4 * dl.cover_from(), -dl.layer("threat"), name="cover")
>>> @dl.behaviour
... def careful(unit):
...     return dl.tree.priority(dl.tree.when(dl.health() < 0.5, dl.hold(COVER)), dl.stock.assault(unit))
"""

from collections.abc import Iterable

from defilade.behaviours.nodes import OrderData, Tree
from defilade.ecs.interrupts import Event
from defilade.errors import DefiladeError
from defilade.grid.checks import as_number
from defilade.orders.order import Order, as_ticks
from defilade.orders.wait import wait
from defilade.tactics.measures.unit import constant, heard
from defilade.tactics.terms import Condition, Term, as_condition

__all__ = [
    "attempt", "branch", "fallback", "forget", "jointly", "named", "priority", "repeat", "sequence", "signal",
    "take_turns", "utility", "wait_for", "wary", "when",
]  # fmt: skip

Child = Tree | Order | Condition | Term


def _tree(child: object) -> Tree:
    if isinstance(child, Tree):
        return child
    if isinstance(child, Condition | Term):
        return Tree("condition", condition=as_condition(child))
    if not isinstance(child, Order):
        hint = "; call it with the unit" if hasattr(child, "defilade_behaviour") else "; a tree runs no Python"
        raise DefiladeError(f"{child!r} is not a tree, an order or a condition{hint}")
    if isinstance(child.target, int):
        raise DefiladeError("a tree outlives any one enemy, so its orders take TARGET, the nearest that is known")
    return Tree("order", order=OrderData.of(child))


def _trees(children: Iterable[object]) -> tuple[Tree, ...]:
    return tuple(map(_tree, children))


def sequence(*children: Child) -> Tree:
    """Run `children` one after another. It fails as soon as one fails, and succeeds after the last."""
    return Tree("sequence", _trees(children))


def fallback(*children: Child) -> Tree:
    """Try `children` one after another until one succeeds. It fails if they all do. It is also known as a selector."""
    return Tree("fallback", _trees(children))


def attempt(child: Child) -> Tree:
    """Run `child`, and succeed however that ends."""
    return Tree("attempt", (_tree(child),))


def branch(condition: Condition | Term, then: Child, otherwise: Child | None = None) -> Tree:
    """Test `condition` once. Run `then` if it holds, and else `otherwise`. With nothing to run, it succeeds."""
    children = _trees([then] if otherwise is None else [then, otherwise])
    return Tree("branch", children, condition=as_condition(condition))


def when(condition: Condition | Term, child: Child, *, every: int = 10) -> Tree:
    """Run `child` for as long as `condition` holds, and fail as soon as it does not.

    It tests again when an order ends, when the unit is hurt, sees or loses an enemy, hears a noise or gets a signal,
    and `every` so many ticks.
    """
    return Tree("when", (_tree(child),), condition=as_condition(condition), number=as_ticks(every, "every", 1))


def repeat(child: Child, *, until: Condition | Term | None = None) -> Tree:
    """Run `child` again and again, however it ends, and at most once a tick. Succeed if `until` holds after a run."""
    return Tree("repeat", (_tree(child),), condition=None if until is None else as_condition(until))


def priority(*options: Child, every: int = 10) -> Tree:
    """Run the first of `options` that can act, interrupting any later one.

    It chooses again whenever `when` would test again, which includes `every` so many ticks. An option that ends in the
    tick that it began is skipped for that tick.

    If none can act the unit stays and fires, or, inside another `priority` or `utility`, this one fails. Otherwise it
    never ends.
    """
    return Tree("priority", _trees(options), number=as_ticks(every, "every", 1))


def utility(*options: tuple[Term | float | list[Term], Child], margin: float = 0.1, every: int = 10) -> Tree:
    """Run the highest scoring of `options`, which are pairs (score, child), until another beats it by `margin`.

    A score is a number, a term such as `2 * health()`, or a list of terms to add up. Like `priority`, it chooses again
    on news and `every` so many ticks, and does not end.
    """
    children = []
    for option in options:
        if type(option) is not tuple or len(option) != 2:
            raise DefiladeError(f"an option of utility is a pair (score, child), not {option!r}")
        scores = option[0] if isinstance(option[0], list) else [option[0]]
        terms = tuple(each if isinstance(each, Term) else constant(each) for each in scores)
        children.append(Tree("option", (_tree(option[1]),), scores=terms))
    return Tree("utility", tuple(children), number=as_ticks(every, "every", 1), margin=as_number(margin, "margin"))


def take_turns(child: Child, *, groups: int = 2) -> Tree:
    """The squad splits into `groups` by `Unit.index`. One group runs `child` while the others stay and fire.

    When all of that group have finished it is the next one's turn. It goes on until `child` fails for this unit.
    """
    return Tree("take_turns", (_tree(child),), number=as_ticks(groups, "groups", 1))


def named(name: str, child: Child) -> Tree:
    """Run `child` under a `name`, which `why` and the viewer's inspector show."""
    return Tree("named", (_tree(child),), name=str(name))


def wary(child: Child) -> Tree:
    """Run `child`, but keep out of the hazards and blasts that the team knows of. Its orders stand meanwhile.

    The unit steps out of one, and waits short of one that will end within 200 ticks. It crosses a longer one if its
    route does; an order whose goal is in one ends at the edge, with TIMEOUT. If the whole tree ends, the unit stays
    wary.
    """
    return Tree("wary", (_tree(child),))


def jointly(child: Child, *, cover: bool = True, influence: bool = True) -> Tree:
    """Run `child`, as one of a squad with the units of its team that are near it and also inside `jointly`.

    Near an armed enemy, one plan gives each of them a role, which `has_role` tests. Under `advance` and `hunt` it also
    gives each its steps, in place of the order's own query. Any other order is carried out as usual, and the plan
    counts on the unit where it is. Without `cover` the plan ignores cover, and without `influence`, the enemy's fire.
    """
    if not (isinstance(cover, bool) and isinstance(influence, bool)):
        raise DefiladeError(f"cover and influence must be True or False, not {cover!r} and {influence!r}")
    return Tree("jointly", (_tree(child),), number=(not cover) + 2 * (not influence))


def signal(name: str) -> Tree:
    """Send the signal `name` to the whole squad, the sender too, and succeed. `heard(name)` holds from next tick."""
    return Tree("signal", name=str(name))


def forget(name: str) -> Tree:
    """Forget the signal `name`, so that `heard(name)` no longer holds for this unit, and succeed."""
    return Tree("forget", name=str(name))


def wait_for(name: str) -> Tree:
    """Stay and fire until the signal `name` has come. Then forget it, and succeed."""
    listen = repeat(wait(until=Event.SIGNAL), until=heard(name))
    return named(f"wait_for({name})", sequence(fallback(heard(name), listen), forget(name)))
