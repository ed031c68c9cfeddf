"""What an agent is paid for."""

from dataclasses import dataclass

import numpy as np

from defilade.compiled import F32, F64, I64, Struct, helper, inline
from defilade.ecs.components import NOBODY, TEAM_MASK
from defilade.ecs.events import DAMAGE, SCORE
from defilade.ecs.state import is_foe
from defilade.grid.checks import as_number
from defilade.rl.actions import Agents, is_playing
from defilade.rl.observations import end_of_team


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
    """What agents have earned in the step that is under way."""

    agents: Agents
    health: F64  # of each agent before the tick; 0 if it was out
    agent_in: I64  # for each slot that an agent began in, its index; else NOBODY
    scored: F64  # by each side in the tick
    earned: F64
    is_shared: int  # within each team
    damage_dealt: float
    damage_taken: float
    kill: float
    death: float
    score: float
    tick: float
    win: float
    loss: float

    def __init__(self, agents: Agents, teams: int, rewards: Rewards, is_shared: bool) -> None:
        self.agents, self.scored, self.is_shared = agents, np.zeros(teams), is_shared
        self.health, self.earned = np.zeros((2, len(agents.slots)))
        self.agent_in = np.full(agents.slots.max() + 1, NOBODY)
        self.agent_in[agents.slots] = np.arange(len(agents.slots))
        for name, weight in vars(rewards).items():
            setattr(self, name, as_number(weight, f"the reward for {name}", -1e30, 1e30))


@inline
def has_won(agents: Agents, index: int) -> bool:
    state = agents.state
    stance = state.model.stances[agents.keys[index] & TEAM_MASK]
    return state.winner != NOBODY and (stance.allies >> state.winner) & 1 != 0


@helper
def open_books(ledger: Ledger) -> None:
    agents = ledger.agents
    for index in range(len(agents.slots)):
        ledger.health[index] = agents.state.health[agents.slots[index]].points * is_playing(agents, index)
        ledger.earned[index] = 0.0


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
                and ledger.health[index] > 0
                and is_foe(state, event.source & TEAM_MASK, event.slot)
            ):
                has_died = state.health[event.slot].died_at == state.tick
                ledger.earned[index] += ledger.damage_dealt * event.amount + ledger.kill * has_died


@helper
def count_tick(ledger: Ledger) -> bool:
    """Add what the last tick earned. Returns whether the episode goes on."""
    agents, state, living = ledger.agents, ledger.agents.state, 0
    _read_events(ledger)
    for index in range(len(agents.slots)):
        stance, plays = state.model.stances[agents.keys[index] & TEAM_MASK], is_playing(agents, index)
        slot, before = agents.slots[index], ledger.health[index]
        is_alive = state.health[slot].alive != 0 and state.identity[slot].key == agents.keys[index]
        health, reward = state.health[slot].points * is_alive, 0.0
        if before > 0:
            reward = ledger.tick + ledger.score * ledger.scored[stance.side]
            reward += ledger.damage_taken * max(before - health, 0.0) + ledger.death * (not is_alive)
        if state.winner != NOBODY and not stance.is_neutral and (before > 0 or ledger.is_shared):
            reward += ledger.win if has_won(agents, index) else ledger.loss
        ledger.health[index] = health * plays
        ledger.earned[index] += reward
        living += plays
    for team in range(state.team_count):
        ledger.scored[team] = 0.0
    return living > 0 and state.reason == 0


@helper
def pay(ledger: Ledger, rewards: F32) -> None:
    first = 0
    while first < len(rewards):
        end, total = end_of_team(ledger.agents, first) if ledger.is_shared else first + 1, 0.0
        for index in range(first, end):
            total += ledger.earned[index]
        for index in range(first, end):
            rewards[index] = total / (end - first)
        first = end
