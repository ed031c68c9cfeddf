"""Choosing what the squad does. A course is a price on each enemy's fire, at which all take their steps together.

An enemy fires at only one unit, however many it could shoot. So what it costs to be exposed to it depends on who else
is, and a squad whose members each decided alone would never open fire. The course with the best exchange wins.
"""

import math

from defilade.compiled import helper, inline
from defilade.ecs.components import NONE
from defilade.ecs.matching import match
from defilade.ecs.parts import Basics
from defilade.ecs.planning import CLOSE, CONCENTRATE, HOLD, WAIT, Planning
from defilade.squads.picture import doctrine_of, own_place
from defilade.tactics.strength import odds_of

_LEAST_BOLDNESS = 0.05


@inline
def _set_prices(state: Basics, course: int) -> None:
    plan, doctrine = state.work.planning, doctrine_of(state)
    for number in range(plan.foe_count):
        foe = plan.foes[number]
        if course == WAIT or foe.slot < 0:  # a turret cannot be beaten
            foe.price, foe.soon_price = doctrine.wait_price, doctrine.watch_price
        elif course == HOLD and not foe.is_engaged:
            foe.price, foe.soon_price = doctrine.fresh_price, doctrine.watch_price
        elif course == CONCENTRATE:
            foe.price = foe.soon_price = doctrine.shared_price * foe.share * foe.share
        else:
            foe.price = foe.soon_price = doctrine.close_price if course == CLOSE else doctrine.engaged_price
        foe.covered_price = foe.price * (doctrine.covered_price if course in (WAIT, HOLD) and foe.slot >= 0 else 1.0)


@inline
def _take_steps(plan: Planning, boldness: float) -> None:
    matching = plan.matching
    for number in range(plan.place_count):
        plan.places[number].cost = 0.0
    for number in range(plan.foe_count):
        foe = plan.foes[number]
        for index in range(foe.first_line, foe.end_line):
            line = plan.lines[index]
            plan.places[line.place].cost += max(
                line.fire * (foe.covered_price if line.is_covered else foe.price), -line.fire * foe.soon_price
            )
    for number in range(plan.member_count):
        frailty, cost_here = plan.members[number].frailty, own_place(plan, number).cost
        for entry in range(matching.starts[number], matching.starts[number + 1]):
            step, cost = plan.steps[entry], plan.places[matching.columns[entry]].cost
            matching.values[entry] = (
                boldness * step.gain + step.extra - frailty * (cost + step.meanwhile * (cost_here - cost))
            )
    match(matching, plan.member_count, plan.place_count)


@inline
def _exchange(state: Basics, boldness: float) -> float:
    """The damage a tick that the steps would do, less what they would draw. It notes how each foe's fire is shared."""
    plan, matching, soon_counts = state.work.planning, state.work.planning.matching, doctrine_of(state).soon_counts
    given, taken, meanwhile, walkers = 0.0, 0.0, 0.0, 0
    for number in range(plan.foe_count):
        plan.foes[number].fire_then = plan.foes[number].fire_on_all = 0.0
    for number in range(plan.member_count):
        entry = matching.chosen[number]
        step, index = plan.steps[entry], plan.places[matching.columns[entry]].last_line
        given, meanwhile, walkers = given + step.gain, meanwhile + step.meanwhile, walkers + (step.meanwhile > 0)
        while index != NONE:
            line = plan.lines[index]
            foe, fire, index = plan.foes[line.foe], max(line.fire, -line.fire * soon_counts), line.previous
            foe.fire_then, foe.fire_on_all = max(foe.fire_then, fire), foe.fire_on_all + fire
    for number in range(plan.foe_count):
        foe = plan.foes[number]
        foe.share = foe.fire_then / foe.fire_on_all if foe.fire_on_all else 1.0
        taken += foe.fire_then + (foe.fire_now - foe.fire_then) * meanwhile / max(walkers, 1)
    return boldness * given - taken


@inline
def _keep_steps(plan: Planning) -> None:
    matching = plan.matching
    for number in range(plan.member_count):
        member, best = plan.members[number], -math.inf
        for entry in range(matching.starts[number], matching.starts[number + 1]):
            best = max(best, matching.values[entry])
        member.step = matching.chosen[number]
        member.lost_to_friends = best - matching.values[member.step]


@inline
def odds_in(plan: Planning) -> float:
    return odds_of(plan.own_fire, plan.own_health, plan.foes_fire, plan.foes_health)


@helper
def choose_course(state: Basics, waited: float) -> int:
    """Fill in `scores`, with -inf for a course that is not weighed, and each member's step in the best.

    A squad grows bolder the longer it has `waited` for a shot, so two cannot wait each other out.
    """
    plan, doctrine, is_engaged, is_threatened = state.work.planning, doctrine_of(state), False, False
    boldness = doctrine.boldness * max(1 + doctrine.by_odds * (2 * odds_in(plan) - 1), _LEAST_BOLDNESS)
    impatience = waited / doctrine.patience * (0.5 + odds_in(plan))
    boldness += impatience * impatience * impatience
    for number in range(plan.foe_count):
        is_engaged |= plan.foes[number].is_engaged != 0
        is_threatened |= plan.foes[number].threatens != 0
    best, highest = CLOSE, -math.inf
    for course in range(len(plan.scores)):
        plan.scores[course] = -math.inf
        if (course == HOLD and not is_engaged) or (course != CLOSE and not is_threatened):
            continue
        _set_prices(state, course)
        _take_steps(plan, boldness)
        bias = doctrine.wait_bias if course == WAIT else 0.0 if is_engaged else doctrine.close_bias
        plan.scores[course] = _exchange(state, boldness) + bias * plan.own_fire
        if plan.scores[course] > highest:
            best, highest = course, plan.scores[course]
            _keep_steps(plan)
    return best
