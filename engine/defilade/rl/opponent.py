"""Calling a policy once for all the battles of a batch."""

import numpy as np

from defilade.errors import blame
from defilade.rl.actions import Agents
from defilade.rl.lanes import Opposition
from defilade.rl.task import Task


class BatchedOpponent:
    """Its arrays are [battle, unit] and so on."""

    def __init__(self, task: Task, battles: int) -> None:
        assert task.opponent is not None
        self._name, self._policy, self._setting = task.opponent
        self._slots, self._keys = task.opposing
        interface, shape = self._policy.interface, (battles, len(self._keys))
        self._observations = np.zeros((*shape, *interface.shape), np.float32)
        self._masks = np.zeros((*shape, len(interface.actions)), np.int8)
        self._actions, self._is_due = np.zeros(shape, np.int64), np.zeros(battles, np.uint8)

    def rows_of(self, battle: int) -> Opposition:
        arrays = self._observations, self._masks, self._actions, self._is_due
        return Opposition(
            Agents(self._setting, self._slots, self._keys), *(each[battle : battle + 1] for each in arrays)
        )

    def choose(self) -> None:
        """For the battles that are due. The policy gets copies, which it may keep."""
        (due,) = self._is_due.nonzero()
        if not len(due):
            return
        observations = self._observations.take(due, 0).reshape(-1, *self._policy.interface.shape)
        masks = self._masks.take(due, 0).reshape(len(observations), -1)
        actions = np.empty(len(masks), np.int64)
        try:
            self._policy.choose(observations, masks, actions, "row {}".format)
        except (Exception, SystemExit) as error:
            raise blame(f"policy {self._name!r}, with the units of {len(due)} battles end to end", error) from error
        self._actions[due] = actions.reshape(len(due), -1)
