"""Queries and terms as rows of a battle's tables. The rows are made once, and copied into any battle that they fit."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from defilade.compiled import I32, Table
from defilade.ecs.state import State
from defilade.ecs.tables import PlanTerm, QueryPlan
from defilade.ecs.vocabulary import Vocabulary
from defilade.tactics.candidates import REACHABLE, place_code
from defilade.tactics.generators import SOURCES, Candidates
from defilade.tactics.query import Query
from defilade.tactics.terms import CURVES, Term

SignalBit = Callable[[str], int]
_DEEPEST_JOIN = 17  # rows of values, past those of its terms, that a query can need


def layers_of(vocabulary: Vocabulary, terms: Iterable[Term]) -> int:
    """A bit for each layer that Python must make for these terms."""
    return sum({1 << vocabulary.layer_number(name) for term in terms for name in term.layers})


def _cells_round(radius: float) -> int:
    return (2 * int(radius + 1e-6) + 1) ** 2


def _most_within_walk(state: State, walk: float) -> int:
    """Each lies near the unit, or near the far end of a link."""
    return min(_cells_round(walk / state.model.cheapest) * (1 + state.link_count), state.cells)


def most_candidates(state: State, candidates: Candidates) -> int:
    if candidates.source == "reachable":
        return _most_within_walk(state, candidates.outer)
    return len(candidates.points) if candidates.source == "points" else min(_cells_round(candidates.outer), state.cells)


def make_room_for_links(state: State) -> None:
    """Call it when the links have changed, as `reachable` may then list more cells.

    Rows past the count are included, since a battle keeps the plan that it last tried there.
    """
    plans = state.plans
    walk = float(plans["outer"][plans["source"] == REACHABLE].max(initial=0))
    state.most_candidates = max(state.most_candidates, _most_within_walk(state, walk))
    state.context.make_room(
        state.most_candidates, max(state.most_terms, int(plans["term_count"].max()) + _DEEPEST_JOIN)
    )


class PlanTables(NamedTuple):
    """Rows that refer to one another as if they were the first in their tables."""

    plans: Table[QueryPlan]
    terms: Table[PlanTerm]
    points: I32
    queries: list[Query]  # by plan
    firsts: dict[Query, int]  # the plan that each whole chain begins with
    signals: list[tuple[int, str, str]]  # the terms, and their fields, that wait to be told a signal's bit
    links: list[tuple[int, Callable[[], int]]]  # users' terms, and what gives the address of each as it now is
    joins: list[int]  # the terms that have parts
    candidates: set[Candidates]
    most_terms: int


class Draft:
    """PlanTables in the making."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.terms: list[dict[str, Any]] = []
        self._plans: list[tuple[Any, ...]] = []
        self._points: list[int] = []
        self._queries: list[Query] = []
        self._firsts: dict[Query, int] = {}
        self._signals: list[tuple[int, str, str]] = []
        self._links: list[tuple[int, Callable[[], int]]] = []
        self._joins: list[int] = []
        self._depth = 0

    def add_terms(self, terms: Sequence[Term], siblings: Sequence[Term] = (), depth: int = 0) -> int:
        """Returns the number of the first. Their parts follow them all."""
        first, siblings = len(self.terms), siblings or terms
        for term in terms:
            shape = {name: getattr(term, name) for name in ("weight", "low", "high", "power")}
            self.terms.append(
                term.measure.row(term, siblings, self.vocabulary) | shape | {"curve": CURVES.index(term.curve)}
            )
        for number, term in enumerate(terms, first):
            row = self.terms[number]
            if "signal" in row:
                field, name = row.pop("signal")
                self._signals.append((number, field, name))
            if "link" in row:
                self._links.append((number, row.pop("link")))
            if row.pop("parts", None):
                row["whole1"], row["whole2"], self._depth = len(term.parts), depth, max(self._depth, depth + 1)
                row["whole0"] = self.add_terms(term.parts, siblings, depth + 1)
                self._joins.append(number)
        return first

    def add_query(self, query: Query) -> int:
        """Add a plan for the query and one for each of its fallbacks, and return the number of the first."""
        if query not in self._firsts:
            self._firsts[query] = len(self._plans)
            layers = layers_of(self.vocabulary, (term for link in query.chain for term in link.terms))
            self._plans += [self._plan_row(link, layers) for link in query.chain]
            self._queries += query.chain
        return self._firsts[query]

    def finish(self) -> PlanTables:
        return PlanTables(
            QueryPlan.table_of(self._plans),
            PlanTerm.table_of([PlanTerm.row(**term) for term in self.terms]),
            np.array(self._points, np.int32),
            self._queries,
            self._firsts,
            self._signals,
            self._links,
            self._joins,
            {query.candidates for query in self._queries},
            max([1, *(len(query.terms) for query in self._queries)]) + self._depth,
        )

    def _plan_row(self, query: Query, layers: int) -> tuple[Any, ...]:
        vocabulary, candidates, first_point = self.vocabulary, query.candidates, len(self._points)
        self._points += [place_code(vocabulary, point) for point in candidates.points]
        return QueryPlan.row(
            **{name: getattr(candidates, name) for name in ("inner", "outer", "least_cosine")},
            source=SOURCES.index(candidates.source),
            centre=place_code(vocabulary, candidates.centre),
            towards=place_code(vocabulary, candidates.towards),
            margin=query.margin,
            first_point=first_point,
            point_count=len(candidates.points),
            first_term=self.add_terms(query.terms),
            term_count=len(query.terms),
            has_fallback=query.otherwise is not None,
            layers=layers,
            radius=max(each.candidates.radius for each in query.chain),
        )


@functools.lru_cache(maxsize=256)
def tables_of_query(vocabulary: Vocabulary, query: Query) -> PlanTables:
    draft = Draft(vocabulary)
    draft.add_query(query)
    return draft.finish()


def write_plans(state: State, tables: PlanTables, signal_bit: SignalBit) -> tuple[int, int]:
    """Add the rows to a battle's tables. Returns the numbers of the first plan and of the first term."""
    addresses = [link() for _, link in tables.links]  # first, as one may be refused
    first_plan, first_term = state.extend("plans", tables.plans), state.extend("terms", tables.terms)
    plans = state.plans[first_plan : state.plan_count]
    if first_term:
        plans["first_term"] += first_term
    if len(tables.points):
        plans["first_point"] += state.extend("points", tables.points)
    for number, field, name in tables.signals:
        state.terms[field][first_term + number] = signal_bit(name)
    for (number, _), address in zip(tables.links, addresses, strict=True):
        state.terms["address"][first_term + number] = address
    for number in tables.joins:
        state.terms["whole0"][first_term + number] += first_term
    state.most_candidates = max(
        [1, state.most_candidates, *(most_candidates(state, each) for each in tables.candidates)]
    )
    state.most_terms = max(state.most_terms, tables.most_terms)
    state.attached().context.make_room(state.most_candidates, state.most_terms)
    return first_plan, first_term
