"""Many battles in one call."""

import itertools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from defilade.battle.core import as_seed
from defilade.compiled import F32, I8, U8
from defilade.errors import DefiladeError
from defilade.grid.checks import as_output
from defilade.rl.actions import copy_actions
from defilade.rl.environment import Environment
from defilade.rl.episode import STANDING, Episode, Flags, Sheets
from defilade.rl.interface import as_whole_option
from defilade.rl.lanes import Lane, Share
from defilade.rl.opponent import BatchedOpponent
from defilade.rl.pictures import grid_of, picture_of
from defilade.rl.task import Options, Source, Task
from defilade.simulation import Simulation

_MOST_BATTLES, _MOST_WORKERS = 65_536, 256
_HEAD_START = 600  # agents that the calling thread steps while another wakes, so that it need not sleep itself
_MOST_NUMBERS = 2**30  # in the observations of one step: 4 GiB
_MOST_CELLS = 2**28  # in all the maps of a batch: about 16 GiB of state


class Transitions(NamedTuple):
    """A `Transition` with a first axis of battles, and a little more.

    Where `over` is set, `observations`, `masks` and `alive` are already those of the next episode.
    """

    observations: F32
    masks: I8
    rewards: F32
    terminated: Flags
    truncated: Flags
    over: Flags  # [battle]
    alive: Flags
    won: Flags  # the agent's side has just won
    last_observations: F32  # of only the battles that are over, in order


class VectorEnv(Environment):
    """So many `battles` of one scenario, stepped together. One that ends starts again in the same step.

    `options` are those of `ArrayEnv`, and each episode is the one that it would give for that seed and those actions.
    The battles are shared among `workers` threads, whose number changes no result. It can be pickled at any step.
    """

    def __init__(self, scenario: Source, battles: int, *, workers: int = 1, **options: Unpack[Options]) -> None:
        battles = as_whole_option(battles, "battles", 1, _MOST_BATTLES)
        self._set_up(Task(scenario, options), battles, as_whole_option(workers, "workers", 1, _MOST_WORKERS))
        self._series: np.random.Generator | None = None  # until a seed is given, so that copies go their own ways

    def _set_up(self, task: Task, battles: int, workers: int) -> None:
        self.battles, self.workers, self._is_under_way = battles, min(workers, battles), False
        self._shape = (battles, len(task.agents), *task.interface.shape)
        if math.prod(self._shape) > _MOST_NUMBERS or battles * task.scenario.terrain.tiles.size > _MOST_CELLS:
            raise DefiladeError(
                f"{battles:,} of these battles are too many: the limits are {_MOST_NUMBERS:,} numbers in a step's "
                f"observations, and {_MOST_CELLS:,} cells in all their maps"
            )
        self._sheets, self._last = Sheets.blank(task, battles), np.empty(self._shape, np.float32)
        episodes = tuple(Episode(task, self._sheets, row) for row in range(battles))
        super().__init__(task, episodes)
        opponent = self._opponent = None if task.opponent is None else BatchedOpponent(task, battles)
        self._lanes = [Lane(each, opponent.rows_of(row) if opponent else None) for row, each in enumerate(episodes)]
        extra = min(_HEAD_START // len(self.agents), battles // 16, battles - self.workers)
        edges = [0, *(extra + (battles - extra) * number // self.workers for number in range(1, self.workers + 1))]
        self._shares = [(Share(self._lanes[a:b], task), slice(a, b)) for a, b in itertools.pairwise(edges)]
        # A share keeps to one thread, whose caches its battles use. The first is the caller's.
        self._threads = [ThreadPoolExecutor(1) for _ in self._shares[1:]]

    def __getstate__(self) -> tuple[Any, ...]:
        saves = [lane.save() for lane in self._lanes] if self._is_under_way else []
        return self._task, self.battles, self.workers, self._series, saves

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        task, battles, workers, self._series, saves = state
        self._set_up(task, battles, workers)
        for lane, saved, view in zip(self._lanes, saves, self._last, strict=False):
            lane.load(saved)
            lane.episode.report(view, STANDING)
        self._is_under_way = bool(saves)

    @property
    def seeds(self) -> list[int]:
        """Of the episodes now under way."""
        self._require_under_way()
        return [lane.given_seed for lane in self._lanes]

    def reset(self, seed: int | Sequence[int] | None = None) -> Transitions:
        """Begin every battle: from a seed each, or from seeds drawn by one. With none, the last draws go on.

        If no seed was ever given, they are random. Each later episode's follows from that of the one before it.
        """
        if isinstance(seed, Sequence | np.ndarray) and np.ndim(seed) == 1:
            seeds = [as_seed(each) for each in seed]
            if len(seeds) != self.battles:
                raise DefiladeError(f"give one seed, or one for each of the {self.battles} battles, not {len(seeds)}")
            self._series = np.random.default_rng([each % 2**64 for each in seeds])
        else:
            self._series = self._series if seed is None else np.random.default_rng(as_seed(seed) % 2**64)
            seeds = (self._series or np.random.default_rng()).integers(2**63, size=self.battles).tolist()
        observations = np.empty(self._shape, np.float32)
        self._on_each_share(lambda share, rows: share.start(seeds[rows], observations[rows]))
        return self._transitions(observations)

    def step(self, actions: ArrayLike, *, out: F32 | None = None) -> Transitions:
        """Actions are [battle, agent]. `out` may take the observations."""
        self._require_under_way()
        copy_actions(actions, self._sheets.actions, len(self.actions), self._owner_of)
        observations = np.empty(self._shape, np.float32) if out is None else as_output(out, self._shape, np.float32)
        if self._opponent is not None:
            self._on_each_share(lambda share, rows: share.show_opponent())
            self._is_under_way = False
            self._opponent.choose()
        self._on_each_share(lambda share, rows: share.step(observations[rows], self._last[rows]))
        return self._transitions(observations)

    def state(self) -> F32:
        """The truth, as `ArrayEnv.state` with a first axis of battles."""
        self._require_under_way()
        return self._states()

    def state_grid(self) -> F32:
        """The true maps, as `ArrayEnv.state_grid` with a first axis of battles."""
        return np.stack([grid_of(self._sim(row), self._task.setting.obstructions) for row in range(self.battles)])

    def state_hashes(self) -> list[str]:
        """Each battle's `Simulation.state_hash`."""
        return [self._sim(row).state_hash() for row in range(self.battles)]

    def render(self, battle: int = 0) -> U8:
        """A plain picture [y, x, RGB] of one battle."""
        return picture_of(self._sim(as_whole_option(battle, "battle", 0, self.battles - 1)))

    def close(self) -> None:
        """End its threads now, and not when it is dropped. `reset` starts others."""
        for thread in self._threads:
            thread.shutdown()
        self._threads, self._is_under_way = [ThreadPoolExecutor(1) for _ in self._threads], False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _require_under_way(self) -> None:
        if not self._is_under_way:
            raise DefiladeError("no battles are under way; call reset()")

    def _sim(self, row: int) -> Simulation:
        self._require_under_way()
        return self._lanes[row].simulation()

    def _owner_of(self, place: int) -> str:
        battle, agent = divmod(place, len(self.agents))
        return f"{self.agents[agent]} in battle {battle}"

    def _on_each_share(self, work: Callable[[Share, slice], None]) -> None:
        """After an error some battles have stepped and others have not, so it must be reset."""
        self._is_under_way = False
        if not self._threads:
            work(*self._shares[0])
            self._is_under_way = True
            return
        others = [thread.submit(work, *share) for thread, share in zip(self._threads, self._shares[1:], strict=True)]
        try:
            work(*self._shares[0])
        finally:
            wait(others)
        for other in others:
            other.result()
        self._is_under_way = True

    def _transitions(self, observations: F32) -> Transitions:
        _, masks, rewards, terminated, truncated, alive, won, over = self._sheets
        flags = terminated.copy(), truncated.copy(), over.copy(), alive.copy(), won.copy()
        return Transitions(observations, masks.copy(), rewards.copy(), *flags, self._last.take(over.nonzero()[0], 0))
