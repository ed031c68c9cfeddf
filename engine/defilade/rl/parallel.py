"""The PettingZoo face of an ArrayEnv."""

from itertools import compress
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from defilade.compiled import F32, U8
from defilade.errors import DefiladeError, unknown
from defilade.rl.actions import ACTION_COUNT
from defilade.rl.array_env import ArrayEnv, Transition


class BattleEnv(ParallelEnv):  # type: ignore[misc]
    """Each agent's mask is `infos[agent]["action_mask"]`. An agent that is given no action does nothing."""

    metadata = {"name": "defilade_v0", "render_modes": ["rgb_array"], "render_fps": 20, "is_parallelizable": True}

    def __init__(self, arrays: ArrayEnv, render_mode: str | None) -> None:
        if render_mode not in (None, "rgb_array"):
            raise DefiladeError(unknown("render_mode", render_mode, ["rgb_array"]))
        self.arrays, self.render_mode = arrays, render_mode
        self.possible_agents = list(arrays.agents)
        self.agents: list[str] = []
        self.observation_spaces = dict.fromkeys(arrays.agents, spaces.Box(0, 1, arrays.observation_shape, np.float32))
        self.action_spaces = {agent: spaces.Discrete(ACTION_COUNT) for agent in arrays.agents}
        self.state_space = spaces.Box(0, 1, arrays.state().shape, np.float32)
        self._blank = dict.fromkeys(arrays.agents, 0)
        self._is_playing = [False] * len(arrays.agents)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, F32], dict[str, Any]]:
        transition = self.arrays.reset(seed)
        self.agents, self._is_playing = list(self.possible_agents), [True] * len(self.possible_agents)
        return self._by_agent(transition.observations), self._infos(transition)

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        every = self._blank | actions
        if len(every) != len(self._blank):
            raise DefiladeError(unknown("agent", list(every)[len(self._blank)], self.possible_agents))
        if not self.agents:
            raise DefiladeError("no battle is under way; call reset()")
        transition = self.arrays.step(list(every.values()))
        finished = transition.terminated | transition.truncated
        is_quiet = np.count_nonzero(finished) + len(self.agents) == len(finished)
        answer = (
            self._by_agent(transition.observations),
            self._by_agent(transition.rewards.tolist()),
            dict.fromkeys(self.agents, False) if is_quiet else self._by_agent(transition.terminated.tolist()),
            dict.fromkeys(self.agents, False) if is_quiet else self._by_agent(transition.truncated.tolist()),
            self._infos(transition),
        )
        if not is_quiet:
            self._is_playing = (~finished).tolist()
            self.agents = list(compress(self.possible_agents, self._is_playing))
        return answer

    def state(self) -> F32:
        return self.arrays.state()

    def render(self) -> U8 | None:
        return self.arrays.render() if self.render_mode else None

    def _by_agent(self, values: Any) -> dict[str, Any]:
        return dict(zip(self.agents, compress(values, self._is_playing), strict=False))

    def _infos(self, transition: Transition) -> dict[str, Any]:
        masks = compress(transition.masks, self._is_playing)
        return {agent: {"action_mask": mask} for agent, mask in zip(self.agents, masks, strict=False)}
