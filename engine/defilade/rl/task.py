"""What all episodes of an environment share: its options, its agents and its maps."""

import functools
import os
import threading
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from defilade.battle import snapshots
from defilade.battle.runtime import Runtime
from defilade.control.commands import TakeOver
from defilade.errors import DefiladeError
from defilade.mistakes import Mistake
from defilade.rl.interface import (
    Interface,
    InterfaceOptions,
    as_flag,
    as_names,
    as_whole_option,
    check_options,
    idle_options,
)
from defilade.rl.observations import Observer
from defilade.rl.pilot import Policy
from defilade.rl.restart import Memory, restart, template_for
from defilade.rl.rewards import Rewards
from defilade.rl.setting import Setting
from defilade.rl.suite import is_task, load_task
from defilade.scenario.load import load_scenario
from defilade.scenario.regenerate import regenerated
from defilade.scenario.scenario import Scenario
from defilade.scenario.schema import squads_of
from defilade.simulation import Simulation

Source = Scenario | str | os.PathLike[str]
MOST_MAPS = 4096
_ENDLESS = 2**62
_TRIES = 100  # map seeds, for one on which the squads fit
_LONGEST_WAIT = 10_000  # ticks for a battle to be decided, once it has no agents and no reinforcements to come


class Options(InterfaceOptions, total=False):
    teams: Sequence[str] | None
    rewards: Rewards | None
    team_reward: bool
    fixed_roster: bool
    maps: int | Literal["new"]


class Opponent(NamedTuple):
    """A policy that steers some of the other units, which a batch calls once for all its battles."""

    name: str
    policy: Policy
    setting: Setting


class Stage:
    """The scenario on one map."""

    def __init__(self, scenario: Scenario, setting: Setting, agents: TakeOver, opponent: Opponent | None) -> None:
        self.scenario, self._agents, self._threads = scenario, agents, threading.local()
        self.template = template_for(scenario, agents, opponent and opponent.policy)
        self.runs_python = scenario.has_own_code and self.template is None  # a user's
        self._settings = [setting] if opponent is None else [setting, opponent.setting]

    @property
    def observers(self) -> list[Observer]:
        """The calling thread's: for the agents, and for any opponent."""
        if not hasattr(self._threads, "observers"):
            self._threads.observers = [Observer(each, self.scenario.blueprint.model) for each in self._settings]
        observers: list[Observer] = self._threads.observers
        return observers

    def simulation(self) -> Simulation:
        """One that is yet to be started."""
        return Simulation(self.scenario) if self.template is None else Simulation._from(self.template.snapshot)

    def start(self, battle: Runtime, seed: int) -> Memory | None:
        """Returns the battle's memory if it began as a copy of the template."""
        template, state = self.template, battle.state
        if template is not None and not battle.has_world:
            fits = state.in_place().capacities == template.memory.capacities
            snapshots.put(battle, template.without_state if fits else template.snapshot)
            battle.state_was_replaced()
            battle.set_seed(seed)
            battle.first_seed, state.map_key, memory = seed, 0, Memory(state)
            state.tiles[:] = template.memory.state.tiles  # first, for the workspace to follow
            restart(memory, template, state.attached().seed)
            state.context.make_room(state.most_candidates, state.most_terms)
            return memory
        battle.start(seed, self._agents)
        return None


def _on_map(scenario: Scenario, seed: int) -> Scenario:
    """The scenario, with its map generated from another seed."""
    assert scenario.spec.map.generate is not None
    spec, terrain = regenerated(scenario, replace(scenario.spec.map.generate, seed=seed))
    return Scenario(spec, terrain, {}, scenario.sources, scenario.name, scenario.files, scenario.using)


def _opponent_in(scenario: Scenario, teams: Sequence[str]) -> Opponent | None:
    """Only if there is one policy, and no reinforcements to take the slots of its dead."""
    names = {squad.behaviour for key, squad in squads_of(scenario.spec) if key[1] not in teams}
    policies = [(name, each) for name in names if isinstance(each := scenario.library.behaviour(name), Policy)]
    if len(policies) != 1 or scenario.blueprint.arrivals:
        return None
    return Opponent(*policies[0], Setting(policies[0][1].interface, scenario))


def resolve(source: Source, options: Options) -> tuple[Scenario, Options]:
    """A task's options give way to those given."""
    if not is_task(source):
        return source if isinstance(source, Scenario) else load_scenario(source), options
    scenario, own = load_task(str(source))
    merged: Any = own | options
    for name in set(idle_options(merged)) - set(options):
        del merged[name]
    return scenario, merged


class Task:
    def __init__(self, source: Source, options: Options) -> None:
        check_options(options, Options.__annotations__)
        scenario, options = resolve(source, options)
        self.scenario = scenario
        shared: Any = {name: value for name, value in options.items() if name in InterfaceOptions.__annotations__}
        self._options, self.interface, names = options, Interface(shared), list(scenario.spec.teams)
        chosen = names if options.get("teams") is None else as_names(options["teams"], "team", names)
        if not isinstance(rewards := options.get("rewards"), Rewards | None):
            raise DefiladeError(f"rewards must be a defilade.rl.Rewards, not {rewards!r}")
        self.rewards, self.team_reward = rewards or Rewards(), as_flag(options.get("team_reward", False), "team_reward")
        # The dead share in a team's reward, and a learner reads none that comes after a termination.
        self.fixed_roster = as_flag(options.get("fixed_roster", False), "fixed_roster") or self.team_reward
        can_be_won = scenario.spec.rules.elimination or scenario.spec.objectives or scenario.has_own_code
        self.patience = max(scenario.blueprint.arrivals, default=0) + _LONGEST_WAIT if can_be_won else 0
        maps = options.get("maps", 1)
        self.maps = _ENDLESS if maps == "new" else as_whole_option(maps, 'maps, unless it is "new",', 1, MOST_MAPS)
        if self.maps > 1 and scenario.spec.map.generate is None:
            raise DefiladeError("maps= needs a scenario with map.generate")
        teams = tuple(name for name in names if name in chosen)
        self.take_over = TakeOver(0, teams, self.interface.needs_heat, bool(self.interface.is_lone))
        self.setting, self.opponent = Setting(self.interface, scenario), _opponent_in(scenario, teams)
        self._stage = functools.lru_cache(maxsize=self.maps % _ENDLESS)(self._make_stage)
        self._list_agents()

    def __reduce__(self) -> tuple[Any, ...]:
        return Task, (self.scenario, self._options)

    def stage_for(self, seed: int) -> Stage:
        return self._stage(seed % 2**63 % self.maps)

    def _list_agents(self) -> None:
        plans = [plan for plan in self.scenario.blueprint.squads if not plan.spec.arrives]
        if not any(list(self.scenario.spec.teams)[plan.team] in self.take_over.teams for plan in plans):
            raise DefiladeError(
                f"there are no agents: {', '.join(self.take_over.teams)} must have units from the start"
            )
        roster = (sim := self.stage_for(0).simulation()).roster
        units = sim.battle.state.in_use("identity")
        slots = np.flatnonzero(np.isin(units["team"], list(map(roster.team_number, self.take_over.teams))))
        self.slots, self.keys = slots.astype(np.int32), units["key"][slots]
        self.agents = [roster.name_of(key) for key in self.keys.tolist()]
        if self.stage_for(0).template is None:
            self.opponent = None
        piloted = np.flatnonzero(np.isin(units["key"], list(sim.battle.scheduler.scripts)))
        self.opposing = piloted.astype(np.int32), units["key"][piloted]  # slots and keys

    def _make_stage(self, number: int) -> Stage:
        """Map 0 is the scenario's own. One on which the squads do not fit, or cannot reach goals, is passed over."""
        if number == 0:
            return Stage(self.scenario, self.setting, self.take_over, self.opponent)
        assert self.scenario.spec.map.generate is not None
        for attempt in range(_TRIES):
            seed = (self.scenario.spec.map.generate.seed + number + attempt * (self.maps + 1)) % 2**63
            try:
                return Stage(_on_map(self.scenario, seed), self.setting, self.take_over, self.opponent)
            except Mistake as mistake:
                problem = mistake
        raise DefiladeError(f"the scenario fits none of {_TRIES} maps in a row: {problem}")
