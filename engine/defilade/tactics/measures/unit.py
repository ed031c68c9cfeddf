"""Terms about the unit, its team and its target, which are the same for every candidate."""

import math

from defilade.compiled import lowest_bit
from defilade.ecs.arms import is_pinned
from defilade.ecs.components import NOBODY
from defilade.ecs.interrupts import Event
from defilade.ecs.parts import Basics, DecisionParts, QueryPart, ScoringParts, TacticalParts
from defilade.ecs.state import cell_of, contact_of, team_bitmap, team_of
from defilade.errors import DefiladeError
from defilade.grid.moves import point_of
from defilade.limits import MAX_SIGHT
from defilade.tactics.declaring import Parameters, SignalBit, at_most, measure
from defilade.tactics.measuring import FILTER, HAS_COME, NEAREST_TARGET
from defilade.tactics.terms import Term, bounded


class _Ended(Parameters):
    events: int


class _Signal(Parameters):
    signal: SignalBit


class _Within(Parameters):
    within: float


@measure("constant")
def _constant(state: Basics, given: Parameters) -> float:
    return 1.0


def constant(value: float) -> Term:
    """A score that is always `value`, as a baseline for `tree.utility`."""
    return _constant(f"{value}") * bounded(value, "value")


@measure("health")
def _health(state: ScoringParts, given: Parameters) -> float:
    slot = state.context.slot
    return state.health[slot].points / state.model.kinds[state.identity[slot].kind].health


def health() -> Term:
    """The unit's share of its full health, from 0 to 1."""
    return _health("health()")


@measure("suppression")
def _suppression(state: ScoringParts, given: Parameters) -> float:
    return state.health[state.context.slot].suppression


def suppression() -> Term:
    """How suppressed the unit is, from 0 to 1."""
    return _suppression("suppression()")


@measure("pinned")
def _pinned(state: ScoringParts, given: Parameters) -> float:
    return 1.0 * is_pinned(state, state.context.slot)


def pinned() -> Term:
    """1 if the unit's suppression has reached the rules' `pin_at`, so that it cannot step or fire; else 0."""
    return _pinned("pinned()")


@measure("sees_enemy")
def _sees_enemy(state: ScoringParts, given: Parameters) -> float:
    return 1.0 * (state.senses[state.context.slot].sees_enemy != 0)


def sees_enemy() -> Term:
    """1 if the unit itself sees an enemy, else 0."""
    return _sees_enemy("sees_enemy()")


@measure("knows_enemy")
def _knows_enemy(state: QueryPart, given: Parameters) -> float:
    return 1.0 * (state.context.target != NOBODY)


def knows_enemy() -> Term:
    """1 if the team sees or remembers an enemy, so that there is a TARGET, else 0."""
    return _knows_enemy("knows_enemy()")


@measure("standoff")
def _standoff(state: ScoringParts, given: Parameters) -> float:
    return float(state.tick - state.teams[team_of(state, state.context.slot)].stirred_at)


def standoff() -> Term:
    """The ticks for which the team has known of an enemy without hitting one.

    The count goes on through a loss of contact of up to 60 ticks.
    """
    return _standoff("standoff()")


@measure("friends_firing")
def _friends_firing(state: TacticalParts, given: _Within) -> float:
    slot, radius = state.context.slot, min(given.within, MAX_SIGHT)
    # A condition such as "any" needs no full count.
    is_test = state.context.is_on_own_cell and given.curve == FILTER and given.weight == 1
    enough = (given.high if given.high < math.inf else given.low) if is_test else math.inf
    (x, y), count, row_words = point_of(cell_of(state, slot), state.grid), 0, state.views.row_words
    presence = team_bitmap(state, state.presence, team_of(state, slot))
    for row in range(max(y - int(radius), 0), min(y + int(radius) + 1, state.grid.height)):
        for column in range(max(x - int(radius), 0) >> 6, min((x + int(radius) >> 6) + 1, row_words)):
            friends = presence[row * row_words + column]
            while friends:
                friend_x = 64 * column + lowest_bit(friends)
                friends &= friends - 1
                friend = state.occupant[row * state.grid.width + friend_x]
                is_near = (friend_x - x) * (friend_x - x) + (row - y) * (row - y) <= radius * radius
                is_first = cell_of(state, friend) == row * state.grid.width + friend_x  # of a wide one's cells
                count += is_near and is_first and friend != slot and state.weapon[friend].target != NOBODY
        if count > enough:
            break
    return float(count)


def friends_firing(within: float = 8) -> Term:
    """How many other units of its side, `within` this distance of the unit, have a target."""
    return _friends_firing(f"friends_firing({within})", within=at_most(within, "within", MAX_SIGHT))


@measure("target_in_view", target_use=NEAREST_TARGET)
def _target_in_view(state: ScoringParts, given: Parameters) -> float:
    slot, target = state.context.slot, state.context.target
    return 1.0 * (target != NOBODY and contact_of(state, team_of(state, slot), target).seen_at == state.tick)


def target_in_view() -> Term:
    """1 if the team sees TARGET now, else 0."""
    return _target_in_view("target_in_view()")


@measure("target_firepower", target_use=NEAREST_TARGET)
def _target_firepower(state: ScoringParts, given: Parameters) -> float:
    target = state.context.target
    return 0.0 if target == NOBODY else state.model.kinds[state.identity[target].kind].firepower


def target_firepower() -> Term:
    """The damage a tick that TARGET's type does with its main weapon; 0 if it is unarmed, or there is no target."""
    return _target_firepower("target_firepower()")


@measure("target_range", target_use=NEAREST_TARGET)
def _target_range(state: ScoringParts, given: Parameters) -> float:
    target = state.context.target
    return 0.0 if target == NOBODY else state.model.kinds[state.identity[target].kind].range


def target_range() -> Term:
    """The range of TARGET's main weapon, in cells."""
    return _target_range("target_range()")


@measure("target_speed", target_use=NEAREST_TARGET)
def _target_speed(state: ScoringParts, given: Parameters) -> float:
    target = state.context.target
    return 0.0 if target == NOBODY else state.model.kinds[state.identity[target].kind].speed


def target_speed() -> Term:
    """The speed of TARGET's type, in cells a tick."""
    return _target_speed("target_speed()")


@measure("ended")
def _ended(state: DecisionParts, given: _Ended) -> float:
    return 1.0 * (state.order[state.context.slot].ended & given.events != 0)


def ended(event: Event) -> Term:
    """1 if the unit's last order ended with `event`, else 0. For any of several, pass `Event.DONE | Event.TIMEOUT`."""
    if not isinstance(event, Event):
        raise DefiladeError(f"ended takes events, such as Event.DONE | Event.TIMEOUT, not {event!r}")
    return _ended(f"ended({event})", events=int(event))


@measure("heard")
def _heard(state: DecisionParts, given: _Signal) -> float:
    return 1.0 * (given.signal == HAS_COME or (state.alerts[state.context.slot].heard >> given.signal) & 1 != 0)


def heard(signal: str) -> Term:
    """1 from when the signal named `signal` comes until `tree.forget` or `Unit.heard` clears it, else 0."""
    return _heard(f"heard({signal})", signal=str(signal))


@measure("heard_noise")
def _heard_noise(state: ScoringParts, given: _Within) -> float:
    heard_at = state.hearing[state.context.slot].heard_at if state.has_hearing else 0
    return 1.0 * (heard_at > 0 and state.tick - heard_at <= given.within)


def heard_noise(within: float = 20) -> Term:
    """1 if the unit has heard a noise `within` this many ticks, so that NOISE is fresh; else 0."""
    return _heard_noise(f"heard_noise({within})", within=at_most(within, "within"))
