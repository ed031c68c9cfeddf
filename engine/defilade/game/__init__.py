"""Position queries, layers and heat-aware paths for a game that owns its units and its loop."""

from defilade.game.ranking import Choice
from defilade.game.tactics import Sighting, Tactics
from defilade.game.troops import Troops

__all__ = ["Choice", "Sighting", "Tactics", "Troops"]
