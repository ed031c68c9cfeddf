"""What an agent is paid for."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F32, F64, I64, Struct, flat, helper, kernel
from defilade.ecs.components import NOBODY, TEAM_MASK
from defilade.ecs.events import DAMAGE, SCORE
from defilade.ecs.state import is_foe
from defilade.grid.checks import as_number
from defilade.rl.actions import Agents, is_playing

_OUT = 1 << 62


@dataclass(frozen=True)
class Rewards:
    """Each is paid, to a unit that began the tick alive, times how much of it happened in the tick."""

    damage_dealt: float = 0.01
    damage_taken: float = -0.005
    kill: float = 0.5  # to each unit whose shot or splash struck an enemy that died in that tick
    death: float = -0.5
    score: float = 0.01  # its side's points from objectives
    tick: float = 0
    win: float = 1
    loss: float = -1


class Ledger(Struct):
    agents: Agents
    health: F64  # of each agent before the tick; 0 if it was dead
    agent_in: I64  # for each slot that an agent began in, its index; else NOBODY
    scored: F64  # by each side in the tick
    earned: F64
    damage_dealt: float
    damage_taken: float
    kill: float
    death: float
    score: float
    tick: float
    win: float
    loss: float

    def __init__(self, agents: Agents, rewards: Rewards) -> None:
        self.agents, self.earned, self.scored = agents, np.zeros(len(agents.slots)), np.zeros(agents.state.team_count)
        self.agent_in = np.full(agents.slots.max() + 1, NOBODY)
        self.agent_in[agents.slots] = np.arange(len(agents.slots))
        self.reset()
        for name, weight in dataclasses.asdict(rewards).items():
            setattr(self, name, as_number(weight, f"the reward for {name}", -1e30, 1e30))

    def reset(self) -> None:
        self.health = self.agents.state.health["points"][self.agents.slots]


@helper
def _read_events(ledger: Ledger) -> None:
    state = ledger.agents.state
    for number in range(state.event_count):
        event = state.events[number]
        if event.tick != state.tick:
            continue
        if event.kind == SCORE:
            ledger.scored[state.model.stances[event.detail].side] += event.amount
        elif event.kind == DAMAGE and 0 <= event.source_slot < len(ledger.agent_in):
            index = ledger.agent_in[event.source_slot]
            if (
                index != NOBODY
                and ledger.agents.keys[index] == event.source
                and is_foe(state, event.source & TEAM_MASK, event.slot)
            ):
                has_died = state.health[event.slot].died_at == state.tick
                ledger.earned[index] += ledger.damage_dealt * event.amount + ledger.kill * has_died


@kernel
def pay(ledger: Ledger, rewards: F32, dead: NDArray[np.bool_]) -> int:
    """Fill in this tick's rewards and who is dead, and return how many agents live."""
    agents, state, living = ledger.agents, ledger.agents.state, 0
    _read_events(ledger)
    for index in range(len(agents.slots)):
        stance, plays, reward = state.model.stances[agents.keys[index] & TEAM_MASK], is_playing(agents, index), 0.0
        health = state.health[agents.slots[index]].points * plays
        if ledger.health[index] > 0:
            reward = ledger.tick + ledger.earned[index] + ledger.score * ledger.scored[stance.side]
            reward += ledger.damage_taken * max(ledger.health[index] - health, 0.0) + ledger.death * (not plays)
            if state.winner != NOBODY and not stance.is_neutral:
                reward += ledger.win if (stance.allies >> state.winner) & 1 else ledger.loss
        if not plays:
            agents.keys[index] |= _OUT  # a unit that is revived goes on without its agent
        ledger.health[index], ledger.earned[index] = health, 0.0
        flat(rewards)[index], flat(dead)[index] = reward, not plays
        living += plays
    for team in range(state.team_count):
        ledger.scored[team] = 0.0
    return living
