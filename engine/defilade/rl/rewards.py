"""What an agent is paid for."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from defilade.compiled import F32, F64, I64, Struct, helper, inline
from defilade.ecs.components import NOBODY, TEAM_MASK
from defilade.ecs.events import DAMAGE, HEAL, REVIVAL, SCORE, SPAWN
from defilade.ecs.model import Model
from defilade.ecs.state import is_foe
from defilade.errors import DefiladeError
from defilade.grid.checks import as_number
from defilade.rl.actions import Agents, is_playing
from defilade.rl.observations import end_of_team


@dataclass(frozen=True)
class Rewards:
    """Each is paid, to a unit that began the tick alive, times how much of it happened in the tick."""

    damage_dealt: float = 0.01  # for each point of health that an enemy loses, so never for overkill
    damage_taken: float = -0.005
    kill: float = 0.5  # for each enemy; those who struck it in its last tick share this by their damage
    death: float = -0.5
    score: float = 0.01  # its side's points from objectives
    tick: float = 0
    win: float = 1
    loss: float = -1
    # Rewards of your own: for each field such as "Bounty.value", what a rise of 1 in the agent's is worth.
    components: Mapping[str, float] = field(default_factory=dict, hash=False)


class Ledger(Struct):
    """What agents have earned in the step that is under way."""

    agents: Agents
    health: F64  # of each agent before the tick; 0 if it was out
    agent_in: I64  # for each slot that an agent began in, its index; else NOBODY
    scored: F64  # by each side in the tick
    earned: F64
    own_worth: F64  # of each agent's components before the tick
    own_weights: F64  # by column
    is_shared: int  # within each team
    # The last tick that each agent began alive, counting the next; then the latest of those by team, and of all.
    stood_until: I64
    team_stood_until: I64
    latest: int
    # By slot:
    left: F64  # the health that the tick's blows can take
    struck: F64  # the sum of those blows
    events_noted: int  # how many there had been when `left` was noted
    damage_dealt: float
    damage_taken: float
    kill: float
    death: float
    score: float
    tick: float
    win: float
    loss: float

    def __init__(self, agents: Agents, model: Model, rewards: Rewards, is_shared: bool) -> None:
        teams, layout = len(model.team_names), model.vocabulary.layout
        self.agents, self.scored, self.is_shared = agents, np.zeros(teams), is_shared
        self.health, self.earned, self.own_worth = np.zeros((3, len(agents.slots)))
        self.stood_until, self.team_stood_until = np.zeros(len(agents.slots), np.int64), np.zeros(teams, np.int64)
        self.left, self.struck = np.zeros((2, 0))
        self.agent_in = np.full(agents.slots.max() + 1, NOBODY)
        self.agent_in[agents.slots] = np.arange(len(agents.slots))
        if not isinstance(rewards.components, Mapping):
            raise DefiladeError(f"components must be a dict of weights by field, not {rewards.components!r}")
        self.own_weights = np.zeros(layout.width * bool(rewards.components))
        for name, weight in rewards.components.items():
            self.own_weights[layout.column_named(name)] = as_number(weight, f"the reward for {name}", -1e30, 1e30)
        for name, weight in vars(rewards).items():
            if name != "components":
                setattr(self, name, as_number(weight, f"the reward for {name}", -1e30, 1e30))

    def make_room(self) -> None:
        """For the units that its battle has room for."""
        if (units := len(self.agents.state.identity)) > len(self.left):
            self.left, self.struck = np.pad(self.left, (0, units)), np.pad(self.struck, (0, units))


@inline
def _own_worth(ledger: Ledger, index: int) -> float:
    state, worth = ledger.agents.state, 0.0
    for column in range(len(ledger.own_weights)):
        if ledger.own_weights[column]:
            value = state.components[ledger.agents.slots[index] * state.component_width + column]
            worth += ledger.own_weights[column] * value
    return worth


@inline
def has_won(agents: Agents, index: int) -> bool:
    state = agents.state
    relations = state.model.relations[agents.keys[index] & TEAM_MASK]
    return state.winner != NOBODY and (relations.allies >> state.winner) & 1 != 0


@inline
def stood_last(ledger: Ledger, index: int) -> bool:
    """An agent is alive, or none of its team outlived it."""
    return bool(ledger.stood_until[index] == ledger.team_stood_until[ledger.agents.keys[index] & TEAM_MASK])


@helper
def _find_last_standing(ledger: Ledger) -> None:
    for team in range(len(ledger.team_stood_until)):
        ledger.team_stood_until[team] = 0
    ledger.latest = 0
    for index in range(len(ledger.stood_until)):
        team, tick = ledger.agents.keys[index] & TEAM_MASK, ledger.stood_until[index]
        ledger.team_stood_until[team], ledger.latest = (
            max(ledger.team_stood_until[team], tick),
            max(ledger.latest, tick),
        )


@helper
def take_stock(ledger: Ledger) -> None:
    """Of a battle that was begun, restored or changed. If an agent's slot has been reused, what was noted holds."""
    agents, state = ledger.agents, ledger.agents.state
    for index in range(len(agents.slots)):
        unit, died_at = state.identity[agents.slots[index]], state.health[agents.slots[index]].died_at
        if is_playing(agents, index):
            ledger.stood_until[index] = state.tick + 1
        elif unit.key == agents.keys[index]:
            ledger.stood_until[index] = died_at or unit.gone_at
        else:
            ledger.stood_until[index] = min(ledger.stood_until[index], state.tick)
        ledger.earned[index] = 0.0
    _find_last_standing(ledger)


@helper
def open_books(ledger: Ledger) -> None:
    agents = ledger.agents
    for index in range(len(agents.slots)):
        ledger.health[index] = agents.state.health[agents.slots[index]].points * is_playing(agents, index)
        ledger.earned[index], ledger.own_worth[index] = 0.0, _own_worth(ledger, index)


@helper
def note_health(ledger: Ledger) -> None:
    """Before each tick. A blow that a plugin struck after the last outcome phase is yet to land, but has been paid."""
    state = ledger.agents.state
    for slot in range(state.slot_count):
        ledger.left[slot], ledger.struck[slot] = state.health[slot].points - state.health[slot].incoming, 0.0
    ledger.events_noted = state.events_dropped + state.event_count


@helper
def _add_up_events(ledger: Ledger) -> None:
    state = ledger.agents.state
    for number in range(state.event_count):
        event, is_new = state.events[number], state.events_dropped + number >= ledger.events_noted
        if event.tick != state.tick:
            continue
        if event.kind == SCORE:
            ledger.scored[state.model.relations[event.detail].side] += event.amount
        elif event.kind == DAMAGE:
            ledger.struck[event.slot] += event.amount
            ledger.left[event.slot] += event.amount * (not is_new)  # struck between ticks, and not yet paid
        elif is_new and (event.kind == HEAL or (event.kind == REVIVAL and not ledger.struck[event.slot])):
            ledger.left[event.slot] += event.amount
        elif is_new and event.kind == SPAWN:
            ledger.left[event.slot], ledger.struck[event.slot] = state.model.kinds[int(event.amount)].health, 0.0


@inline
def _worth_of_blow(ledger: Ledger, slot: int, damage: float) -> float:
    """The blows that kill a unit share the health that it had left, and one kill."""
    state = ledger.agents.state
    health, left, struck = state.health[slot], ledger.left[slot], ledger.struck[slot]
    if health.died_at != state.tick and not 0 < health.points <= health.incoming:
        return ledger.damage_dealt * damage
    return (ledger.damage_dealt * min(left, struck) + ledger.kill) * damage / struck if left > 0 else 0.0


@helper
def _pay_for_blows(ledger: Ledger) -> None:
    state = ledger.agents.state
    for number in range(state.event_count):
        event = state.events[number]
        if event.tick == state.tick and event.kind == DAMAGE and 0 <= event.source_slot < len(ledger.agent_in):
            index = ledger.agent_in[event.source_slot]
            if (
                index != NOBODY
                and ledger.agents.keys[index] == event.source
                and ledger.health[index] > 0
                and is_foe(state, event.source & TEAM_MASK, event.slot)
            ):
                ledger.earned[index] += _worth_of_blow(ledger, event.slot, event.amount)


@helper
def count_tick(ledger: Ledger) -> None:
    """Add what the last tick earned."""
    agents, state = ledger.agents, ledger.agents.state
    _add_up_events(ledger)
    _pay_for_blows(ledger)
    for index in range(len(agents.slots)):
        if ledger.health[index] > 0:
            side, plays = state.model.relations[agents.keys[index] & TEAM_MASK].side, is_playing(agents, index)
            health = state.health[agents.slots[index]].points * plays
            reward = ledger.tick + ledger.score * ledger.scored[side] + ledger.death * (not plays)
            if len(ledger.own_weights):
                worth = _own_worth(ledger, index)
                reward, ledger.own_worth[index] = reward + worth - ledger.own_worth[index], worth
            ledger.earned[index] += reward + ledger.damage_taken * max(ledger.health[index] - health, 0.0)
            ledger.health[index], ledger.stood_until[index] = health, state.tick + plays
    for team in range(state.team_count):
        ledger.scored[team] = 0.0
    _find_last_standing(ledger)
    for index in range(len(agents.slots) if state.winner != NOBODY else 0):
        is_due = ledger.is_shared or ledger.stood_until[index] >= state.tick or stood_last(ledger, index)
        if is_due and not state.model.relations[agents.keys[index] & TEAM_MASK].is_neutral:
            ledger.earned[index] += ledger.win if has_won(agents, index) else ledger.loss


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
