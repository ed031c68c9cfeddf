"""Running a query: filter, score, choose."""

import math

from defilade.compiled import helper, inline, kernel, window
from defilade.ecs.chance import POSITION, draw, key_for
from defilade.ecs.columns import NOBODY
from defilade.ecs.contacts import nearest_enemy
from defilade.grid.moves import NOWHERE
from defilade.tactics.candidates import list_candidates
from defilade.tactics.chooser import PASSED, Chooser, Plan, PlanTerm
from defilade.tactics.measures import measure_spots
from defilade.tactics.terms import FILTER, PEAK, RAW

ANY_DISTANCE = 2**31
_TIE_BREAK = 1e-7

# An entry of the log is this head, then three numbers for each spot (cell, verdict, score), then for each
# finalist its place in that list and, for each term, its measured value and its share of the score.
LOG_HEAD = ("row", "plan", "spots", "finalists", "terms")
_HEAD_LENGTH = len(LOG_HEAD)
FINALISTS = 4


@inline
def _share(term: PlanTerm, value: float) -> float:
    if term.curve == RAW:
        return term.weight * value
    if term.curve == PEAK:
        return term.weight * max(1 - abs(value - term.low) / term.high, 0.0)
    along = min(max((value - term.low) / (term.high - term.low), 0.0), 1.0)
    share = term.weight
    for _ in range(term.power):
        share *= along
    return share


@helper
def _apply_terms(chooser: Chooser, plan: Plan) -> None:
    spots, passing = chooser.spots, chooser.passing
    for number in range(plan.term_count):
        if chooser.passing_count == 0:
            return
        term = chooser.terms[plan.first_term + number]
        values = window(chooser.values, number * chooser.spot_count, chooser.spot_count)
        measure_spots(chooser, term, values)
        kept = 0
        for index in range(chooser.passing_count):
            which = passing[index]
            if term.curve == FILTER:
                passes = term.low <= values[which] <= term.high
                spots[which].verdict = PASSED if passes else number
            else:
                passes = True
                spots[which].score += _share(term, values[which])
            passing[kept] = which
            kept += passes
        chooser.passing_count = kept


@helper
def _rank(chooser: Chooser, plan: Plan, places: int) -> None:
    """Bring the best `places` passing spots to the front, in order."""
    state, passing = chooser.state, chooser.passing
    claim, key = state.units[chooser.row].claim, key_for(state.seed, POSITION, 0, chooser.row)
    for place in range(places):
        best, highest = place, -math.inf
        for index in range(place, chooser.passing_count):
            spot = chooser.spots[passing[index]]
            score = spot.score + (plan.margin if spot.cell == claim else 0.0)
            if score + _TIE_BREAK > highest:
                score += _TIE_BREAK * draw(key, spot.cell)
                if score > highest:
                    best, highest = index, score
        passing[place], passing[best] = passing[best], passing[place]


@helper
def _write_log(chooser: Chooser, plan: Plan, finalists: int) -> None:
    count = chooser.spot_count
    length = _HEAD_LENGTH + 3 * count + finalists * (1 + 2 * plan.term_count)
    if chooser.log_length + length > len(chooser.log):
        return
    entry = window(chooser.log, chooser.log_length, length)
    chooser.log_length += length
    entry[0], entry[1], entry[2], entry[3], entry[4] = chooser.row, chooser.plan, count, finalists, plan.term_count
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
            term, value = chooser.terms[plan.first_term + number], chooser.values[number * count + which]
            entry[at], entry[at + 1] = value, 0.0 if term.curve == FILTER else _share(term, value)
            at += 2


@kernel
def choose(chooser: Chooser, row: int, plan_number: int, target: int, goal: int, finalists: int) -> int:
    """The cell that a query, or the first of its fallbacks to find one, picks for a unit; else NOWHERE.

    If there is a log, each run is written to it with the terms of its best `finalists` spots.
    """
    chooser.row, chooser.goal, chooser.plan = row, goal, plan_number
    chooser.target = nearest_enemy(chooser.state, row, ANY_DISTANCE) if target == NOBODY else target
    chooser.chose_at[row] = chooser.state.tick
    while True:
        plan = chooser.plans[chooser.plan]
        list_candidates(chooser, plan)
        _apply_terms(chooser, plan)
        places = min(finalists if len(chooser.log) else 1, chooser.passing_count)
        _rank(chooser, plan, places)
        _write_log(chooser, plan, places)
        chooser.runs += 1
        if places:
            return chooser.spots[int(chooser.passing[0])].cell
        if not plan.has_fallback:
            return NOWHERE
        chooser.plan += 1
