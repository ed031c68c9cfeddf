"""A trained policy as a behaviour."""

import weakref
from collections.abc import Callable
from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from defilade.battle.battle import Battle
from defilade.battle.steering import Pilot, plan_for_orders
from defilade.behaviours.roster import Roster
from defilade.compiled import F32, I8
from defilade.errors import DefiladeError
from defilade.rl.actions import Agents, act, copy_actions
from defilade.rl.interface import Interface, InterfaceOptions
from defilade.rl.observations import Observer, observe

Act = Callable[[F32, I8], ArrayLike]


class Policy(Pilot):
    """What `policy` gives."""

    def __init__(self, function: Act, name: str, interface: Interface) -> None:
        if not callable(function):
            raise DefiladeError(f"a policy is a function of observations and masks, not {function!r}")
        if not isinstance(name, str) or not name.isidentifier():
            raise DefiladeError(f"a policy's name must be one word, not {name!r}")
        self._function, self.__name__, self._interface, self.every = function, name, interface, interface.frame_skip
        self.sees_through_fog = not interface.fog
        self._observers = weakref.WeakKeyDictionary[Roster, Observer]()

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self._function, self.__name__, self._interface)

    def __repr__(self) -> str:
        return f"<policy {self.__name__}>"

    def steer(self, roster: Roster, keys: list[int]) -> None:
        state, interface, count = roster.state, self._interface, len(keys)
        agents = Agents(interface, np.array([roster.slots[key] for key in keys], np.int32), np.array(keys))
        if not state.health["alive"][agents.slots].any():
            return
        if roster not in self._observers:
            self._observers[roster] = Observer(interface, cast(Battle, roster.battle).scenario)
        observations, actions = np.empty((count, *interface.shape), np.float32), np.empty(count, np.int64)
        masks, agents.state = np.empty((count, len(interface.actions)), np.int8), state
        observe(agents, self._observers[roster].follow(state.attached()), observations.ravel(), masks.ravel())
        chosen = self._function(observations, masks)
        copy_actions(chosen, actions, len(interface.actions), lambda place: roster.name_of(keys[place]))
        agents.plan = plan_for_orders(roster)
        state.make_room("event_count", count)
        state.attached()
        act(agents, actions)


def policy(act: Act, name: str = "policy", **options: Unpack[InterfaceOptions]) -> Policy:
    """A behaviour in which `act(observations, masks)` gives each unit's action, as it would to `ArrayEnv.step`.

    `options` are those of the environment that it was trained in: `observe`, `view`, `channels`, `friends`,
    `enemies`, `fog`, `actions` and `frame_skip`. `act` is called between ticks, once for each team, with a row for
    each of the team's units that have the behaviour, dead or alive. It must give the same answer to the same arrays.

    Pass it in `using=[...]`, where it is known by `name`, or to `sim.assign`; or give it a name in a script.
    """
    return Policy(act, name, Interface(options))
