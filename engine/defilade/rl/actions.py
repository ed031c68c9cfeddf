"""Agents, the actions that are open to them, and carrying those out."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from defilade.battle.steering import (
    FIRE_AT_NEAREST,
    GO,
    GO_HOME,
    PRESS_ON,
    SEEK,
    SHOOT,
    STAND,
    STEP,
    awaits_agent,
    is_in_sight,
    is_stepping,
    sees_unit_itself,
    steer,
    stride_from,
)
from defilade.compiled import I8, I32, I64, U8, Struct, direct, helper, inline, kernel, lowest_bit, window
from defilade.ecs.arms import can_hit, loaded_at
from defilade.ecs.components import NOBODY, UNSEEN
from defilade.ecs.parts import AimingParts, CombatParts, KnowledgePart, OrderParts
from defilade.ecs.state import (
    State,
    cell_of,
    contact_of,
    extent_of,
    is_foe,
    is_watched,
    nav_of,
    occupant_of,
    team_of,
    team_sees_unit,
)
from defilade.errors import DefiladeError
from defilade.grid.checks import as_numbers
from defilade.grid.footprints import squared_gap
from defilade.grid.moves import NOWHERE, mirrored, mirrored_set, step_offset
from defilade.rl.interface import Interface
from defilade.rl.setting import Setting
from defilade.rl.uses import target_of_use
from defilade.systems.actions import has_shot_from
from defilade.systems.combat import choose_shot
from defilade.systems.crowds import empty_moves
from defilade.systems.perception import fetch_views_after
from defilade.systems.targets import ANY_TARGET, may_have_target

_GOING = 255 << 1
_FIRST_OTHER = 9  # in every kind of actions, the eight after "nothing" go somewhere


class Agents(Struct):
    """Some of one battle's units, with those of a team together."""

    state: State
    interface: Interface
    setting: Setting
    slots: I32
    keys: I64
    plan: int  # of their orders' query
    # As last shown to them:
    masks: I64  # with a bit an action
    enemies: I32  # the slot in each row of enemies, or NOBODY
    # By slot, what they were last told to do.
    verbs: U8
    targets: I32

    def __init__(self, setting: Setting, slots: I32, keys: I64) -> None:
        self.setting, interface = setting, setting.interface
        self.interface, self.slots, self.keys, self.masks = interface, slots, keys, np.zeros(len(slots), np.int64)
        self.enemies = np.full((len(slots), interface.enemy_rows), NOBODY, np.int32)
        self.verbs, self.targets = np.zeros(slots.max() + 1, np.uint8), np.zeros(slots.max() + 1, np.int32)


@inline
def is_playing(agents: Agents, index: int) -> bool:
    """An agent's unit is alive, whoever gives it orders. One that was revived counts only if it is steered again."""
    state, slot = agents.state, int(agents.slots[index])
    health = state.health[slot]
    is_alive = health.alive != 0 and (health.died_at == 0 or awaits_agent(state, slot))
    return is_alive and state.identity[slot].key == int(agents.keys[index])


@inline
def _is_in_control(agents: Agents, index: int) -> bool:
    """Nothing else has given its unit an order or a behaviour."""
    slot = int(agents.slots[index])
    return awaits_agent(agents.state, slot) and agents.state.identity[slot].key == int(agents.keys[index])


@inline
def is_shown(state: KnowledgePart, interface: Interface, agent: int, slot: int) -> bool:
    """Whether an agent's observations give away where a unit stands, as its masks then may."""
    team = team_of(state, agent)
    if not interface.fog:
        return True
    if interface.is_lone:
        return sees_unit_itself(state, agent, slot)
    if interface.has_entities or state.model.has_detection or not is_watched(state, team, slot):
        return is_in_sight(state, team, slot)
    return team_sees_unit(state, team, slot)


@inline
def _free_steps(state: OrderParts, interface: Interface, slot: int) -> int:
    """A bit for each direction. A cell whose unit is hidden looks empty."""
    if state.movement[slot].speed <= 0 or is_stepping(state, slot):
        return 0
    here, free = cell_of(state, slot), empty_moves(state, slot)
    taken = nav_of(state, slot).grid.moves[here] & ~free if interface.fog else 0
    while taken:
        direction = lowest_bit(taken)
        taken &= taken - 1
        other = occupant_of(state, here + step_offset(state.grid.width, direction), extent_of(state, slot), slot)
        free |= (not is_shown(state, interface, slot, other)) << direction
    return free


@helper
def _open_orders(agents: Agents, slot: int) -> int:
    state, verbs, mask = agents.state, agents.interface.verbs, 0
    can_move, here = state.movement[slot].speed > 0, cell_of(state, slot)
    for action in range(1, agents.interface.first_attack):
        verb = verbs[action]
        is_open = verb == STAND or (can_move and verb == SEEK)
        is_open |= can_move and verb == PRESS_ON and state.identity[slot].goal != NOWHERE
        is_open |= can_move and verb == GO_HOME and state.identity[slot].home != here
        is_open |= can_move and verb >= GO and stride_from(state, here, verb - GO) != here
        mask |= is_open << action
    return mask


@inline
def _has_shot_at(state: AimingParts, slot: int, enemy: int) -> bool:
    weapon, here, there = state.weapon[slot], cell_of(state, slot), cell_of(state, enemy)
    extent, needs_line = extent_of(state, enemy), not weapon.indirect
    if squared_gap(state.grid, here, extent_of(state, slot), there, extent) > weapon.reach:
        return False
    if not (is_in_sight(state, team_of(state, slot), enemy) and can_hit(state, weapon, enemy)):
        return False
    # From its own cell, whose view is cached, as lines are the same both ways.
    return has_shot_from(
        state, enemy, there, here, extent_of(state, slot), weapon.least_reach, weapon.reach, needs_line
    )


@helper
def _open_attacks(agents: Agents, index: int, last_tick: int) -> int:
    """A bit for each row of enemies."""
    state, interface, slot, mask = agents.state, agents.interface, agents.slots[index], 0
    weapon, team, needs_shot = (
        state.weapon[slot],
        team_of(state, slot),
        interface.verbs[interface.first_attack] == SHOOT,
    )
    if not weapon.reach or (needs_shot and max(weapon.ready_at, loaded_at(weapon)) > last_tick):
        return 0
    for row in range(interface.enemy_rows):
        enemy = agents.enemies[index * interface.enemy_rows + row]
        if enemy != NOBODY and contact_of(state, team, enemy).known and is_foe(state, team, enemy):
            mask |= (not needs_shot or _has_shot_at(state, slot, enemy)) << row
    return mask


@inline
def _can_fire(state: CombatParts, slot: int, last_tick: int) -> bool:
    weapon = state.weapon[slot]
    if weapon.ready_at > last_tick or not (state.spare_count or may_have_target(state, slot, weapon)):
        return False
    team, hidden = team_of(state, slot), 0
    _, target, is_loaded = choose_shot(state, slot, ANY_TARGET, last_tick)
    # A target that has slipped out of sight since the team looked must not count, so ask again without it.
    while is_loaded and not is_in_sight(state, team, target):
        contact_of(state, team, target).seen_at, state.nearby[hidden] = UNSEEN, target
        hidden += 1
        _, target, is_loaded = choose_shot(state, slot, ANY_TARGET, last_tick)
    for number in range(hidden):
        contact_of(state, team, state.nearby[number]).seen_at = state.tick
    return is_loaded


@helper
def update_masks(agents: Agents, masks: I8) -> None:
    """Fill [agent, action]. Their rows of enemies must be up to date."""
    state, interface = agents.state, agents.interface
    count, last_tick = len(interface.verbs), state.tick + interface.frame_skip
    for index in range(len(agents.slots)):
        slot, mask = agents.slots[index], 1
        fetch_views_after(state, slot)
        if _is_in_control(agents, index):
            takes_steps = interface.verbs[1] == STEP
            mask |= _free_steps(state, interface, slot) << 1 if takes_steps else _open_orders(agents, slot)
            if interface.first_attack < interface.first_use:
                mask |= _open_attacks(agents, index, last_tick) << interface.first_attack
            elif interface.verbs[_FIRST_OTHER] == FIRE_AT_NEAREST:
                mask |= 3 * _can_fire(state, slot, last_tick) << _FIRST_OTHER
            for action in range(interface.first_use, count):
                mask |= (target_of_use(state, agents.setting, slot, action, last_tick) != NOBODY) << action
            if agents.setting.flips[team_of(state, slot)]:
                mask = mask & ~_GOING | mirrored_set(mask >> 1 & 255, agents.setting.flips[team_of(state, slot)]) << 1
        agents.masks[index] = mask
        row = window(masks, index * count, count)
        for action in range(_FIRST_OTHER):  # a fixed length, which is unrolled
            row[action] = (mask >> action) & 1
        for action in range(_FIRST_OTHER, count):
            row[action] = (mask >> action) & 1


@helper
def apply_actions(agents: Agents, actions: I64) -> None:
    """One that the mask rules out counts as the first. There must be room for an event for each agent."""
    state, interface = agents.state, agents.interface
    for index in range(len(agents.slots)):
        slot, action, target = agents.slots[index], actions[index], NOBODY
        action *= (agents.masks[index] >> action) & 1
        is_in_control = _is_in_control(agents, index)
        if action >= interface.first_use and is_in_control:
            target = target_of_use(state, agents.setting, slot, action, state.tick + interface.frame_skip)
        elif interface.first_use > action >= interface.first_attack:
            target = agents.enemies[index * interface.enemy_rows + action - interface.first_attack]
        elif 0 < action < _FIRST_OTHER:
            action = 1 + mirrored(action - 1, agents.setting.flips[team_of(state, slot)])
        verb = interface.verbs[action] * is_in_control
        agents.verbs[slot], agents.targets[slot] = verb, target
        steer(state, slot, verb, target, interface.frame_skip, agents.plan)


@kernel
def act(agents: Agents, actions: I64) -> None:
    apply_actions(agents, actions)


@kernel
def _first_stray(actions: I64, count: int) -> int:
    for place in range(len(actions)):
        if not 0 <= actions[place] < count:
            return place
    return -1


def copy_actions(actions: ArrayLike, into: I64, count: int, owner_of: Callable[[int], str]) -> None:
    """Check a caller's actions. `owner_of` names the agent at a place in the flattened array."""
    numbers = actions if type(actions) is np.ndarray else as_numbers(actions, "actions")
    if numbers.shape != into.shape or numbers.dtype.kind not in "iu":
        wanted = "×".join(map(str, into.shape))
        raise DefiladeError(f"actions must be {wanted} whole numbers, not {numbers.dtype} of shape {numbers.shape}")
    into[...] = numbers
    every = into.ravel()
    if (place := direct(_first_stray)(every, count)) >= 0:
        raise DefiladeError(f"{numbers.flat[place]}, for {owner_of(place)}, is no action; they are 0 to {count - 1}")
