"""Fighting one enemy."""

from typing import Unpack

from defilade.ecs.components import NOBODY
from defilade.ecs.contacts import ANY_DISTANCE, best_quarry
from defilade.ecs.interrupts import DONE, FAILED
from defilade.ecs.orders import SHOOTS_QUARRY
from defilade.ecs.parts import OrderParts
from defilade.ecs.schedule import NEEDS_LAYERS
from defilade.ecs.state import State, contact_of, team_of
from defilade.orders import queries
from defilade.orders.order import GOAL, Limits, Order, Target, as_ticks, as_whom, make_order, required
from defilade.orders.registry import Given, OrderKind
from defilade.systems.pursuit import awaits_layers, fight_quarry, must_think, put_off_thinking
from defilade.tactics.candidates import AT_TARGET
from defilade.tactics.query import Query

ATTACK = OrderKind("attack", traits=SHOOTS_QUARRY, has_query=True)


def attack(
    enemy: Target, *, position: Query = queries.FIRING_POSITION, every: int = 20, **limits: Unpack[Limits]
) -> Order:
    """An order to close with one `enemy` and shoot it. DONE when it is seen to die; FAILED when lost or given up on.

    `enemy` is one of `unit.enemies`, or TARGET for the one that `hunt` would choose. In a tree it must be TARGET. The
    query `position` chooses where to shoot from, `every` so many ticks.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    target = as_whom(required(enemy, "the enemy"))
    return make_order(ATTACK, limits, goal=GOAL, target=target, query=position, every=as_ticks(every, "every", 1))


@ATTACK.start
def _start(state: OrderParts, slot: int, target: int) -> None:
    if target == AT_TARGET:
        state.order[slot].quarry = best_quarry(state, slot, ANY_DISTANCE)


@ATTACK.step
def _step(state: State, slot: int) -> int:
    if state.order[slot].quarry == NOBODY:
        return FAILED
    contact = contact_of(state, team_of(state, slot), state.order[slot].quarry)
    if not contact.known:
        return DONE if contact.killed else FAILED
    if not must_think(state, slot):
        return 0
    if awaits_layers(state, slot):
        return NEEDS_LAYERS
    put_off_thinking(state, slot, True)
    return 0 if fight_quarry(state, slot) else FAILED


@ATTACK.words
def _words(given: Given) -> str:
    return "attack" if given.quarry is None else f"attack {given.quarry}"
