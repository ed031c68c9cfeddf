"""Damage lands, objectives score, and the battle may be decided."""

from defilade.compiled import Struct, Table, helper, kernel
from defilade.ecs.columns import NEVER, NOBODY, WAIT, Objective
from defilade.ecs.events import HURT
from defilade.ecs.state import State, flip_presence, set_claim
from defilade.grid.moves import NOWHERE
from defilade.systems.compiled import CompiledSystem

REASONS = ("", "elimination", "objective", "time", "done")
UNDECIDED, ELIMINATION, OBJECTIVE, TIME, ORDERS_DONE = range(len(REASONS))
CONTESTED = -2
_DEAD_BELOW = 1e-9


class Referee(Struct):
    state: State
    objectives: Table[Objective]
    max_ticks: int
    score_to_win: int
    reason: int
    winner: int


@helper
def _land_damage(state: State) -> None:
    for row in range(len(state.units)):
        unit = state.units[row]
        if unit.suppression or unit.pressure:
            unit.suppression = min(max(unit.suppression - state.recovery, 0.0) + unit.pressure, 1.0)
        damage, unit.incoming, unit.pressure = min(unit.incoming, unit.health), 0.0, 0.0
        if damage == 0 or not unit.alive:
            continue
        unit.health -= damage
        unit.events |= HURT
        state.teams[unit.team].damage_taken += damage
        if unit.health < _DEAD_BELOW:
            unit.health, unit.alive, unit.sees_enemy = 0.0, False, False
            state.teams[unit.team].alive -= 1
            state.occupant[unit.cell] = NOBODY
            flip_presence(state, unit.team, unit.cell)
            set_claim(state, row, NOWHERE)
            unit.destination, unit.route_index, unit.route_length = NOWHERE, 0, 0


@helper
def _holder(state: State, objective: Objective) -> int:
    holder = NOBODY
    for y in range(objective.top, objective.top + objective.height):
        for x in range(objective.left, objective.left + objective.width):
            row = state.occupant[y * state.grid.width + x]
            if row != NOBODY:
                if holder not in (NOBODY, state.units[row].team):
                    return CONTESTED
                holder = state.units[row].team
    return holder


@helper
def _orders_are_done(state: State) -> bool:
    """Some script has ended, and every other is standing for good."""
    any_finished = False
    for row in range(len(state.units)):
        unit = state.units[row]
        if unit.alive:
            if unit.order != WAIT or unit.ends_at != NEVER or unit.wake_on or unit.destination != NOWHERE:
                return False
            any_finished |= unit.finished != 0
    return any_finished


@kernel
def _judge(referee: Referee) -> None:
    state = referee.state
    _land_damage(state)
    for number in range(len(referee.objectives)):
        objective = referee.objectives[number]
        objective.holder = _holder(state, objective)
        if objective.holder >= 0 and (objective.open_to >> objective.holder) & 1:
            state.teams[objective.holder].score += objective.points
    if referee.reason != UNDECIDED:
        return
    sides = standing = 0
    survivor = leader = NOBODY
    top_score, is_scoring = -1, False
    for team in range(len(state.teams)):
        side = state.teams[team]
        sides += side.size > 0
        if side.alive:
            standing, survivor = standing + 1, team
        if side.score >= top_score:
            leader, top_score = team if side.score > top_score else NOBODY, side.score
    for number in range(len(referee.objectives)):
        holder = referee.objectives[number].holder
        is_scoring |= holder >= 0 and (referee.objectives[number].open_to >> holder) & 1 != 0
    if top_score >= referee.score_to_win:
        referee.reason, referee.winner = OBJECTIVE, leader
    elif standing == 0 or (standing == 1 and sides > 1):
        referee.reason, referee.winner = ELIMINATION, survivor
    elif sides == 1 and not is_scoring and _orders_are_done(state):
        referee.reason = ORDERS_DONE
    elif state.tick >= referee.max_ticks:
        referee.reason = TIME


class OutcomeSystem(CompiledSystem):
    def __init__(self, state: State, objectives: Table[Objective], max_ticks: int, score_to_win: int) -> None:
        referee = self.referee = Referee()
        referee.state, referee.objectives, referee.winner = state, objectives, NOBODY
        referee.max_ticks, referee.score_to_win = max_ticks, score_to_win
        super().__init__(_judge, referee)
