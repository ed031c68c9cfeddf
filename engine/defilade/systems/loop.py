"""The schedule, and the compiled loop that runs it."""

from collections.abc import Callable, Sequence

from defilade.compiled import entry, helper, long_kernel
from defilade.compiled.clock import read_clock
from defilade.ecs.components import NOBODY, OrderCode
from defilade.ecs.events import drop_old_events
from defilade.ecs.schedule import BETWEEN_TICKS, CLOSING, NEEDS_LAYERS, NEEDS_ROOM
from defilade.ecs.state import State
from defilade.systems.combat import COMBAT
from defilade.systems.decisions import DECISIONS, RESUME, decide_for, instruct
from defilade.systems.influence import INFLUENCE, spread_heat
from defilade.systems.movement import MOVEMENT
from defilade.systems.navigation import NAVIGATION
from defilade.systems.outcome import OUTCOME, judge
from defilade.systems.perception import PERCEPTION, perceive
from defilade.systems.roster import ROSTER
from defilade.systems.system import System
from defilade.systems.terrain import TERRAIN_SYSTEM
from defilade.systems.threats import THREATS, map_harm

SCHEDULE = (TERRAIN_SYSTEM, ROSTER, THREATS, PERCEPTION, INFLUENCE, DECISIONS, NAVIGATION, MOVEMENT, COMBAT, OUTCOME)
NO_NEW_ORDER = -5  # in place of an order's kind, after a request has been met
NO_ORDER = (0, 0, 0, 0, 0, 0, 0, 0, 0, 0), 0, 0
LOOK_AROUND = -2  # in place of a slot


def _chain(systems: Sequence[System]) -> Callable[[State, int], int]:
    """A helper that runs one of the systems, by its place among them."""
    if len(systems) == 1:
        run = systems[0].run
        return helper(lambda state, number: run(state))
    half = len(systems) // 2
    early, late = _chain(systems[:half]), _chain(systems[half:])
    return helper(lambda state, number: early(state, number) if number < half else late(state, number - half))


_run_system = _chain(SCHEDULE)


@helper
def _run_ticks(state: State, last_tick: int, last_phase: int) -> int:
    while True:
        if state.phase == BETWEEN_TICKS:
            state.tick += 1
            state.phase = 0
            drop_old_events(state)
        if state.phase > last_phase:
            return 0
        loans = state.loans
        if loans.clock and loans.stamped != state.phase:
            loans.stamps[state.phase], loans.stamped = read_clock(loans.clock), state.phase
        if state.phase == CLOSING:
            judge(state)
            state.phase = BETWEEN_TICKS
            if state.tick >= last_tick or state.decided_at == state.tick:
                return 0
            continue
        request = _run_system(state, state.phase)
        if request not in (NEEDS_ROOM, NEEDS_LAYERS):
            state.phase += 1
            state.cursor = 0
        if request:
            return request


@helper
def _obey(state: State, slot: int, code: OrderCode, watch: int, check_every: int) -> int:
    if code[0] != NO_NEW_ORDER:
        state.script[slot].wakes += 1
        instruct(state, slot, code, watch, check_every)
    request = 0 if code[0] == RESUME else decide_for(state, slot, slot + 1)
    state.listed = state.cursor = 0
    return request if request else state.script[slot].news


@long_kernel
def advance(state: State, last_tick: int, last_phase: int, slot: int, order: tuple[OrderCode, int, int]) -> int:
    """Run the schedule on from where it stands. Returns a request, or else 0 once it has run so far.

    That is after `last_phase` of this tick; or with CLOSING, after `last_tick` or the tick that decides the battle.

    Given a `slot`, it does one thing instead: it passes on a script's order, with what the script watches for and
    how often it checks, and returns how that has ended at once. Sharing one entry spares compiling systems twice.
    """
    if slot == NOBODY:
        return _run_ticks(state, last_tick, last_phase)
    if slot == LOOK_AROUND:
        map_harm(state)
        return perceive(state) + spread_heat(state)
    return _obey(state, slot, order[0], order[1], order[2])


def entry_to(state: State) -> Callable[[State, int, int, int, tuple[OrderCode, int, int]], int]:
    """`advance`, without the check of its arguments' types."""
    return entry(advance, state, 0, 0, 0, NO_ORDER)


def look_around(state: State) -> None:
    """Bring danger, sight and heat up to date without running a tick."""
    entry_to(state)(state, 0, 0, LOOK_AROUND, NO_ORDER)
