"""A game's rules for walking among units, and what brings queries and `reach` under them."""

import math
import reprlib
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from defilade.compiled import F64, direct, helper, inline, kernel
from defilade.compiled.cache import sources_digest
from defilade.compiled.linking import Linked, linked
from defilade.ecs.components import NOBODY
from defilade.ecs.parts import TacticalParts
from defilade.ecs.state import State, cell_of, cost_of, extent_of, nav_of
from defilade.errors import DefiladeError
from defilade.game.setting import OURS
from defilade.grid.checks import as_number
from defilade.grid.footprints import square_at
from defilade.grid.frontier import Frontier, restart, seed
from defilade.tactics.board import OWN, flood_among_units, mark_others, walker_of
from defilade.tactics.candidates import NO_WAY, OCCUPIED, PASSED, friend_under, is_friends_cell, last_step_from
from defilade.tactics.terms import HUGE

Blocking = Literal["enemies", "all"] | None
_MOST_FRIEND_COST = 1_000_000
_FLOOD_STRIDE = 4.0


class WalkingRules(NamedTuple):
    blocking: Blocking
    zone_of_control: bool
    friend_cost: float

    @classmethod
    def checked(cls, blocking: Any, zone_of_control: Any, friend_cost: Any) -> "WalkingRules":
        if not (blocking is None or (isinstance(blocking, str) and blocking in ("enemies", "all"))):
            raise DefiladeError(f'blocking must be "enemies", "all" or None, not {reprlib.repr(blocking)}')
        if not isinstance(zone_of_control, bool | np.bool_):
            raise DefiladeError(f"zone_of_control must be True or False, not {reprlib.repr(zone_of_control)}")
        cost = as_number(friend_cost, "friend_cost", most=_MOST_FRIEND_COST)
        return cls(cast(Blocking, blocking), bool(zone_of_control), cost)

    def install(self, state: State) -> None:
        """In the workspace that the state now has."""
        context = state.context
        if any(self) and not context.flood_travel:
            context.foes_block, context.friends_block = self.blocking is not None, self.blocking == "all"
            context.has_zones, context.friend_cost = self.zone_of_control, self.friend_cost
            narrow, context.flood_travel = _linked().addresses
            if self.blocking or self.zone_of_control:
                context.board, context.narrow_candidates = np.zeros(state.cells, np.int64), narrow


def as_budget(budget: object) -> float:
    """One that no walk can come to is inf."""
    checked = as_number(budget, "budget")
    return math.inf if checked >= HUGE else checked


@helper
def flood_from_unit(state: TacticalParts, slot: int, frontier: Frontier, cost: F64, width: float, limit: float) -> None:
    """The others must be on the board."""
    restart(frontier, False, 0)
    seed(frontier, cell_of(state, slot), 0.0)
    flood_among_units(state, frontier, nav_of(state, slot).grid, cost, walker_of(state, slot, OWN), width, limit)


@inline
def flood_walks(state: TacticalParts, slot: int, budget: float) -> None:
    """Make the labels of the context's `walk` exact up to `budget`."""
    nav = nav_of(state, slot)
    flood_from_unit(state, slot, state.context.walk, nav.ground, 1.0, last_step_from(nav, budget))


@helper
def price_of(state: TacticalParts, slot: int, cell: int) -> float:
    """Of a cell to a unit's paths: its terrain, its heat, and more if it would be in a friend's way there."""
    price, width = float(cost_of(state, slot)[cell]), state.grid.width
    left, top, right, bottom = square_at(state.grid, cell, extent_of(state, slot))
    for y in range(top, bottom if state.context.friend_cost else top):
        for covered in range(y * width + left, y * width + right):
            if is_friends_cell(state, slot, covered):
                return price + state.context.friend_cost
    return price


@helper
def _walk_to_candidates(state: TacticalParts) -> None:
    context, nav = state.context, nav_of(state, state.context.slot)
    walk, limit, walker = context.walk, max(context.walk_radius, 0.0), walker_of(state, context.slot, OWN)
    mark_others(state, OURS, context.slot, 1)
    flood_walks(state, context.slot, limit)
    for index in range(context.passing_count if context.walk_radius < 0 else 0):
        while walk.labels[context.candidates[context.passing[index]].cell] > limit and walk.waiting:
            limit += _FLOOD_STRIDE + limit / 4
            flood_among_units(state, walk, nav.grid, nav.ground, walker, 1.0, limit)
    mark_others(state, OURS, context.slot, -1)
    context.has_walked = True


@helper
def _narrow_candidates(state: TacticalParts) -> None:
    """They were listed as if no unit were in the way. Those of `reachable` that are now too far are dropped."""
    context, slot = state.context, state.context.slot
    _walk_to_candidates(state)
    count = context.passing_count = 0
    for index in range(context.candidate_count):
        listed, kept = context.candidates[index], context.candidates[count]
        walk, verdict = context.walk.labels[listed.cell], listed.verdict
        if 0 <= context.walk_radius < walk:
            continue
        if verdict == PASSED and walk == math.inf:
            verdict = NO_WAY
        elif verdict == PASSED and walk > 0 and friend_under(state, slot, listed.cell) != NOBODY:
            verdict = OCCUPIED  # where units take turns, none is only passing through
        kept.cell, kept.x, kept.y, kept.walk, kept.verdict = listed.cell, listed.x, listed.y, walk, verdict
        context.passing[context.passing_count] = count
        context.passing_count += verdict == PASSED
        count += 1
    context.candidate_count = count


@helper
def _flood_travel(state: TacticalParts, count: int, bucket_width: float) -> None:
    """Over the first so many cells of the scratch."""
    context, slot = state.context, state.context.slot
    for index in range(count if context.friend_cost else 0):
        context.local_cost[context.scratch[index]] = price_of(state, slot, context.scratch[index])
    mark_others(state, OURS, slot, 1)
    flood_from_unit(state, slot, context.other_frontier, context.local_cost, bucket_width, math.inf)
    mark_others(state, OURS, slot, -1)


@linked
def _linked() -> Linked:
    """Queries call these by address, so that a battle compiles none of this."""
    helpers: list[tuple[Any, list[Any]]] = [(_narrow_candidates, [State]), (_flood_travel, [State, int, float])]
    return Linked("walking", sources_digest(Path(__file__)), lambda: helpers)


@kernel
def _fill_reach(state: TacticalParts, slot: int, budget: float, costs: F64) -> None:
    walk = state.context.walk
    if not nav_of(state, slot).grid.open[cell_of(state, slot)]:
        return
    mark_others(state, OURS, slot, 1)
    flood_walks(state, slot, budget)
    mark_others(state, OURS, slot, -1)
    for index in range(walk.seen_count):
        if walk.labels[walk.seen[index]] <= budget:
            costs[walk.seen[index]] = walk.labels[walk.seen[index]]


def reach_of_unit(state: State, slot: int, budget: float) -> F64:
    costs = np.full(state.model.terrain.shape, math.inf)
    direct(_fill_reach)(state, slot, budget, costs)
    return costs
