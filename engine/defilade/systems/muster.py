"""Who fights by a plan, and in which squad.

A squad is found afresh for each plan: up to 32 units of one team that are near each other and near the enemy.
"""

import math

from defilade.compiled import helper, inline
from defilade.ecs.components import HOLD_FIRE, JOINTLY, NEVER, NOBODY, PLANNING
from defilade.ecs.contacts import best_quarry
from defilade.ecs.model import kind_against
from defilade.ecs.orders import SEARCHES
from defilade.ecs.parts import DecisionParts
from defilade.ecs.planning import (
    FLANKING,
    MOST_MEMBERS,
    NO_ROLE,
    RESERVE,
)
from defilade.ecs.state import (
    altitude_of,
    cell_of,
    contact_of,
    extent_of,
    has_step,
    team_of,
)
from defilade.grid.moves import NOWHERE, point_of, squared_distance
from defilade.squads.picture import doctrine_of, is_directed
from defilade.systems.budget import plans_have_turn, put_off
from defilade.systems.pursuit import walk_at

_SQUAD_REACH = 24 * 24  # from its leader
# Cells beyond the longest range within which a unit joins in: if it is on its way, and if it is queueing or hunting.
_WAYSIDE, _REAR = 8, 40
_LOOK_EVERY, _REAR_LOOKS_EVERY = 8, 3  # ticks: for a fight, which is half as often once in one; and for the front
_BREAK = 60  # ticks out of contact, after which a unit's wait begins afresh
_LAPSES_AFTER = 2.5  # times its patience without a hit by its team. It is then left to its own order for as long


@inline
def _release(state: DecisionParts, slot: int) -> None:
    if state.post[slot].role:
        state.post[slot].role, state.order[slot].think_at = NO_ROLE, state.tick


@inline
def _front_reach(state: DecisionParts, slot: int, enemy: int) -> float:
    theirs = kind_against(state.model, state.identity[enemy].kind, altitude_of(state, slot)).range
    near = max(state.weapon[slot].range, theirs) + state.model.doctrines[team_of(state, slot)].contact
    return near * near


@helper
def _look_for_fight(state: DecisionParts, slot: int) -> None:
    """Give a unit a role if there is an enemy that it should help to fight, and otherwise leave it to its order."""
    post, team, weapon = state.post[slot], team_of(state, slot), state.weapon[slot]
    lapse = int(_LAPSES_AFTER * state.model.doctrines[team].patience)
    is_drawn_in = post.role or state.order[slot].traits & SEARCHES or state.movement[slot].waited
    near = min(state.model.longest_range + (_REAR if is_drawn_in else _WAYSIDE), 2.0**15)
    can_fight = weapon.reach and weapon.targeting != HOLD_FIRE and not extent_of(state, slot)
    enemy = best_quarry(state, slot, int(near * near)) if can_fight else NOBODY
    # There is no exchange to weigh with the harmless, and an order knows when to give up chasing them.
    if enemy == NOBODY or not kind_against(state.model, state.identity[enemy].kind, altitude_of(state, slot)).firepower:
        _release(state, slot)
        return
    if state.tick - post.in_contact_at > _BREAK or not post.waiting_since:
        post.waiting_since, post.impatience = state.tick, 0.0
    post.in_contact_at, post.foe = state.tick, enemy
    if (state.tick - max(post.waiting_since, state.teams[team].stirred_at)) // max(lapse, 1) & 1:
        _release(state, slot)
    elif not post.role:
        post.role, post.due_at, post.leader = RESERVE, state.tick, NOBODY


@inline
def muster(state: DecisionParts) -> int:
    """List in `found` those at the front whose plans are due, and return how many."""
    count = 0
    for slot in range(state.slot_count):
        post, team = state.post[slot], team_of(state, slot)
        if not (state.movement[slot].manner & JOINTLY and state.health[slot].alive):
            post.role = NO_ROLE
            continue
        if not state.teams[team].known:
            _release(state, slot)
            continue
        is_due = (state.tick + state.identity[slot].serial) & (_LOOK_EVERY << (post.role != NO_ROLE)) - 1 == 0
        if post.role:
            is_due |= not contact_of(state, team, post.foe).known
        else:
            is_due |= state.teams[team].alerted_at == state.tick or state.alerts[slot].news != 0
        if is_due:
            _look_for_fight(state, slot)
        has_stepped = state.movement[slot].moved_at == state.tick - 1
        if post.role and (post.due_at <= state.tick or has_stepped):
            there = contact_of(state, team, post.foe).cell
            if squared_distance(cell_of(state, slot), there, state.grid) > _front_reach(state, slot, post.foe):
                post.leader, post.due_at = NOBODY, max(post.due_at, state.tick + _REAR_LOOKS_EVERY)
                keep_coming(state, slot)
                continue
            if has_stepped:
                state.teams[team].front_moved_at = state.tick
            state.found[count] = slot
            count += post.due_at <= state.tick
    return _keep_those_with_news(state, count)


@inline
def _keep_those_with_news(state: DecisionParts, count: int) -> int:
    """While nobody at the front moves, a plan holds for a few ticks."""
    kept = 0
    for index in range(count):
        slot = state.found[kept] = state.found[index]
        team, planned_at = team_of(state, slot), state.post[slot].planned_at
        is_old = state.tick - planned_at >= state.model.doctrines[team].holds_for
        if is_old or state.teams[team].front_moved_at > planned_at:
            if plans_have_turn(state, team):
                kept += 1
            else:
                put_off(state, slot)
    return kept


@helper
def keep_coming(state: DecisionParts, slot: int) -> None:
    """Until it is sent by an avenue, a reserve that is going nowhere walks at its enemy."""
    post = state.post[slot]
    if post.role != FLANKING or not has_step(state.route[slot]):
        if is_directed(state, slot) and (post.role != RESERVE or state.route[slot].destination == NOWHERE):
            state.order[slot].quarry = post.foe
            walk_at(state, slot, post.foe)
        post.role = RESERVE


@inline
def gather(state: DecisionParts, count: int) -> int:
    """Move the one in `found` that has waited longest, and those nearest it, to the members. Returns those left."""
    plan, found, first, kept = state.work.planning, state.found, 0, 0
    for index in range(1, count):
        first = index if state.post[found[index]].due_at < state.post[found[first]].due_at else first
    leader, found[first], found[0] = int(found[first]), found[0], found[first]
    plan.team, plan.altitude = team_of(state, leader), altitude_of(state, leader)
    plan.manner, plan.member_count, furthest = state.movement[leader].manner & PLANNING, 0, 0
    for index in range(count):
        slot = left_out = int(state.found[index])
        gap = squared_distance(cell_of(state, slot), cell_of(state, leader), state.grid)
        is_alike = team_of(state, slot) == plan.team and altitude_of(state, slot) == plan.altitude
        if gap <= _SQUAD_REACH and is_alike and state.movement[slot].manner & PLANNING == plan.manner:
            if plan.member_count < MOST_MEMBERS:
                left_out, furthest, plan.member_count = NOBODY, plan.member_count, plan.member_count + 1
                plan.members[furthest].slot, plan.members[furthest].gap = slot, gap
            elif gap < plan.members[furthest].gap:
                left_out = plan.members[furthest].slot
                plan.members[furthest].slot, plan.members[furthest].gap = slot, gap
            for number in range(MOST_MEMBERS if plan.member_count == MOST_MEMBERS and left_out != slot else 0):
                furthest = number if plan.members[number].gap > plan.members[furthest].gap else furthest
        if left_out != NOBODY:
            state.found[kept] = left_out
            kept += 1
    return kept


@inline
def enrol(state: DecisionParts) -> tuple[float, float]:
    """Returns the members' longest range, and their mean impatience.

    That wears off only while most of them fire. If one shot ended it, a squad would start an attack and drop it.
    """
    plan, doctrine, furthest, firing, total = state.work.planning, doctrine_of(state), 0.0, 0, 0.0
    plan.left, plan.top, plan.right, plan.bottom = NEVER, NEVER, 0, 0
    period = math.ceil(plan.member_count / doctrine.members_a_tick)
    elapsed = min(state.tick - state.post[plan.members[0].slot].planned_at, max(doctrine.holds_for, period))
    for number in range(plan.member_count):
        member = plan.members[number]
        post, weapon = state.post[member.slot], state.weapon[member.slot]
        post.leader, post.planned_at, post.due_at = plan.members[0].slot, state.tick, state.tick + period
        member.x, member.y = point_of(cell_of(state, member.slot), state.grid)
        plan.left, plan.top = min(plan.left, member.x), min(plan.top, member.y)
        plan.right, plan.bottom = max(plan.right, member.x), max(plan.bottom, member.y)
        furthest, firing = max(furthest, weapon.range), firing + (weapon.target != NOBODY)
    for number in range(plan.member_count):
        post = state.post[plan.members[number].slot]
        post.impatience = max(post.impatience + elapsed * (1 - doctrine.relief * firing / plan.member_count), 0.0)
        total += post.impatience
    return furthest, total / plan.member_count
