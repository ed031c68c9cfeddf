"""What an agent is paid for."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F32, Record, Struct, Table, flat, kernel
from defilade.ecs.columns import NOBODY
from defilade.grid.checks import as_number
from defilade.rl.actions import Agents


@dataclass(frozen=True)
class Rewards:
    """Each is paid, to a unit that began the tick alive, times how much of it happened in the tick."""

    damage_dealt: float = 0.01
    damage_taken: float = -0.005
    kill: float = 0.5  # to each unit whose shot hit a target that died in that tick
    death: float = -0.5
    score: float = 0.01  # its team's points from objectives
    tick: float = 0
    win: float = 1
    loss: float = -1


class _Totals(Record):
    health: float
    damage_dealt: float
    score: float


class Ledger(Struct):
    agents: Agents
    totals: Table[_Totals]
    damage_dealt: float
    damage_taken: float
    kill: float
    death: float
    score: float
    tick: float
    win: float
    loss: float

    def __init__(self, agents: Agents, rewards: Rewards) -> None:
        self.agents, self.totals = agents, _Totals.table(len(agents.rows))
        self.totals["health"] = agents.state.units["health"][agents.rows]
        for name, weight in dataclasses.asdict(rewards).items():
            setattr(self, name, as_number(weight, f"the reward for {name}", -1e30, 1e30))


@kernel
def pay(ledger: Ledger, winner: int, rewards: F32, dead: NDArray[np.bool_]) -> int:
    """Fill in this tick's rewards and who is dead, and return how many agents live."""
    state, rows, living = ledger.agents.state, ledger.agents.rows, 0
    for index in range(len(rows)):
        unit, before = state.units[rows[index]], ledger.totals[index]
        score, reward = state.teams[unit.team].score, 0.0
        if before.health > 0:
            dealt = unit.damage_dealt - before.damage_dealt
            reward = ledger.tick + ledger.damage_dealt * dealt + ledger.score * (score - before.score)
            reward += ledger.damage_taken * max(before.health - unit.health, 0.0) + ledger.death * (not unit.alive)
            if dealt > 0 and unit.target != NOBODY and not state.units[unit.target].alive:
                reward += ledger.kill
            if winner != NOBODY:
                reward += ledger.win if winner == unit.team else ledger.loss
        before.health, before.damage_dealt, before.score = unit.health, unit.damage_dealt, score
        flat(rewards)[index], flat(dead)[index] = reward, not unit.alive
        living += unit.alive
    return living
