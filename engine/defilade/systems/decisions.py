"""Each unit's order moves on. When one ends, its tree picks the next, or its script is listed to be woken."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from defilade.compiled import Table, direct, helper, inline, kernel
from defilade.compiled.cache import sources_digest
from defilade.compiled.indirect import ask_at
from defilade.compiled.linking import Linked, linked
from defilade.ecs.components import FOREVER, NEVER, NONE, WARY
from defilade.ecs.events import has_room
from defilade.ecs.interrupts import CHECK, ENDINGS, NEWS
from defilade.ecs.orders import WAIT, WAIT_TRAITS, OrderCode, OrderEntry
from defilade.ecs.parts import BehaviourPart
from defilade.ecs.schedule import NEEDS_LAYERS, NEEDS_ROOM, WAKE_SCRIPTS
from defilade.ecs.state import State, lacks_layers
from defilade.orders.registry import order_helpers, order_table, orders_digest
from defilade.systems.budget import refill_budgets
from defilade.systems.orders import carry_out, give_order, rest
from defilade.systems.plans import make_plans
from defilade.systems.system import System
from defilade.systems.trees import START, end_visit, next_check, reason_to_think, think, update_turns
from defilade.tactics.friendly import recheck_friends

# What Python can tell a unit.
(
    GIVE_ORDER,
    RUN_TREE,
    AWAIT_SCRIPT,  # a generator is to be woken for its first order
    FINISH,
    TRY_AGAIN,  # a request has been met
) = range(5)
NOT_TAKEN = WAKE_SCRIPTS - 1  # a request for room, after which the same must be told again
NO_ORDER = OrderCode._make([0] * len(OrderCode._fields))


@helper
def _finish(state: State, slot: int) -> None:
    state.order[slot].finished = True
    rest(state, slot, FOREVER)


@inline
def _attend(state: State, slot: int) -> int:
    """Returns 0 or a request. What its script should hear of is left in its Script."""
    order, brain, script, alerts = state.order[slot], state.brain[slot], state.script[slot], state.alerts[slot]
    while True:
        if brain.pending:
            if not has_room(state, 1):
                return NEEDS_ROOM
            if lacks_layers(state, slot, state.nodes[brain.root].layers):
                return NEEDS_LAYERS
            outcome = think(state, slot)
            if outcome:
                break
        outcome = carry_out(state, slot)
        if outcome < 0:
            return outcome
        news, alerts.news = alerts.news, 0
        outcome |= news & order.until
        if outcome:
            order.ended = order.after = outcome
        if script.watch:
            script.news |= (news | (CHECK if script.check_at <= state.tick else 0)) & script.watch
            order.after = outcome or script.news
        if brain.node == NONE:
            break
        if outcome:
            script.news |= CHECK & script.watch
        brain.pending = reason_to_think(state, slot, outcome, news & NEWS != 0)
        if not brain.pending:
            break
        order.after = outcome or news & NEWS
    if outcome and script.running:
        script.news |= outcome
    elif outcome:
        _finish(state, slot)
    return 0


@helper
def decide_for(state: State, first: int, end: int) -> int:
    recheck_friends(state)
    state.context.nearest_to = 0
    for slot in range(first, end):
        script = state.script[slot]
        if state.health[slot].alive:
            request = _attend(state, slot)
            if request:
                state.cursor = slot
                return request
            end_visit(state)
        elif script.running:
            script.news = ENDINGS
        if script.news:
            state.listing[state.listed] = slot
            state.listed += 1
    return 0


@helper
def decide(state: State) -> int:
    if state.takes_turns and state.turns_counted_at != state.tick:
        state.turns_counted_at = state.tick
        update_turns(state)
    if state.planned_at != state.tick:
        state.planned_at = state.tick
        refill_budgets(state)
        if state.has_planners:
            make_plans(state)
    request = decide_for(state, state.cursor, state.slot_count)
    return request if request else WAKE_SCRIPTS if state.listed else 0


@helper
def _instruct(state: State, slot: int, instruction: int, code: OrderCode, root: int) -> None:
    """`code` is for GIVE_ORDER, and `root` for RUN_TREE. There must be room for one event."""
    order, brain, script = state.order[slot], state.brain[slot], state.script[slot]
    brain.node, brain.pending, brain.look_at, brain.turn, order.finished = NONE, 0, NEVER, NEVER, False
    state.movement[slot].manner &= ~WARY
    if instruction == FINISH:
        script.running = False
        _finish(state, slot)
    elif instruction == RUN_TREE:
        brain.root, brain.node, brain.pending = root, 0, START
    elif instruction == AWAIT_SCRIPT:
        # It walks on meanwhile, so that a change of behaviour costs no step.
        order.kind, order.traits, order.ends_at, order.until = WAIT, WAIT_TRAITS, NEVER, 0
        script.running, script.news = True, CHECK
    else:
        give_order(state, slot, code)


@inline
def _watch_for(state: BehaviourPart, slot: int, watch: int, check_every: int) -> None:
    script = state.script[slot]
    script.wakes += 1
    script.watch, script.check_at, script.news = watch, next_check(state, slot, check_every), 0


@helper
def _obey(state: State, slot: int, instruction: int, code: OrderCode, root: int, watch: int, check_every: int) -> int:
    """Pass on what a script says, and what it watches for. Returns a request, or how the order has ended at once."""
    if instruction != TRY_AGAIN:
        if not has_room(state, 1):
            return NOT_TAKEN
        _watch_for(state, slot, watch, check_every)
        _instruct(state, slot, instruction, code, root)
    request = decide_for(state, slot, slot + 1)
    state.listed = state.cursor = 0
    return request if request else state.script[slot].news


@kernel
def _resume(state: BehaviourPart, slot: int, watch: int, check_every: int) -> None:
    """A script has woken, and lets its order stand."""
    _watch_for(state, slot, watch, check_every)
    state.listed = state.cursor = 0


@helper
def _replace_behaviour(state: State, slot: int, instruction: int, code: OrderCode, root: int) -> int:
    script, news = state.script[slot], state.alerts[slot].news
    script.running, script.watch, script.check_at, script.news = False, 0, NEVER, 0
    state.brain[slot].root, state.senses[slot].is_lone = NONE, False
    state.order[slot].ended = state.order[slot].after = 0
    _instruct(state, slot, instruction, code, root)
    state.alerts[slot].news |= news
    return 0


@kernel
def _obey_at(
    address: int, state: State, slot: int, instruction: int, code: OrderCode, root: int, watch: int, check_every: int
) -> int:
    return ask_at(address, (state, slot, instruction, code, root, watch, check_every))


@kernel
def _replace_behaviour_at(address: int, state: State, slot: int, instruction: int, code: OrderCode, root: int) -> int:
    return ask_at(address, (state, slot, instruction, code, root))


@linked
def linked_decisions() -> Linked:
    """This phase and every order, compiled as one, as they share much of their code."""
    told = [State, int, int, OrderCode, int]
    own: list[tuple[Any, list[Any]]] = [(decide, [State]), (_obey, [*told, int, int]), (_replace_behaviour, told)]
    return Linked("decisions", sources_digest(Path(__file__)) + orders_digest(), lambda: [*own, *order_helpers()])


class Decisions(NamedTuple):
    """The ways into the compiled phase, in this process."""

    address: int  # of `decide`
    order_kinds: Table[OrderEntry]
    obey: Callable[[State, int, int, OrderCode, int, int, int], int]
    replace_behaviour: Callable[[State, int, int, OrderCode, int], int]
    resume: Callable[[State, int, int, int], None]


@functools.cache
def load_decisions() -> Decisions:
    address, obey, replace, *of_orders = linked_decisions().addresses
    return Decisions(
        address,
        order_table(of_orders),
        functools.partial(direct(_obey_at), obey),
        functools.partial(direct(_replace_behaviour_at), replace),
        direct(_resume),
    )


DECISIONS = System(
    "decisions",
    decide,
    reads="identity senses hearing occupant threats turrets plans points nodes heat air_heat danger sectors "
    "visible tiles presence anyone next_on_cell components",
    writes="order brain script alerts weapon claim claims claimed route movement contacts explored squads events "
    "listing begun chose_at position health vision spares stats teams marcher tracks steps found pursuit swept "
    "nearby terms post cost",
)
