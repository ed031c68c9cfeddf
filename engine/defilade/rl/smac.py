"""The SMAC face of an ArrayEnv."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from defilade.compiled import F32, U8
from defilade.errors import DefiladeError
from defilade.rl.array_env import ArrayEnv


class SmacEnv:
    """The methods of SMAC's `StarCraft2Env` that PyMARL and EPyMARL call. Observations are flat.

    `step` gives the team's reward, whether the episode is over, and an info. The last has `battle_won`, and
    `episode_limit` if time ran out.
    """

    def __init__(self, arrays: ArrayEnv, seed: int | None) -> None:
        self.arrays, self.n_agents, self.n_actions = arrays, len(arrays.agents), len(arrays.actions)
        self.episode_limit, self._now = arrays.most_steps, arrays.observe()
        self.battles_game = self.battles_won = self.timeouts = 0
        self._seed = self._next_seed = seed

    def reset(self) -> tuple[list[F32], F32]:
        self._now, self._next_seed = self.arrays.reset(self._next_seed), None
        return self.get_obs(), self.get_state()

    def step(self, actions: ArrayLike) -> tuple[float, bool, dict[str, Any]]:
        now = self._now = self.arrays.step(np.ravel(np.asarray(actions)))
        info: dict[str, Any] = {"battle_won": bool(self.arrays.won[0])}
        if now.truncated[0]:
            info["episode_limit"] = True
        self.battles_game, self.battles_won = self.battles_game + now.over, self.battles_won + info["battle_won"]
        self.timeouts += "episode_limit" in info
        return float(now.rewards[0]), now.over, info

    def get_obs(self) -> list[F32]:
        return list(self._now.observations.reshape(self.n_agents, -1))

    def get_obs_agent(self, agent_id: int) -> F32:
        return self.get_obs()[agent_id]

    def get_obs_size(self) -> int:
        return math.prod(self.arrays.observation_shape)

    def get_state(self) -> F32:
        return self.arrays.state()

    def get_state_size(self) -> int:
        return self.arrays.state_size

    def get_avail_actions(self) -> list[list[int]]:
        masks: list[list[int]] = self._now.masks.tolist()
        return masks

    def get_avail_agent_actions(self, agent_id: int) -> list[int]:
        return self.get_avail_actions()[agent_id]

    def get_total_actions(self) -> int:
        return self.n_actions

    def get_env_info(self) -> dict[str, int]:
        sizes = {"state_shape": self.get_state_size(), "obs_shape": self.get_obs_size()}
        return sizes | {"n_actions": self.n_actions, "n_agents": self.n_agents, "episode_limit": self.episode_limit}

    def get_stats(self) -> dict[str, float]:
        counts = {"battles_won": self.battles_won, "battles_game": self.battles_game, "timeouts": self.timeouts}
        return {**counts, "win_rate": self.battles_won / max(self.battles_game, 1)}

    def seed(self, seed: int | None = None) -> int | None:
        """The last that was given. One that is given begins a series at the next reset."""
        if seed is not None:
            self._seed = self._next_seed = seed
        return self._seed

    def render(self) -> U8:
        return self.arrays.render()

    def save_replay(self) -> None:
        raise DefiladeError("a replay is recorded as it is played: use defilade.replay.record(env.arrays.sim, file)")

    def close(self) -> None:
        """It holds nothing that needs closing."""
