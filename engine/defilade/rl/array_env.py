"""The environment on arrays: a row for each agent, living or dead, and no dictionaries."""

import os
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from defilade.compiled import F32, I8, I32, U8, direct
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_number, as_numbers, as_output
from defilade.grid.tiles import Tile
from defilade.rl.actions import ACTION_COUNT, Agents, apply_actions, update_masks
from defilade.rl.observations import CHANNELS, Observer, observe, terrain_channel
from defilade.rl.rewards import Ledger, Rewards, pay
from defilade.scenario.load import load_scenario
from defilade.scenario.scenario import Scenario
from defilade.simulation import Simulation

_WIDEST_VIEW = 129
_PICTURE_SIDE = 720
_TILE_COLOURS = {
    Tile.OPEN: (222, 220, 208), Tile.WALL: (52, 54, 62), Tile.SLOW: (190, 178, 140), Tile.WATER: (140, 180, 215),
    Tile.COVER: (128, 140, 104), Tile.DOOR: (140, 100, 60),
}  # fmt: skip
# Okabe and Ito's, which colour-blind viewers can tell apart.
_TEAM_COLOURS = np.array([(0, 114, 178), (213, 94, 0), (0, 158, 115), (204, 121, 167), (230, 159, 0)], np.uint8)


class Transition(NamedTuple):
    observations: F32  # [agent, y, x, channel]
    masks: I8  # [agent, action]: 1 where an action is available
    rewards: F32
    terminated: NDArray[np.bool_]  # the agent is dead, or the battle is decided
    truncated: NDArray[np.bool_]  # time ran out
    over: bool  # no agent goes on: call reset


class ArrayEnv:
    """Every unit of `teams` is an agent; by default, of all teams. Other teams keep their behaviours.

    A step is one tick. `view` is the side of an observation, an odd number.
    """

    def __init__(
        self,
        scenario: Scenario | str | os.PathLike[str],
        *,
        teams: Sequence[str] | None = None,
        view: int = 13,
        rewards: Rewards | None = None,
    ) -> None:
        self.scenario = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
        names = list(self.scenario.spec.teams)
        chosen = names if teams is None else [teams] if isinstance(teams, str) else list(teams)
        for stray in [team for team in chosen or [""] if team not in names]:
            raise DefiladeError(unknown("team", stray, names))
        if as_number(view, "view", 1, _WIDEST_VIEW) % 2 != 1:
            raise DefiladeError(f"view must be an odd number, so that it has a centre, not {view}")
        if not isinstance(rewards, Rewards | None):
            raise DefiladeError(f"rewards must be a defilade.rl.Rewards, not {rewards!r}")
        self._rewards, self._seeds = rewards or Rewards(), random.Random()
        self.observation_shape = (int(view), int(view), len(CHANNELS))
        self.sim: Simulation = Simulation(self.scenario)
        state = self.sim.battle.state
        self._teams = [names.index(team) for team in chosen]
        self._slots = np.flatnonzero(np.isin(state.in_use("identity")["team"], self._teams)).astype(np.int32)
        if not len(self._slots):
            raise DefiladeError(f"there are no agents: {', '.join(chosen)} must have units from the start")
        self._agents: Agents = Agents(state, self._slots)
        self._observer = Observer(self._agents, self.observation_shape[0] // 2)
        self._ledger: Ledger = Ledger(self._agents, self._rewards)
        self._over = False
        self._begin(0)
        self._apply = direct(apply_actions, self._agents, np.zeros(0, np.int64))
        self._pay = direct(pay, self._ledger, np.zeros(0, np.float32), np.zeros(0, np.bool_))
        self._observe = direct(observe, self._observer, np.zeros((1, 1, 1, 1), np.float32))
        self._update_masks = direct(update_masks, self._agents)
        self.agents = [self.sim.roster.name_of(key) for key in self._agents.keys.tolist()]

    def reset(self, seed: int | None = None) -> Transition:
        """Begin a battle. Without a seed, the next of a series that follows from the last seed given."""
        self._begin(self._seeds.getrandbits(63) if seed is None else seed)
        if seed is not None:
            self._seeds.seed(self.sim.seed)
        count = len(self._slots)
        return self._transition(np.zeros(count, np.float32), np.zeros(count, np.bool_), np.zeros(count, np.bool_), None)

    def step(self, actions: ArrayLike, *, out: F32 | None = None) -> Transition:
        """One action for each agent, in the order of `agents`. `out` may take the observations."""
        count, numbers = len(self._slots), as_numbers(actions, "actions")
        if self._over:
            raise DefiladeError("the battle is over; call reset()")
        if numbers.shape != (count,) or numbers.dtype.kind not in "iu":
            raise DefiladeError(f"actions must be {count} whole numbers, not {numbers.dtype} of shape {numbers.shape}")
        if out is not None:
            as_output(out, (count, *self.observation_shape), np.float32)
        self._agents.state.attached()
        wrong = self._apply(self._agents, numbers.astype(np.int64))
        if wrong >= 0:
            raise DefiladeError(
                f"{numbers[wrong]}, for {self.agents[wrong]}, is no action; they are 0 to {ACTION_COUNT - 1}"
            )
        self.sim.step()
        rewards, terminated, truncated = (
            np.empty(count, np.float32),
            np.empty(count, np.bool_),
            np.zeros(count, np.bool_),
        )
        living, result = self._pay(self._ledger, rewards, terminated), self.sim.result
        self._over = result is not None or not living
        if result is not None and result.reason == "time":
            truncated = ~terminated
        elif result is not None:
            terminated.fill(True)
        return self._transition(rewards, terminated, truncated, out)

    @property
    def mask_codes(self) -> I32:
        """The latest masks as numbers, with a bit for each action."""
        return self._agents.mask_codes.copy()

    def state(self) -> F32:
        """The truth, as [y, x, channel]: terrain, then for each team its units' shares of their health."""
        state = self.sim.battle.state
        picture = np.zeros((state.cells, 1 + state.team_count), np.float32)
        picture[:, 0] = terrain_channel(state).ravel()
        slots = np.flatnonzero(state.in_use("health")["alive"])
        shares = state.health["points"][slots] / state.model.kinds["health"][state.identity["kind"][slots]]
        picture[state.position["cell"][slots], 1 + state.identity["team"][slots]] = shares
        return picture.reshape(*state.model.terrain.shape, -1)

    def render(self) -> U8:
        """A plain picture [y, x, RGB] of the truth. It needs no OpenGL."""
        picture = self.sim.terrain.tileset.colours(_TILE_COLOURS)[self.sim.terrain.tiles]
        for number, team in enumerate(self.scenario.spec.teams):
            x, y = self.sim.positions(team).T
            picture[y, x] = _TEAM_COLOURS[number % len(_TEAM_COLOURS)]
        zoom = max(_PICTURE_SIDE // max(picture.shape[:2]), 1)
        return picture.repeat(zoom, axis=0).repeat(zoom, axis=1)

    def _begin(self, seed: int) -> None:
        battle, agents = self.sim.battle, self._agents
        battle.start(seed, without_behaviour=self._teams)
        self._over, agents.keys[:] = False, battle.state.identity["key"][self._slots]
        agents.take_over()
        self._ledger.reset()
        update_masks(agents)

    def _transition(
        self, rewards: F32, terminated: NDArray[np.bool_], truncated: NDArray[np.bool_], out: F32 | None
    ) -> Transition:
        if self._observer.map_key != self._agents.state.attached().map_key:
            self._observer.follow_terrain()
        observations = np.empty((len(rewards), *self.observation_shape), np.float32) if out is None else out
        self._observe(self._observer, observations)
        self._update_masks(self._agents)
        return Transition(observations, self._agents.masks.copy(), rewards, terminated, truncated, self._over)
