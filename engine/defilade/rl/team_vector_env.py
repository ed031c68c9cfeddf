"""The Gymnasium face of a VectorEnv."""

from typing import Any

import numpy as np
from gymnasium import vector

from defilade.compiled import F32, I64, U8
from defilade.errors import DefiladeError, unknown
from defilade.rl.episode import Flags
from defilade.rl.team_env import spaces_of
from defilade.rl.vector_env import Transitions, VectorEnv


class TeamVectorEnv(vector.VectorEnv[F32, I64, Any]):
    """Many of `gym_env`, stepped in one call. A battle that ends starts again in the same step.

    `infos["action_mask"]` is [battle, unit, action]. For the battles that ended, which `infos["_final_obs"]` marks,
    there are `infos["final_obs"]` and `infos["final_info"]["is_success"]`.
    """

    def __init__(self, arrays: VectorEnv, render_mode: str | None) -> None:
        if render_mode not in (None, "rgb_array"):
            raise DefiladeError(unknown("render_mode", render_mode, ["rgb_array"]))
        self.arrays, self.num_envs, self.render_mode = arrays, arrays.battles, render_mode
        self.metadata = {
            "autoreset_mode": vector.AutoresetMode.SAME_STEP,
            "render_modes": ["rgb_array"],
            "render_fps": 20,
        }
        self.single_observation_space, self.single_action_space = spaces_of(arrays)
        self.observation_space = vector.utils.batch_space(self.single_observation_space, self.num_envs)
        self.action_space = vector.utils.batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[F32, dict[str, Any]]:
        """As in Gymnasium's own vectors, one `seed` gives the battles that seed and those after it."""
        if options and "reset_mask" in options:
            raise DefiladeError("a batch is reset whole; it takes no reset_mask")
        is_one = isinstance(seed, int | np.integer)
        now = self.arrays.reset([int(seed) + row for row in range(self.num_envs)] if is_one else seed)
        return now.observations, self._infos(now)

    def step(self, actions: I64) -> tuple[F32, F32, Flags, Flags, dict[str, Any]]:
        now = self.arrays.step(actions)
        infos = self._infos(now)
        if len(now.last_observations):
            final = np.full(self.num_envs, None, object)
            for row, last in zip(now.over.nonzero()[0], now.last_observations, strict=True):
                final[row] = last
            final_info = {"is_success": now.won[:, 0], "_is_success": now.over}
            infos |= {"final_obs": final, "_final_obs": now.over, "final_info": final_info, "_final_info": now.over}
        return now.observations, now.rewards[:, 0], now.terminated[:, 0], now.truncated[:, 0], infos

    def state(self) -> F32:
        """As `VectorEnv.state`."""
        return self.arrays.state()

    def render(self) -> tuple[U8, ...] | None:
        return tuple(map(self.arrays.render, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self.arrays.close()

    def _infos(self, now: Transitions) -> dict[str, Any]:
        return {"action_mask": now.masks, "_action_mask": np.ones(self.num_envs, np.bool_)}
