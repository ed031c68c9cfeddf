"""The Python side of running queries: it turns each into table rows once, and lends them their layers."""

import numpy as np

from defilade.compiled import F64, direct, with_row
from defilade.ecs.state import State
from defilade.errors import DefiladeError
from defilade.grid.checks import as_cell
from defilade.grid.moves import NOWHERE
from defilade.tactics.chooser import NO_QUERY, Chooser, Plan, PlanTerm
from defilade.tactics.explain import Wording, entries, explain
from defilade.tactics.layers import Layers
from defilade.tactics.query import Explanation, Query
from defilade.tactics.scoring import LOG_HEAD, choose
from defilade.tactics.terms import POINTS, Anchor, Place

_PLANS_BEFORE_SWEEP = 256


class Planner:
    def __init__(self, state: State) -> None:
        self.chooser = Chooser(state)
        self._choose = direct(choose, self.chooser, 0, 0, 0, 0, 0)
        self.layers: list[Layers] = []  # one a team
        self.plan_of = np.full(len(state.units), NO_QUERY, np.int32)  # the query of each unit's order
        self.queries: list[Query] = []  # by plan
        self._plans: dict[Query, int] = {}
        self._sweep_at = _PLANS_BEFORE_SWEEP
        self._lent: list[F64] = []

    def plan(self, query: Query) -> int:
        plan = self._plans.get(query)
        if plan is None:
            if not isinstance(query, Query):
                raise DefiladeError(f"expected a Query, not {query!r}")
            plan = len(self.queries)
            for link in query.chain:
                self._add_plan(link, query.layers)
            self._plans[query] = plan
        return plan

    def tidy(self) -> None:
        """Between ticks, drop the plans that no order uses: a script may declare a new query each time."""
        if len(self.queries) < self._sweep_at:
            return
        rows = np.flatnonzero(self.plan_of != NO_QUERY)
        in_use = [self.queries[plan] for plan in self.plan_of[rows]]
        chooser = self.chooser
        chooser.plans, chooser.terms, chooser.points = Plan.table(0), PlanTerm.table(0), np.zeros(0, np.int32)
        self.queries, self._plans = [], {}
        self.plan_of[rows] = [self.plan(query) for query in in_use]
        self._sweep_at = 2 * len(self.queries) + _PLANS_BEFORE_SWEEP

    def forget_layers(self) -> None:
        for layers in self.layers:
            layers.forget()

    def lend_layers(self, query: Query, team: int) -> None:
        layers = [self.layers[team].get(name) for name in query.layers]
        if len(layers) != len(self._lent) or any(new is not old for new, old in zip(layers, self._lent, strict=True)):
            self.chooser.layers, self._lent = np.stack(layers), layers

    def best(self, row: int, query: Query, target: int, goal: int, finalists: int) -> int:
        plan = self.plan(query)
        if query.layers:
            self.lend_layers(query, self.chooser.state.column.team[row])
        return self._choose(self.chooser, row, plan, target, goal, finalists)

    def explain(self, row: int, query: Query, target: int, goal: int) -> Explanation:
        """Run a query for its account alone, with every candidate's terms."""
        chooser = self.chooser
        self.plan(query)
        if query.layers:
            self.lend_layers(query, chooser.state.column.team[row])
        room = sum(len(LOG_HEAD) + self._most_spots(link) * (4 + 2 * len(link.terms)) for link in query.chain)
        kept = chooser.log, chooser.log_length, chooser.chose_at[row]
        chooser.log, chooser.log_length = np.zeros(room, np.float32), 0
        self.best(row, query, target, goal, len(chooser.spots))
        log = chooser.log[: chooser.log_length]
        chooser.log, chooser.log_length, chooser.chose_at[row] = kept
        return explain(list(zip(entries(log), map(Wording.of, query.chain), strict=False)), chooser.state.grid.width)

    def _most_spots(self, query: Query) -> int:
        candidates = query.candidates
        if candidates.source == POINTS:
            return len(candidates.points)
        return min((2 * int(candidates.outer) + 1) ** 2, self.chooser.state.cells)

    def _place(self, place: Place | None) -> int:
        if place is None or isinstance(place, Anchor):
            return NOWHERE if place is None else int(place.value)
        grid = self.chooser.state.grid
        return as_cell(place, grid.width, grid.height, "a query's point")

    def _add_plan(self, query: Query, layers: tuple[str, ...]) -> None:
        chooser, candidates = self.chooser, query.candidates
        first_term, first_point = len(chooser.terms), len(chooser.points)
        for term in query.terms:
            chooser.terms = with_row(
                chooser.terms,
                **{
                    name: getattr(term, name)
                    for name in ("measure", "number", "weight", "curve", "low", "high", "power")
                },
                place=self._place(term.place),
                other=self._place(term.other),
                layer=layers.index(term.layer) if term.layer else 0,
            )
        chooser.points = np.append(chooser.points, np.array(list(map(self._place, candidates.points)), np.int32))
        chooser.plans = with_row(
            chooser.plans,
            **{name: getattr(candidates, name) for name in ("source", "inner", "outer", "least_cosine")},
            centre=self._place(candidates.centre),
            towards=self._place(candidates.towards),
            margin=query.margin,
            first_point=first_point,
            point_count=len(candidates.points),
            first_term=first_term,
            term_count=len(query.terms),
            has_fallback=query.otherwise is not None,
            needs_layers=bool(layers),
            reach=max(link.candidates.reach for link in query.chain),
        )
        self.queries.append(query)
        chooser.make_room(self._most_spots(query), len(query.terms))
