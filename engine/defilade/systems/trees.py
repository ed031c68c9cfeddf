"""Running behaviour trees. A unit rests on one node, nearly always an order, and that says where it is in all above.

No node is begun twice in one visit to a unit by the choice or the loop that holds it, so a visit always ends.
"""

import math

from defilade.compiled import Table, helper, inline, window
from defilade.ecs.components import FOREVER, NEVER, NONE
from defilade.ecs.interrupts import DONE, FAILED
from defilade.ecs.nodes import (
    ATTEMPT,
    BRANCH,
    CHECK,
    FALLBACK,
    FORGET,
    HOLDS,
    LEAF,
    PRIORITY,
    REPEAT,
    SEND,
    SEQUENCE,
    TURNS,
    UTILITY,
    WHEN,
)
from defilade.ecs.orders import OrderCode
from defilade.ecs.parts import BehaviourPart, DecisionParts, UnitPart
from defilade.ecs.state import MOST_NODES, State
from defilade.ecs.tables import Node
from defilade.systems.orders import give_order, rest
from defilade.tactics.measuring import settled
from defilade.tactics.scoring import consider_own_cell, score_here

# Why a tree must think, and then how a walk through it stands at a node.
START, LOOK, ENTER, SUCCEEDED, FAILING = 1, 2, 3, -1, -2
_UNCHANGED = -3
_REFUSALS, _NODE_BITS = 4, MOST_NODES.bit_length()


@inline
def _tree_of(state: BehaviourPart, slot: int) -> Table[Node]:
    root = state.brain[slot].root
    return window(state.nodes, root, state.nodes[root].end)


@inline
def next_check(state: UnitPart, slot: int, every: int) -> int:
    """Units take turns to look again, so that they do not all wake in one tick."""
    return state.tick + every - (state.tick + state.identity[slot].serial) % every if every else NEVER


@inline
def _has_begun(state: BehaviourPart, node: int) -> bool:
    return bool((state.begun[node >> 6] >> (node & 63)) & 1)


@inline
def _mark_begun(state: BehaviourPart, node: int) -> None:
    state.begun[node >> 6] |= 1 << (node & 63)
    state.marks = max(state.marks, (node >> 6) + 1)


@inline
def end_visit(state: BehaviourPart) -> None:
    for word in range(state.marks):
        state.begun[word] = 0
    state.marks = 0


@inline
def _note_refusal(state: BehaviourPart, slot: int, node: int) -> None:
    brain = state.brain[slot]
    brain.refused = (brain.refused & (1 << (_REFUSALS - 1) * _NODE_BITS) - 1) << _NODE_BITS | node + 1


def refused_nodes(refused: int) -> list[int]:
    """From a Brain's `refused`, earliest first and each once."""
    numbers = (refused >> place * _NODE_BITS & (1 << _NODE_BITS) - 1 for place in reversed(range(_REFUSALS)))
    return [number - 1 for number in dict.fromkeys(numbers) if number]


@helper
def _holds(state: DecisionParts, slot: int, node: Node) -> bool:
    consider_own_cell(state, slot)
    test = 0
    while test >= 0:
        term = state.terms[node.first_term + test]
        test = term.if_true if score_here(state, term) > 0 else term.if_false
    return test == HOLDS


@helper
def _best_option(state: DecisionParts, slot: int, choice: int, running: int) -> int:
    """Of a priority list or a utility choice: the running option or one not yet tried, or NONE."""
    nodes = _tree_of(state, slot)
    best, highest, option = NONE, -math.inf, choice + 1
    if nodes[choice].kind == UTILITY:
        consider_own_cell(state, slot)
    while option < nodes[choice].end:
        if option == running or not _has_begun(state, option):
            if nodes[choice].kind == PRIORITY:
                return option
            score = nodes[choice].margin * (option == running)
            for term in range(nodes[option].first_term, nodes[option].first_term + nodes[option].term_count):
                score += score_here(state, state.terms[term])
            if best == NONE or score > highest:
                best, highest = option, settled(score)
        option = nodes[option].end
    return best


@helper
def _has_turn(state: BehaviourPart, slot: int, groups: int) -> bool:
    brain, unit = state.brain[slot], state.identity[slot]
    squad = state.squads[unit.squad]
    state.takes_turns, state.turns_counted_at = True, state.tick
    if squad.turn == NEVER:
        squad.turn = 0
    if brain.turn == NEVER:
        brain.turn = squad.turn + (unit.index - squad.turn) % groups
    return brain.turn <= squad.turn


@helper
def _enter(state: DecisionParts, slot: int, at: int) -> int:
    """The node to go on to, which is this one if the unit rests here; or how this node has ended."""
    nodes = _tree_of(state, slot)
    node, kind = nodes[at], nodes[at].kind
    if kind in (CHECK, WHEN, BRANCH) and not _holds(state, slot, node):
        if kind != BRANCH:
            _note_refusal(state, slot, at)
            return FAILING
        return nodes[at + 1].end if nodes[at + 1].end < node.end else SUCCEEDED
    if kind == SEND:
        state.squads[state.identity[slot].squad].signals |= 1 << node.number
        state.has_signals = True
    elif kind == FORGET:
        state.alerts[slot].heard &= ~(1 << node.number)
    elif kind in (PRIORITY, UTILITY, REPEAT):
        child = at + 1 if kind == REPEAT else _best_option(state, slot, at, NONE)
        if child == NONE or _has_begun(state, child):
            return at if node.idles else FAILING
        _mark_begun(state, child)
        return child
    elif kind == LEAF or (kind == TURNS and not _has_turn(state, slot, node.number)):
        return at
    return at + 1 if at + 1 < node.end else SUCCEEDED


@helper
def _walk(state: DecisionParts, slot: int, at: int, status: int, top: int) -> int:
    """Go on from a node until the unit comes to rest, and return where; or return how `top` has ended."""
    nodes = _tree_of(state, slot)
    while True:
        state.work.tree_steps += 1
        if status == ENTER:
            onward = _enter(state, slot, at)
            if onward == at:
                return at
            at, status = (onward, ENTER) if onward >= 0 else (at, onward)
            continue
        if at == top:
            return status
        sibling, at = nodes[at].end, nodes[at].parent
        node = nodes[at]
        if node.kind == (SEQUENCE if status == SUCCEEDED else FALLBACK) and sibling < node.end:
            at, status = sibling, ENTER
        elif node.kind == REPEAT:
            status = SUCCEEDED if node.term_count and _holds(state, slot, node) else ENTER
        elif node.kind in (PRIORITY, UTILITY):
            status = ENTER
        elif node.kind == TURNS:
            state.brain[slot].turn = state.brain[slot].turn + node.number if status == SUCCEEDED else NEVER
            status = ENTER if status == SUCCEEDED else FAILING
        elif node.kind == ATTEMPT:
            status = SUCCEEDED


@helper
def _look(state: DecisionParts, slot: int) -> int:
    """Let the guards and choices above a unit's node cut in, outermost first. Returns as `_walk`, or _UNCHANGED."""
    nodes, resting_at = _tree_of(state, slot), state.brain[slot].node
    at = 0
    while True:
        running = NONE if at == resting_at else at + 1
        while running != NONE and nodes[running].end <= resting_at:
            running = nodes[running].end
        if nodes[at].kind == WHEN and not _holds(state, slot, nodes[at]):
            _note_refusal(state, slot, at)
            return _walk(state, slot, at, FAILING, 0)
        while nodes[at].kind in (PRIORITY, UTILITY):
            option = _best_option(state, slot, at, running)
            if option == running:
                break
            _mark_begun(state, option)
            turn = state.brain[slot].turn
            onward = _walk(state, slot, option, ENTER, option)
            if onward >= 0:
                return onward
            state.brain[slot].turn = turn  # the running option goes on as it was
        if running == NONE:
            return _UNCHANGED
        at = running


@inline
def _order_of(leaf: Node) -> OrderCode:
    return OrderCode(
        leaf.order, leaf.goal, leaf.target, leaf.plan, leaf.think_every, leaf.ticks, leaf.until, leaf.targeting,
        leaf.manner, leaf.argument_0, leaf.argument_1, leaf.argument_2,
    )  # fmt: skip


@helper
def think(state: State, slot: int) -> int:
    """Deal with what is pending. Returns DONE or FAILED if the tree has ended, or else 0."""
    brain, nodes = state.brain[slot], _tree_of(state, slot)
    reason, brain.pending, brain.refused, state.context.is_on_own_cell = brain.pending, 0, 0, False
    onward = _look(state, slot) if reason != START and nodes[brain.node].look_every else _UNCHANGED
    if onward == _UNCHANGED and reason != LOOK:
        onward = _walk(state, slot, brain.node, ENTER if reason == START else reason, 0)
    if onward in (SUCCEEDED, FAILING):
        brain.node, brain.look_at, brain.turn = NONE, NEVER, NEVER
        return DONE if onward == SUCCEEDED else FAILED
    if onward != _UNCHANGED:
        brain.node, node = onward, nodes[onward]
        if not node.takes_turns:
            brain.turn = NEVER
        if node.kind == LEAF:
            give_order(state, slot, _order_of(node))
        else:
            rest(state, slot, 1 if node.kind == REPEAT else FOREVER)
    brain.look_at = next_check(state, slot, nodes[brain.node].look_every)
    return 0


@inline
def reason_to_think(state: BehaviourPart, slot: int, outcome: int, has_news: bool) -> int:
    """Given how a unit's order has ended, if it has."""
    brain = state.brain[slot]
    if outcome or brain.turn != NEVER:
        kind = state.nodes[brain.root + brain.node].kind
        if outcome:
            return ENTER if kind != LEAF else FAILING if outcome & FAILED else SUCCEEDED
        if kind == TURNS and brain.turn <= state.squads[state.identity[slot].squad].turn:
            return ENTER
    return LOOK if brain.look_at <= state.tick or (has_news and brain.look_at != NEVER) else 0


@helper
def update_turns(state: BehaviourPart) -> None:
    for number in range(state.squad_count):
        state.squads[number].turn = NEVER
    for slot in range(state.slot_count):
        if state.brain[slot].turn != NEVER and state.health[slot].alive:
            squad = state.squads[state.identity[slot].squad]
            squad.turn = min(squad.turn, state.brain[slot].turn)
