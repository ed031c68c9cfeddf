"""Each unit's order moves on. When one ends, its tree picks the next, or its script is listed to be woken."""

from collections.abc import Callable

from defilade.compiled import entry, helper, inline, kernel
from defilade.ecs.components import FOREVER, NEVER, NOBODY, NONE, TREE, WAIT, OrderCode
from defilade.ecs.events import has_room
from defilade.ecs.interrupts import CHECK, ENDINGS, NEWS
from defilade.ecs.schedule import NEEDS_LAYERS, NEEDS_ROOM, WAKE_SCRIPTS
from defilade.ecs.state import State, lacks_layers
from defilade.systems.orders import carry_out, give_order, rest
from defilade.systems.system import System
from defilade.systems.trees import START, end_visit, next_check, reason_to_think, think, update_turns
from defilade.tactics.friendly import recheck_friends

# In place of an order's kind, as is TREE, whose root takes the place of the plan.
RESUME, FINISH, AWAIT_SCRIPT = -2, -3, -4
NO_NEW_ORDER = -5  # after a request has been met
NO_ORDER = 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
REPLACES = -1  # in place of what a script watches for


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
    state.chooser.nearest_to = 0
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
    request = decide_for(state, state.cursor, state.slot_count)
    return request if request else WAKE_SCRIPTS if state.listed else 0


@helper
def instruct(state: State, slot: int, code: OrderCode, watch: int, check_every: int) -> None:
    """Pass on what a script or a command says. There must be room for one event."""
    kind, order, brain, script = code[0], state.order[slot], state.brain[slot], state.script[slot]
    script.watch, script.check_at, script.news = watch, next_check(state, slot, check_every), 0
    if kind == RESUME:
        return
    brain.node, brain.pending, brain.look_at, brain.turn, order.finished = NONE, 0, NEVER, NEVER, False
    if kind == FINISH:
        script.running = False
        _finish(state, slot)
    elif kind == TREE:
        brain.root, brain.node, brain.pending = code[4], 0, START
    elif kind == AWAIT_SCRIPT:
        # It walks on meanwhile, so that a change of behaviour costs no step.
        order.kind, order.ends_at, order.until = WAIT, NEVER, 0
        script.running, script.news = True, CHECK
    else:
        give_order(state, slot, code)


@helper
def _obey(state: State, slot: int, code: OrderCode, watch: int, check_every: int) -> int:
    if code[0] != NO_NEW_ORDER:
        state.script[slot].wakes += 1
        instruct(state, slot, code, watch, check_every)
    request = 0 if code[0] == RESUME else decide_for(state, slot, slot + 1)
    state.listed = state.cursor = 0
    return request if request else state.script[slot].news


@helper
def _replace_behaviour(state: State, slot: int, code: OrderCode) -> int:
    state.script[slot].running, state.brain[slot].root = False, NONE
    state.order[slot].ended = state.order[slot].after = 0
    news = state.alerts[slot].news
    instruct(state, slot, code, 0, 0)
    state.alerts[slot].news |= news
    return 0


@kernel
def decide_or_obey(state: State, slot: int, code: OrderCode, watch: int, check_every: int) -> int:
    """Run the phase, for NOBODY. Sharing one entry spares compiling every order three times.

    Given a `slot`, it passes on a script's order, with what the script watches for and how often it checks. It then
    returns a request, or how the order has ended at once. With REPLACES, the order takes the place of a behaviour.
    """
    if slot == NOBODY:
        return decide(state)
    return _replace_behaviour(state, slot, code) if watch == REPLACES else _obey(state, slot, code, watch, check_every)


def entry_to_decisions(state: State) -> Callable[[State, int, OrderCode, int, int], int]:
    """`decide_or_obey`, without the check of its arguments' types."""
    return entry(decide_or_obey, state, 0, NO_ORDER, 0, 0)


DECISIONS = System(
    "decisions",
    decide,
    reads="identity senses hearing occupant threats turrets plans terms points nodes heat cost danger sectors "
    "visible tiles presence anyone next_on_cell",
    writes="order brain script alerts weapon claim claims claimed route movement contacts explored squads events "
    "listing begun chose_at position health vision spares stats teams marcher tracks steps found pursuit swept "
    "nearby",
)
