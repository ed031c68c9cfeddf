"""Running a query: filter, score, choose."""

import math

from defilade.compiled import helper, inline, window
from defilade.ecs.chance import POSITION, draw, key_for
from defilade.ecs.components import NOBODY
from defilade.ecs.contacts import ANY_DISTANCE, nearest_enemy
from defilade.ecs.parts import DecisionParts, QueryPart, ScoringParts, TacticalParts, UnitPart
from defilade.ecs.state import cell_of, contact_of, team_of
from defilade.ecs.tables import PlanTerm, QueryPlan
from defilade.ecs.workspace import NOT_WEIGHED
from defilade.grid.moves import NOWHERE, point_of
from defilade.tactics.candidates import PASSED, list_candidates
from defilade.tactics.measuring import FILTER, RAW, TARGETS_DISTANCE, measure_candidates, passes, settled, share

TIE_BREAK = 1e-7
_TERMS_A_CELL = 4  # measures of a candidate that take as much effort as a cell of a flood
_FEW_SECTORS = 16
_FAR = 2**14  # cells

# An entry of the log is this head, then three numbers for each candidate (cell, verdict, score), then for each
# finalist its place in that list and, for each term, its measured value and its share of the score.
LOG_HEAD = ("slot", "plan", "spots", "finalists", "terms")
_HEAD_LENGTH = len(LOG_HEAD)
FINALISTS = 4


@inline
def apply_term(state: ScoringParts, plan: QueryPlan, number: int) -> None:
    """Add one of a plan's terms to the scores of the passing candidates, or filter them by it."""
    context, term = state.context, state.terms[plan.first_term + number]
    candidates, passing = context.candidates, context.passing
    values = window(context.values, number * context.candidate_count, context.candidate_count)
    measure_candidates(state, term, values)
    if term.curve == RAW:
        for index in range(context.passing_count if term.weight else 0):
            candidates[passing[index]].score += term.weight * values[passing[index]]
    elif term.curve != FILTER:
        for index in range(context.passing_count):
            candidates[passing[index]].score += share(term, values[passing[index]])
    else:
        kept = 0
        for index in range(context.passing_count):
            which = passing[index]
            is_kept = passes(term, values[which])
            candidates[which].verdict, passing[kept] = PASSED if is_kept else number, which
            kept += is_kept
        context.passing_count = kept


@helper
def _apply_terms(state: ScoringParts, plan: QueryPlan) -> None:
    context = state.context
    candidates, passing = context.candidates, context.passing
    for number in range(plan.term_count):
        if context.passing_count == 0:
            return
        state.work.effort += context.passing_count // _TERMS_A_CELL + 1
        apply_term(state, plan, number)
    for index in range(context.passing_count):
        candidates[passing[index]].score = settled(candidates[passing[index]].score)


@inline
def tie_key(state: UnitPart, slot: int) -> int:
    return key_for(state.seed, POSITION, 0, state.identity[slot].serial)


@inline
def tie_break(key: int, cell: int) -> float:
    """What is added to a cell's score, to choose among equals."""
    return TIE_BREAK * draw(key, cell)


@helper
def _rank(state: TacticalParts, plan: QueryPlan, places: int) -> None:
    """Bring the best `places` passing candidates to the front, in order."""
    context = state.context
    passing = context.passing
    claim = state.claim[context.slot].cell if state.claim[context.slot].is_chosen else NOWHERE
    key = tie_key(state, context.slot)
    for place in range(places):
        best, highest = place, -math.inf
        for index in range(place, context.passing_count):
            candidate = context.candidates[passing[index]]
            score = candidate.score + (plan.margin if candidate.cell == claim else 0.0)
            if score + TIE_BREAK >= highest:
                score += tie_break(key, candidate.cell)
                if score > highest or (score == highest and candidate.cell == claim):  # infinite scores tie
                    best, highest = index, score
        passing[place], passing[best] = passing[best], passing[place]


@inline
def _rounded(score: float) -> float:
    """To 8 significant bits, by Veltkamp's splitting."""
    spread = score * (2.0**45 + 1)
    return spread - (spread - score) if abs(spread) < math.inf else score


@helper
def _write_log(state: QueryPart, plan: QueryPlan, finalists: int) -> None:
    context = state.context
    count, is_exact = context.candidate_count, state.buffers.logs_exactly != 0
    length = _HEAD_LENGTH + 3 * count + finalists * (1 + 2 * plan.term_count)
    if state.buffers.log_length + length > len(state.buffers.log):
        return
    entry = window(state.buffers.log, state.buffers.log_length, length)
    state.buffers.log_length += length
    entry[0], entry[1], entry[2], entry[3], entry[4] = context.slot, context.plan, count, finalists, plan.term_count
    for index in range(count):
        candidate = context.candidates[index]
        entry[_HEAD_LENGTH + index] = candidate.cell
        entry[_HEAD_LENGTH + count + index] = candidate.verdict
        entry[_HEAD_LENGTH + 2 * count + index] = candidate.score if is_exact else _rounded(candidate.score)
    at = _HEAD_LENGTH + 3 * count
    for place in range(finalists):
        entry[at] = which = context.passing[place]
        entry[_HEAD_LENGTH + 2 * count + which] = context.candidates[which].score
        at += 1
        for number in range(plan.term_count):
            term, value = state.terms[plan.first_term + number], context.values[number * count + which]
            entry[at], entry[at + 1] = value, 0.0 if term.curve == FILTER else share(term, value)
            at += 2


@inline
def _nearest_enemy(state: DecisionParts, slot: int) -> int:
    """Found once in a visit to a unit, however many of its tree's conditions need it."""
    context = state.context
    if context.nearest_to != slot + 1 or (
        context.nearest != NOBODY and not contact_of(state, team_of(state, slot), context.nearest).known
    ):
        context.nearest_to, context.nearest = slot + 1, nearest_enemy(state, slot, ANY_DISTANCE)
    return context.nearest


@helper
def choose(state: DecisionParts, slot: int, plan_number: int, target: int, goal: int, finalists: int) -> int:
    """The cell that a query, or the first of its fallbacks to find one, picks for a unit; else NOWHERE.

    If there is a log, each run is written to it with the terms of its best `finalists` candidates.
    """
    context = state.context
    context.slot, context.goal, context.plan = slot, goal, plan_number
    context.target = _nearest_enemy(state, slot) if target == NOBODY else target
    state.chose_at[slot] = state.tick
    while True:
        plan = state.plans[context.plan]
        list_candidates(state, plan)
        state.work.effort += context.candidate_count
        _apply_terms(state, plan)
        places = min(finalists if len(state.buffers.log) else 1, context.passing_count)
        _rank(state, plan, places)
        _write_log(state, plan, places)
        state.work.queries += 1
        if places:
            return context.candidates[int(context.passing[0])].cell
        if not plan.has_fallback:
            return NOWHERE
        context.plan += 1


@inline
def _knows_last_nearest(state: ScoringParts, slot: int) -> bool:
    """Whether the enemy that was last found, for another unit of its team, is still known."""
    context, team = state.context, team_of(state, slot)
    if context.nearest_to in (0, slot + 1) or context.nearest == NOBODY:
        return False
    return team_of(state, context.nearest_to - 1) == team and contact_of(state, team, context.nearest).known != 0


@helper
def _replace_stand_in(state: DecisionParts, term: PlanTerm) -> None:
    """Find the nearest enemy, unless any would fail this test. So the rear of a large army never seeks its nearest."""
    context, slot = state.context, state.context.slot
    if term.target_use == TARGETS_DISTANCE and term.curve == FILTER and term.weight == 1 and abs(term.high) < _FAR:
        near = nearest_enemy(state, slot, int(term.high * term.high) + 1)
        if near == NOBODY:
            return
        if contact_of(state, team_of(state, slot), near).seen_at == state.tick:  # so none further off outranks it
            context.nearest_to, context.nearest = slot + 1, near
    context.target, context.has_stand_in = _nearest_enemy(state, slot), False


@inline
def consider_own_cell(state: DecisionParts, slot: int) -> None:
    """Make a unit's own cell the one candidate, for `score_here`."""
    context = state.context
    if context.is_on_own_cell:
        return
    context.slot, context.goal, context.is_on_own_cell = slot, state.identity[slot].goal, True
    context.has_stand_in = state.sector_count > _FEW_SECTORS and _knows_last_nearest(state, slot)
    context.target = context.nearest if context.has_stand_in else _nearest_enemy(state, slot)
    context.candidate_count = context.passing_count = 1
    context.passing[0], context.has_walked, context.fire_weighed_for, context.walk_radius = 0, False, NOT_WEIGHED, -1.0
    candidate = context.candidates[0]
    candidate.cell = cell_of(state, slot)
    candidate.x, candidate.y = point_of(candidate.cell, state.grid)


@helper
def score_here(state: DecisionParts, term: PlanTerm) -> float:
    """A term's share of a score; for a filter, 1 if it passes and else 0."""
    context = state.context
    if context.has_stand_in and term.target_use:
        _replace_stand_in(state, term)
    measure_candidates(state, term, context.values)
    return share(term, context.values[0])
