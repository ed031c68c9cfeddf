"""Measuring one term at the candidates that are still in the running, and putting it through its curve."""

import math

from defilade.compiled import F64, helper, inline
from defilade.compiled.indirect import call_at, measure_at
from defilade.ecs.components import NOBODY
from defilade.ecs.parts import QueryPart, ScoringParts
from defilade.ecs.state import cell_of, contact_of, extent_of, is_friend, team_of
from defilade.ecs.tables import PlanTerm
from defilade.grid.footprints import value_on
from defilade.grid.moves import NOWHERE
from defilade.tactics.candidates import place_cell
from defilade.tactics.terms import CURVES

RAW, PEAK, FILTER = (CURVES.index(name) for name in ("raw", "peak", "filter"))
# What a term needs of TARGET: only that there is one; that it is the nearest enemy; or no more than its distance.
ANY_TARGET, NEAREST_TARGET, TARGETS_DISTANCE = 0, 1, 2
HAS_COME = 64  # in place of the bit of a signal that no tree names, for a unit that has it in its inbox


@inline
def fill(state: QueryPart, values: F64, value: float) -> None:
    context = state.context
    for index in range(context.passing_count):
        values[context.passing[index]] = value


@inline
def extents_about(state: ScoringParts, place: int) -> tuple[int, int]:
    """That of a place, which is 0 unless it is where a wide TARGET or friend is, and that of the unit."""
    slot, other = state.context.slot, state.context.target
    if not state.model.widest or place == NOWHERE:
        return 0, 0
    if other == NOBODY or contact_of(state, team_of(state, slot), other).cell != place:
        other = int(state.occupant[place])
        if other == NOBODY or cell_of(state, other) != place or not is_friend(state, team_of(state, slot), other):
            return 0, extent_of(state, slot)
    return extent_of(state, other), extent_of(state, slot)


@inline
def look_up_felt(state: ScoringParts, heat: F64, values: F64) -> None:
    """Measure each candidate by a map of heat, as the unit would feel it there."""
    context, extent = state.context, extent_of(state, state.context.slot)
    for index in range(context.passing_count):
        which = context.passing[index]
        values[which] = value_on(state.grid, heat, context.candidates[which].cell, extent)


@inline
def felt_at(state: ScoringParts, heat: F64, place: int) -> float:
    return value_on(state.grid, heat, place, extents_about(state, place)[0])


@helper
def _look_up_places(state: ScoringParts, term: PlanTerm) -> None:
    term.cell0 = place_cell(state, term.place0)
    if term.place1 < NOWHERE:
        term.cell1 = place_cell(state, term.place1)


@inline
def measure_candidates(state: ScoringParts, term: PlanTerm, values: F64) -> None:
    if term.place0 < NOWHERE or term.place1 < NOWHERE:
        _look_up_places(state, term)
    if term.is_about_unit:
        fill(state, values, measure_at(term.address, (state, term)))
    else:
        call_at(term.address, (state, term, values))


@inline
def weighted(term: PlanTerm, value: float) -> float:
    """With no weight even an infinite value counts for nothing."""
    return term.weight * value if term.weight else 0.0


@inline
def passes(term: PlanTerm, value: float) -> bool:
    return term.low <= weighted(term, value) <= term.high


@inline
def settled(total: float) -> float:
    """A sum of scores. Users' terms and layers may add both infinities to it, and then the worse one holds."""
    return -math.inf if math.isnan(total) else total


@inline
def share(term: PlanTerm, value: float) -> float:
    """Of a score; for a filter, 1 if it passes and else 0."""
    if term.curve == RAW:
        return weighted(term, value)
    if term.curve == FILTER:
        return 1.0 * passes(term, value)
    if term.curve == PEAK:
        return term.weight * max(1 - abs(value - term.low) / term.high, 0.0)
    along = min(max((value - term.low) / (term.high - term.low), 0.0), 1.0)
    total = term.weight
    for _ in range(term.power):
        total *= along
    return total
