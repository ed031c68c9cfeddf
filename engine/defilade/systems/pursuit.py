"""Fighting one enemy: taking a position against it, closing with it, and giving up a chase that gets nowhere."""

import math

from defilade.compiled import helper, inline
from defilade.ecs.arms import loaded_at
from defilade.ecs.chance import EXPLORE, STAGGER, draw, key_for
from defilade.ecs.components import HOLD_FIRE, NEVER, NOBODY, NONE
from defilade.ecs.contacts import best_quarry, can_get_shot
from defilade.ecs.interrupts import ENEMY_SEEN
from defilade.ecs.orders import FIGHTS_ON_THE_WAY, SEARCHES
from defilade.ecs.parts import (
    AimingParts,
    ArmsPart,
    BehaviourPart,
    CombatParts,
    DecisionParts,
    KnowledgePart,
    OrderParts,
    RoutePart,
)
from defilade.ecs.rules import useful_reach
from defilade.ecs.state import (
    cell_of,
    contact_of,
    danger_to,
    extent_of,
    has_cone,
    has_step,
    head_for,
    is_free_for,
    lacks_layers,
    nav_of,
    set_claim,
    side_of,
    team_of,
    team_sees,
)
from defilade.grid.footprints import squared_gap
from defilade.grid.moves import NOWHERE, can_reach, squared_distance
from defilade.systems.actions import BESIDE, has_shot_from
from defilade.systems.budget import unit_has_turn
from defilade.systems.coverage import reopen
from defilade.systems.destinations import nearest_reachable, place_in_range
from defilade.systems.facing import heading_to
from defilade.tactics.scoring import FINALISTS, choose

_ENGAGE_BEYOND_SIGHT = 3
_HARMFUL = 0.5  # damage a tick
# Times, in the unit's own steps.
_GRACE = 6  # for which a position query may keep it from a shot
_PATIENCE = 32  # for a chase that gains no ground; half that for a unit that has a goal to go to
_BREAK = 24  # that it takes from a chase, on average
_ANOTHER_CHASE = 8  # without a quarry, after which its patience is whole again


@inline
def _means_to_fire(state: ArmsPart, slot: int) -> bool:
    return state.weapon[slot].reach > 0 and state.weapon[slot].targeting != HOLD_FIRE


@inline
def _steps_since(state: ArmsPart, slot: int, tick: int) -> float:
    """Or since it could last have aimed and fired again, if that is later."""
    weapon = state.weapon[slot]
    since = max(tick, weapon.ready_at + weapon.aim, loaded_at(weapon))
    return (state.tick - since) / state.movement[slot].step_ticks


@helper
def _shot_needed(state: AimingParts, slot: int, enemy: int) -> tuple[int, bool]:
    """The reach to get within, and whether it needs a line. With no friend to spot for it, it must see the enemy."""
    weapon, senses = state.weapon[slot], state.senses[slot]
    is_spotted = contact_of(state, team_of(state, slot), enemy).seen_at == state.tick and not senses.sees_enemy
    if is_spotted or senses.reach < weapon.least_reach:
        return useful_reach(state, slot, enemy), not weapon.indirect
    return min(useful_reach(state, slot, enemy), senses.reach), True


@helper
def _has_shot(state: AimingParts, slot: int, cell: int, enemy: int) -> bool:
    target, (reach, needs_line) = contact_of(state, team_of(state, slot), enemy).cell, _shot_needed(state, slot, enemy)
    return has_shot_from(
        state, slot, cell, target, extent_of(state, enemy), state.weapon[slot].least_reach, reach, needs_line
    )


@inline
def _go(state: RoutePart, slot: int, cell: int) -> None:
    set_claim(state, slot, cell)
    state.claim[slot].is_chosen = True
    head_for(state, slot, cell)


@inline
def _ask_query(state: DecisionParts, slot: int, target: int) -> int:
    return choose(state, slot, state.order[slot].plan, target, state.order[slot].goal, FINALISTS)


@helper
def take_position(state: DecisionParts, slot: int, target: int) -> bool:
    """Go to the cell that its order's query picks. False if there is none."""
    cell = _ask_query(state, slot, target)
    if cell != NOWHERE:
        _go(state, slot, cell)
    return cell != NOWHERE


@helper
def _take_firing_position(state: DecisionParts, slot: int, enemy: int, needs_shot: bool) -> bool:
    """A query picks the best cell nearby, however bad. Closing in beats one in a hazard, as a route goes round."""
    cell = _ask_query(state, slot, enemy)
    danger = danger_to(state, slot)
    if cell == NOWHERE or danger[cell] > max(danger[cell_of(state, slot)], _HARMFUL):
        return False
    if needs_shot and not _has_shot(state, slot, cell, enemy):
        return False
    _go(state, slot, cell)
    return True


@helper
def _lose_trail(state: KnowledgePart, slot: int, enemy: int) -> None:
    contact = contact_of(state, team_of(state, slot), enemy)
    contact.known = False
    reopen(state, side_of(state, slot), contact.cell)


@helper
def _go_for_shot(state: DecisionParts, slot: int, enemy: int) -> bool:
    """Walk to the nearest free cell that has a shot, however far that is. False if there is none."""
    pursuit, weapon, team = state.pursuit[slot], state.weapon[slot], team_of(state, slot)
    contact = contact_of(state, team, enemy)
    if pursuit.place == NOWHERE:
        reach, needs_line = _shot_needed(state, slot, enemy)
        if not can_get_shot(state, slot, enemy, reach, needs_line):  # which saves a walk of the whole map
            reach, needs_line = useful_reach(state, slot, enemy), not weapon.indirect
            if contact.seen_at != state.tick or not can_get_shot(state, slot, enemy, reach, needs_line):
                return False
        pursuit.place = place_in_range(
            state, slot, contact.cell, extent_of(state, enemy), weapon.least_reach, reach, needs_line
        )
        if pursuit.place == NOWHERE:
            return False
    _go(state, slot, pursuit.place)
    pursuit.lead = pursuit.place
    if pursuit.place == cell_of(state, slot) and contact.seen_at != state.tick:
        if team_sees(state, team, contact.cell):
            _lose_trail(state, slot, enemy)
        elif has_cone(state, slot):
            state.vision[slot].wanted = heading_to(state, slot, contact.cell)
    return True


@helper
def walk_at(state: DecisionParts, slot: int, enemy: int) -> None:
    contact, here, grid = contact_of(state, team_of(state, slot), enemy), cell_of(state, slot), state.grid
    spot, destination = (
        nearest_reachable(state, slot, contact.cell, state.context.scratch),
        state.route[slot].destination,
    )
    if contact.seen_at != state.tick and squared_gap(grid, here, extent_of(state, slot), spot, 0) <= BESIDE:
        _lose_trail(state, slot, enemy)
    set_claim(state, slot, NOWHERE)
    state.pursuit[slot].lead = spot
    # A small shift in a distant enemy is not worth a new path.
    distance = squared_distance(here, contact.cell, grid)
    if destination == NOWHERE or 16 * squared_distance(destination, spot, grid) > distance:
        head_for(state, slot, spot)


@helper
def _give_up(state: BehaviourPart, slot: int) -> None:
    """The length of the break is by lot, so that hunters come back at different times and from different sides."""
    pursuit = state.pursuit[slot]
    dice = draw(key_for(state.seed, EXPLORE, state.tick, state.identity[slot].serial), -1)
    pursuit.resumes_at = min(state.tick + int((0.5 + dice) * _BREAK * state.movement[slot].step_ticks), NEVER)
    pursuit.shunned, pursuit.quarry, pursuit.place, pursuit.lead = pursuit.quarry, 0, NOWHERE, NOWHERE


@helper
def _gets_nowhere(state: OrderParts, slot: int, enemy: int) -> bool:
    """Keep the books of a chase, which outlast the order. A shot is progress, and so is the shortest route yet."""
    pursuit, route, key = state.pursuit[slot], state.route[slot], state.identity[enemy].key
    if pursuit.quarry == 0 or state.tick - pursuit.chased_at > (
        _ANOTHER_CHASE * state.movement[slot].step_ticks + 2 * state.order[slot].think_every
    ):
        pursuit.began_at = pursuit.gained_at = state.tick
        pursuit.quarry = 0
    if pursuit.quarry != key or state.weapon[slot].ready_at > pursuit.chased_at:
        pursuit.quarry, pursuit.least_steps = key, NEVER
    elif has_step(route) and route.length - route.index < pursuit.least_steps:
        if pursuit.least_steps != NEVER:
            pursuit.gained_at = state.tick
        pursuit.least_steps = route.length - route.index
    pursuit.chased_at = state.tick
    patience = _PATIENCE // 2 if state.order[slot].traits & FIGHTS_ON_THE_WAY else _PATIENCE
    return _means_to_fire(state, slot) and _steps_since(state, slot, pursuit.gained_at) > patience


@helper
def _engage(state: DecisionParts, slot: int) -> bool:
    """Take a firing position against its quarry, or else close with it. False if it cannot, or has given up."""
    order, pursuit, weapon, team = state.order[slot], state.pursuit[slot], state.weapon[slot], team_of(state, slot)
    enemy, grid, here = int(order.quarry), nav_of(state, slot).grid, cell_of(state, slot)
    if _gets_nowhere(state, slot, enemy):
        _give_up(state, slot)
        return False
    contact, is_armed = contact_of(state, team, enemy), _means_to_fire(state, slot)
    distance = squared_gap(grid, here, extent_of(state, slot), contact.cell, extent_of(state, enemy))
    is_seen = contact.seen_at == state.tick
    is_overdue = is_armed and _steps_since(state, slot, pursuit.began_at) > _GRACE
    place = pursuit.place
    if place != NOWHERE and not (
        is_armed
        and (place != here or not is_seen)
        and weapon.target == NOBODY
        and is_free_for(state, slot, place)
        and can_reach(grid, here, place)
        and _has_shot(state, slot, place, enemy)
    ):
        pursuit.place = NOWHERE
    worth_asking = weapon.range + state.plans[order.plan].radius
    if pursuit.place == NOWHERE and is_seen and distance <= worth_asking * worth_asking:
        pursuit.lead = contact.cell
        if _take_firing_position(state, slot, enemy, is_overdue):
            return True
    is_cut_off = not can_reach(grid, here, contact.cell)
    # Walking at an enemy brings a shot, and is cheaper to work out, unless one of these is so.
    is_too_near = distance < weapon.least_reach or (is_overdue and is_seen and distance <= BESIDE)
    if is_armed and (is_cut_off or is_too_near or pursuit.place != NOWHERE) and _go_for_shot(state, slot, enemy):
        return True
    if is_cut_off and (order.traits & FIGHTS_ON_THE_WAY or (is_armed and order.traits & SEARCHES)):
        return False
    walk_at(state, slot, enemy)
    # An attack goes as near as it can before it fails, as the way may open or the enemy come out.
    return not (is_cut_off and is_overdue and is_seen and state.route[slot].destination == NOWHERE)


@helper
def fight_quarry(state: DecisionParts, slot: int) -> bool:
    """False if it has no quarry, or has now dropped it."""
    order = state.order[slot]
    if state.has_cones:
        state.vision[slot].wanted = NONE
    if order.quarry == NOBODY or not _engage(state, slot):
        order.quarry = NOBODY
        return False
    order.crowded = False
    return True


@helper
def choose_quarry_nearby(state: OrderParts, slot: int) -> None:
    """For a unit that fights on its way to a goal."""
    order, weapon, last = state.order[slot], state.weapon[slot], int(state.order[slot].quarry)
    near = math.sqrt(weapon.view_reach) + _ENGAGE_BEYOND_SIGHT
    order.quarry = best_quarry(state, slot, int(near * near)) if weapon.reach else NOBODY
    if order.quarry == NOBODY and last != NOBODY:
        contact, pursuit = contact_of(state, team_of(state, slot), last), state.pursuit[slot]
        is_far = squared_distance(cell_of(state, slot), contact.cell, state.grid) > 4 * BESIDE
        # The way to it led out of touch. Without a break, the way to the goal would lead back to it, for ever.
        if is_far and not contact.killed and _steps_since(state, slot, pursuit.began_at) > _GRACE:
            _give_up(state, slot)


@inline
def _has_run_out_of_way(state: RoutePart, slot: int) -> bool:
    """It has just come to where a chase or a search was taking it, and that is no place to stay."""
    has_arrived = state.route[slot].destination == NOWHERE and state.movement[slot].moved_at == state.tick - 1
    return has_arrived and state.claim[slot].cell == NOWHERE


@inline
def must_think(state: DecisionParts, slot: int) -> bool:
    """When its time has come, or sooner if it has seen an enemy or has nowhere to go on to; and it has its turn."""
    if state.alerts[slot].news & ENEMY_SEEN or _has_run_out_of_way(state, slot):
        state.order[slot].think_at = state.tick
    return state.order[slot].think_at <= state.tick and unit_has_turn(state, slot)


@inline
def awaits_layers(state: DecisionParts, slot: int) -> bool:
    """Whether Python must first make a layer for its order's query. If so, the step returns NEEDS_LAYERS."""
    return lacks_layers(state, slot, state.plans[state.order[slot].plan].layers)


@helper
def put_off_thinking(state: CombatParts, slot: int, wants_shot: bool) -> None:
    """A unit that wants a shot and has none thinks again sooner. The jitter spreads a squad's thinking over ticks."""
    order = state.order[slot]
    delay = float(order.think_every)
    if wants_shot and state.weapon[slot].target == NOBODY:
        delay = min(delay, 2.0 * state.movement[slot].step_ticks)
    jitter = 0.75 + 0.5 * draw(key_for(state.seed, STAGGER, state.tick, state.identity[slot].serial), 0)
    order.think_at = min(state.tick + math.ceil(delay * jitter), NEVER)
