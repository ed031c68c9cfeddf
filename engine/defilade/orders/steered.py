"""The state of a unit that an agent moves and fires step by step. See `battle/steering.py`."""

from defilade.ecs.orders import STEPS_AS_TOLD
from defilade.orders.registry import Given, OrderKind

STEERED = OrderKind("steered", traits=STEPS_AS_TOLD, can_be_given=False)


@STEERED.words
def _words(given: Given) -> str:
    return "step and fire as told"
