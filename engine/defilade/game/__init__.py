"""Position queries, layers and heat-aware paths for a game that owns its units and its loop."""

from defilade.game.tactics import Sighting, Tactics
from defilade.game.troops import Troops

__all__ = ["Sighting", "Tactics", "Troops"]
