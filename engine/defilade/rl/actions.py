"""What an agent can do in a tick."""

import numpy as np

from defilade.compiled import I8, I32, I64, Struct, flat, kernel, window
from defilade.ecs.columns import HOLD_FIRE, NEAREST, NEVER, NOBODY, STEERED, WEAKEST
from defilade.ecs.state import State, route_of
from defilade.grid.moves import step_offset
from defilade.systems.crowds import has_step
from defilade.systems.weapons import ANY_TARGET, may_have_target, pick_target
from defilade.tactics.terms import COMPASS

ACTIONS = ("nothing", *COMPASS, "fire at nearest", "fire at weakest")
ACTION_COUNT = len(ACTIONS)
_FIRST_MOVE, _FIRE_AT_NEAREST, _FIRE_AT_WEAKEST = 1, 9, 10


class Agents(Struct):
    state: State
    rows: I32
    masks: I8  # as last shown to the agents
    mask_codes: I32  # the same, with a bit an action

    def __init__(self, state: State, rows: I32) -> None:
        self.state, self.rows = state, rows
        self.masks = np.zeros((len(rows), ACTION_COUNT), np.int8)
        self.mask_codes = np.zeros(len(rows), np.int32)
        state.teams["heat_weight"][state.units["team"][rows]] = 0  # agents plan no paths, so spare the upkeep of costs
        for field, value in {"order": STEERED, "ends_at": NEVER, "finished": True, "targeting": HOLD_FIRE}.items():
            state.units[field][rows] = value


@kernel
def update_masks(agents: Agents) -> None:
    state = agents.state
    for index in range(len(agents.rows)):
        row, mask = agents.rows[index], window(agents.masks, index * ACTION_COUNT, ACTION_COUNT)
        unit = state.units[row]
        kind = state.kinds[unit.kind]
        if has_step(unit) and state.occupant[route_of(state, row)[0].cell] != NOBODY:
            unit.route_length = 0  # another has taken the cell
        legal = state.grid.moves[unit.cell] if unit.alive and kind.speed > 0 and not has_step(unit) else 0
        mask[0] = True
        for direction in range(8):
            is_legal = (legal >> direction) & 1
            is_free = state.occupant[unit.cell + is_legal * step_offset(state.grid.width, direction)] == NOBODY
            mask[_FIRST_MOVE + direction] = is_legal & is_free
        is_ready = unit.alive != 0 and unit.ready_at <= state.tick + 1 and may_have_target(state, unit, kind)
        can_fire = is_ready and pick_target(state, row, unit.cell, unit.team, kind, ANY_TARGET) != NOBODY
        mask[_FIRE_AT_NEAREST] = mask[_FIRE_AT_WEAKEST] = can_fire
        code = 0
        for action in range(ACTION_COUNT):
            code |= mask[action] << action
        agents.mask_codes[index] = code


@kernel
def apply_actions(agents: Agents, actions: I64) -> int:
    """Returns the index of the first number that is no action, having applied none; else -1."""
    state = agents.state
    for index in range(len(agents.rows)):
        if not 0 <= flat(actions)[index] < ACTION_COUNT:
            return index
    for index in range(len(agents.rows)):
        row, action = agents.rows[index], flat(actions)[index]
        unit = state.units[row]
        unit.targeting = HOLD_FIRE
        if action < _FIRST_MOVE or not agents.masks[index * ACTION_COUNT + action]:
            continue
        if action >= _FIRE_AT_NEAREST:
            unit.targeting = NEAREST if action == _FIRE_AT_NEAREST else WEAKEST
        else:
            route_of(state, row)[0].cell = unit.cell + step_offset(state.grid.width, action - _FIRST_MOVE)
            unit.route_index, unit.route_length, unit.planned_at = 0, 1, state.tick + 1
    return -1
