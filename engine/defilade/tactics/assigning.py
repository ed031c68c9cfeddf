"""Sharing the cells of a query among a group, for the highest total score."""

from collections.abc import Callable, Sequence

import numpy as np

from defilade.compiled import direct
from defilade.ecs.matching import Matching, match_all
from defilade.ecs.state import State
from defilade.errors import DefiladeError
from defilade.grid.moves import NOWHERE
from defilade.tactics.asking import ask
from defilade.tactics.scoring import FINALISTS

MOST_ASSIGNED = 2000
_LARGEST_SCORE = 1e9  # stands for an infinite one
Question = tuple[int, int, int, int]  # a slot, a plan, a target and a goal


def require_assignable(state: State, slots: Sequence[int]) -> None:
    if len(slots) > MOST_ASSIGNED:
        raise DefiladeError(f"positions can be shared among {MOST_ASSIGNED:,} units at a time, not {len(slots):,}")
    if any(state.columns.position.extent[slot] for slot in slots):
        raise DefiladeError("positions can be shared only among units of one cell; give a wider one its own first")


def assign_cells(state: State, questions: Sequence[Callable[[], Question]]) -> list[int]:
    """A cell or NOWHERE for each. As many as can be get one; of all such ways, it is that with the highest total."""
    count, cells, scores = len(questions), [], []
    for pose in questions:
        question, context = pose(), state.context
        direct(ask)(state, *question, FINALISTS)
        passed = context.candidates[context.passing[: context.passing_count]]
        best = passed[np.argsort(-passed["score"], kind="stable")[:count]]  # the others can take no more than these
        cells.append(best["cell"])
        scores.append(best["score"].clip(-_LARGEST_SCORE, _LARGEST_SCORE))
    if not any(map(len, cells)):
        return [NOWHERE] * count
    distinct, every_score = np.unique(np.concatenate(cells)), np.concatenate(scores)
    matching = Matching(count, len(every_score) + count, len(distinct) + count)
    # Each has a last resort of its own, which is worse than anything that taking a cell could cost the others.
    nothing = every_score.min() - count * np.ptp(every_score) - 1
    matching.starts[1:] = np.cumsum([len(each) + 1 for each in cells])
    matching.columns[:] = np.concatenate(
        [np.append(distinct.searchsorted(each), len(distinct) + row) for row, each in enumerate(cells)]
    )
    matching.values[:] = np.concatenate([np.append(each, nothing) for each in scores])
    match_all(matching)
    return list(map(int, np.append(distinct, [NOWHERE] * count)[matching.columns[matching.chosen]]))
