"""The Gymnasium face of an ArrayEnv: one agent that commands a whole team."""

import copy
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from defilade.compiled import F32, I64
from defilade.ecs.events import team_in
from defilade.rl.array_env import ArrayEnv, Transition
from defilade.rl.environment import Environment
from defilade.rl.episode import Flags
from defilade.rl.screen import Screen, render_metadata


class TeamActions(spaces.MultiDiscrete):
    """Gymnasium's own takes only a tuple of masks. This also takes the array that networks and vectors need."""

    def sample(self, mask: Any = None, *args: Any, **keys: Any) -> I64:
        return super().sample(None if mask is None else tuple(mask), *args, **keys)


def spaces_of(env: Environment) -> tuple[spaces.Space[Any], TeamActions]:
    """Of a team's observations and actions."""
    units = len(env.agents)
    observations = spaces.Box(env.least_observed, 1, (units, *env.observation_shape), np.float32)
    return observations, TeamActions([len(env.actions)] * units)


class TeamEnv(gymnasium.Env[F32, I64]):
    """Observations have a row for each unit, and an action has a number for each. The reward is the team's.

    `info` has `action_mask` as [unit, action], and in the last step `is_success`: whether the team won.
    A reset without a seed draws one from `np_random`.
    """

    metadata = render_metadata()

    def __init__(self, arrays: ArrayEnv, render_mode: str | None) -> None:
        self.arrays, self.render_mode, self._screen = arrays, render_mode, Screen(render_mode)
        self.team = team_in(arrays.agents[0])
        self.metadata = copy.deepcopy(self.metadata)
        self.observation_space, self.action_space = spaces_of(arrays)
        self._masks = arrays.observe().masks

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[F32, dict[str, Any]]:
        super().reset(seed=seed)
        now = self.arrays.reset(int(self.np_random.integers(2**63)) if seed is None else seed)
        return now.observations, self._info(now)

    def step(self, action: I64) -> tuple[F32, float, bool, bool, dict[str, Any]]:
        now = self.arrays.step(action)
        return now.observations, float(now.rewards[0]), bool(now.terminated[0]), bool(now.truncated[0]), self._info(now)

    def action_masks(self) -> Flags:
        """Every unit's mask, end to end, as sb3-contrib's MaskablePPO asks for them."""
        return self._masks.ravel().astype(np.bool_)

    def render(self) -> Any:
        return self._screen.render(self.arrays, self.metadata)

    def close(self) -> None:
        self._screen.close()

    def _info(self, now: Transition) -> dict[str, Any]:
        self._masks = now.masks
        if self._screen.is_live:
            self.render()
        ending = {"is_success": bool(self.arrays.won[0])} if now.over else {}
        return {"action_mask": now.masks, **ending}
