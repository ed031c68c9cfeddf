"""Noise: it floods out from shots, blasts and running feet, round corners, and leaves its hearers a guess."""

from defilade.compiled import helper, inline
from defilade.compiled.apart import apart
from defilade.ecs.arms import MAIN_PLACE, weapon_at
from defilade.ecs.chance import GUESS, draw, key_for
from defilade.ecs.components import EVERY_TEAM, NOBODY, PRESENT, TEAM_MASK
from defilade.ecs.contacts import notice
from defilade.ecs.events import BLAST, HEARD, OF_BLAST, OF_SHOT, OF_STEPS, emit
from defilade.ecs.interrupts import NOISE
from defilade.ecs.parts import Basics, ScoringParts, TacticalParts
from defilade.ecs.state import State, cell_of, contact_of, team_of
from defilade.grid.frontier import flood, restart, seed
from defilade.grid.moves import point_of, squared_distance
from defilade.systems.detection import is_sighted

_CELLS_AN_ERROR = 4  # a guess is out by up to one cell, and one more for every so many that the noise has come
_MOST_ERROR = 100
_GUESSES = 8


@helper
def _guess(state: ScoringParts, hearer: int, cell: int, error: int) -> int:
    """A cell by lot, of those that the noise passed within `error` of its source."""
    labels, grid = state.context.other_frontier.labels, state.grid
    key, (x, y) = key_for(state.seed, GUESS, state.tick, state.identity[hearer].serial), point_of(cell, grid)
    for attempt in range(_GUESSES):
        near_x = x - error + int((2 * error + 1) * draw(key, 2 * attempt))
        near_y = y - error + int((2 * error + 1) * draw(key, 2 * attempt + 1))
        near = near_y * grid.width + near_x
        is_inside = 0 <= near_x < grid.width and 0 <= near_y < grid.height
        if is_inside and labels[near] <= error and state.spread.inhabited[near]:
            return near
    return cell


@helper
def _hear(
    state: ScoringParts, hearer: int, source: int, cell: int, cause: int, distance: float, loudness: float
) -> None:
    error = min(1 + int(distance / _CELLS_AN_ERROR), _MOST_ERROR)
    guess = _guess(state, hearer, cell, error)
    if source != NOBODY:
        contact = contact_of(state, team_of(state, hearer), source)
        off = squared_distance(contact.cell, cell, state.grid)
        # A belief that fits what is heard stands, or it would jump about with each footfall.
        if contact.known and off <= error * error:
            guess = contact.cell
            if contact.noticed_at >= state.tick - 1 and off <= contact.error * contact.error:
                error = min(error, contact.error)
        notice(state, team_of(state, hearer), source, guess, error)
    hearing = state.hearing[hearer]
    if hearing.heard_at != state.tick or loudness > hearing.loudness:
        hearing.heard_at, hearing.cell, hearing.cause, hearing.loudness = state.tick, guess, cause, loudness


@helper
def _make_noise(state: ScoringParts, source: int, cell: int, cause: int, carries: int, teams: int) -> None:
    """Only `teams` mind it. `source` is the unit that it gives away, or NOBODY."""
    if not (teams and carries):
        return
    frontier, sound = state.context.other_frontier, state.work.sound
    restart(frontier, False, 0)
    seed(frontier, cell, 0.0)
    flood(frontier, sound.grid, sound.ground, 1.0, carries * state.model.best_hearing)
    for index in range(frontier.seen_count):
        hearer, distance = int(state.occupant[frontier.seen[index]]), frontier.labels[frontier.seen[index]]
        if hearer != NOBODY and (teams >> team_of(state, hearer)) & 1:
            heard_within = carries * state.model.kinds[state.identity[hearer].kind].hearing
            if 0 < heard_within >= distance:
                _hear(state, hearer, source, cell, cause, distance, heard_within - distance)


@inline
def _other_sides(state: Basics, team: int) -> int:
    return EVERY_TEAM if team == NOBODY else ~state.model.relations[team].allies


@helper
def _hear_unit(state: TacticalParts, slot: int) -> None:
    cause, carries = OF_STEPS, 0
    if state.movement[slot].heard_at == state.tick:
        carries = state.model.kinds[state.identity[slot].kind].noise
    for place in range(MAIN_PLACE, state.spare_count):
        weapon = weapon_at(state, slot, place)
        if not weapon.has_effect and weapon.fired_at == state.tick - 1 and weapon.noise > carries:
            cause, carries = OF_SHOT, weapon.noise
    teams = state.model.relations[team_of(state, slot)].watchers
    for team in range(state.team_count if carries else 0):
        if is_sighted(state, team, slot):
            teams &= ~(1 << team)
    _make_noise(state, slot, cell_of(state, slot), cause, carries, teams)


@apart
def listen(state: State) -> None:
    """To the noises made since it last ran. Sight must be up to date, with room for an event for each unit."""
    for slot in range(state.slot_count):
        if state.identity[slot].status == PRESENT:
            _hear_unit(state, slot)
    for slot in range(state.threat_count):
        threat, turret = state.threats[slot], state.turrets[slot]
        if turret.fired_at == state.tick:
            _make_noise(state, NOBODY, threat.cell, OF_SHOT, turret.noise, _other_sides(state, threat.team))
    for number in range(state.event_count):
        event = state.events[number]
        if event.kind == BLAST and event.tick == state.tick - 1:
            teams = _other_sides(state, event.source & TEAM_MASK if event.source > 0 else NOBODY)
            _make_noise(state, NOBODY, event.cell, OF_BLAST, state.model.blast_noise, teams)
    for slot in range(state.slot_count):
        hearing = state.hearing[slot]
        if hearing.heard_at == state.tick:
            state.alerts[slot].news |= NOISE
            emit(state, HEARD, slot, hearing.cause, 0.0).cell = hearing.cell
