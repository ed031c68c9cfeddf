"""Commanders: teams' scripts, which give squads their orders. The stock ones are written on this API alone."""

from defilade.commanders.headquarters import Headquarters, Objective
from defilade.commanders.script import commander

__all__ = ["Headquarters", "Objective", "commander"]
