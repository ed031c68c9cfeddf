"""What ArrayEnv and VectorEnv both say of themselves."""

from defilade.rl.pilot import Act, Policy
from defilade.rl.task import Task


class Environment:
    """`agents` and `actions` are names, in the order of the arrays."""

    def __init__(self, task: Task) -> None:
        self._task, self.scenario, self.agents = task, task.scenario, list(task.agents)
        self.actions, self.observation_shape = task.interface.actions, task.interface.shape
        self.least_observed = -1 if task.interface.has_entities else 0  # and the greatest is 1

    def behaviour(self, act: Act, name: str = "policy") -> Policy:
        """`policy(act)`, with this environment's observations, actions and frame skip."""
        return Policy(act, name, self._task.interface)
