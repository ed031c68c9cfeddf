"""Running a query: filter, score, choose."""

import math

from defilade.compiled import helper, inline, window
from defilade.ecs.chance import POSITION, draw, key_for
from defilade.ecs.components import NOBODY
from defilade.ecs.contacts import ANY_DISTANCE, nearest_enemy
from defilade.ecs.state import State, cell_of, contact_of, team_of
from defilade.ecs.tables import Plan, PlanTerm
from defilade.ecs.workspace import NOT_WEIGHED
from defilade.grid.moves import NOWHERE, point_of
from defilade.tactics.candidates import AT_TARGET, PASSED, list_candidates
from defilade.tactics.measures import measure_spots
from defilade.tactics.terms import DISTANCE, ENDED, FILTER, KNOWS_ENEMY, PEAK, RAW
from defilade.tactics.unit_measures import about_unit, is_about_unit

_TIE_BREAK = 1e-7
_FEW_SECTORS = 16
_FAR = 2**14  # cells

# An entry of the log is this head, then three numbers for each spot (cell, verdict, score), then for each
# finalist its place in that list and, for each term, its measured value and its share of the score.
LOG_HEAD = ("slot", "plan", "spots", "finalists", "terms")
_HEAD_LENGTH = len(LOG_HEAD)
FINALISTS = 4


@inline
def _weighted(term: PlanTerm, value: float) -> float:
    """With no weight even an infinite value counts for nothing."""
    return term.weight * value if term.weight else 0.0


@inline
def settled(total: float) -> float:
    """A sum of scores. Users' layers may add both infinities to it, and then the worse one holds."""
    return -math.inf if math.isnan(total) else total


@inline
def _share(term: PlanTerm, value: float) -> float:
    if term.curve == RAW:
        return _weighted(term, value)
    if term.curve == PEAK:
        return term.weight * max(1 - abs(value - term.low) / term.high, 0.0)
    along = min(max((value - term.low) / (term.high - term.low), 0.0), 1.0)
    share = term.weight
    for _ in range(term.power):
        share *= along
    return share


@helper
def _apply_terms(state: State, plan: Plan) -> None:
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
                spots[passing[index]].score += _share(term, values[passing[index]])
        else:
            kept = 0
            for index in range(chooser.passing_count):
                which = passing[index]
                passes = term.low <= _weighted(term, values[which]) <= term.high
                spots[which].verdict, passing[kept] = PASSED if passes else number, which
                kept += passes
            chooser.passing_count = kept
    for index in range(chooser.passing_count if plan.layers else 0):
        spots[passing[index]].score = settled(spots[passing[index]].score)


@helper
def _rank(state: State, plan: Plan, places: int) -> None:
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
def _write_log(state: State, plan: Plan, finalists: int) -> None:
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
            entry[at], entry[at + 1] = value, 0.0 if term.curve == FILTER else _share(term, value)
            at += 2


@inline
def _nearest_enemy(state: State, slot: int) -> int:
    """A tree asks for each of its conditions."""
    chooser = state.chooser
    if chooser.nearest_to != slot + 1 or (
        chooser.nearest != NOBODY and not contact_of(state, team_of(state, slot), chooser.nearest).known
    ):
        chooser.nearest_to, chooser.nearest = slot + 1, nearest_enemy(state, slot, ANY_DISTANCE)
    return chooser.nearest


@helper
def choose(state: State, slot: int, plan_number: int, target: int, goal: int, finalists: int) -> int:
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
def _knows_last_nearest(state: State, slot: int) -> bool:
    """Whether the enemy that was last found, for another unit of its team, is still known."""
    chooser, team = state.chooser, team_of(state, slot)
    if chooser.nearest_to in (0, slot + 1) or chooser.nearest == NOBODY:
        return False
    return team_of(state, chooser.nearest_to - 1) == team and contact_of(state, team, chooser.nearest).known != 0


@helper
def _replace_stand_in(state: State, term: PlanTerm) -> None:
    """Unless the term comes out the same for any enemy. So the rear of a large army never seeks its nearest."""
    chooser, slot, measure = state.chooser, state.chooser.slot, term.measure
    if measure in (KNOWS_ENEMY, ENDED) or (measure == DISTANCE and term.place != AT_TARGET):
        return
    if measure == DISTANCE and term.curve == FILTER and term.weight == 1 and abs(term.high) < _FAR:
        near = nearest_enemy(state, slot, int(term.high * term.high) + 1)
        if near == NOBODY:
            return
        if contact_of(state, team_of(state, slot), near).seen_at == state.tick:  # so none further off outranks it
            chooser.nearest_to, chooser.nearest = slot + 1, near
    chooser.target, chooser.has_stand_in = _nearest_enemy(state, slot), False


@inline
def consider_own_cell(state: State, slot: int) -> None:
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
def score_here(state: State, term: PlanTerm) -> float:
    """A term's share of a score; for a filter, 1 if it passes and else 0."""
    chooser = state.chooser
    if chooser.has_stand_in:
        _replace_stand_in(state, term)
    if is_about_unit(term.measure):
        chooser.values[0] = about_unit(state, term)
    else:
        measure_spots(state, term, chooser.values)
    if term.curve == FILTER:
        return 1.0 * (term.low <= _weighted(term, chooser.values[0]) <= term.high)
    return _share(term, chooser.values[0])
