"""The scripting API, and the stock behaviours that are written on it."""

from defilade.behaviours import stock, tree
from defilade.behaviours.combine import priority, sequence, utility, wait_for, when
from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.views import Enemy, Squad, Team, Unit
from defilade.ecs.formations import Formation
from defilade.ecs.interrupts import Event
from defilade.ecs.specs import Targeting
from defilade.orders.advance import advance
from defilade.orders.attack import attack
from defilade.orders.face import face
from defilade.orders.hunt import hunt
from defilade.orders.march import march
from defilade.orders.move import move
from defilade.orders.open_door import open_door
from defilade.orders.order import Order, Script
from defilade.orders.positions import hold, take
from defilade.orders.queries import FIRING_POSITION
from defilade.orders.use import use
from defilade.orders.wait import wait

__all__ = [
    "FIRING_POSITION", "Enemy", "Event", "Formation", "Order", "Script", "Squad", "Targeting", "Team", "Tree", "Unit",
    "advance", "attack", "behaviour", "face", "hold", "hunt", "march", "move", "open_door", "priority", "sequence",
    "stock", "take", "tree", "use", "utility", "wait", "wait_for", "when",
]  # fmt: skip
