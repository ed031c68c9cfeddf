"""The compiled half of recording: note what changed in one tick."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F64, I32, Struct, Table, copy_items, helper, inline, kernel, long_kernel, window
from defilade.compiled.indirect import ask_at
from defilade.ecs.arms import shots_loaded
from defilade.ecs.components import NOBODY, PRESENT, TEAM_BITS
from defilade.ecs.events import DEATH, REVIVAL, SMOKE_NOTICED, SMOKING, SPAWN, TERRAIN, TERRAIN_NOTICED
from defilade.ecs.parts import UnitPart
from defilade.ecs.schedule import CLOSING
from defilade.ecs.state import State, contact_of, has_step, is_keeping_safe, steps_of
from defilade.ecs.tables import EventRow
from defilade.grid.moves import NOWHERE
from defilade.replay.format import (
    BEHIND_SOMEONE,
    CONTACT_FIELDS,
    FOR_A_DECISION,
    FOR_A_ROUTE,
    FOR_SAFETY,
    IN_VIEW,
    REMEMBERED,
    THREAT_FIELDS,
    UNIT_FIELDS,
)
from defilade.replay.layout import Layout
from defilade.systems.facing import heading_of_unit

CHUNK_TICKS = 256
NEEDS_ROOM, IS_FULL, HAS_NEWS, HAS_ORDERS = 1, 2, 4, 8
_NEWS = (DEATH, SPAWN, REVIVAL, TERRAIN, SMOKING, TERRAIN_NOTICED, SMOKE_NOTICED)  # the events that the index holds
_CHUNK_NUMBERS = 2**16
_MOST_LOGGED_A_TICK = 2**23
_UNIT_LENGTH, _CONTACT_LENGTH, _THREAT_LENGTH = len(UNIT_FIELDS), len(CONTACT_FIELDS), len(THREAT_FIELDS)
_ALIVE, _NUMBER, _ENTITY, _SPEED, _SIGHT = map(UNIT_FIELDS.index, ("alive", "number", "entity", "speed", "sight"))


class Encoder(Struct):
    state: State
    fixed_size: int
    stride: int
    latest: F64  # the vector
    ticks: int
    ends: I32
    indices: I32
    values: F64
    change_count: int
    events: Table[EventRow]
    event_count: int
    routes: I32
    route_count: int
    full_at: int
    # This tick's news.
    news: I32  # the places of its events that the timeline shows
    news_count: int
    blast: int
    ordered: I32  # the slots that were given an order
    ordered_count: int

    def __init__(self, state: State, layout: Layout) -> None:
        self.state, self.fixed_size, self.stride = state, layout.fixed_size, layout.stride
        self.ends = np.zeros((CHUNK_TICKS, 4), np.int32)
        self.latest = self.values = np.zeros(0)
        self.indices = self.routes = np.zeros(0, np.int32)
        self.events = EventRow.table(0)
        self.make_room()

    def make_room(self) -> None:
        """For one tick more than fills a chunk, in a battle as large as the state now has room for."""
        state, buffers = self.state, self.state.borrowed()
        size = self.fixed_size + self.stride * max(len(state.identity), len(state.threats))
        self.full_at = max(self.full_at, _CHUNK_NUMBERS + 4 * size)
        self.latest = np.pad(self.latest, (0, max(size - len(self.latest), 0)))
        self.indices = _grown(self.indices, self.change_count, self.full_at + size)
        self.values = _grown(self.values, self.change_count, self.full_at + size)
        self.events = _grown(self.events, self.event_count, self.full_at // 8 + len(state.events))  # type: ignore[arg-type, assignment]
        self.routes = _grown(self.routes, self.route_count, self.full_at + len(state.steps) + 2 * len(state.identity))
        self.news = np.zeros(len(self.events) + 1, np.int32)
        self.ordered = np.zeros(len(state.identity), np.int32)
        # Room for every unit to weigh the whole map twice in one tick. Past that, a query goes unrecorded.
        one_tick = min(8 * max(len(state.identity), 8) * (state.cells + 256), _MOST_LOGGED_A_TICK)
        buffers.log = _grown(buffers.log, buffers.log_length, 4 * self.full_at + one_tick)

    def rewind(self) -> None:
        """Begin a chunk."""
        self.ticks = self.change_count = self.event_count = self.route_count = self.state.buffers.log_length = 0
        self.latest[:] = 0


def _grown(array: NDArray[Any], used: int, size: int) -> NDArray[Any]:
    grown = np.empty(max(size, used), array.dtype)
    grown[:used] = array[:used]
    return grown


@inline
def _note(encoder: Encoder, at: int, value: float) -> int:
    if encoder.latest[at] != value:
        encoder.latest[at] = encoder.values[encoder.change_count] = value
        encoder.indices[encoder.change_count] = at
        encoder.change_count += 1
    return at + 1


@inline
def _if_present(state: UnitPart, slot: int) -> float:
    return float(slot if slot != NOBODY and state.identity[slot].status == PRESENT else NOBODY)


@helper
def _note_route(encoder: Encoder, slot: int, length: int) -> None:
    routes, steps, at = encoder.routes, steps_of(encoder.state, slot), encoder.route_count
    routes[at], routes[at + 1] = slot, length
    last = 0
    for index in range(length):
        routes[at + 2 + index] = steps[index].cell - last
        last = steps[index].cell
    encoder.route_count += 2 + length


@inline
def _note_post(encoder: Encoder, slot: int, at: int) -> None:
    post = encoder.state.post[slot]
    at = _note(encoder, at, float(post.role))
    at = _note(encoder, at, _if_present(encoder.state, post.leader))
    if post.leader == slot:
        for value in (post.course, post.odds, post.to_wait, post.to_hold, post.to_close, post.to_concentrate):
            at = _note(encoder, at, float(value))


@helper
def _note_unit(encoder: Encoder, slot: int, at: int, is_first: bool) -> None:
    state = encoder.state
    unit, health, route, order = state.identity[slot], state.health[slot], state.route[slot], state.order[slot]
    number = float(unit.key >> TEAM_BITS if unit.status == PRESENT else 0)
    if number == 0:
        for entry in range(at, at + _UNIT_LENGTH if encoder.latest[at + _NUMBER] else at):
            _note(encoder, entry, 0.0)
        return
    speed, sight, latest = state.movement[slot].speed, state.senses[slot].radius, encoder.latest
    was_dead = not latest[at + _ALIVE] and latest[at + _NUMBER] == number and latest[at + _ENTITY] == unit.entity
    if was_dead and not health.alive and latest[at + _SPEED] == speed and latest[at + _SIGHT] == sight:
        return  # nothing else of the dead can change
    is_new = is_first or encoder.latest[at + _NUMBER] != number
    is_queued = health.alive != 0 and route.queued != 0 and not has_step(route)
    is_behind = health.alive != 0 and state.movement[slot].waited > 1
    is_put_off = health.alive != 0 and order.put_off_at == state.tick > 0
    waits = FOR_A_ROUTE if is_queued else FOR_A_DECISION if is_put_off else BEHIND_SOMEONE if is_behind else 0
    at = _note(encoder, at, float(state.position[slot].cell))
    at = _note(encoder, at, float(health.alive))
    at = _note(encoder, at, health.points)
    at = _note(encoder, at, float(state.position[slot].facing))
    at = _note(encoder, at, health.suppression * health.alive)
    at = _note(encoder, at, _if_present(state, state.weapon[slot].target if health.alive else NOBODY))
    at = _note(encoder, at, _if_present(state, order.quarry if health.alive else NOBODY))
    at = _note(encoder, at, float(route.destination))
    at = _note(encoder, at, float(FOR_SAFETY if health.alive and is_keeping_safe(state, slot) else waits))
    at = _note(encoder, at, float(route.index))
    at = _note(encoder, at, float(route.length))
    at = _note(encoder, at, float(route.planned_at))
    at = _note(encoder, at, float(order.given_at))
    at = _note(encoder, at, float(state.chose_at[slot]))
    at = _note(encoder, at, number)
    at = _note(encoder, at, float(unit.team))
    at = _note(encoder, at, float(unit.kind))
    at = _note(encoder, at, float(unit.entity))
    at = _note(encoder, at, speed)
    at = _note(encoder, at, sight)
    at = _note(encoder, at, float(heading_of_unit(state, slot)))
    weapon = state.weapon[slot]
    at = _note(encoder, at, float(shots_loaded(weapon, state.tick) if weapon.ammo else -1))
    if state.post[slot].role or latest[at]:
        _note_post(encoder, slot, at)
    if route.length and (route.planned_at == state.tick or is_new):
        _note_route(encoder, slot, route.length)
    if order.given_at == state.tick and not is_first:
        encoder.ordered[encoder.ordered_count] = slot
        encoder.ordered_count += 1


@inline
def _note_contacts(encoder: Encoder, slot: int, at: int) -> None:
    state = encoder.state
    for team in range(state.team_count):
        contact, first = contact_of(state, team, slot), at + team * _CONTACT_LENGTH
        if contact.known or encoder.latest[first]:
            is_remembered = contact.known != 0 and contact.seen_at != state.tick
            _note(encoder, first, float(REMEMBERED if is_remembered else IN_VIEW * contact.known))
            _note(encoder, first + 1, float(contact.cell * contact.known))
            _note(encoder, first + 2, float(contact.noticed_at * is_remembered))
            _note(encoder, first + 3, float(contact.error * is_remembered))


@helper
def _note_threat(encoder: Encoder, slot: int, at: int) -> None:
    threat, reach = encoder.state.threats[slot], encoder.state.turrets[slot].reach
    if threat.harms_at == encoder.state.tick == threat.ends_at - 1:
        encoder.blast = threat.cell
    for value in (
        float(threat.cell), threat.strength, threat.decay, threat.damage, float(threat.stage), float(threat.harms_at),
        float(threat.ends_at), 1.0 * (reach > 0), float(threat.known_to & 0xFFFFFFFF),
        float((threat.known_to >> 32) & 0xFFFFFFFF), float(reach), float(threat.harm_reach),
        float(encoder.state.turrets[slot].cannot_hit),
    ):  # fmt: skip
        at = _note(encoder, at, value)


@helper
def _note_events(encoder: Encoder) -> bool:
    """Returns whether any belongs on the timeline."""
    state, encoder.news_count = encoder.state, 0
    for index in range(state.event_count):
        if state.events[index].tick == state.tick:
            copy_items(window(encoder.events, encoder.event_count, 1), window(state.events, index, 1))
            encoder.news[encoder.news_count] = encoder.event_count
            encoder.news_count += state.events[index].kind in _NEWS
            encoder.event_count += 1
    return encoder.news_count > 0


@kernel
def capture(encoder: Encoder, is_first: bool) -> int:
    """Note the tick just run, in the order of the fields in format.py. Returns flags; after NEEDS_ROOM, call again."""
    state = encoder.state
    size = encoder.fixed_size + encoder.stride * max(state.slot_count, state.threat_count)
    if (
        size > len(encoder.latest)
        or state.slot_count > len(encoder.ordered)
        or encoder.event_count + state.event_count > len(encoder.events)
    ):
        return NEEDS_ROOM
    progress, timers, encoder.blast, encoder.ordered_count = 0.0, 0, NOWHERE, 0
    for slot in range(state.slot_count):
        progress += state.movement[slot].progress
        timers += state.weapon[slot].ready_at + state.order[slot].think_at + state.order[slot].ends_at
        _note_unit(encoder, slot, encoder.fixed_size + slot * encoder.stride, is_first)
        _note_contacts(encoder, slot, encoder.fixed_size + slot * encoder.stride + _UNIT_LENGTH)
    for slot in range(state.threat_count):
        _note_threat(encoder, slot, encoder.fixed_size + (slot + 1) * encoder.stride - _THREAT_LENGTH)
    at = 0
    for value in (float(state.threat_count), progress, float(timers), float(state.slot_count)):
        at = _note(encoder, at, value)
    for team in range(state.team_count):
        at = _note(encoder, at, float(state.teams[team].score))
    for number in range(state.objective_count):
        at = _note(encoder, at, float(state.holders[number]))
    has_news = _note_events(encoder) or encoder.blast != NOWHERE
    ends = encoder.change_count, encoder.event_count, encoder.route_count, state.buffers.log_length
    for which in range(len(ends)):
        encoder.ends[4 * encoder.ticks + which] = ends[which]
    encoder.ticks += 1
    is_full = encoder.ticks == CHUNK_TICKS or max(ends[0], 8 * ends[1], ends[2], ends[3] // 4) >= encoder.full_at
    return IS_FULL * is_full + HAS_NEWS * has_news + HAS_ORDERS * (encoder.ordered_count > 0)


@long_kernel
def run_and_capture(encoder: Encoder, advance: int, capture: int) -> int:
    """Run and note ticks by the kernels at these addresses, until one needs Python.

    Returns that tick's flags, if it has been noted. If it has not, it returns the loop's request, or else 0.
    """
    state = encoder.state
    while True:
        request = ask_at(advance, (state, 0, CLOSING))
        if request or state.reason or state.unreported_from:
            return request
        flags = ask_at(capture, (encoder, False))
        if flags:
            return 0 if flags == NEEDS_ROOM else flags
