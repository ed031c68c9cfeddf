"""Units that agents steer from outside the tick: what one can be told to do, and doing it.

Any verb is safe for any unit at any time.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NoReturn

import numpy as np

from defilade.behaviours.roster import Roster
from defilade.behaviours.views import Unit
from defilade.compiled import I32, U8, helper, inline, kernel
from defilade.ecs.components import FOREVER, HOLD_FIRE, NEAREST, NEVER, NOBODY, NONE, PRESENT, WEAKEST
from defilade.ecs.orders import SHOOTS_QUARRY, WAIT, OrderCode
from defilade.ecs.parts import Basics, BehaviourPart, KnowledgePart, OrderParts, RoutePart
from defilade.ecs.state import (
    State,
    cell_of,
    contact_of,
    extent_of,
    halt,
    has_step,
    is_foe,
    is_friend,
    is_watched,
    nav_of,
    next_cell_of,
    now,
    occupant_of,
    steps_of,
    team_of,
    team_sees_unit,
)
from defilade.errors import DefiladeError
from defilade.grid.angles import COMPASS
from defilade.grid.moves import NOWHERE, STRAIGHT, point_of, step_length, step_offset, step_x, step_y
from defilade.orders import queries
from defilade.orders.advance import ADVANCE
from defilade.orders.attack import ATTACK
from defilade.orders.hunt import HUNT
from defilade.orders.move import MOVE
from defilade.orders.open_door import OPEN_DOOR
from defilade.orders.steered import STEERED
from defilade.orders.use import USE as USE_WEAPON
from defilade.systems.detection import has_in_view
from defilade.systems.orders import give_order, plain_order
from defilade.tactics.candidates import AT_GOAL

# STEP and GO are each the first of eight, by direction. Those after SHOOT are orders, which the engine carries out.
CARRY_ON, IDLE, FIRE_AT_NEAREST, FIRE_AT_WEAKEST, STEP = range(5)
SHOOT, CHASE, STAND, PRESS_ON, SEEK, GO_HOME, GO = range(STEP + 8, STEP + 15)
OPEN, USE = GO + 8, GO + 9  # their targets are a cell; and a weapon's number, below a slot
WEAPON_BITS = 7
VERB_NAMES = (
    "carry on", "idle", "fire at nearest", "fire at weakest", *(f"step {way}" for way in COMPASS),
    "shoot", "chase", "stand", "press on", "seek", "go home", *(f"go {way}" for way in COMPASS), "open", "use",
)  # fmt: skip
_ADVANCE, _ATTACK, _HUNT, _MOVE = ADVANCE.id, ATTACK.id, HUNT.id, MOVE.id
_OPEN_DOOR, _USE = OPEN_DOOR.id, USE_WEAPON.id
_STEERED, _STEERED_TRAITS = STEERED.id, STEERED.traits
STRIDE = 5  # cells that GO sends a unit, along each axis
_THINK_EVERY = 20
# As its Brain's next look, this marks a steered unit. Any behaviour or order from elsewhere wipes it out, and while
# it is there the referee does not take the unit's work to be over.
_WHEN_TOLD = NEVER - 1


class Pilot(ABC):
    """A behaviour that steers all of a team's units that have it at once, between ticks."""

    is_immutable: ClassVar[bool] = True
    defilade_behaviour: ClassVar[dict[str, Any]] = {"needs_goal": False, "per_type": False}
    every: int  # ticks
    sees_through_fog: bool
    is_lone: bool  # its units may shoot only what each sees itself

    def __call__(self, unit: Unit) -> NoReturn:
        raise DefiladeError("a policy cannot be run from within another behaviour; name it as the squad's behaviour")

    @abstractmethod
    def try_on(self, units: int) -> None:
        """Raise what it would for a team of so many."""

    @abstractmethod
    def steer(self, roster: Roster, keys: list[int]) -> None:
        """`keys` are in order, and those of the dead are among them."""


def take_over(state: State, slots: Sequence[int] | np.ndarray[Any, Any], are_lone: bool) -> None:
    """Leave units that have no behaviour to be steered. They stand, and hold their fire."""
    order, state.senses["is_lone"][slots] = state.order, are_lone
    order["kind"][slots], order["traits"][slots] = _STEERED, _STEERED_TRAITS
    order["finished"][slots], order["given_at"][slots] = True, state.now
    state.weapon["targeting"][slots], state.brain["look_at"][slots] = HOLD_FIRE, _WHEN_TOLD


def is_steered(state: State, slot: int) -> bool:
    return bool(state.columns.brain.look_at[slot] == _WHEN_TOLD)


def plan_for_orders(roster: Roster) -> int:
    return roster.registry.plan(queries.FIRING_POSITION)


@inline
def awaits_agent(state: BehaviourPart, slot: int) -> bool:
    return state.health[slot].alive != 0 and state.brain[slot].look_at == _WHEN_TOLD


@inline
def is_in_sight(state: KnowledgePart, team: int, slot: int) -> bool:
    """Whether a team knows where a unit is now. Units move after they are seen, so one may since have slipped away."""
    cell = cell_of(state, slot)
    if not is_watched(state, team, slot):
        return is_friend(state, team, slot) or team_sees_unit(state, team, slot)
    contact = contact_of(state, team, slot)
    is_seen = contact.known != 0 and contact.seen_at == state.tick
    return is_seen and (cell == contact.cell or team_sees_unit(state, team, slot))


@inline
def sees_unit_itself(state: KnowledgePart, slot: int, other: int) -> bool:
    return has_in_view(state, slot, other) and is_in_sight(state, team_of(state, slot), other)


@inline
def is_stepping(state: OrderParts, slot: int) -> bool:
    """A step that it was told to take is under way, and it has neither seen nor run into another unit in the cell."""
    route = state.route[slot]
    if not has_step(route) or state.order[slot].kind != _STEERED:
        return False
    other = occupant_of(state, next_cell_of(state, slot), extent_of(state, slot), slot)
    return other == NOBODY or not (state.movement[slot].waited or is_in_sight(state, team_of(state, slot), other))


@helper
def stride_from(state: Basics, cell: int, direction: int) -> int:
    grid, (x, y) = state.grid, point_of(cell, state.grid)
    x, y = x + STRIDE * step_x(direction), y + STRIDE * step_y(direction)
    return min(max(y, 0), grid.height - 1) * grid.width + min(max(x, 0), grid.width - 1)


@helper
def _stop(state: RoutePart, slot: int) -> None:
    halt(state, slot)
    state.route[slot].index = state.route[slot].length = 0


@inline
def _step(state: RoutePart, slot: int, direction: int, ticks: int) -> None:
    """One cell, or as many in a line as it can cross in `ticks`, at one a tick."""
    route, steps, cell = state.route[slot], steps_of(state, slot), cell_of(state, slot)
    moves, offset, count = nav_of(state, slot).grid.moves, step_offset(state.grid.width, direction), 1
    if ticks > 1:
        cells = int(ticks * state.movement[slot].speed / step_length(state.grid, direction >= STRAIGHT))
        count = max(min(cells, ticks, state.route_room), 1)
    route.index, route.length, route.planned_at = 0, 0, now(state)
    while route.length < count and (moves[cell] >> direction) & 1:
        cell += offset
        steps[route.length].cell, steps[route.length].cost = cell, 0
        route.length += 1


@inline
def _is_target(state: KnowledgePart, slot: int, target: int) -> bool:
    return 0 <= target < state.slot_count and is_foe(state, team_of(state, slot), target)


@helper
def _order(state: State, slot: int, verb: int, target: int, plan: int) -> None:
    order, here = state.order[slot], cell_of(state, slot)
    kind, goal, quarry = _MOVE, AT_GOAL, NOBODY
    if verb == CHASE:
        if not _is_target(state, slot, target):
            return
        kind, quarry = _ATTACK, target
    elif verb == STAND:
        kind, goal = WAIT, NOWHERE
    elif verb <= SEEK:
        kind = _ADVANCE if verb == PRESS_ON else _HUNT
    else:
        goal = state.identity[slot].home if verb == GO_HOME else stride_from(state, here, verb - GO)
    if order.kind != kind or (kind == _ATTACK and order.quarry != quarry) or (kind == _MOVE and order.goal != goal):
        plan = NONE if kind in (WAIT, _MOVE) else plan
        state.pursuit[slot].quarry = state.pursuit[slot].resumes_at = 0  # an earlier chase has no say in this one
        give_order(state, slot, plain_order(kind, goal, quarry, plan, _THINK_EVERY, FOREVER))


@helper
def _use(state: State, slot: int, verb: int, target: int) -> None:
    order, kind, goal, quarry, weapon = state.order[slot], _OPEN_DOOR, target, NOBODY, 0
    if verb == USE:
        kind, goal, quarry, weapon = _USE, NOWHERE, target >> WEAPON_BITS, target & (1 << WEAPON_BITS) - 1
    is_known = 0 <= goal < state.cells if verb == OPEN else 0 <= quarry < state.slot_count
    is_known = is_known and weapon < state.model.weapon_name_count
    is_new = order.kind != kind or order.goal != goal or order.quarry != quarry or order.argument_0 != weapon
    if is_known and is_new and (verb == OPEN or state.identity[quarry].status == PRESENT):
        _stop(state, slot)
        give_order(state, slot, OrderCode(kind, goal, quarry, NONE, 0, FOREVER, 0, HOLD_FIRE, 0, weapon, 0, 0))


@inline
def steer(state: State, slot: int, verb: int, target: int, ticks: int, plan: int) -> None:
    """Tell a unit what to do for the next `ticks`. There must be room for one event."""
    if verb == CARRY_ON or not awaits_agent(state, slot):
        return
    if verb >= OPEN:
        _use(state, slot, verb, target)
        return
    if verb > SHOOT:
        _order(state, slot, verb, target, plan)
        return
    order, is_aimed = state.order[slot], verb == SHOOT and _is_target(state, slot, target)
    if order.kind != _STEERED or is_aimed or state.route[slot].destination != NOWHERE:  # as after a nudge
        _stop(state, slot)
        order.plan, order.given_at = NONE, order.given_at if order.kind == _STEERED else now(state)
    order.kind, order.traits = _STEERED, _STEERED_TRAITS | SHOOTS_QUARRY * is_aimed
    order.quarry = target if is_aimed else NOBODY
    state.weapon[slot].targeting = (
        NEAREST if verb == FIRE_AT_NEAREST or is_aimed else WEAKEST if verb == FIRE_AT_WEAKEST else HOLD_FIRE
    )
    if not is_stepping(state, slot):
        state.route[slot].index = state.route[slot].length = 0
        if STEP <= verb < SHOOT:
            _step(state, slot, verb - STEP, ticks)


@kernel
def _steer_slots(state: State, verbs: U8, targets: I32, ticks: int, plan: int) -> None:
    for slot in range(len(verbs)):
        steer(state, slot, verbs[slot], targets[slot], ticks, plan)


def steer_slots(roster: Roster, verbs: bytes, targets: bytes, ticks: int) -> None:
    """Carry out a `Steer` command."""
    state, count = roster.state, len(verbs)
    if count > state.slot_count or max(verbs, default=0) >= len(VERB_NAMES) or len(targets) not in (0, 4 * count):
        raise DefiladeError("these are not actions for this battle's units")
    enemies = np.frombuffer(targets, "<i4").astype(np.int32) if targets else np.full(count, NOBODY, np.int32)
    state.make_room("event_count", count)
    plan = plan_for_orders(roster)
    _steer_slots(state.attached(), np.frombuffer(verbs, np.uint8).copy(), enemies, ticks, plan)
