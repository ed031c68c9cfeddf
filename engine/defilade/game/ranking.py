"""Running one query against several targets, and keeping the best pairs of a cell and a target."""

from typing import Any, NamedTuple

import numpy as np

from defilade.compiled import F64, I32, Int32, Record, Struct, Table, copy_items, direct, helper, inline, kernel, window
from defilade.ecs.parts import DecisionParts, QueryPart, TacticalParts
from defilade.ecs.state import State
from defilade.ecs.tables import QueryPlan
from defilade.ecs.workspace import NOT_WEIGHED
from defilade.grid.checks import Point
from defilade.tactics.candidates import REACHABLE, list_candidates
from defilade.tactics.measuring import settled
from defilade.tactics.scoring import TIE_BREAK, apply_term, tie_break, tie_key

MOST_RANKED = 10_000


class Choice(NamedTuple):
    """One answer of `Tactics.rank`: the `cell` to go to, the id of the `target`, and the `score` of the two."""

    cell: Point
    target: Any  # None if there was no target to try
    score: float


class _Pair(Record):
    cell: Int32
    target: Int32
    score: float
    rank: float  # with ties broken


class Ranking(Struct):
    """The best pairs so far, in order, and scratch."""

    pairs: Table[_Pair]
    pair_count: int
    top: int
    targets: I32
    target_count: int
    # The candidates that the terms which need no target have left, and their scores.
    passing: I32
    passing_count: int
    scores: F64

    def __init__(self) -> None:
        self.pairs, self.targets, self.passing = _Pair.table(0), np.zeros(0, np.int32), np.zeros(0, np.int32)

    def best_pairs(
        self, state: State, slot: int, plan: int, goal: int, targets: list[int], top: int
    ) -> list[tuple[int, int, float]]:
        """Each is a cell, a target's slot and a score."""
        if top >= len(self.pairs):
            self.pairs = _Pair.table(top + 1)
        if len(targets) > len(self.targets):
            self.targets = np.zeros(len(targets), np.int32)
        if state.most_candidates > len(self.passing):
            self.passing, self.scores = np.zeros(state.most_candidates, np.int32), np.zeros(state.most_candidates)
        if state.most_candidates > len(vars(state.context).get("kept_threats", ())):
            state.context.kept_threats = np.zeros(state.most_candidates)
        self.targets[: len(targets)], self.target_count, self.top = targets, len(targets), top
        try:
            direct(_rank)(state, self, slot, plan, goal)
        finally:
            state.context.keeps_threats = False
        found = [(cell, target, score) for score, _, cell, target in self.pairs[: self.pair_count].tolist()]
        return sorted(found, key=lambda pair: -pair[2])  # as breaking ties may have swapped two that are very near


@helper
def _apply_terms(state: TacticalParts, plan: QueryPlan, about_target: bool, others: bool) -> None:
    for number in range(plan.term_count):
        if state.context.passing_count and (
            about_target if state.terms[plan.first_term + number].target_use else others
        ):
            apply_term(state, plan, number)


@inline
def _keep_threats(state: QueryPart) -> None:
    """`threatened` is slow enough to be worth it, when it is joined with a term about the target."""
    context = state.context
    context.keeps_threats, context.kept_move = True, -1.0
    for which in range(context.candidate_count):
        context.kept_threats[which] = -1.0


@inline
def _save(state: QueryPart, ranking: Ranking) -> None:
    context = state.context
    ranking.passing_count = context.passing_count
    for index in range(context.passing_count):
        which = ranking.passing[index] = context.passing[index]
        ranking.scores[index] = context.candidates[which].score


@inline
def _restore(state: QueryPart, ranking: Ranking) -> None:
    context = state.context
    context.passing_count, context.fire_weighed_for = ranking.passing_count, NOT_WEIGHED
    for index in range(ranking.passing_count):
        which = context.passing[index] = ranking.passing[index]
        context.candidates[which].score = ranking.scores[index]


@helper
def _keep_best(state: TacticalParts, ranking: Ranking) -> None:
    """By insertion. The table has a row more than `top`, for the one that falls off."""
    context, pairs, key = state.context, ranking.pairs, tie_key(state, state.context.slot)
    for index in range(context.passing_count):
        candidate, place = context.candidates[context.passing[index]], ranking.pair_count
        score = settled(candidate.score)
        if place == ranking.top and score + TIE_BREAK < pairs[place - 1].rank:
            continue
        rank = score + tie_break(key, candidate.cell)
        while place and pairs[place - 1].rank < rank:
            copy_items(window(pairs, place, 1), window(pairs, place - 1, 1))
            place -= 1
        pair = pairs[place]
        pair.cell, pair.target, pair.score, pair.rank = candidate.cell, context.target, score, rank
        ranking.pair_count = min(ranking.pair_count + 1, ranking.top)


@kernel
def _rank(state: DecisionParts, ranking: Ranking, slot: int, first_plan: int, goal: int) -> None:
    """The cells of `reachable` are the same for every target, so they are listed and measured once as far as can be."""
    context = state.context
    context.slot, context.goal, context.plan, ranking.pair_count = slot, goal, first_plan, 0
    while True:
        plan = state.plans[context.plan]
        is_shared = plan.source == REACHABLE
        for index in range(ranking.target_count):
            context.target = ranking.targets[index]
            if index and is_shared:
                _restore(state, ranking)
            else:
                list_candidates(state, plan)
                _keep_threats(state)
                _apply_terms(state, plan, not is_shared, True)
                _save(state, ranking)
            _apply_terms(state, plan, is_shared, False)
            _keep_best(state, ranking)
        if ranking.pair_count or not plan.has_fallback:
            return
        context.plan += 1
