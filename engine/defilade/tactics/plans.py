"""Writing a query into a battle's tables, where kernels can run it, and asking it from Python."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from defilade.compiled import kernel
from defilade.ecs.components import NONE
from defilade.ecs.model import Model
from defilade.ecs.schedule import BETWEEN_TICKS
from defilade.ecs.state import State
from defilade.ecs.tables import Plan, PlanTerm
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_cell
from defilade.grid.moves import NOWHERE
from defilade.tactics.explain import Wording, entries, explain
from defilade.tactics.query import Explanation, Query
from defilade.tactics.scoring import FINALISTS, LOG_HEAD, choose
from defilade.tactics.terms import (
    AMMO,
    BEST_THROW,
    COOLDOWN,
    DRAWN_FIRE,
    FIREPOWER,
    HEARD,
    INCOMING,
    LAYER,
    POINTS,
    REACHABLE,
    USES_LEFT,
    Anchor,
    Place,
    Term,
)

SignalBit = Callable[[str], int]


def place_code(model: Model, place: Place | None, name: str = "a query's point") -> int:
    """A cell, an Anchor's value, or NOWHERE."""
    if place is None or isinstance(place, Anchor):
        return NOWHERE if place is None else int(place.value)
    return as_cell(place, model.terrain.width, model.terrain.height, name)


def _layer_number(model: Model, name: str) -> int:
    if name not in model.layer_names:
        raise DefiladeError(unknown("layer", name, model.layer_names))
    return model.layer_names.index(name)


def layers_of(model: Model, terms: Iterable[Term]) -> int:
    """A bit for each layer that Python must make for these terms."""
    return sum({1 << _layer_number(model, term.layer) for term in terms if term.layer and term.measure == LAYER})


def write_term(state: State, term: Term, signal_bit: SignalBit) -> int:
    model = state.model
    reads = signal_bit(term.signal) if term.measure == HEARD else layers_of(model, [term]).bit_length() - 1
    if term.measure in (AMMO, USES_LEFT, COOLDOWN, BEST_THROW):
        reads = model.weapon_number(term.weapon) if term.weapon else NONE
    row = PlanTerm.row(
        **{name: getattr(term, name) for name in ("measure", "number", "weight", "curve", "low", "high", "power")},
        place=place_code(model, term.place),
        other=place_code(model, term.other),
        layer=reads,
    )
    return state.append("terms", row)


def most_spots(state: State, query: Query) -> int:
    candidates = query.candidates
    if candidates.source == POINTS:
        return len(candidates.points)
    radius = candidates.outer / state.model.cheapest if candidates.source == REACHABLE else candidates.outer
    return min((2 * int(radius + 1e-6) + 1) ** 2, state.cells)


def _sharing_one_pass(terms: Sequence[Term]) -> list[Term]:
    """Firepower does not depend on how incoming fire is counted, so it borrows that term's settings."""
    other = next((term for term in terms if term.measure in (INCOMING, DRAWN_FIRE)), None)
    return [
        replace(term, number=other.number, place=other.place) if other and term.measure == FIREPOWER else term
        for term in terms
    ]


def write_plan(state: State, query: Query, signal_bit: SignalBit) -> int:
    """Add a plan for the query and one for each of its fallbacks, and return the number of the first."""
    model, first = state.model, state.plan_count
    layers = layers_of(model, (term for link in query.chain for term in link.terms))
    for link in query.chain:
        candidates, first_term, first_point = link.candidates, state.term_count, state.point_count
        for term in _sharing_one_pass(link.terms):
            write_term(state, term, signal_bit)
        cells = [place_code(model, point) for point in candidates.points]
        state.make_room("point_count", len(cells))
        state.point_count += len(cells)
        state.points[first_point : state.point_count] = cells
        row = Plan.row(
            **{name: getattr(candidates, name) for name in ("source", "inner", "outer", "least_cosine")},
            centre=place_code(model, candidates.centre),
            towards=place_code(model, candidates.towards),
            margin=link.margin,
            first_point=first_point,
            point_count=len(cells),
            first_term=first_term,
            term_count=len(link.terms),
            has_fallback=link.otherwise is not None,
            layers=layers,
            radius=max(each.candidates.radius for each in link.chain),
        )
        state.append("plans", row)
        state.most_spots = max(state.most_spots, most_spots(state, link))
        state.most_terms = max(state.most_terms, len(link.terms))
    state.attached().chooser.make_room(state.most_spots, state.most_terms)
    return first


@kernel
def ask(state: State, slot: int, plan: int, target: int, goal: int, finalists: int) -> int:
    """The cell that a plan chooses. Between ticks a recording takes no notice, unless every finalist is wanted."""
    chose_at, log_length = state.chose_at[slot], state.loans.log_length
    state.work.friendly.is_fresh = state.chooser.nearest_to = 0
    cell = choose(state, slot, plan, target, goal, finalists)
    if state.phase == BETWEEN_TICKS and finalists == FINALISTS:
        state.chose_at[slot] = chose_at
        if len(state.loans.log):
            state.loans.log_length = log_length
    return cell


def account_of(state: State, query: Query, slot: int, plan: int, target: int, goal: int) -> Explanation:
    """Run a plan for its account alone, with every candidate's terms."""
    loans = state.borrowed()
    room = sum(len(LOG_HEAD) + most_spots(state, link) * (4 + 2 * len(link.terms)) for link in query.chain)
    kept = loans.log, loans.log_length, state.chose_at[slot]
    try:
        loans.log, loans.log_length = np.zeros(room, np.float32), 0
        ask(state.attached(), slot, plan, target, goal, len(state.chooser.spots) + FINALISTS)
        log = loans.log[: loans.log_length]
    finally:
        loans.log, loans.log_length, state.chose_at[slot] = kept
    return explain(list(zip(entries(log), map(Wording.of, query.chain), strict=False)), state.grid.width)
