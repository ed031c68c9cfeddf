"""Making each squad's plan, and telling its members their roles and steps. `defilade.squads` does the weighing."""

from defilade.compiled import helper, inline, window
from defilade.compiled.apart import apart
from defilade.ecs.components import NONE, Post
from defilade.ecs.parts import DecisionParts
from defilade.ecs.planning import (
    CLOSING,
    FIRING,
    FLANKING,
    RESERVE,
    SCORE_PARTS,
    UNWEIGHED,
    WATCHING,
    WITHDRAWING,
    Planning,
)
from defilade.ecs.state import (
    State,
    can_claim,
    cell_of,
    has_step,
    head_for,
    set_claim,
    team_of,
)
from defilade.ecs.workspace import VIEW_EFFORT
from defilade.grid.moves import NOWHERE
from defilade.squads.courses import choose_course, odds_in
from defilade.squads.picture import clear_places, doctrine_of, draw_fire, is_directed, list_foes, list_steps, own_place
from defilade.squads.steps import weigh_steps
from defilade.systems.avenues import deploy, needs_way
from defilade.systems.budget import begin_work, pay_for_work, plans_have_turn, put_off
from defilade.systems.muster import enrol, gather, keep_coming, muster
from defilade.systems.routes import REPLAN, offer_route

_DEPLOY_EVERY = 8  # ticks
# Times `flanks_after`, between a unit's looks for a better way in: if it is of no use, and if it is only waiting.
_SOON, _SELDOM = 0.25, 5.0
_LAST_STEPS = 4  # of a flanker's way, which the plan takes over
_FRAIL = 1.2  # as a frailty, from which a unit may hang back
_STAYS_IN_FRONT = 3  # one in so many, when the rest look for a better way


@inline
def _is_under_fire(plan: Planning, number: int) -> bool:
    index = own_place(plan, number).last_line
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
        here = own_place(plan, number)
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
        pause = doctrine.flanks_after * (_SOON if is_crowded_out else _SELDOM)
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
            keep_coming(state, slot)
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
    plan, count = state.work.planning, muster(state)
    while count:
        count = gather(state, count)
        if state.teams[plan.team].credit <= 0:
            for number in range(plan.member_count):
                put_off(state, plan.members[number].slot)
            continue
        begin_work(state)
        furthest, waited = enrol(state)
        list_foes(state, furthest)
        list_steps(state)
        draw_fire(state, furthest)
        weigh_steps(state)
        _hand_out(state, choose_course(state, waited), waited)
        clear_places(state)
        state.work.effort += plan.line_count + plan.foe_count * (VIEW_EFFORT + plan.member_count) + plan.place_count
        state.work.plans, state.teams[plan.team].planned_last = state.work.plans + 1, True
        pay_for_work(state, plan.team)
    for team in range(state.team_count):
        navs = 0  # a bit for each way of moving whose reserves have been sent
        if (state.tick + 3 * team) % _DEPLOY_EVERY == 0:
            state.teams[team].owes_ways = True
        if not (state.teams[team].owes_ways and plans_have_turn(state, team)):
            continue
        state.teams[team].owes_ways = False
        for slot in range(state.slot_count):
            if needs_way(state, slot) and team_of(state, slot) == team and not navs >> state.movement[slot].nav & 1:
                navs |= 1 << state.movement[slot].nav
                begin_work(state)
                deploy(state, slot)
                pay_for_work(state, team)
