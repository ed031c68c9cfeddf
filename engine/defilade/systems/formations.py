"""Squads that move in column, line or wedge."""

from defilade.compiled import helper
from defilade.ecs.interrupts import FAILED
from defilade.ecs.state import State


@helper
def march(state: State, slot: int) -> int:
    return FAILED
