"""What ArrayEnv and VectorEnv have in common."""

import math

import numpy as np

from defilade.compiled import F32, direct
from defilade.rl.episode import Episode
from defilade.rl.pilot import Act, Policy
from defilade.rl.task import Task
from defilade.rl.truth import Truth, write_truth


class Environment:
    """`agents` and `actions` are names, in the order of the arrays. An episode has `most_steps`, at most."""

    def __init__(self, task: Task, episodes: tuple[Episode, ...]) -> None:
        self._task, self.scenario, self.agents = task, task.scenario, list(task.agents)
        self.actions, self.observation_shape = task.interface.actions, task.interface.shape
        self.least_observed = -1 if task.interface.has_entities else 0  # and the greatest is 1
        self.most_steps = math.ceil(task.scenario.spec.max_ticks / task.interface.frame_skip)
        self._truth = Truth(task, episodes)
        self.state_size = self._truth.size

    def behaviour(self, act: Act, name: str = "policy") -> Policy:
        """`policy(act)`, with this environment's observations, actions and frame skip."""
        return Policy(act, name, self._task.interface)

    def split(self, observations: F32) -> tuple[F32, ...]:
        """With `observe="both"`: the grid and the entities, with any axes that `observations` has before its last."""
        interface = self._task.interface
        if len(interface.shapes) == 1:
            return (observations,)
        parts = zip(np.split(observations, [interface.grid_size], axis=-1), interface.shapes, strict=True)
        return tuple(part.reshape(*observations.shape[:-1], *shape) for part, shape in parts)

    def _states(self) -> F32:
        states = np.zeros((len(self._truth.episodes), self.state_size), np.float32)
        direct(write_truth)(self._truth, states.reshape(-1))
        return states
