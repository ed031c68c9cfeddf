"""The class that ties a battle together."""

import copy
import numbers
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import esper
import numpy as np
from numpy.typing import ArrayLike, NDArray

from defilade.behaviours.views import Team, Unit
from defilade.ecs.columns import NOBODY
from defilade.ecs.digest import digest
from defilade.ecs.world import World
from defilade.errors import DefiladeError
from defilade.grid.checks import Point, PointLike, as_area, as_cell, points_at
from defilade.grid.terrain import Terrain, Tile
from defilade.scenario.commands import AddThreat, Command, OrderMove, SetTile
from defilade.scenario.scenario import Scenario
from defilade.scenario.setup import set_up
from defilade.systems.battle import Battle, as_plain, as_threat
from defilade.systems.outcome import REASONS


@dataclass(frozen=True)
class Result:
    """`reason` is "elimination", "objective", "time" or "done". `teams` has each team's figures, by name."""

    winner: str | None
    reason: str
    ticks: int
    hash: str
    teams: dict[str, dict[str, float]]


class Simulation:
    """One battle. The same scenario, seed and version give the same state at every tick."""

    def __init__(self, scenario: Scenario, seed: int = 0) -> None:
        if not isinstance(scenario, Scenario):
            raise DefiladeError(f"expected a Scenario from load_scenario, not {scenario!r}")
        if not isinstance(seed, numbers.Integral) or not -(2**63) <= int(seed) < 2**64:
            raise DefiladeError(f"seed must be a whole number of at most 64 bits, not {seed!r}")
        self.scenario: Scenario = scenario
        self.seed: int = int(seed)
        self.commands: list[Command] = []
        self.result: Result | None = None  # as of the tick that decided the battle
        self.world: World = World()
        self.battle: Battle = set_up(scenario, (self.seed + 2**63) % 2**64 - 2**63, self.world)
        self._broken_at: int | None = None
        with self.world:
            for system in self.battle.systems.values():
                esper.add_processor(system, 1)  # ahead of any that a program adds at esper's default of 0

    @property
    def tick(self) -> int:
        """How many ticks have run."""
        return self.battle.state.tick

    @property
    def terrain(self) -> Terrain:
        return self.battle.terrain

    def step(self) -> None:
        """Run one tick, whether or not the battle is decided."""
        battle = self.battle
        self._require_whole()
        self._broken_at = battle.state.tick = battle.state.tick + 1
        # Layers made between ticks stay apart from those made in one, so that looking changes nothing.
        battle.roster.planner.forget_layers()
        with self.world:
            esper.process(battle)
        battle.roster.planner.forget_layers()
        self._broken_at = None
        referee = battle.outcome.referee
        if self.result is None and referee.reason:
            winner = None if referee.winner == NOBODY else battle.roster.team_names[referee.winner]
            self.result = Result(winner, REASONS[referee.reason], self.tick, self.state_hash(), self.figures())

    def run(self, each_tick: Callable[["Simulation"], object] | None = None) -> Result:
        """Run until the battle is decided, calling `each_tick` after every step."""
        while self.result is None:
            self.step()
            if each_tick is not None:
                each_tick(self)
        return self.result

    def positions(self, team: str) -> NDArray[np.int64]:
        """The (x, y) of each living unit of a team, by entity id."""
        roster = self.battle.roster
        rows = roster.rows_of(roster.team_number(team))
        units = self.battle.state.units[rows.start : rows.stop]
        return points_at(units["cell"][units["alive"] != 0], self.terrain.width)

    def team(self, name: str) -> Team:
        return self.battle.team(name)

    def unit(self, name: str) -> Unit:
        """A unit by its name, such as "blue-3", living or dead."""
        return Unit(self.battle.roster, self.battle.roster.row_named(name))

    def figures(self) -> dict[str, dict[str, float]]:
        """For each team: alive, lost, damage_taken, damage_dealt, shots, hits and score, so far."""
        teams = self.battle.state.teams
        columns = {"alive": teams["alive"], "lost": teams["size"] - teams["alive"]}
        columns |= {name: teams[name] for name in ("damage_taken", "damage_dealt", "shots", "hits", "score")}
        return {
            team: {name: column[number].item() for name, column in columns.items()}
            for number, team in enumerate(self.battle.roster.team_names)
        }

    def state_hash(self) -> str:
        """A digest of the terrain, units, knowledge, threats and plugins' components."""
        return digest(self.battle.state, self.world.entities())

    def set_tile(self, area: ArrayLike, tile: Tile | str) -> None:
        """Change an (x, y) or an (x, y, width, height) at the start of the next tick."""
        box = as_area(area, self.terrain.width, self.terrain.height, "area")
        self.command(SetTile(self.tick, box, Tile.named(tile).name.lower()))

    def add_threat(self, at: PointLike, **fields: Any) -> None:
        """Add a threat, with the keys of a scenario's, from the next tick. `starts` and `ends` count from now."""
        point = self._point(at)
        as_threat(point, fields)
        self.command(AddThreat(self.tick, point, as_plain(fields)))

    def order_move(self, unit: str, to: PointLike) -> None:
        """Replace a unit's behaviour by a move."""
        self.command(OrderMove(self.tick, unit, self._point(to)))

    def command(self, command: Command) -> None:
        command.apply(self.battle)
        self.commands.append(command)

    def fork(self) -> "Simulation":
        """An independent twin, which goes on exactly as this battle would.

        A running generator cannot be copied. If every script is `fixed` or has ended, the state is copied;
        otherwise the battle is run again up to now, and checked against this one.
        """
        self._require_whole()
        if all(script.can_be_copied for script in self.battle.decisions.scripts):
            twin = copy.copy(self)
            twin.battle, twin.world, twin.commands = copy.deepcopy((self.battle, self.world, self.commands))
            twin.battle.roster.world = weakref.ref(twin.world)
        else:
            twin = self._rerun(self.tick, self.commands)
        self._require_same(twin)
        return twin

    def restore(self, tick: int) -> None:
        """Go back to an earlier tick, by running the battle again. Commands given since are dropped."""
        latest = self.tick - (self._broken_at is not None)
        if not isinstance(tick, numbers.Integral) or not 0 <= int(tick) <= latest:
            raise DefiladeError(f"tick must be a whole number from 0 to {latest}, not {tick!r}")
        if self.scenario.sources and self._broken_at is None:  # only a user's code can fail to repeat itself
            self._require_same(self._rerun(self.tick, self.commands))
        earlier = self._rerun(tick, [command for command in self.commands if command.tick < tick])
        vars(self).update(vars(earlier))

    def _rerun(self, tick: int, commands: list[Command]) -> "Simulation":
        if len(self.world.processors()) > len(self.battle.systems):
            raise DefiladeError(
                "a processor was added through esper, so the battle cannot be run again; use @dl.system"
            )
        again = Simulation(self.scenario, self.seed)
        for command in (*commands, None):
            while again.tick < (tick if command is None else command.tick):
                again.step()
            if command is not None:
                again.command(command)
        return again

    def _require_same(self, other: "Simulation") -> None:
        if other.state_hash() != self.state_hash():
            raise DefiladeError(
                f"the battle did not repeat itself up to tick {self.tick}, so it cannot be forked or restored. Scripts "
                "must draw only from unit.random and keep no state in globals, and outside changes must be commands"
            )

    def _point(self, point: PointLike) -> Point:
        return self.battle.roster.point_at(as_cell(point, self.terrain.width, self.terrain.height, "point"))

    def _require_whole(self) -> None:
        if self._broken_at is not None:
            raise DefiladeError(f"tick {self._broken_at} was cut short by an error; restore() an earlier tick to go on")
