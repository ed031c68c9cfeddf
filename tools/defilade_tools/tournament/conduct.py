"""How a side carried itself in a battle, whoever won."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from defilade.simulation import Simulation

_LATELY = 20  # ticks


class Conduct(NamedTuple):
    """Shares from 0 to 1, over some battles.

    - `fired`: of its units, those that fired at all.
    - `idle`: of its living units' ticks while some friend had fired in the last 20, those in which the unit had not.
    - `reversals`: of its steps, those straight back to the cell that the unit had just left.
    """

    fired: float
    idle: float
    reversals: float


def conduct_of(battles: Iterable[tuple[Simulation, str]]) -> Conduct:
    """Fight each battle out, watching the team that is named with it. No unit may join it later."""
    parts, wholes = np.zeros(3), np.zeros(3)
    for sim, team in battles:
        state, slots = sim.battle.state, [unit.slot for unit in sim.team(team).units]
        here = before = state.position["cell"][slots]
        while sim.result is None:
            sim.step()
            cells, fired_at = state.position["cell"][slots], state.weapon["fired_at"][slots]
            moved, alive = cells != here, state.health["alive"][slots] != 0
            is_firing = alive & (fired_at > max(sim.tick - _LATELY, 0))
            parts += 0, is_firing.any() * (alive & ~is_firing).sum(), (moved & (cells == before)).sum()
            wholes += 0, is_firing.any() * alive.sum(), moved.sum()
            here, before = cells, np.where(moved, here, before)
        parts[0] += (state.weapon["fired_at"][slots] > 0).sum()
        wholes[0] += len(slots)
    return Conduct(*(parts / np.maximum(wholes, 1)).tolist())
