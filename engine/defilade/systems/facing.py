"""Where units with cones look. Those with all-round sight just face their last step or shot."""

import numpy as np

from defilade.compiled import helper, inline, kernel
from defilade.compiled.apart import apart
from defilade.ecs.chance import mirror_of
from defilade.ecs.components import NEAREST, NOBODY, NONE
from defilade.ecs.contacts import nearest_enemy
from defilade.ecs.parts import Basics, UnitPart
from defilade.ecs.state import State, cell_of, contact_of, has_cone, has_step, next_cell_of, team_of
from defilade.grid.angles import FULL_CIRCLE, HEADINGS, heading_of, vector_of
from defilade.grid.cover import direction_of
from defilade.grid.moves import NOWHERE, point_of
from defilade.systems.targets import pick_target

ATTENTION = 20  # ticks for which a lost enemy or a noise draws a unit's eye
_HALF_CIRCLE = FULL_CIRCLE // 2
_HEADINGS = np.array(HEADINGS)
_NOTICED_WITHIN = 4  # times the reach of its sight, so twice as far


@inline
def heading_of_unit(state: UnitPart, slot: int) -> int:
    return int(state.vision[slot].heading if has_cone(state, slot) else _HEADINGS[state.position[slot].facing])


@helper
def heading_to_middle(state: Basics, cell: int) -> int:
    """Of the map, to the nearest right angle. A new unit faces that way."""
    x, y = point_of(cell, state.grid)
    across, down = state.grid.width - 1 - 2 * x, state.grid.height - 1 - 2 * y
    return 180 * (across < 0) if abs(across) >= abs(down) else 90 + 180 * (down < 0)


@helper
def heading_to(state: UnitPart, slot: int, cell: int) -> int:
    """NONE for its own cell."""
    x, y = point_of(cell_of(state, slot), state.grid)
    other_x, other_y = point_of(cell, state.grid)
    return NONE if cell == cell_of(state, slot) else heading_of(other_x - x, other_y - y)


@helper
def set_heading(state: UnitPart, slot: int, heading: int) -> None:
    x, y = vector_of(2 * heading)
    state.position[slot].facing = direction_of(x, y)
    if state.has_cones:
        state.vision[slot].heading = heading


@helper
def set_post(state: UnitPart, slot: int, heading: int) -> None:
    if state.has_cones:
        state.vision[slot].post, state.vision[slot].post_at = heading, cell_of(state, slot)


@kernel
def turn_at_once(state: UnitPart, slot: int, heading: int) -> None:
    set_heading(state, slot, heading)
    set_post(state, slot, heading)


@helper
def _cell_of_interest(state: State, slot: int) -> int:
    """Its target, an enemy that it could shoot or has lately known of, a noise, or its next step; else NOWHERE."""
    weapon, team, route = state.weapon[slot], team_of(state, slot), state.route[slot]
    enemy = int(weapon.target)
    if state.teams[team].known:
        if enemy == NOBODY and weapon.reach:
            enemy = pick_target(state, slot, cell_of(state, slot), team, weapon, NEAREST, False)
        if enemy == NOBODY:
            enemy = nearest_enemy(state, slot, _NOTICED_WITHIN * weapon.view_reach)
    if enemy != NOBODY:
        contact = contact_of(state, team, enemy)
        if contact.known and state.tick - contact.noticed_at < ATTENTION:
            return contact.cell
    if state.has_hearing and state.hearing[slot].heard_at > max(state.tick - ATTENTION, 0):
        return state.hearing[slot].cell
    return next_cell_of(state, slot) if has_step(route) else NOWHERE


@apart
def turn_units(state: State) -> None:
    for slot in range(state.slot_count):
        if not (has_cone(state, slot) and state.health[slot].alive):
            continue
        vision = state.vision[slot]
        wanted = int(vision.wanted)
        if wanted == NONE:
            cell = _cell_of_interest(state, slot)
            if cell != NOWHERE:
                wanted = heading_to(state, slot, cell)
            elif cell_of(state, slot) == vision.post_at:
                wanted = vision.post
        gap = 0 if wanted == NONE else (wanted - vision.heading + _HALF_CIRCLE) % FULL_CIRCLE - _HALF_CIRCLE
        if gap == -_HALF_CIRCLE and mirror_of(state.seed, state.identity[slot].serial) & 1:
            gap = _HALF_CIRCLE  # an about-turn goes either way
        set_heading(state, slot, (vision.heading + min(max(gap, -vision.turn), vision.turn)) % FULL_CIRCLE)
