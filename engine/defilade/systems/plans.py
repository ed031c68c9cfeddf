"""Squads' plans: who is in each, and what each member is told. `defilade.squads` does the weighing.

A squad is found afresh for each plan: up to 32 units of one team that are near each other and near the enemy.
"""

import math

from defilade.compiled import helper, inline, window
from defilade.compiled.apart import apart
from defilade.ecs.components import HOLD_FIRE, JOINTLY, NEVER, NOBODY, NONE, PLANNING, Post
from defilade.ecs.contacts import best_quarry
from defilade.ecs.model import kind_against
from defilade.ecs.orders import SEARCHES
from defilade.ecs.parts import DecisionParts
from defilade.ecs.planning import (
    CLOSING,
    FIRING,
    FLANKING,
    MOST_MEMBERS,
    NO_ROLE,
    RESERVE,
    SCORE_PARTS,
    UNWEIGHED,
    WATCHING,
    WITHDRAWING,
    Planning,
)
from defilade.ecs.state import (
    State,
    altitude_of,
    can_claim,
    cell_of,
    contact_of,
    extent_of,
    has_step,
    head_for,
    set_claim,
    team_of,
)
from defilade.grid.moves import NOWHERE, point_of, squared_distance
from defilade.squads.courses import choose_course, odds_in
from defilade.squads.picture import clear_places, doctrine_of, draw_fire, is_directed, list_foes, list_steps
from defilade.squads.steps import weigh_steps
from defilade.systems.avenues import deploy, needs_way
from defilade.systems.pursuit import walk_at
from defilade.systems.routes import REPLAN, offer_route

_SQUAD_REACH = 24 * 24  # from its leader
_REAR = 24  # cells beyond the longest range, within which a unit that is queueing or hunting is a reserve
_LOOK_EVERY = 8  # ticks
_DEPLOY_EVERY = 8
_TRIES_AGAIN = 5  # times `flanks_after`, between a waiting unit's looks for a better way in
_LAST_STEPS = 4  # of a flanker's way, which the plan takes over
_BREAK = 60  # ticks out of contact, after which a unit's wait begins afresh
_LAPSES_AFTER = 2.5  # times its patience without a hit by its team. It is then left to its own order for as long
_FRAIL = 1.2
_STAYS_IN_FRONT = 3  # one in so many, when the rest go round cover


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
    near = min(state.model.longest_range + (_REAR if is_drawn_in else _LOOK_EVERY), 2.0**15)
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
def _muster(state: DecisionParts) -> int:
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
        is_due = (state.tick + state.identity[slot].serial) % _LOOK_EVERY == 0
        if post.role:
            is_due |= not contact_of(state, team, post.foe).known
        else:
            is_due |= state.teams[team].alerted_at == state.tick or state.alerts[slot].news != 0
        if is_due:
            _look_for_fight(state, slot)
        if post.role and post.due_at <= state.tick:
            there = contact_of(state, team, post.foe).cell
            if squared_distance(cell_of(state, slot), there, state.grid) <= _front_reach(state, slot, post.foe):
                state.found[count] = slot
                count += 1
            else:
                post.leader = NOBODY
                _keep_coming(state, slot)
    return count


@helper
def _keep_coming(state: DecisionParts, slot: int) -> None:
    """Until it is sent by an avenue, a reserve that is going nowhere walks at its enemy."""
    post = state.post[slot]
    if post.role != FLANKING or not has_step(state.route[slot]):
        if is_directed(state, slot) and (post.role != RESERVE or state.route[slot].destination == NOWHERE):
            state.order[slot].quarry = post.foe
            walk_at(state, slot, post.foe)
        post.role = RESERVE


@inline
def _gather(state: DecisionParts, count: int) -> int:
    """Move the first in `found`, and those nearest it, to the members. Returns how many are left."""
    plan, leader, kept = state.work.planning, int(state.found[0]), 0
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
def _enrol(state: DecisionParts) -> tuple[float, float]:
    """Returns the members' longest range, and their mean impatience.

    That wears off only while most of them fire. If one shot ended it, a squad would start an attack and drop it.
    """
    plan, doctrine, furthest, firing, total = state.work.planning, doctrine_of(state), 0.0, 0, 0.0
    plan.left, plan.top, plan.right, plan.bottom = NEVER, NEVER, 0, 0
    period = math.ceil(plan.member_count / doctrine.members_a_tick)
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
        post.impatience = max(post.impatience + period * (1 - doctrine.relief * firing / plan.member_count), 0.0)
        total += post.impatience
    return furthest, total / plan.member_count


@inline
def _is_under_fire(plan: Planning, number: int) -> bool:
    index = plan.places[plan.matching.columns[plan.matching.starts[number]]].last_line
    while index != NONE and plan.lines[index].fire <= 0:
        index = plan.lines[index].previous
    return bool(index != NONE)


@inline
def _role_for(state: DecisionParts, number: int, waited: float) -> int:
    plan, doctrine, member = state.work.planning, doctrine_of(state), state.work.planning.members[number]
    post, route, step = state.post[member.slot], state.route[member.slot], plan.steps[member.step]
    if step.has_shot:
        return CLOSING if step.walk else FIRING
    is_under_fire = _is_under_fire(plan, number)
    if member.rate > 0:
        here = plan.places[plan.matching.columns[plan.matching.starts[number]]]
        is_nearly_there = route.length - route.index <= _LAST_STEPS and (here.lead > 0 or here.second_lead > 0)
        if (
            post.role == FLANKING
            and has_step(route)
            and not (member.has_prospect and (is_nearly_there or is_under_fire))
        ):
            return FLANKING
        if not member.has_prospect:
            return RESERVE
        is_stranded = not (waited or here.lead or is_under_fire) and member.frailty < _FRAIL  # while its friends fire
        is_crowded_out = is_stranded or member.lost_to_friends > doctrine.crowded_out * member.rate
        tries_again = waited > doctrine.flanks_after and state.identity[member.slot].serial % _STAYS_IN_FRONT != 0
        pause = doctrine.flanks_after * (_TRIES_AGAIN if not is_crowded_out else 0.25)
        if (is_crowded_out or tries_again) and not step.walk and state.tick - post.deployed_at > pause:
            return RESERVE
    if is_under_fire and step.walk:
        return CLOSING if step.gain > plan.steps[plan.matching.starts[number]].gain else WITHDRAWING
    return WATCHING


@inline
def _step_to(state: DecisionParts, slot: int, cell: int) -> None:
    """One step needs no search."""
    if state.claim[slot].cell != cell and can_claim(state, slot, cell):
        set_claim(state, slot, cell)
    state.claim[slot].is_chosen = state.claim[slot].cell == cell
    is_on_its_way = state.route[slot].destination == cell and has_step(state.route[slot])
    head_for(state, slot, cell)
    if cell != cell_of(state, slot) and not is_on_its_way:
        path = state.work.search.path
        path[0], path[1] = cell_of(state, slot), cell
        offer_route(state, slot, window(path, 0, 2), REPLAN)


@inline
def _note_scores(state: DecisionParts, post: Post, course: int) -> None:
    """In the leader's post, for `why`."""
    scores = state.work.planning.scores
    post.course, post.odds = course, round(100 * odds_in(state.work.planning))
    post.to_wait, post.to_hold = _in_parts(scores[0]), _in_parts(scores[1])
    post.to_close, post.to_concentrate = _in_parts(scores[2]), _in_parts(scores[3])


@inline
def _in_parts(score: float) -> int:
    return round(min(max(score * SCORE_PARTS, UNWEIGHED), -UNWEIGHED))


@helper
def _hand_out(state: DecisionParts, course: int, waited: float) -> None:
    plan = state.work.planning
    for number in range(plan.member_count):  # first, as one may step to the cell that another gives up
        member = plan.members[number]
        cell = plan.places[plan.matching.columns[member.step]].cell
        if is_directed(state, member.slot) and state.claim[member.slot].cell not in (cell, NOWHERE):
            set_claim(state, member.slot, NOWHERE)
    for number in range(plan.member_count):
        member = plan.members[number]
        slot, post, role = member.slot, state.post[member.slot], _role_for(state, number, waited)
        if member.foe != NONE:
            post.foe = plan.foes[member.foe].slot
        if (role == RESERVE and not member.has_prospect) or member.foe == NONE:
            _keep_coming(state, slot)
            continue
        post.role = role
        if is_directed(state, slot):
            state.order[slot].quarry = post.foe
            if role != FLANKING:
                _step_to(state, slot, plan.places[plan.matching.columns[member.step]].cell)
    _note_scores(state, state.post[plan.members[0].slot], course)


@apart
def make_plans(state: State) -> None:
    """For all who are inside `jointly`."""
    count = _muster(state)
    while count:
        count = _gather(state, count)
        furthest, waited = _enrol(state)
        list_foes(state, furthest)
        list_steps(state)
        draw_fire(state, furthest)
        weigh_steps(state)
        _hand_out(state, choose_course(state, waited), waited)
        clear_places(state)
        state.work.plans += 1
    for team in range(state.team_count):
        navs = 0  # a bit for each way of moving whose reserves have been sent
        for slot in range(0 if (state.tick + 3 * team) % _DEPLOY_EVERY else state.slot_count):
            if needs_way(state, slot) and team_of(state, slot) == team and not navs >> state.movement[slot].nav & 1:
                navs |= 1 << state.movement[slot].nav
                deploy(state, slot)
