"""Damage lands and objectives score. Once plugins have had their say, the referee judges."""

from defilade.compiled import helper, lowest_bit
from defilade.ecs.components import NEVER, NOBODY
from defilade.ecs.events import DEATH, SCORE, emit, emit_blow, has_room
from defilade.ecs.interrupts import HURT
from defilade.ecs.model import ObjectiveRow
from defilade.ecs.orders import IDLE
from defilade.ecs.parts import OrderParts, UnitPart
from defilade.ecs.schedule import NEEDS_ROOM
from defilade.ecs.state import State, is_neutral, leave_map, team_of
from defilade.grid.moves import NOWHERE
from defilade.systems.system import System

REASONS = ("", "elimination", "objective", "time", "done")
UNDECIDED, ELIMINATION, OBJECTIVE, TIME, ORDERS_DONE, DECLARED = range(len(REASONS) + 1)
CONTESTED = -2
_DEAD_BELOW = 1e-9


@helper
def _land_damage(state: State, slot: int) -> None:
    health, side = state.health[slot], state.teams[team_of(state, slot)]
    damage = min(health.incoming, health.points)
    health.points -= damage
    side.damage_taken += damage
    state.alerts[slot].news |= HURT
    if health.points < _DEAD_BELOW:
        emit_blow(state, DEATH, slot, health.blow_cause, 0.0, health.blow_slot, health.blow_from)
        health.points, health.alive, health.died_at = 0.0, False, state.tick
        state.senses[slot].sees_enemy = False
        side.alive -= 1
        side.lost += 1
        leave_map(state, slot)
    health.incoming = health.blow = 0.0


@helper
def _holder(state: UnitPart, objective: ObjectiveRow) -> int:
    """Of allies who share it, the first that can score there. Neutrals count for nothing."""
    teams = 0
    for y in range(objective.top, objective.top + objective.height):
        for x in range(objective.left, objective.left + objective.width):
            slot = state.occupant[y * state.grid.width + x]
            if slot != NOBODY and not is_neutral(state, slot):
                teams |= 1 << team_of(state, slot)
    if teams == 0:
        return NOBODY
    holder = lowest_bit(teams & objective.open_to or teams)
    return CONTESTED if teams & state.model.relations[holder].foes else holder


@helper
def _is_scoring(state: UnitPart, objective: int) -> bool:
    holder = state.holders[objective]
    return bool(holder >= 0 and (state.model.objectives[objective].open_to >> holder) & 1)


@helper
def settle(state: State) -> int:
    for slot in range(state.cursor, state.slot_count):
        health = state.health[slot]
        if health.incoming:
            if not has_room(state, 1):
                state.cursor = slot
                return NEEDS_ROOM
            _land_damage(state, slot)
        if health.suppression or health.pressure:
            health.suppression = min(max(health.suppression - state.model.recovery, 0.0) + health.pressure, 1.0)
            health.pressure = 0.0
    if not has_room(state, state.objective_count):
        state.cursor = state.slot_count
        return NEEDS_ROOM
    for number in range(state.objective_count):
        objective = state.model.objectives[number]
        holder = state.holders[number] = _holder(state, objective)
        if _is_scoring(state, number) and objective.points:
            state.teams[holder].score += objective.points
            emit(state, SCORE, NOBODY, holder, float(objective.points)).origin = number
    return 0


@helper
def _orders_are_done(state: OrderParts) -> bool:
    """Some behaviour has ended, and every other is standing for good."""
    any_finished = False
    for slot in range(state.slot_count):
        if state.health[slot].alive and not is_neutral(state, slot):
            order, script, brain = state.order[slot], state.script[slot], state.brain[slot]
            can_wake = order.until or script.watch or script.news or brain.pending or brain.look_at != NEVER
            is_busy = not order.traits & IDLE or order.ends_at != NEVER or state.route[slot].destination != NOWHERE
            if can_wake or is_busy or brain.turn != NEVER:
                return False
            any_finished |= order.finished != 0
    return any_finished


@helper
def judge(state: OrderParts) -> None:
    if state.reason != UNDECIDED:
        return
    model = state.model
    sides = standing = 0
    survivor = leader = NOBODY
    top_score, is_scoring = -1, False
    for team in range(state.team_count):
        if model.relations[team].side != team or model.relations[team].is_neutral:
            continue
        allies, spawned, alive, score = model.relations[team].allies, 0, 0, 0
        while allies:
            ally = state.teams[lowest_bit(allies)]
            allies &= allies - 1
            spawned, alive, score = spawned + ally.spawned, alive + ally.alive, score + ally.score
        sides += spawned > 0
        if alive:
            standing, survivor = standing + 1, team
        if score >= top_score:
            leader, top_score = team if score > top_score else NOBODY, score
    for number in range(state.objective_count):
        is_scoring |= _is_scoring(state, number)
    can_end = not state.awaits_fighters and model.elimination != 0
    if top_score >= model.score_to_win:
        state.reason, state.winner = OBJECTIVE, leader
    elif can_end and standing <= 1 and sides > standing:
        state.reason, state.winner = ELIMINATION, survivor
    elif can_end and model.side_count == 1 and not is_scoring and _orders_are_done(state):
        state.reason = ORDERS_DONE
    elif state.tick >= model.max_ticks:
        state.reason = TIME
    state.decided_at = state.tick if state.reason else 0


OUTCOME = System(
    "outcome",
    settle,
    reads="identity position contacts",
    writes="health senses alerts teams holders events occupant presence anyone claim claims claimed route movement",
)
