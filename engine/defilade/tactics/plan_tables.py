"""Queries and terms as rows of a battle's tables. The rows are made once, and copied into any battle that they fit."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from defilade.compiled import I32, Table
from defilade.ecs.components import NONE
from defilade.ecs.state import State
from defilade.ecs.tables import Plan, PlanTerm
from defilade.ecs.vocabulary import Vocabulary
from defilade.grid.checks import as_cell
from defilade.grid.moves import NOWHERE
from defilade.tactics.query import Query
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
    Candidates,
    Place,
    Term,
)

SignalBit = Callable[[str], int]
OWN_FIRE_ONLY = -1.0  # in place of a `lead`, for a firepower term that has no use for the enemy's fire


def place_code(vocabulary: Vocabulary, place: Place | None, name: str = "a query's point") -> int:
    """A cell, an Anchor's value, or NOWHERE."""
    if place is None or isinstance(place, Anchor):
        return NOWHERE if place is None else int(place.value)
    return as_cell(place, vocabulary.width, vocabulary.height, name)


def layers_of(vocabulary: Vocabulary, terms: Iterable[Term]) -> int:
    """A bit for each layer that Python must make for these terms."""
    return sum({1 << vocabulary.layer_number(term.layer) for term in terms if term.layer and term.measure == LAYER})


def most_spots(state: State, candidates: Candidates) -> int:
    if candidates.source == POINTS:
        return len(candidates.points)
    radius = candidates.outer / state.model.cheapest if candidates.source == REACHABLE else candidates.outer
    return min((2 * int(radius + 1e-6) + 1) ** 2, state.cells)


def _sharing_one_pass(terms: Sequence[Term]) -> list[Term]:
    """Firepower does not depend on how incoming fire is counted, so it borrows that term's settings."""
    other = next((term for term in terms if term.measure in (INCOMING, DRAWN_FIRE)), None)
    number, place = (OWN_FIRE_ONLY, None) if other is None else (other.number, other.place)
    return [replace(term, number=number, place=place) if term.measure == FIREPOWER else term for term in terms]


class PlanTables(NamedTuple):
    """Rows that refer to one another as if they were the first in their tables."""

    plans: Table[Plan]
    terms: Table[PlanTerm]
    points: I32
    queries: list[Query]  # by plan
    firsts: dict[Query, int]  # the plan that each whole chain begins with
    signals: list[tuple[int, str]]  # the terms that wait to be told a signal's bit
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
        self._signals: list[tuple[int, str]] = []

    def add_terms(self, terms: Sequence[Term]) -> int:
        """Returns the number of the first."""
        vocabulary, first = self.vocabulary, len(self.terms)
        for term in _sharing_one_pass(terms):
            reads = layers_of(vocabulary, [term]).bit_length() - 1
            if term.measure in (AMMO, USES_LEFT, COOLDOWN, BEST_THROW):
                reads = vocabulary.weapon_number(term.weapon) if term.weapon else NONE
            if term.measure == HEARD:
                self._signals.append((len(self.terms), term.signal))
            copied = ("measure", "number", "weight", "curve", "low", "high", "power")
            places = {name: place_code(vocabulary, getattr(term, name)) for name in ("place", "other")}
            self.terms.append({name: getattr(term, name) for name in copied} | places | {"layer": reads})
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
            Plan.table_of(self._plans),
            PlanTerm.table_of([PlanTerm.row(**term) for term in self.terms]),
            np.array(self._points, np.int32),
            self._queries,
            self._firsts,
            self._signals,
            {query.candidates for query in self._queries},
            max((len(query.terms) for query in self._queries), default=0),
        )

    def _plan_row(self, query: Query, layers: int) -> tuple[Any, ...]:
        vocabulary, candidates, first_point = self.vocabulary, query.candidates, len(self._points)
        self._points += [place_code(vocabulary, point) for point in candidates.points]
        return Plan.row(
            **{name: getattr(candidates, name) for name in ("source", "inner", "outer", "least_cosine")},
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
    first_plan, first_term = state.extend("plans", tables.plans), state.extend("terms", tables.terms)
    plans = state.plans[first_plan : state.plan_count]
    if first_term:
        plans["first_term"] += first_term
    if len(tables.points):
        plans["first_point"] += state.extend("points", tables.points)
    for number, name in tables.signals:
        state.terms["layer"][first_term + number] = signal_bit(name)
    state.most_spots = max([state.most_spots, *(most_spots(state, each) for each in tables.candidates)])
    state.most_terms = max(state.most_terms, tables.most_terms)
    state.attached().chooser.make_room(state.most_spots, state.most_terms)
    return first_plan, first_term
