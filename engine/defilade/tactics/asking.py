"""Asking a query from Python."""

import numpy as np

from defilade.compiled import kernel
from defilade.ecs.contacts import ANY_DISTANCE, nearest_enemy
from defilade.ecs.parts import DecisionParts, OrderParts
from defilade.ecs.schedule import BETWEEN_TICKS
from defilade.ecs.state import State
from defilade.tactics.explain import Wording, entries, explain
from defilade.tactics.friendly import recheck_friends
from defilade.tactics.plan_tables import most_candidates
from defilade.tactics.query import Explanation, Query
from defilade.tactics.scoring import FINALISTS, LOG_HEAD, choose


@kernel
def ask(state: DecisionParts, slot: int, plan: int, target: int, goal: int, finalists: int) -> int:
    """The cell that a plan chooses. Between ticks a recording takes no notice, unless every finalist is wanted."""
    chose_at, log_length = state.chose_at[slot], state.buffers.log_length
    recheck_friends(state)
    state.context.nearest_to = 0
    cell = choose(state, slot, plan, target, goal, finalists)
    if state.phase == BETWEEN_TICKS and finalists == FINALISTS:
        state.chose_at[slot] = chose_at
        if len(state.buffers.log):
            state.buffers.log_length = log_length
    return cell


def account_of(state: State, query: Query, slot: int, plan: int, target: int, goal: int) -> Explanation:
    """Run a plan for its account alone, with every candidate's terms."""
    buffers = state.borrowed()
    room = sum(
        len(LOG_HEAD) + most_candidates(state, link.candidates) * (4 + 2 * len(link.terms)) for link in query.chain
    )
    kept = buffers.log, buffers.log_length, state.chose_at[slot]
    try:
        buffers.log, buffers.log_length, buffers.logs_exactly = np.zeros(room, np.float32), 0, True
        ask(state.attached(), slot, plan, target, goal, len(state.context.candidates) + FINALISTS)
        log = buffers.log[: buffers.log_length]
    finally:
        buffers.log, buffers.log_length, state.chose_at[slot] = kept
        buffers.logs_exactly = False
    return explain(list(zip(entries(log), map(Wording.of, query.chain), strict=False)), state.grid.width)


@kernel
def nearest_known(state: OrderParts, slot: int) -> int:
    """The slot of a unit's TARGET, or NOBODY."""
    return nearest_enemy(state, slot, ANY_DISTANCE)
