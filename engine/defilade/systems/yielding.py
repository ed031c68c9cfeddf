"""Taking a unit off its route for a while, wherever it is bound. Afterwards it plans a new one."""

from defilade.compiled import helper, inline, window
from defilade.ecs.components import NEVER
from defilade.ecs.state import State, cell_of, nav_of, steps_of
from defilade.grid.frontier import descend, flood, restart, seed


@helper
def look_further(state: State, slot: int, limit: float, most: float) -> float:
    """Flood the context's `walk` from a unit past `limit`, afresh if that is 0. Returns how far it is now exact."""
    nav, frontier, further = nav_of(state, slot), state.context.walk, min(2 * limit + 4, most)
    if limit == 0:
        restart(frontier, False, 0)
        seed(frontier, cell_of(state, slot), 0.0)
    flood(frontier, nav.grid, nav.ground, 1.0, further)
    return further


@helper
def trace_detour(state: State, slot: int, cell: int) -> int:
    """Send it to a cell that the context's `walk` has reached from its own. Returns how many steps that is."""
    nav, route, steps, path = nav_of(state, slot), state.route[slot], steps_of(state, slot), state.work.search.path
    labels, movement, path[0] = state.context.walk.labels, state.movement[slot], cell
    count = descend(nav.grid, labels, nav.ground, cell, False, 0, window(path, 1, len(path) - 1))
    if count:
        route.index, route.length, route.planned_at = 0, min(count, len(steps)), state.tick
        for index in range(route.length):
            steps[index].cell, steps[index].cost = path[count - 1 - index], 0
        route.yields_until, movement.waited = min(state.tick + int(labels[cell] * movement.step_ticks) + 1, NEVER), 0
    return count


@inline
def stand_still(state: State, slot: int, ticks: int) -> None:
    """For its own safety."""
    route, movement = state.route[slot], state.movement[slot]
    route.length, route.yields_until, movement.yields_to, movement.waited = route.index, state.tick + ticks, slot, 0
