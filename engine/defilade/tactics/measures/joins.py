"""Terms that are made of others, by `*`, `+`, `&`, `|` and `~`."""

from defilade.compiled import F64, helper, inline, window
from defilade.ecs.parts import ScoringParts
from defilade.tactics.declaring import OfParts, Parameters, measure
from defilade.tactics.measuring import NEAREST_TARGET, fill, measure_candidates, settled, share

_PRODUCT, _SUM, _ALL, _ANY, _NOT = range(5)


class _Parts(Parameters):
    """`Draft.add_terms` fills these in."""

    first: OfParts
    count: OfParts
    depth: OfParts


@inline
def _joined(how: int, total: float, part: float) -> float:
    if how == _PRODUCT:
        return total * part if total and part else 0.0  # even if the other is infinite
    if how == _SUM:
        return settled(total + part)
    return 1.0 * (total > 0 or part > 0 if how == _ANY else total > 0 and (part > 0) == (how == _ALL))


@helper
def _join(state: ScoringParts, given: _Parts, how: int, values: F64) -> None:
    """Each level of parts has a row of its own, counted from the end of the context's values."""
    context, candidates = state.context, state.context.candidate_count
    spare = window(context.values, len(context.values) - (given.depth + 1) * candidates, candidates)
    fill(state, values, 0.0 if how in (_SUM, _ANY) else 1.0)
    for number in range(given.first, given.first + given.count):
        part = state.terms[number]
        measure_candidates(state, part, spare)
        for index in range(context.passing_count):
            which = context.passing[index]
            values[which] = _joined(how, values[which], share(part, spare[which]))


@measure("product", target_use=NEAREST_TARGET)
def _product(state: ScoringParts, given: _Parts, values: F64) -> None:
    _join(state, given, _PRODUCT, values)


@measure("sum", target_use=NEAREST_TARGET)
def _sum(state: ScoringParts, given: _Parts, values: F64) -> None:
    _join(state, given, _SUM, values)


@measure("all", target_use=NEAREST_TARGET)
def _all(state: ScoringParts, given: _Parts, values: F64) -> None:
    _join(state, given, _ALL, values)


@measure("any", target_use=NEAREST_TARGET)
def _any(state: ScoringParts, given: _Parts, values: F64) -> None:
    _join(state, given, _ANY, values)


@measure("not", target_use=NEAREST_TARGET)
def _not(state: ScoringParts, given: _Parts, values: F64) -> None:
    _join(state, given, _NOT, values)
