"""Running a query: filter, score, choose."""

import math

from defilade.compiled import helper, inline, window
from defilade.ecs.chance import POSITION, draw, key_for
from defilade.ecs.components import NOBODY
from defilade.ecs.contacts import ANY_DISTANCE, nearest_enemy
from defilade.ecs.parts import DecisionParts, QueryPart, ScoringParts, TacticalParts
from defilade.ecs.state import cell_of, contact_of, team_of
from defilade.ecs.tables import Plan, PlanTerm
from defilade.ecs.workspace import NOT_WEIGHED
from defilade.grid.moves import NOWHERE, point_of
from defilade.tactics.candidates import PASSED, list_candidates
from defilade.tactics.measuring import FILTER, RAW, TARGETS_DISTANCE, measure_spots, passes, settled, share

_TIE_BREAK = 1e-7
_FEW_SECTORS = 16
_FAR = 2**14  # cells

# An entry of the log is this head, then three numbers for each spot (cell, verdict, score), then for each
# finalist its place in that list and, for each term, its measured value and its share of the score.
LOG_HEAD = ("slot", "plan", "spots", "finalists", "terms")
_HEAD_LENGTH = len(LOG_HEAD)
FINALISTS = 4


@helper
def _apply_terms(state: ScoringParts, plan: Plan) -> None:
    chooser = state.chooser
    spots, passing = chooser.spots, chooser.passing
    for number in range(plan.term_count):
        if chooser.passing_count == 0:
            return
        term = state.terms[plan.first_term + number]
        values = window(chooser.values, number * chooser.spot_count, chooser.spot_count)
        measure_spots(state, term, values)
        if term.curve == RAW:
            for index in range(chooser.passing_count if term.weight else 0):
                spots[passing[index]].score += term.weight * values[passing[index]]
        elif term.curve != FILTER:
            for index in range(chooser.passing_count):
                spots[passing[index]].score += share(term, values[passing[index]])
        else:
            kept = 0
            for index in range(chooser.passing_count):
                which = passing[index]
                is_kept = passes(term, values[which])
                spots[which].verdict, passing[kept] = PASSED if is_kept else number, which
                kept += is_kept
            chooser.passing_count = kept
    for index in range(chooser.passing_count):
        spots[passing[index]].score = settled(spots[passing[index]].score)


@helper
def _rank(state: TacticalParts, plan: Plan, places: int) -> None:
    """Bring the best `places` passing spots to the front, in order."""
    chooser = state.chooser
    passing = chooser.passing
    claim = state.claim[chooser.slot].cell if state.claim[chooser.slot].is_chosen else NOWHERE
    key = key_for(state.seed, POSITION, 0, state.identity[chooser.slot].serial)
    for place in range(places):
        best, highest = place, -math.inf
        for index in range(place, chooser.passing_count):
            spot = chooser.spots[passing[index]]
            score = spot.score + (plan.margin if spot.cell == claim else 0.0)
            if score + _TIE_BREAK >= highest:
                score += _TIE_BREAK * draw(key, spot.cell)
                if score > highest or (score == highest and spot.cell == claim):  # infinite scores tie
                    best, highest = index, score
        passing[place], passing[best] = passing[best], passing[place]


@helper
def _write_log(state: QueryPart, plan: Plan, finalists: int) -> None:
    chooser = state.chooser
    count = chooser.spot_count
    length = _HEAD_LENGTH + 3 * count + finalists * (1 + 2 * plan.term_count)
    if state.loans.log_length + length > len(state.loans.log):
        return
    entry = window(state.loans.log, state.loans.log_length, length)
    state.loans.log_length += length
    entry[0], entry[1], entry[2], entry[3], entry[4] = chooser.slot, chooser.plan, count, finalists, plan.term_count
    for index in range(count):
        spot = chooser.spots[index]
        entry[_HEAD_LENGTH + index] = spot.cell
        entry[_HEAD_LENGTH + count + index] = spot.verdict
        entry[_HEAD_LENGTH + 2 * count + index] = spot.score
    at = _HEAD_LENGTH + 3 * count
    for place in range(finalists):
        entry[at] = which = chooser.passing[place]
        at += 1
        for number in range(plan.term_count):
            term, value = state.terms[plan.first_term + number], chooser.values[number * count + which]
            entry[at], entry[at + 1] = value, 0.0 if term.curve == FILTER else share(term, value)
            at += 2


@inline
def _nearest_enemy(state: DecisionParts, slot: int) -> int:
    """Found once in a visit to a unit, however many of its tree's conditions need it."""
    chooser = state.chooser
    if chooser.nearest_to != slot + 1 or (
        chooser.nearest != NOBODY and not contact_of(state, team_of(state, slot), chooser.nearest).known
    ):
        chooser.nearest_to, chooser.nearest = slot + 1, nearest_enemy(state, slot, ANY_DISTANCE)
    return chooser.nearest


@helper
def choose(state: DecisionParts, slot: int, plan_number: int, target: int, goal: int, finalists: int) -> int:
    """The cell that a query, or the first of its fallbacks to find one, picks for a unit; else NOWHERE.

    If there is a log, each run is written to it with the terms of its best `finalists` spots.
    """
    chooser = state.chooser
    chooser.slot, chooser.goal, chooser.plan = slot, goal, plan_number
    chooser.target = _nearest_enemy(state, slot) if target == NOBODY else target
    state.chose_at[slot] = state.tick
    while True:
        plan = state.plans[chooser.plan]
        list_candidates(state, plan)
        _apply_terms(state, plan)
        places = min(finalists if len(state.loans.log) else 1, chooser.passing_count)
        _rank(state, plan, places)
        _write_log(state, plan, places)
        state.work.queries += 1
        if places:
            return chooser.spots[int(chooser.passing[0])].cell
        if not plan.has_fallback:
            return NOWHERE
        chooser.plan += 1


@inline
def _knows_last_nearest(state: ScoringParts, slot: int) -> bool:
    """Whether the enemy that was last found, for another unit of its team, is still known."""
    chooser, team = state.chooser, team_of(state, slot)
    if chooser.nearest_to in (0, slot + 1) or chooser.nearest == NOBODY:
        return False
    return team_of(state, chooser.nearest_to - 1) == team and contact_of(state, team, chooser.nearest).known != 0


@helper
def _replace_stand_in(state: DecisionParts, term: PlanTerm) -> None:
    """Find the nearest enemy, unless any would fail this test. So the rear of a large army never seeks its nearest."""
    chooser, slot = state.chooser, state.chooser.slot
    if term.target_use == TARGETS_DISTANCE and term.curve == FILTER and term.weight == 1 and abs(term.high) < _FAR:
        near = nearest_enemy(state, slot, int(term.high * term.high) + 1)
        if near == NOBODY:
            return
        if contact_of(state, team_of(state, slot), near).seen_at == state.tick:  # so none further off outranks it
            chooser.nearest_to, chooser.nearest = slot + 1, near
    chooser.target, chooser.has_stand_in = _nearest_enemy(state, slot), False


@inline
def consider_own_cell(state: DecisionParts, slot: int) -> None:
    """Make a unit's own cell the one candidate, for `score_here`."""
    chooser = state.chooser
    if chooser.is_on_own_cell:
        return
    chooser.slot, chooser.goal, chooser.is_on_own_cell = slot, state.identity[slot].goal, True
    chooser.has_stand_in = state.sector_count > _FEW_SECTORS and _knows_last_nearest(state, slot)
    chooser.target = chooser.nearest if chooser.has_stand_in else _nearest_enemy(state, slot)
    chooser.spot_count = chooser.passing_count = 1
    chooser.passing[0], chooser.has_walked, chooser.fire_weighed_for, chooser.walk_radius = 0, False, NOT_WEIGHED, -1.0
    spot = chooser.spots[0]
    spot.cell = cell_of(state, slot)
    spot.x, spot.y = point_of(spot.cell, state.grid)


@helper
def score_here(state: DecisionParts, term: PlanTerm) -> float:
    """A term's share of a score; for a filter, 1 if it passes and else 0."""
    chooser = state.chooser
    if chooser.has_stand_in and term.target_use:
        _replace_stand_in(state, term)
    measure_spots(state, term, chooser.values)
    return share(term, chooser.values[0])
