"""The PettingZoo face of an ArrayEnv."""

import copy
from array import array
from itertools import compress
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from defilade.compiled import F32, I8, I64, U8
from defilade.errors import DefiladeError, unknown
from defilade.rl.array_env import ArrayEnv
from defilade.rl.screen import Screen, render_metadata

_MOST_KEPT = 4096


class _Masks(dict[int, I8]):
    """By code. They are read-only and shared: a new array for each agent would be a fifth of a step's time."""

    def __init__(self, actions: int) -> None:
        self._bits = np.arange(actions)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Masks, (len(self._bits),)

    def __missing__(self, code: int) -> I8:
        if len(self) == _MOST_KEPT:
            self.clear()
        mask = self[code] = (code >> self._bits & 1).astype(np.int8)
        mask.flags.writeable = False
        return mask


def _as_actions(actions: dict[str, Any]) -> I64:
    try:
        return np.frombuffer(array("q", list(actions.values())), np.int64)
    except (TypeError, OverflowError) as error:
        raise DefiladeError(f"each action must be one whole number: {error}") from None


class BattleEnv(ParallelEnv):  # type: ignore[misc]
    """The unit "blue-1" is the agent "blue_1", as libraries group agents by the name before the underscore.

    Each agent's mask is `infos[agent]["action_mask"]`, read-only. An agent that is given no action does nothing.
    Its last info has `is_success`: whether its side has won by then.
    """

    metadata = {"name": "defilade_v0", "is_parallelizable": True, **render_metadata()}

    def __init__(self, arrays: ArrayEnv, render_mode: str | None) -> None:
        self.arrays, self.render_mode, self._screen = arrays, render_mode, Screen(render_mode)
        self.metadata, self._has_begun = copy.deepcopy(self.metadata), False
        agents = self.possible_agents = ["_".join(unit.rsplit("-", 1)) for unit in arrays.agents]
        box = spaces.Box(arrays.least_observed, 1, arrays.observation_shape, np.float32)
        self.observation_spaces = dict.fromkeys(agents, box)
        self.action_spaces = {agent: spaces.Discrete(len(arrays.actions)) for agent in agents}
        self.state_space = spaces.Box(-1, 1, (arrays.state_size,), np.float32)
        self._blank, self._by_code = dict.fromkeys(agents, 0), _Masks(len(arrays.actions))
        self._keep([False] * len(agents))

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, F32], dict[str, Any]]:
        transition, self._has_begun = self.arrays.reset(seed), True
        self._keep([True] * len(self.possible_agents))
        if self._screen.is_live:
            self.render()
        return self._by_agent(transition.observations), self._infos()

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        every = actions if list(actions) == self.possible_agents else self._blank | actions
        if len(every) != len(self._blank):
            raise DefiladeError(unknown("agent", list(every)[len(self._blank)], self.possible_agents))
        if not self.agents:
            if self._has_begun and not actions:  # SuperSuit's black_death_v3 learns of the end from such a step
                return {}, {}, {}, {}, {}
            raise DefiladeError("no battle is under way; call reset()")
        transition = self.arrays.step(_as_actions(every))
        no_flags = self._no_flags
        finished = transition.terminated | transition.truncated
        is_quiet = np.count_nonzero(finished) + len(self.agents) == len(finished)
        answer = (
            self._by_agent(transition.observations),
            self._by_agent(transition.rewards.tolist()),
            no_flags.copy() if is_quiet else self._by_agent(transition.terminated.tolist()),
            no_flags.copy() if is_quiet else self._by_agent(transition.truncated.tolist()),
            self._infos(),
        )
        if not is_quiet:
            for agent, is_last, has_won in zip(self.possible_agents, finished, self.arrays.won.tolist(), strict=True):
                if is_last and agent in answer[-1]:
                    answer[-1][agent]["is_success"] = has_won
            self._keep((~finished).tolist())
        if self._screen.is_live:
            self.render()
        return answer

    def state(self) -> F32:
        return self.arrays.state()

    def render(self) -> U8 | None:
        return self._screen.render(self.arrays, self.metadata)

    def close(self) -> None:
        self._screen.close()

    def _keep(self, is_playing: list[bool]) -> None:
        self._is_playing: list[bool] = is_playing
        self.agents: list[str] = list(compress(self.possible_agents, is_playing))
        self._no_flags: dict[str, Any] = dict.fromkeys(self.agents, False)

    def _by_agent(self, values: Any) -> dict[str, Any]:
        by_agent = self._no_flags.copy()  # a copy has its keys in place already
        playing = values if len(self.agents) == len(self._is_playing) else compress(values, self._is_playing)
        by_agent.update(zip(self.agents, playing, strict=False))
        return by_agent

    def _infos(self) -> dict[str, Any]:
        masks = self._by_code
        return self._by_agent([{"action_mask": masks[code]} for code in self.arrays.mask_codes.tolist()])
