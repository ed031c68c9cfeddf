"""The behaviours that every scenario can name. Each returns a tree, made with what users' scripts can use."""

from defilade.behaviours.stock.assault import assault, focus_fire, rush
from defilade.behaviours.stock.flank import flank
from defilade.behaviours.stock.guard import guard, hold
from defilade.behaviours.stock.kite import kite
from defilade.behaviours.stock.overwatch import overwatch
from defilade.behaviours.stock.retreat import retreat
from defilade.behaviours.stock.search import search
from defilade.behaviours.stock.travel import march, move, patrol, stand

__all__ = [
    "assault", "flank", "focus_fire", "guard", "hold", "kite", "march", "move", "overwatch", "patrol", "retreat",
    "rush", "search", "stand",
]  # fmt: skip
