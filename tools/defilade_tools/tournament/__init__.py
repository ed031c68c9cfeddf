"""Behaviours against each other, over generated maps and several armies."""

from defilade_tools.tournament.conduct import Conduct
from defilade_tools.tournament.play import tournament
from defilade_tools.tournament.players import Player
from defilade_tools.tournament.result import Battle, TournamentResult

__all__ = ["Battle", "Conduct", "Player", "TournamentResult", "tournament"]
