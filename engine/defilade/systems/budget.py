"""The work that a team's decisions may do in a tick. What does not fit waits its turn.

Effort is counted, never timed, and a look in a cache is charged alike whether it hits or not, so a battle repeats. One
unit of it is about one cell of a flood. Work that overdraws the budget is paid off over the next ticks.
"""

from defilade.compiled import inline
from defilade.ecs.components import NEVER
from defilade.ecs.parts import DecisionParts
from defilade.ecs.state import team_of


@inline
def refill_budgets(state: DecisionParts) -> None:
    for number in range(state.team_count):
        team = state.teams[number]
        budget = state.model.decision_budget or 3000 + state.cells // 16 + 15 * team.members
        team.credit = min(team.credit + budget, budget)
        team.serves_from, team.first_refused = team.first_refused % NEVER, NEVER
        team.has_queue, team.is_refusing = team.is_refusing, False


@inline
def begin_work(state: DecisionParts) -> None:
    state.work.effort, state.work.is_working = -state.context.walk.expanded_before - state.context.walk.expanded, True


@inline
def pay_for_work(state: DecisionParts, team: int) -> None:
    """For all since `begin_work`."""
    walk = state.context.walk
    effort = state.work.effort + walk.expanded_before + walk.expanded
    state.teams[team].credit -= effort
    state.work.is_working, state.work.effort_spent = False, state.work.effort_spent + effort


@inline
def put_off(state: DecisionParts, slot: int) -> None:
    """For `why` and the profiler."""
    state.order[slot].put_off_at, state.work.put_off = state.tick, state.work.put_off + 1


@inline
def unit_has_turn(state: DecisionParts, slot: int) -> bool:
    """Units go round in order of slot, from the first that was refused. `carry_out` pays for one that has its turn."""
    team = state.teams[team_of(state, slot)]
    if slot >= team.serves_from and team.credit > 0:
        team.planned_last = False
        begin_work(state)
        return True
    team.first_refused, team.is_refusing = min(team.first_refused, slot if slot >= team.serves_from else NEVER), True
    put_off(state, slot)
    return False


@inline
def plans_have_turn(state: DecisionParts, number: int) -> bool:
    """They come first in a tick, but take turns with units that are waiting."""
    team = state.teams[number]
    return team.credit > 0 and not (team.has_queue and team.planned_last)
