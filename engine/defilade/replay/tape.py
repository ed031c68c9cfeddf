"""The compiled half of recording: note what changed in one tick."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F64, I8, I32, Struct, Table, helper, inline, kernel
from defilade.ecs.columns import NOBODY, Objective
from defilade.ecs.state import State, route_of
from defilade.grid.moves import NOWHERE
from defilade.replay.format import (
    BEHIND_SOMEONE,
    CONTACT_FIELDS,
    FOR_A_ROUTE,
    IN_VIEW,
    REMEMBERED,
    SHOT_FIELDS,
    THREAT_FIELDS,
    UNIT_FIELDS,
)
from defilade.tactics.chooser import Chooser

CHUNK_TICKS = 256
_CHUNK_NUMBERS = 2**16
_MOST_LOGGED_A_TICK = 2**23
_SHOT_LENGTH, _UNIT_LENGTH, _CONTACT_LENGTH = len(SHOT_FIELDS), len(UNIT_FIELDS), len(CONTACT_FIELDS)
_ALIVE = UNIT_FIELDS.index("alive")


class Tape(Struct):
    state: State
    chooser: Chooser
    objectives: Table[Objective]
    latest: F64  # the vector
    ticks: int
    ends: I32
    indices: I32
    values: F64
    change_count: int
    shots: I32
    shot_count: int
    routes: I32
    route_count: int
    full_at: int
    # This tick's news, for the timeline.
    was_alive: I8
    deaths: I32
    death_count: int
    blast: int

    def __init__(self, state: State, chooser: Chooser, objectives: Table[Objective], fixed_size: int) -> None:
        self.state, self.chooser, self.objectives, self._fixed_size = state, chooser, objectives, fixed_size
        self.ends = np.zeros((CHUNK_TICKS, 4), np.int32)
        self.was_alive, self.deaths = state.units["alive"].copy(), np.zeros(len(state.units), np.int32)
        self.full_at = _CHUNK_NUMBERS + 4 * fixed_size
        # Room for every unit to weigh the whole map twice in one tick. Past that, a query goes unrecorded.
        one_tick = min(8 * len(state.units) * (state.cells + 256), _MOST_LOGGED_A_TICK)
        chooser.log, chooser.log_length = np.empty(4 * self.full_at + one_tick, np.float32), 0
        self.routes = np.empty(self.full_at + len(state.routes) + 2 * len(state.units), np.int32)
        self.latest = self.values = np.zeros(0)
        self.indices = self.shots = np.zeros(0, np.int32)
        self.make_room()

    def make_room(self) -> None:
        """For one tick more than fills a chunk, with as many threats as there now are."""
        self.threats = self.state.threats
        size = self._fixed_size + len(THREAT_FIELDS) * len(self.threats)
        self.latest = np.pad(self.latest, (0, size - len(self.latest)))
        self.indices = _grown(self.indices, self.change_count, self.full_at + size)
        self.values = _grown(self.values, self.change_count, self.full_at + size)
        self.shots = _grown(self.shots, self.shot_count, self.full_at + _SHOT_LENGTH * len(self.state.shots))

    def rewind(self) -> None:
        """Begin a chunk."""
        self.ticks = self.change_count = self.shot_count = self.route_count = self.chooser.log_length = 0
        self.latest[:] = 0


def _grown(array: NDArray[Any], used: int, size: int) -> NDArray[Any]:
    grown = np.empty(size, array.dtype)
    grown[:used] = array[:used]
    return grown


@inline
def _note(tape: Tape, at: int, value: float) -> int:
    if tape.latest[at] != value:
        tape.latest[at] = tape.values[tape.change_count] = value
        tape.indices[tape.change_count] = at
        tape.change_count += 1
    return at + 1


@helper
def _note_route(tape: Tape, row: int, length: int) -> None:
    routes, route, at = tape.routes, route_of(tape.state, row), tape.route_count
    routes[at], routes[at + 1] = row, length
    last = 0
    for index in range(length):
        routes[at + 2 + index] = route[index].cell - last
        last = route[index].cell
    tape.route_count += 2 + length


@helper
def _note_units(tape: Tape, at: int, is_first: bool) -> int:
    state = tape.state
    for row in range(len(state.units)):
        unit = state.units[row]
        if not unit.alive and tape.ticks and not tape.latest[at + _ALIVE]:  # the dead do not change
            at += _UNIT_LENGTH
            continue
        is_queued = unit.alive != 0 and unit.queued != 0 and unit.route_index >= unit.route_length
        at = _note(tape, at, float(unit.cell))
        at = _note(tape, at, float(unit.alive))
        at = _note(tape, at, unit.health)
        at = _note(tape, at, float(unit.facing))
        at = _note(tape, at, unit.suppression * unit.alive)
        at = _note(tape, at, float(unit.target if unit.alive else NOBODY))
        at = _note(tape, at, float(unit.quarry))
        at = _note(tape, at, float(unit.destination))
        at = _note(
            tape, at, float(FOR_A_ROUTE if is_queued else BEHIND_SOMEONE if unit.alive and unit.waited > 1 else 0)
        )
        at = _note(tape, at, float(unit.route_index))
        at = _note(tape, at, float(unit.route_length))
        at = _note(tape, at, float(unit.planned_at))
        at = _note(tape, at, float(unit.ordered_at))
        at = _note(tape, at, float(tape.chooser.chose_at[row]))
        if unit.route_length and (unit.planned_at == state.tick or is_first):
            _note_route(tape, row, unit.route_length)
    for index in range(len(state.contacts)):
        contact = state.contacts[index]
        if not (contact.known or tape.latest[at]):
            at += _CONTACT_LENGTH
            continue
        is_remembered = contact.known != 0 and contact.seen_at != state.tick
        at = _note(tape, at, float(REMEMBERED if is_remembered else IN_VIEW * contact.known))
        at = _note(tape, at, float(contact.cell * contact.known))
        at = _note(tape, at, float(contact.noticed_at * is_remembered))
    return at


@kernel
def capture(tape: Tape, is_first: bool) -> tuple[bool, bool]:
    """Note the tick just run, in the order of the fields in format.py. Returns: is the chunk full, is there news?"""
    state = tape.state
    progress, timers, tape.death_count, tape.blast = 0.0, 0, 0, NOWHERE
    for row in range(len(state.units)):
        unit = state.units[row]
        progress += unit.progress
        timers += unit.ready_at + unit.think_at + unit.ends_at
        if tape.was_alive[row] != unit.alive:
            tape.was_alive[row], tape.deaths[tape.death_count] = unit.alive, row
            tape.death_count += 1
    at = _note(tape, _note(tape, _note(tape, 0, float(state.threat_count)), progress), float(timers))
    for team in range(len(state.teams)):
        at = _note(tape, at, float(state.teams[team].score))
    for number in range(len(tape.objectives)):
        at = _note(tape, at, float(tape.objectives[number].holder))
    at = _note_units(tape, at, is_first)
    for row in range(state.threat_count):
        threat = state.threats[row]
        if threat.harms_at == state.tick == threat.ends_at - 1:
            tape.blast = threat.cell
        for value in (
            float(threat.cell), threat.strength, threat.decay, threat.damage, float(threat.stage),
            float(threat.harms_at), float(threat.ends_at),
            1.0 * (threat.weapon != NOBODY), float(threat.known_to & 0xFFFFFFFF),
            float((threat.known_to >> 32) & 0xFFFFFFFF),
        ):  # fmt: skip
            at = _note(tape, at, value)
    for index in range(state.shot_count):
        shot = state.shots[index]
        for number in (shot.origin, shot.impact, shot.shooter, shot.splash_reach, shot.hit):
            tape.shots[tape.shot_count] = number
            tape.shot_count += 1
    ends = tape.change_count, tape.shot_count, tape.route_count, tape.chooser.log_length
    for which in range(len(ends)):
        tape.ends[4 * tape.ticks + which] = ends[which]
    tape.ticks += 1
    is_full = tape.ticks == CHUNK_TICKS or max(ends[0], ends[1], ends[2], ends[3] // 4) >= tape.full_at
    return is_full, tape.death_count > 0 or tape.blast != NOWHERE
