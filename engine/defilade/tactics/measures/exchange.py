"""Terms of the exchange of fire. One pass over the known enemies weighs all three."""

from collections.abc import Sequence

from defilade.compiled import F64
from defilade.ecs.state import State
from defilade.ecs.workspace import NOT_WEIGHED
from defilade.limits import MAX_SIDE
from defilade.tactics.declaring import Parameters, at_most, measure
from defilade.tactics.fire import weigh_fire
from defilade.tactics.terms import Argument, Term

_OWN_FIRE_ONLY = -1.0  # in place of a lead


class _Weighing(Parameters):
    lead: float
    cover: int


def _as_incoming_fire(term: Term, siblings: Sequence[Term]) -> dict[str, Argument]:
    """Firepower does not depend on how incoming fire is counted, so it borrows that term's settings."""
    other = next((each for each in siblings if each.measure in (_incoming_fire, _drawn_fire)), None)
    # A filter leaves fewer candidates to weigh incoming fire at, so it does not share that pass.
    return {"lead": _OWN_FIRE_ONLY, "cover": 0} if other is None or term.curve == "filter" else other.arguments


@measure("firepower", arguments_among=_as_incoming_fire)
def _firepower(state: State, given: _Weighing, values: F64) -> None:
    context = state.context
    if context.fire_weighed_for == NOT_WEIGHED:
        weigh_fire(state, given.lead, given.cover != 0)
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        values[which] = candidate.firepower


def firepower() -> Term:
    """The unit's chance to hit the easiest known enemy, as a share of its best: 0 with no shot, and 1 in the open.

    Cover and falloff lower it, and so does the age of a memory.
    """
    return _firepower("firepower()")


@measure("incoming_fire")
def _incoming_fire(state: State, given: _Weighing, values: F64) -> None:
    context = state.context
    weigh_fire(state, given.lead, given.cover != 0)
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        values[which] = candidate.incoming


def incoming_fire(lead: float = 0, *, cover: bool = True) -> Term:
    """The damage a tick that known enemies and turrets could do to the unit there, if all aimed at it.

    It counts their main weapons, with reloading and falloff, and cover unless `cover` is false. An enemy fades with its
    memory.

    An enemy that has no shot, but could walk to one within `lead` ticks, as by coming round a corner, counts in part.
    If it can walk for a terrain cost of W in that time, and its nearest shot costs w, that part is 1 - w / (W + 1).
    Cover and falloff are taken from where it is now, as if at no more than its range.
    """
    return _incoming_fire("incoming_fire()", lead=at_most(lead, "lead", MAX_SIDE), cover=int(bool(cover)))


@measure("drawn_fire")
def _drawn_fire(state: State, given: _Weighing, values: F64) -> None:
    context = state.context
    weigh_fire(state, given.lead, given.cover != 0)
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        values[which] = candidate.drawn


def drawn_fire(lead: float = 0, *, cover: bool = True) -> Term:
    """The part of `incoming_fire` from enemies that now have no shot at a friend, or at a cell that one has claimed.

    This is the extra fire that the unit would bring on its side by standing there. `lead` and `cover` are as for
    `incoming_fire`.
    """
    return _drawn_fire("drawn_fire()", lead=at_most(lead, "lead", MAX_SIDE), cover=int(bool(cover)))
