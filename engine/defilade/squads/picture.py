"""One picture for the whole squad: the cells that it could step to, and each enemy's lines of fire to them."""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.arms import is_pinned, share_past_cover
from defilade.ecs.components import HARMING, IGNORES_COVER, IGNORES_FIRE, NEVER, NOBODY, NONE, WeaponRow
from defilade.ecs.contacts import FADE_LEVELS, fade_level
from defilade.ecs.doctrine import Doctrine
from defilade.ecs.model import kind_against, weapon_against
from defilade.ecs.nearby import list_known_round
from defilade.ecs.orders import FOLLOWS_PLAN
from defilade.ecs.parts import Basics, DecisionParts
from defilade.ecs.planning import MOST_FOES, Foe, Foothold, Planning
from defilade.ecs.state import (
    cell_of,
    claimant,
    contact_of,
    extent_of,
    holds_seen_stranger,
    is_foe,
    is_friend,
    nav_of,
    side_of,
    team_sees,
)
from defilade.grid.footprints import gap_between, view_from_square
from defilade.grid.moves import point_of, step_offset, step_x, step_y
from defilade.grid.view import word_index, words_across
from defilade.tactics.strength import (
    brought_within,
    has_own_rules,
    rate_of,
    ruled_share,
    rules_go_by_place,
    share_at_distance,
)

ROUNDING = 1e-9
_LEAST_UNSUPPRESSED = 0.1
_OUT_OF_VIEW = 3.0  # cells, by which an enemy that is not seen ranks as further off


@inline
def doctrine_of(state: Basics) -> Doctrine:
    return state.model.doctrines[state.work.planning.team]


@inline
def own_place(plan: Planning, number: int) -> Foothold:
    """The one that a member is in, which is the first of its steps."""
    return plan.places[int(plan.matching.columns[plan.matching.starts[number]])]


@inline
def unsuppressed(state: DecisionParts, slot: int) -> float:
    """The share of its fire that a unit is expected to keep."""
    return max(1 - doctrine_of(state).suppressed * state.health[slot].suppression, _LEAST_UNSUPPRESSED)


@inline
def weapon_of(state: DecisionParts, foe: Foe) -> WeaponRow:
    if foe.slot < 0:
        return state.turrets[-1 - foe.slot]
    return weapon_against(state.model, state.identity[foe.slot].kind, state.work.planning.altitude)


@inline
def _admit(state: DecisionParts, slot: int, cell: int, range_: float, beyond: float, furthest: float) -> None:
    """Make it a foe if it is near enough to some member. Past the limit, it takes the place of the least pressing."""
    plan, (x, y), least, nearest = state.work.planning, point_of(cell, state.grid), NEVER, 0
    for number in range(plan.member_count):
        member = plan.members[number]
        gap = (member.x - x) * (member.x - x) + (member.y - y) * (member.y - y)
        least, nearest = min(gap, least), number if gap < least else nearest
    distance, place = math.sqrt(least), plan.foe_count
    if distance > max(range_, furthest) + doctrine_of(state).contact:
        return
    if place == MOST_FOES:
        place = 0
        for other in range(MOST_FOES):
            place = other if plan.foes[other].rank > plan.foes[place].rank else place
        if plan.foes[place].rank <= distance - range_ + beyond:
            return
    plan.foe_count, foe = max(plan.foe_count, place + 1), plan.foes[place]
    foe.slot, foe.cell, foe.x, foe.y, foe.member = slot, cell, x, y, nearest
    foe.range, foe.rank = range_, distance - range_ + beyond


@inline
def _is_member(state: DecisionParts, slot: int) -> bool:
    return state.post[slot].planned_at == state.tick and state.post[slot].leader == state.work.planning.members[0].slot


@inline
def _describe_enemy(state: DecisionParts, foe: Foe) -> None:
    plan, doctrine, contact = (
        state.work.planning,
        doctrine_of(state),
        contact_of(state, state.work.planning.team, foe.slot),
    )
    kind = kind_against(state.model, state.identity[foe.slot].kind, plan.altitude)
    foe.is_seen, foe.extent, foe.sight, foe.speed = contact.seen_at == state.tick, kind.extent, kind.sight, kind.speed
    foe.has_vanished = not foe.is_seen and team_sees(state, plan.team, foe.cell)
    is_fresh = state.tick - contact.noticed_at < doctrine.fresh_for
    foe.certainty = 1.0 if is_fresh else doctrine.stale * fade_level(state, contact) / FADE_LEVELS
    foe.rate, by_rules = kind.firepower * foe.certainty, 1.0
    if has_own_rules(state):
        target = plan.members[foe.member].slot
        origin = brought_within(state, foe.cell, cell_of(state, target), foe.range)
        weapon = weapon_of(state, foe)
        by_rules = ruled_share(state, plan.team, foe.slot, origin, weapon, target, cell_of(state, target), 1.0)
    plan.fears_splash |= kind.has_splash
    plan.foes_fire += foe.rate * by_rules
    plan.foes_health += contact.health * foe.certainty
    foe.rate *= 1.0 if rules_go_by_place(state) else by_rules
    if foe.is_seen:
        gun = state.weapon[foe.slot]
        victim = gun.target if gun.ready_at >= state.tick else NOBODY  # only a shot gives its target away
        is_busy = victim != NOBODY and is_friend(state, plan.team, victim) and not _is_member(state, victim)
        foe.rate *= unsuppressed(state, foe.slot) * (doctrine.busy if is_busy else 1.0)


@helper
def list_foes(state: DecisionParts, furthest: float) -> None:
    """Those that matter to a squad whose longest range is `furthest`, and the nearest enemy to each member."""
    plan, model = state.work.planning, state.model
    near = min(max(model.longest_range, furthest) + doctrine_of(state).contact + model.widest, 2.0**15)
    plan.foe_count, plan.fears_splash, plan.foes_fire, plan.foes_health = 0, False, 0.0, 0.0
    for index in range(list_known_round(state, plan.team, (plan.left, plan.top, plan.right, plan.bottom), near * near)):
        enemy = state.nearby[index]
        contact, kind = contact_of(state, plan.team, enemy), state.identity[enemy].kind
        if is_foe(state, plan.team, enemy):
            beyond = _OUT_OF_VIEW * (contact.seen_at != state.tick) - extent_of(state, enemy)
            _admit(state, enemy, contact.cell, kind_against(model, kind, plan.altitude).range, beyond, furthest)
    for number in range(state.threat_count):
        threat, turret = state.threats[number], state.turrets[number]
        if turret.reach and threat.stage == HARMING and threat.known_to >> plan.team & 1:
            is_ours = threat.team != NOBODY and model.relations[plan.team].allies >> threat.team & 1
            if not (is_ours or turret.cannot_hit >> plan.altitude & 1):
                _admit(state, -1 - number, threat.cell, turret.range, 0.0, 0.0)
    for number in range(plan.member_count):
        plan.members[number].foe, plan.members[number].gap = NONE, NEVER
    for number in range(plan.foe_count):
        foe = plan.foes[number]
        if foe.slot < 0:
            foe.is_seen = foe.has_vanished = foe.extent = 0
            foe.rate, foe.sight, foe.speed, foe.certainty = rate_of(weapon_of(state, foe)), foe.range, 0.0, 0.0
            continue
        _describe_enemy(state, foe)
        for index in range(plan.member_count):
            member = plan.members[index]
            gap = (member.x - foe.x) * (member.x - foe.x) + (member.y - foe.y) * (member.y - foe.y)
            member.gap, member.foe = min(gap, member.gap), number if gap < member.gap else member.foe


@inline
def _place_at(state: DecisionParts, cell: int, x: int, y: int) -> int:
    plan = state.work.planning
    if not plan.place_of[cell]:
        place = plan.places[plan.place_count]
        place.cell, place.x, place.y, place.unseen = cell, x, y, math.inf
        place.last_line, place.nearest, place.gap, place.weighed_for = NONE, NONE, NEVER, NONE
        place.is_held, place.lead, place.second_lead = False, 0.0, 0.0
        plan.place_count = plan.place_of[cell] = plan.place_count + 1
        plan.place_bits[y * state.views.row_words + (x >> 6)] |= 1 << (x & 63)
    return int(plan.place_of[cell] - 1)


@inline
def is_directed(state: DecisionParts, slot: int) -> bool:
    """Whether a member goes where the plan says. One that has an order of its own is counted as staying."""
    return state.order[slot].traits & FOLLOWS_PLAN != 0


@inline
def _is_taken(state: DecisionParts, leader: int, cell: int) -> bool:
    """By someone whom this plan cannot move."""
    other = claimant(state, side_of(state, leader), cell)
    if other != NOBODY:
        return not (_is_member(state, other) and is_directed(state, other))
    return state.occupant[cell] != NOBODY and holds_seen_stranger(state, state.work.planning.team, cell)


@helper
def list_steps(state: DecisionParts) -> None:
    """The rows of the matching: for each member its own cell, and then those beside it."""
    plan, matching, count = state.work.planning, state.work.planning.matching, 0
    plan.place_count = 0
    for number in range(plan.member_count):
        member = plan.members[number]
        slot, here, grid = member.slot, cell_of(state, member.slot), nav_of(state, member.slot).grid
        matching.starts[number], matching.columns[count] = count, _place_at(state, here, member.x, member.y)
        plan.places[matching.columns[count]].is_held = True
        count += 1
        can_move = state.movement[slot].speed > 0 and is_directed(state, slot) and not is_pinned(state, slot)
        moves = grid.moves[here] if can_move else 0
        while moves:
            direction = lowest_bit(moves)
            moves &= moves - 1
            cell = here + step_offset(grid.width, direction)
            if plan.place_of[cell] or not _is_taken(state, plan.members[0].slot, cell):
                x, y = member.x + step_x(direction), member.y + step_y(direction)
                matching.columns[count] = _place_at(state, cell, x, y)
                count += 1
    matching.starts[plan.member_count] = count


@helper
def clear_places(state: DecisionParts) -> None:
    plan = state.work.planning
    for number in range(plan.place_count):
        place = plan.places[number]
        plan.place_of[place.cell] = plan.place_bits[place.y * state.views.row_words + (place.x >> 6)] = 0


@inline
def _add_line(plan: Planning, foe: int, number: int, gap: int, is_clear: int) -> None:
    line, place = plan.lines[plan.line_count], plan.places[number]
    line.foe, line.place, line.is_clear, line.distance = foe, number, is_clear, math.sqrt(gap)
    line.previous, place.last_line = place.last_line, plan.line_count
    plan.line_count += 1


@inline
def _trace_lines(state: DecisionParts, number: int, furthest: float, has_blind_guns: bool) -> None:
    """Sight is symmetric, so a foe's one view gives the lines of both sides."""
    plan, lines, width = state.work.planning, state.work.lines, state.grid.width
    foe = plan.foes[number]
    matters = min(max(foe.range + foe.speed * doctrine_of(state).soon_ticks, furthest), 2.0**15)
    reach, lobs = int(matters * matters + ROUNDING), weapon_of(state, foe).indirect != 0
    # Perception has just cached the usual view, and a little further is wanted for the slope towards a shot.
    seen = max(state.views.usual_reach, (int(matters) + 2) * (int(matters) + 2))
    view = view_from_square(lines, foe.cell, seen, foe.extent, 0)
    top, bottom = max(view.top, plan.top - 1), min(view.bottom, plan.bottom + 1)
    for column in range(max(view.left, plan.left - 1) >> 6, (min(view.right, plan.right + 1) >> 6) + 1):
        word, across = word_index(view, 64 * column, top), words_across(view)
        for y in range(top, bottom + 1):
            in_line, found = lines.cache.words[word], plan.place_bits[y * lines.row_words + column]
            found &= in_line | -int(lobs)
            word += across
            while found:
                bit = lowest_bit(found)
                found &= found - 1
                which = plan.place_of[y * width + 64 * column + bit] - 1
                place, gap = plan.places[which], gap_between(64 * column + bit - foe.x, y - foe.y, foe.extent, 0)
                if gap <= reach:
                    _add_line(plan, number, which, gap, in_line >> bit & 1)
                if in_line >> bit & 1:
                    if gap < place.gap and foe.slot >= 0:
                        place.gap, place.nearest = gap, number
                    if has_blind_guns:
                        place.unseen = min(place.unseen, math.sqrt(gap) - foe.sight)


@inline
def _weigh_lines(state: DecisionParts, number: int, furthest: float, has_blind_guns: bool) -> None:
    plan, doctrine = state.work.planning, doctrine_of(state)
    foe = plan.foes[number]
    weapon, target = weapon_of(state, foe), plan.members[foe.member].slot
    rate = 0.0 if plan.manner & IGNORES_FIRE else foe.rate
    slope = foe.speed * doctrine.soon_ticks + doctrine.keeps_off * max(furthest - foe.range, 0.0) * (foe.speed > 0)
    least, a_cell = math.sqrt(weapon.least_reach), 1 / (slope + ROUNDING)
    counts_cover, is_ruled = not plan.manner & IGNORES_COVER, rules_go_by_place(state)
    is_engaged, threatens, fire_now = False, False, 0.0
    for index in range(foe.first_line, foe.end_line):
        line = plan.lines[index]
        place = plan.places[line.place]
        short = max(line.distance - foe.range, least - line.distance, place.unseen if has_blind_guns else 0.0)
        has_shot = short <= ROUNDING and not foe.has_vanished
        soon = doctrine.soon * max(1 - max(short, 0.0) * a_cell, 0.0)
        share = share_at_distance(weapon, line.distance) if has_shot or soon else 0.0
        past_cover = 1.0
        if share and counts_cover and state.shelter[place.cell]:
            past_cover = share_past_cover(state, weapon, place.cell, foe.x - place.x, foe.y - place.y)
        share, line.is_covered = share * past_cover, past_cover < 1
        if share and is_ruled:
            origin = brought_within(state, foe.cell, place.cell, foe.range)
            share = ruled_share(state, plan.team, foe.slot, origin, weapon, target, place.cell, share)
        line.fire = rate * share * (1.0 if has_shot else -soon)
        threatens |= line.fire != 0
        if place.is_held:
            is_engaged |= line.fire > 0
            fire_now = max(fire_now, line.fire, -line.fire * doctrine.soon_counts)
    foe.is_engaged, foe.threatens, foe.fire_now = is_engaged, threatens, fire_now


@helper
def draw_fire(state: DecisionParts, furthest: float) -> None:
    """The lines that are in range of a foe, or within `furthest`, and the fire along each."""
    plan, has_blind_guns = state.work.planning, False
    for number in range(plan.foe_count):
        foe = plan.foes[number]
        has_blind_guns |= foe.sight < foe.range or weapon_of(state, foe).indirect != 0
    plan.line_count = 0
    for number in range(plan.foe_count):
        plan.foes[number].first_line = plan.line_count
        _trace_lines(state, number, furthest, has_blind_guns)
        plan.foes[number].end_line = plan.line_count
    for number in range(plan.foe_count):
        _weigh_lines(state, number, furthest, has_blind_guns)
