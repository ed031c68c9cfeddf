"""What each step is worth to a member, whatever course the squad takes: the fire that it could give from there."""

import math

from defilade.compiled import helper, inline
from defilade.ecs.arms import can_hit, share_past_cover
from defilade.ecs.chance import POSITION, draw, key_for
from defilade.ecs.components import IGNORES_COVER, NOBODY, NONE
from defilade.ecs.parts import DecisionParts
from defilade.ecs.planning import Foe, Foothold, SquadMember
from defilade.ecs.rules import useful_reach
from defilade.ecs.state import cell_of, danger_to, is_friend, nav_of
from defilade.grid.footprints import gap_between
from defilade.grid.moves import squared_distance, step_cost, step_offset
from defilade.squads.picture import ROUNDING, doctrine_of, own_place, unsuppressed
from defilade.tactics.strength import (
    brought_within,
    has_own_rules,
    rate_of,
    ruled_share,
    rules_go_by_place,
    share_at_distance,
)

_DANGER = 20.0  # times the damage of a hazard or a blast, so that no shot is worth standing in one
_AID_WITHIN = 6.0  # cells
_TIE_BREAK = 1e-4
_LITTLE_FIRE = 1e-3


@inline
def _range_against(state: DecisionParts, foe: Foe, range_: float) -> float:
    return min(range_, doctrine_of(state).vanished_range) if foe.has_vanished else range_


@inline
def _share_against(state: DecisionParts, slot: int, place: Foothold, foe: Foe, distance: float) -> float:
    """Of a unit's rate, if it were in range."""
    doctrine, weapon = doctrine_of(state), state.weapon[slot]
    if not (foe.certainty and can_hit(state, weapon, foe.slot)):
        return 0.0
    share = share_at_distance(weapon, distance)
    if state.shelter[foe.cell] and not state.work.planning.manner & IGNORES_COVER:
        share *= share_past_cover(state, weapon, foe.cell, place.x - foe.x, place.y - foe.y)
    if rules_go_by_place(state):
        origin = brought_within(state, place.cell, foe.cell, distance)
        share = ruled_share(state, state.work.planning.team, slot, origin, weapon, foe.slot, foe.cell, share)
    if not foe.is_seen:
        share *= foe.certainty * (doctrine.vanished if foe.has_vanished else 1.0)
        share *= doctrine.unspotted if distance > state.senses[slot].radius + ROUNDING else 1.0
    return share


@inline
def _consider(state: DecisionParts, slot: int, place: Foothold, foe: Foe, distance: float, range_: float) -> None:
    """Raise a place's `shot` if the foe is in range from it, and otherwise its `ready`."""
    doctrine, weapon, reach = doctrine_of(state), state.weapon[slot], _range_against(state, foe, range_)
    least = math.sqrt(weapon.least_reach) if weapon.least_reach else 0.0
    short = max(distance - reach, least - distance)
    if short <= ROUNDING:
        place.shot = max(place.shot, _share_against(state, slot, place, foe, distance))
    elif not place.shot:
        ticks = short / max(state.movement[slot].speed, ROUNDING)
        ready = doctrine.ready * (1 - ticks / doctrine.ready_ticks)
        if foe.range > range_ and distance > reach:  # outranged, so it must cross ground that is under fire
            outside = max(distance - foe.range, 0.0) / short * ticks
            charging = doctrine.charging * doctrine.charge_ticks / (doctrine.charge_ticks + ticks)
            ready = max(ready, charging * (doctrine.ready * (1 - outside / doctrine.ready_ticks) if outside else 1.0))
        if ready > place.ready:
            place.ready = max(place.ready, ready * _share_against(state, slot, place, foe, min(distance, reach)))


@helper
def _weigh_place(state: DecisionParts, slot: int, place: Foothold, range_: float) -> None:
    plan = state.work.planning
    place.shot = place.ready = 0.0
    for number in range(plan.foe_count if state.weapon[slot].indirect else 0):
        foe = plan.foes[number]
        if foe.is_seen:
            gap = gap_between(place.x - foe.x, place.y - foe.y, foe.extent, 0)
            _consider(state, slot, place, foe, math.sqrt(gap), range_)
    index = place.last_line
    while index != NONE and (place.shot < 1 or rules_go_by_place(state)):
        line = plan.lines[index]
        if line.is_clear:
            _consider(state, slot, place, plan.foes[line.foe], line.distance, range_)
        index = line.previous
    if not place.shot and place.nearest != NONE:
        _consider(state, slot, place, plan.foes[place.nearest], math.sqrt(place.gap), range_)


@inline
def _weigh_shots(state: DecisionParts, number: int, member: SquadMember) -> None:
    """Each step's `gain`, for now as a share of the unit's rate; and the `lead` of its own place."""
    plan, doctrine, slot = state.work.planning, doctrine_of(state), member.slot
    weapon, matching, by_rules = state.weapon[slot], plan.matching, 1.0
    range_, best_shot = weapon.range, 0.0
    if has_own_rules(state) and member.foe != NONE:
        foe = plan.foes[member.foe]
        range_ = min(range_, math.sqrt(useful_reach(state, slot, foe.slot)))
        origin = brought_within(state, cell_of(state, slot), foe.cell, range_)
        by_rules = ruled_share(state, plan.team, slot, origin, weapon, foe.slot, foe.cell, 1.0)
    member.rate = rate_of(weapon) * by_rules
    # Units of one type with one weapon in hand get the same from a place, unless a rule can tell them apart.
    alike = -2 - slot if rules_go_by_place(state) else state.identity[slot].kind << 7 | weapon.name
    for entry in range(matching.starts[number], matching.starts[number + 1]):
        place, step = plan.places[matching.columns[entry]], plan.steps[entry]
        if place.weighed_for != alike:
            place.weighed_for = alike
            _weigh_place(state, slot, place, range_)
        step.has_shot, step.gain, best_shot = place.shot > 0, place.shot or place.ready, max(best_shot, place.shot)
    own_place(plan, number).lead = doctrine.corner * doctrine.ready * best_shot


@inline
def _pass_leads_back(state: DecisionParts) -> None:
    """A place behind one that leads to a shot is worth something too, so that units stack up at a corner or a door."""
    plan, matching = state.work.planning, state.work.planning.matching
    for number in range(plan.member_count):
        here = own_place(plan, number)
        for entry in range(matching.starts[number] + 1, 0 if here.lead else matching.starts[number + 1]):
            here.second_lead = max(here.second_lead, plan.places[matching.columns[entry]].lead)
        here.second_lead *= doctrine_of(state).corner


@inline
def _weigh_gains(state: DecisionParts, number: int, member: SquadMember) -> None:
    plan, doctrine, slot = state.work.planning, doctrine_of(state), member.slot
    weapon, nav, first = state.weapon[slot], nav_of(state, slot), plan.matching.starts[number]
    rate = (rate_of(weapon) if rules_go_by_place(state) else member.rate) * unsuppressed(state, slot)
    settled = max(1 - doctrine.settling * (weapon.aim + weapon.cooldown) * (1 - weapon.moving_accuracy), 0.0)
    here, worth_here, member.has_prospect = own_place(plan, number), 0.0, False
    for entry in range(first, plan.matching.starts[number + 1]):
        place, step = plan.places[plan.matching.columns[entry]], plan.steps[entry]
        worth = step.gain if step.has_shot else max(step.gain, place.lead, place.second_lead)
        member.has_prospect |= step.gain > 0 or place.lead > 0
        if entry == first:
            worth_here, step.gain, step.walk, step.meanwhile = worth, rate * worth, 0.0, 0.0
            continue
        step.walk = step_cost(nav.grid, nav.ground, place.cell, place.x != here.x and place.y != here.y)
        step.meanwhile = step.walk / (step.walk + doctrine.horizon * state.movement[slot].speed)
        step.gain = rate * (
            step.meanwhile * weapon.moving_accuracy * worth_here + (1 - step.meanwhile) * settled * worth
        )


@helper
def _friends_beside(state: DecisionParts, slot: int, cell: int) -> int:
    grid, count = state.grid, 0
    for direction in range(grid.neighbours):
        other = state.occupant[cell + (grid.moves[cell] >> direction & 1) * step_offset(grid.width, direction)]
        is_beside = grid.moves[cell] >> direction & 1 and other != NOBODY and other != slot
        count += is_beside and is_friend(state, state.work.planning.team, other)
    return count


@helper
def weigh_steps(state: DecisionParts) -> None:
    """Fill in `steps`, and each member's rate and frailty."""
    plan, doctrine, matching = state.work.planning, doctrine_of(state), state.work.planning.matching
    plan.own_fire = plan.own_health = 0.0
    for number in range(plan.member_count):
        member = plan.members[number]
        _weigh_shots(state, number, member)
        plan.own_fire += member.rate
        plan.own_health += state.health[member.slot].points
    _pass_leads_back(state)
    usual = plan.own_fire / plan.member_count + _LITTLE_FIRE
    for number in range(plan.member_count):
        member, first = plan.members[number], matching.starts[number]
        slot, claim, danger = member.slot, state.claim[member.slot].cell, danger_to(state, member.slot)
        _weigh_gains(state, number, member)
        # The unit that has the most fire to lose for its health is the one to keep out of harm's way.
        frail = max(member.rate / usual, 0.5) * plan.own_health / plan.member_count / state.health[slot].points
        member.frailty = 1 + doctrine.frailty * (min(frail, doctrine.frailest) - 1)
        post = state.post[slot]
        is_awaited = post.aid_at > 0 and post.aid_at >= state.tick - 1  # or it would outwalk its medic
        key = key_for(state.seed, POSITION, 0, state.identity[slot].serial)
        for entry in range(first, matching.starts[number + 1]):
            step, cell = plan.steps[entry], plan.places[matching.columns[entry]].cell
            liking = doctrine.keep * (cell == claim) - doctrine.walk * step.walk
            liking -= doctrine.spread * _friends_beside(state, slot, cell) if plan.fears_splash else 0.0
            if is_awaited:
                liking -= doctrine.aid * min(
                    max(math.sqrt(squared_distance(cell, post.aid_cell, state.grid)), 1), _AID_WITHIN
                )
            step.extra = usual * (liking + _TIE_BREAK * draw(key, cell)) - _DANGER * danger[cell]
