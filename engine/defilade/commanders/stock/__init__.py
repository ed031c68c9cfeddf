"""The commanders that every scenario can name."""

from defilade.commanders.stock.objectives import objectives

__all__ = ["objectives"]
