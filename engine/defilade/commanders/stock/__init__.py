"""The commanders that every scenario can name."""

from defilade.commanders.stock.look_ahead import look_ahead
from defilade.commanders.stock.objectives import objectives

__all__ = ["look_ahead", "objectives"]
