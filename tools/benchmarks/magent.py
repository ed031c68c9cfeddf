"""MAgent2's `battle_v4`, through its C++ core and through PettingZoo."""

from collections.abc import Sequence
from typing import Any

import magent2
import numpy as np
from magent2.environments import battle_v4
from magent2.environments.battle import battle
from numpy.typing import NDArray

from benchmarks import actions
from benchmarks.episodes import Episode, Timing, repeat, through_pettingzoo


class Magent:
    """As in our episodes nobody can die, so every step is of 162 agents."""

    def __init__(self) -> None:
        self._wrapper = battle_v4.parallel_env()
        self._handles = self._wrapper.handles
        self._starts = [self._wrapper.env.get_pos(handle) for handle in self._handles]
        config = battle.get_config(battle.default_map_size, False, None, **battle.default_reward_args)
        config.agent_type_dict["small"]["hp"] = 1e6
        self._core = self._wrapper.env = magent2.GridWorld(config)

    def play(self, seed: int, steps: int) -> Episode:
        views, rng, chosen, effective = self._reset(seed), np.random.default_rng(seed), [], 0
        for _ in range(steps):
            before = self._positions()
            chosen.append(actions.sample(actions.magent_masks(np.vstack(views)), rng))
            views = self._step(np.split(chosen[-1], 2))
            # Attacks land before anyone moves, so each finds the enemy that was seen.
            effective += ((self._positions() != before).any(axis=1) | (chosen[-1] >= actions.MAGENT_FIRST_ATTACK)).sum()
        return Episode(seed, chosen, effective / np.size(chosen), np.vstack(views))

    def through_core(self, episode: Episode) -> Timing:
        return repeat(episode, self._reset, self._step, _by_team(episode), np.vstack)

    def through_pettingzoo(self, episode: Episode) -> Timing:
        return through_pettingzoo(self._wrapper, episode, self._reset_wrapper)

    def bare(self, episode: Episode) -> Timing:
        """Moves and attacks alone: no rewards and no observations."""
        return repeat(episode, self._reset, self._act, _by_team(episode), lambda _: np.vstack(self._observe()))

    def _reset(self, seed: int) -> list[NDArray[np.float32]]:
        self._core.set_seed(seed)
        self._core.reset()
        for handle, starts in zip(self._handles, self._starts, strict=True):
            self._core.add_agents(handle, method="custom", pos=starts)
        return self._observe()

    def _reset_wrapper(self, seed: int) -> None:
        self._wrapper.reset(seed=seed)
        # It counts its teams before it places them, so its first step would give both the first team's actions.
        self._wrapper.team_sizes = [len(starts) for starts in self._starts]

    def _act(self, chosen: Sequence[NDArray[np.int32]]) -> None:
        for handle, team in zip(self._handles, chosen, strict=True):
            self._core.set_action(handle, team)
        self._core.step()

    def _step(self, chosen: Sequence[NDArray[np.int32]]) -> list[NDArray[np.float32]]:
        self._act(chosen)
        for handle in self._handles:
            self._core.get_reward(handle)
            self._core.get_alive(handle)
        self._core.clear_dead()
        return self._observe()

    def _observe(self) -> list[NDArray[np.float32]]:
        return [self._core.get_observation(handle)[0] for handle in self._handles]

    def _positions(self) -> NDArray[np.int32]:
        return np.vstack([self._core.get_pos(handle) for handle in self._handles])


def _by_team(episode: Episode) -> list[Any]:
    return [np.split(chosen, 2) for chosen in episode.actions]
