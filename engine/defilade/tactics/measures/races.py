"""Terms of who would get to a cell first."""

import math

from defilade.compiled import F64, helper, inline
from defilade.ecs.nearby import list_known_near
from defilade.ecs.parts import ScoringParts
from defilade.ecs.state import cell_of, contact_of, furthest_walk, team_of
from defilade.grid.frontier import Frontier, aim_at, restart, seed
from defilade.tactics.candidates import box_of_candidates, flood_to_candidates, reach_of_candidates, walk_to_candidates
from defilade.tactics.declaring import Parameters, at_most, measure
from defilade.tactics.terms import Term

_NEVER = 1e6  # ticks, for a race that one side cannot finish


class _Race(Parameters):
    up_to: float


@inline
def _ticks_for(walk: float, speed: float) -> float:
    return walk / speed if walk < speed * _NEVER else _NEVER * (walk > 0)


@helper
def _seed_alike(state: ScoringParts, frontier: Frontier, enemies: int, is_timed: bool) -> int:
    """Seed a frontier with the nearby enemies that move as the first does, and unlist them. Returns the number left."""
    kinds, team, left = state.model.kinds, team_of(state, state.context.slot), 0
    first = kinds[state.identity[state.nearby[0]].kind]
    restart(frontier, False, 0)
    for index in range(enemies):
        enemy = state.nearby[index]
        kind = kinds[state.identity[enemy].kind]
        if kind.nav == first.nav and (kind.speed == first.speed or not is_timed):
            seed(frontier, contact_of(state, team, enemy).cell, 0.0)
        else:
            state.nearby[left] = enemy
            left += 1
    return left


@helper
def _race(state: ScoringParts, up_to: float, is_timed: bool, values: F64) -> None:
    """The enemies' shortest walk to each candidate; or how much sooner the unit is there than the first of them."""
    context = state.context
    frontier, here = context.other_frontier, cell_of(state, context.slot)
    for index in range(context.passing_count):
        values[context.passing[index]] = _NEVER if is_timed else up_to
    radius = math.sqrt(reach_of_candidates(state, here)) + furthest_walk(state, up_to)
    enemies, worst = list_known_near(state, team_of(state, context.slot), here, radius), math.inf
    while enemies:
        kind = state.model.kinds[state.identity[state.nearby[0]].kind]
        nav, enemies = state.work.navs[kind.nav], _seed_alike(state, frontier, enemies, is_timed)
        of_use = min(worst, _NEVER) * kind.speed if is_timed else worst  # a longer walk changes no candidate
        aim_at(frontier, nav.grid, box_of_candidates(state), nav.cheapest)
        flood_to_candidates(state, frontier, nav.grid, nav.ground, min(up_to, of_use))
        worst = 0.0
        for index in range(context.passing_count):
            which = context.passing[index]
            walk = frontier.labels[context.candidates[which].cell]
            if walk <= up_to:
                values[which] = min(values[which], _ticks_for(walk, kind.speed) if is_timed else walk)
            worst = max(worst, values[which])
    for index in range(context.passing_count if is_timed else 0):
        which = context.passing[index]
        values[which] -= _ticks_for(
            context.walk.labels[context.candidates[which].cell], state.movement[context.slot].speed
        )


@measure("enemy_distance")
def _enemy_distance(state: ScoringParts, given: _Race, values: F64) -> None:
    _race(state, given.up_to, False, values)


def enemy_distance(up_to: float = 40) -> Term:
    """The least terrain cost for which a known enemy could walk to the cell, in its own way; at most `up_to`."""
    return _enemy_distance("enemy_distance()", up_to=at_most(up_to, "up_to"))


@measure("head_start")
def _head_start(state: ScoringParts, given: _Race, values: F64) -> None:
    walk_to_candidates(state, False)
    _race(state, given.up_to, True, values)


def head_start(up_to: float = 40) -> Term:
    """By how many ticks the unit would get to the cell before the first known enemy, each at its own speed.

    Only enemies that could walk there for a terrain cost of `up_to` or less count. One who would never get there, be it
    the unit or the enemy, is taken to need a million ticks.
    """
    return _head_start("head_start()", up_to=at_most(up_to, "up_to"))
