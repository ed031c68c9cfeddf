"""The environment on arrays: a row for each agent, living or dead, and no dictionaries."""

import random
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from defilade.battle.core import as_seed
from defilade.compiled import F32, I8, I64, U8
from defilade.errors import DefiladeError
from defilade.grid.checks import as_output
from defilade.rl.actions import copy_actions
from defilade.rl.environment import Environment
from defilade.rl.episode import STANDING, STEP, Episode, Flags, Sheets
from defilade.rl.pictures import grid_of, picture_of
from defilade.rl.task import Options, Source, Task
from defilade.simulation import Simulation

_ENTROPY = random.SystemRandom()


class Transition(NamedTuple):
    observations: F32  # [agent, y, x, channel], or [agent, row, feature]
    masks: I8  # [agent, action]: 1 where an action is available
    rewards: F32
    terminated: Flags  # the agent will earn no more: it is dead, or the battle is decided
    truncated: Flags  # time ran out
    over: bool  # no agent goes on: call reset


class ArrayEnv(Environment):
    """One battle, in which units are agents. It can be pickled at any step.

    `scenario` is a Scenario, a path, or one of `tasks()`, which brings its own options. The options, with defaults:

    - `teams=None`: those whose first units are agents; by default, all. Other teams keep their behaviours.
    - `observe="grid"`: a square of `view=13` cells a side, with these `channels=CHANNELS`. Or `"entities"`: rows of
      `FEATURES`, and any more `features=()`, for the agent, its goal, and the nearest `friends=4`, `enemies=5` and
      `objectives=0`. Or `"both"`, end to end; see `split`.
    - `fog=True`: an agent knows what its team does. With `"unit"`, only what it sees itself; with False, everything.
    - `mirror=False`: if True, a team that starts east or south of its enemies sees and moves as if in a mirror.
    - `actions="steps"`: `ACTIONS`. `"targets"` shoots a chosen enemy, and `"orders"` gives the engine's orders.
      `uses=()` adds an action for each weapon that it names, such as a medkit or a grenade, and for `"door"`.
    - `frame_skip=1`: ticks in a step.
    - `rewards=Rewards()`. With `team_reward=True`, each agent gets the mean of its team's, and the roster is fixed.
    - `fixed_roster=False`: if True, the dead are terminated only when the episode is.
    - `maps=1`: how many generated maps episodes are shared among; with `"new"`, each seed has its own.
    """

    def __init__(self, scenario: Source, **options: Unpack[Options]) -> None:
        self._set_up(Task(scenario, options), None)
        self._episode.start(0)
        self._look()

    def _set_up(self, task: Task, seeds: random.Random | None) -> None:
        """There is no series of `seeds` until one is given, so that copies go their own ways."""
        sheets, self._seeds = Sheets.blank(task, 1), seeds
        self._episode = Episode(task, sheets, 0)
        super().__init__(task, (self._episode,))
        self._shape = len(self.agents), *self.observation_shape
        self._rows, self._over = Sheets(*(sheet[0] for sheet in sheets)), sheets.over.data

    def __getstate__(self) -> tuple[Any, ...]:
        return self._task, self._seeds, self._episode.save()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        task, seeds, saved = state
        self._set_up(task, seeds)
        self._episode.load(saved)
        self._look()

    @property
    def sim(self) -> Simulation:
        """The battle, in which actions are commands: it can be recorded, forked and restored. Each map has its own."""
        return self._episode.sim

    @property
    def alive(self) -> Flags:
        """For each agent, whether its unit was alive at the last observation."""
        return self._rows.alive.copy()

    @property
    def won(self) -> Flags:
        """For each agent, whether its side has won."""
        return self._rows.won.copy()

    @property
    def mask_codes(self) -> I64:
        """The latest masks as numbers, with a bit for each action."""
        return self._episode.agents.masks.copy()

    def reset(self, seed: int | None = None) -> Transition:
        """Begin a battle. Without a seed, the next of a series from the last seed given; or if none was, any."""
        if (record_tick := self.sim.battle.record_tick) is not None and record_tick() is not None:
            raise DefiladeError("env.sim is being recorded, and a replay is of one episode; reset() before recording")
        if seed is None:
            self._episode.start((self._seeds or _ENTROPY).getrandbits(63))
        else:
            self._episode.start(as_seed(seed))
            self._seeds = random.Random(self.sim.seed)
        return self._look()

    def step(self, actions: ArrayLike, *, out: F32 | None = None) -> Transition:
        """One action for each agent, in the order of `agents`. `out` may take the observations."""
        episode = self._episode
        if episode.sim.battle.epoch != self._epoch:
            self.observe()
        if self._over[0]:
            raise DefiladeError("the battle is over; call reset()")
        copy_actions(actions, self._rows.actions, len(self.actions), self.agents.__getitem__)
        observations = np.empty(self._shape, np.float32) if out is None else as_output(out, self._shape, np.float32)
        episode.play()
        if (battle := episode.sim.battle).state.reason and battle.result is None:
            battle.note_result()
        return self._transition(observations, STEP)

    def observe(self) -> Transition:
        """The battle as it is now, with no rewards: for after `sim` was restored or changed."""
        self._episode.require_agents()
        return self._look()

    def state(self) -> F32:
        """The truth, for a critic, in `state_size` numbers from -1 to 1.

        Each unit that the scenario lists has its `STATE_FEATURES` and then its components' fields, or zeros if it is
        dead or yet to come. The time left, each team's score and each objective's holder follow.
        """
        state: F32 = self._states()[0]
        return state

    def state_grid(self) -> F32:
        """The true map, as [y, x, channel]: terrain, then for each team its units' shares of their health."""
        return grid_of(self.sim, self._task.setting.obstructions)

    def render(self) -> U8:
        """A plain picture [y, x, RGB] of the truth. It needs no OpenGL."""
        return picture_of(self.sim)

    def _look(self) -> Transition:
        self._epoch = self.sim.battle.epoch
        return self._transition(np.empty(self._shape, np.float32), STANDING)

    def _transition(self, observations: F32, what: int) -> Transition:
        self._episode.report(observations, what)
        rows = self._rows
        copies = rows.masks.copy(), rows.rewards.copy(), rows.terminated.copy(), rows.truncated.copy()
        return Transition(observations, *copies, bool(self._over[0]))
