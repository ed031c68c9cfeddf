"""A trained policy as a behaviour."""

import weakref
from collections.abc import Callable
from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from defilade.battle.battle import Battle
from defilade.battle.steering import Pilot, plan_for_orders
from defilade.behaviours.roster import Roster
from defilade.compiled import F32, I8, I64
from defilade.errors import DefiladeError
from defilade.rl.actions import Agents, act, copy_actions
from defilade.rl.interface import Interface, InterfaceOptions
from defilade.rl.observations import Observer, observe
from defilade.rl.setting import Setting

Act = Callable[[F32, I8], ArrayLike]


class Policy(Pilot):
    """What `policy` gives."""

    def __init__(self, function: Act, name: str, interface: Interface) -> None:
        if not callable(function):
            raise DefiladeError(f"a policy is a function of observations and masks, not {function!r}")
        if not isinstance(name, str) or not name.isidentifier():
            raise DefiladeError(f"a policy's name must be one word, not {name!r}")
        self._function, self.__name__, self.interface, self.every = function, name, interface, interface.frame_skip
        self.sees_through_fog, self.is_lone = not interface.fog, bool(interface.is_lone)
        self._observers = weakref.WeakKeyDictionary[Roster, tuple[Setting, Observer]]()

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self._function, self.__name__, self.interface)

    def __repr__(self) -> str:
        return f"<policy {self.__name__}>"

    def choose(self, observations: F32, masks: I8, actions: I64, owner_of: Callable[[int], str]) -> None:
        """Internal: call its function, and put the answer in `actions`."""
        copy_actions(self._function(observations, masks), actions, len(self.interface.actions), owner_of)

    def try_on(self, units: int) -> None:
        """Internal: raise what it would for a team of so many."""
        masks = np.zeros((units, len(self.interface.actions)), np.int8)
        masks[:, 0] = 1
        blank = np.zeros((units, *self.interface.shape), np.float32)
        self.choose(blank, masks, np.empty(units, np.int64), "unit {}".format)

    def steer(self, roster: Roster, keys: list[int]) -> None:
        state, interface, count = roster.state, self.interface, len(keys)
        if roster not in self._observers:
            setting = Setting(interface, cast(Battle, roster.battle).scenario)
            self._observers[roster] = setting, Observer(setting, state.model)
        setting, observer = self._observers[roster]
        agents = Agents(setting, np.array([roster.slots[key] for key in keys], np.int32), np.array(keys))
        if not state.health["alive"][agents.slots].any():
            return
        observations, actions = np.empty((count, *interface.shape), np.float32), np.empty(count, np.int64)
        masks, agents.state = np.empty((count, len(interface.actions)), np.int8), state
        observe(agents, observer.follow(state.attached()), observations, masks)
        self.choose(observations, masks, actions, lambda place: roster.name_of(keys[place]))
        agents.plan = plan_for_orders(roster)
        state.make_room("event_count", count)
        state.attached()
        act(agents, actions)


def policy(act: Act, name: str = "policy", **options: Unpack[InterfaceOptions]) -> Policy:
    """A behaviour in which `act(observations, masks)` gives each unit's action, as it would to `ArrayEnv.step`.

    `options` are those of the environment that it was trained in: `observe`, `view`, `channels`, `friends`, `enemies`,
    `objectives`, `features`, `fog`, `mirror`, `actions`, `uses` and `frame_skip`. `act` is called between ticks, once
    for each team, with a row for each of the team's units that have the behaviour, dead or alive. As a VectorEnv's
    opponent it gets those of every battle, end to end. It must give the same answer to the same arrays.

    Pass it in `using=[...]`, where it is known by `name`, or to `sim.assign`; or give it a name in a script.
    """
    return Policy(act, name, Interface(options))
