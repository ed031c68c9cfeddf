"""What an agent can do in a tick."""

import numpy as np

from defilade.compiled import I8, I32, I64, Struct, flat, inline, kernel, window
from defilade.ecs.components import HOLD_FIRE, NEAREST, NOBODY, STEERED, WEAKEST
from defilade.ecs.state import State, cell_of, has_step, nav_of, steps_of
from defilade.grid.angles import COMPASS
from defilade.grid.moves import step_offset
from defilade.systems.combat import choose_shot
from defilade.systems.targets import ANY_TARGET

ACTIONS = ("nothing", *COMPASS, "fire at nearest", "fire at weakest")
ACTION_COUNT = len(ACTIONS)
_FIRST_MOVE, _FIRE_AT_NEAREST, _FIRE_AT_WEAKEST = 1, 9, 10


class Agents(Struct):
    state: State
    slots: I32
    keys: I64
    masks: I8  # as last shown to the agents
    mask_codes: I32  # the same, with a bit an action

    def __init__(self, state: State, slots: I32) -> None:
        self.state, self.slots, self.keys = state, slots, state.identity["key"][slots]
        self.masks = np.zeros((len(slots), ACTION_COUNT), np.int8)
        self.mask_codes = np.zeros(len(slots), np.int32)

    def take_over(self) -> None:
        """Put the agents' units, which have no behaviour yet, under their control."""
        state, slots = self.state, self.slots
        state.order["kind"][slots], state.order["finished"][slots] = STEERED, True
        state.weapon["targeting"][slots] = HOLD_FIRE


@inline
def is_playing(agents: Agents, index: int) -> bool:
    """An agent's unit is alive, and has not given way to another in its slot."""
    slot = int(agents.slots[index])
    return agents.state.health[slot].alive != 0 and agents.state.identity[slot].key == int(agents.keys[index])


@kernel
def update_masks(agents: Agents) -> None:
    state = agents.state
    for index in range(len(agents.slots)):
        slot, mask = agents.slots[index], window(agents.masks, index * ACTION_COUNT, ACTION_COUNT)
        route, weapon, cell, plays = (
            state.route[slot],
            state.weapon[slot],
            cell_of(state, slot),
            is_playing(agents, index),
        )
        if plays and has_step(route) and state.occupant[steps_of(state, slot)[0].cell] != NOBODY:
            route.length = 0  # another has taken the cell
        legal = (
            nav_of(state, slot).grid.moves[cell]
            if plays and state.movement[slot].speed > 0 and not has_step(route)
            else 0
        )
        mask[0] = True
        for direction in range(8):
            is_legal = (legal >> direction) & 1
            is_free = state.occupant[cell + is_legal * step_offset(state.grid.width, direction)] == NOBODY
            mask[_FIRST_MOVE + direction] = is_legal & is_free
        is_ready = plays and weapon.ready_at <= state.tick + 1
        can_fire = is_ready and choose_shot(state, slot, ANY_TARGET, state.tick + 1)[2]
        mask[_FIRE_AT_NEAREST] = mask[_FIRE_AT_WEAKEST] = can_fire
        code = 0
        for action in range(ACTION_COUNT):
            code |= mask[action] << action
        agents.mask_codes[index] = code


@kernel
def apply_actions(agents: Agents, actions: I64) -> int:
    """Returns the index of the first number that is no action, having applied none; else -1."""
    state = agents.state
    for index in range(len(agents.slots)):
        if not 0 <= flat(actions)[index] < ACTION_COUNT:
            return index
    for index in range(len(agents.slots)):
        slot, action = agents.slots[index], flat(actions)[index]
        if not is_playing(agents, index):
            continue
        route, weapon, cell = state.route[slot], state.weapon[slot], cell_of(state, slot)
        weapon.targeting = HOLD_FIRE
        if action < _FIRST_MOVE or not agents.masks[index * ACTION_COUNT + action]:
            continue
        if action >= _FIRE_AT_NEAREST:
            weapon.targeting = NEAREST if action == _FIRE_AT_NEAREST else WEAKEST
        else:
            steps_of(state, slot)[0].cell = cell + step_offset(state.grid.width, action - _FIRST_MOVE)
            route.index, route.length, route.planned_at = 0, 1, state.tick + 1
    return -1
