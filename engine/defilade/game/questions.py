"""What a game asks between updates: kernels round a battle's own, and the plans of the queries in use."""

from defilade.compiled import direct, kernel
from defilade.ecs.components import NOBODY
from defilade.ecs.contacts import ANY_DISTANCE, nearest_enemy
from defilade.ecs.parts import DecisionParts, NavigationParts
from defilade.ecs.state import State, is_free_for
from defilade.errors import DefiladeError
from defilade.game.frames import reserve
from defilade.grid.areas import Box
from defilade.grid.moves import NOWHERE, point_of
from defilade.limits import MAX_SIDE
from defilade.tactics.candidates import AT_TARGET, POINTS, REACHABLE, resolve
from defilade.tactics.plan_tables import tables_of_query, write_plans
from defilade.tactics.query import Query
from defilade.tactics.scoring import choose

_MOST_PLANS = 256  # a game may make a new query in every frame


class Plans(dict[Query, int]):
    """The number of each query's first plan."""

    def add(self, state: State, query: Query) -> int:
        if not isinstance(query, Query):
            raise DefiladeError(f"expected a Query, not {query!r}; the query comes first, and then the friend")
        tables = tables_of_query(state.model.vocabulary, query)
        if state.plan_count > _MOST_PLANS:
            self.drop(state)
        self[query], _ = write_plans(state, tables, lambda signal: 0)  # no signal ever comes
        return self[query]

    def drop(self, state: State) -> None:
        state.plan_count = state.term_count = state.point_count = 0
        self.clear()


@kernel
def pick(state: DecisionParts, slot: int, plan: int, target: int, goal: int, takes: bool) -> int:
    state.context.nearest_to = 0
    cell = choose(state, slot, plan, target, goal, 1)
    if takes and cell != NOWHERE:
        reserve(state, slot, cell)
    return cell


@kernel
def _bounds(state: DecisionParts, slot: int, number: int, target: int, goal: int, any_target: bool) -> Box:
    grid, target = state.grid, nearest_enemy(state, slot, ANY_DISTANCE) if target == NOBODY else target
    left, top, right, bottom = grid.width, grid.height, 0, 0
    while True:
        plan = state.plans[number]
        if (plan.source == REACHABLE and plan.outer >= grid.links.cheapest) or (
            any_target and plan.centre == AT_TARGET
        ):
            return 0, 0, grid.width, grid.height
        radius = int(min(plan.outer / state.model.cheapest if plan.source == REACHABLE else plan.outer, MAX_SIDE)) + 1
        for index in range(plan.point_count if plan.source == POINTS else 1):
            place = state.points[plan.first_point + index] if plan.source == POINTS else plan.centre
            x, y = point_of(max(resolve(state, slot, place, target, goal), 0), grid)
            left, top = min(left, x - radius), min(top, y - radius)
            right, bottom = max(right, x + radius), max(bottom, y + radius)
        if not plan.has_fallback:
            return left, top, right, bottom
        number += 1


def cells_asked_about(state: State, question: tuple[int, int, int, int], any_target: bool) -> tuple[slice, slice]:
    """A part of an array [y, x] that holds every candidate of a query and of its fallbacks."""
    left, top, right, bottom = direct(_bounds)(state, *question, any_target)
    return slice(max(top, 0), bottom + 1), slice(max(left, 0), right + 1)


@kernel
def try_claim(state: NavigationParts, slot: int, cell: int) -> bool:
    """NOWHERE gives a claim up."""
    is_free = cell == NOWHERE or is_free_for(state, slot, cell)
    if is_free:
        reserve(state, slot, cell)
    return is_free
