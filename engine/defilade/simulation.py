"""Simulation: how a program runs, changes and copies a battle."""

import os
import weakref
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from defilade.battle import snapshots
from defilade.battle.boards import note_board_changes
from defilade.battle.core import as_seed
from defilade.battle.digest import state_hash
from defilade.battle.knowledge import assume_of_enemies
from defilade.battle.outcome import Result, figures_of
from defilade.battle.runner import Runner, require_between_ticks
from defilade.battle.runtime import Runtime
from defilade.battle.situation import situation_of
from defilade.battle.snapshots import Snapshot
from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import Behaviour
from defilade.control.commands import Command, KeepKnown, LoadFrame, Reseed
from defilade.control.controls import Controls
from defilade.ecs.events import BattleEvent
from defilade.ecs.world import Visit
from defilade.errors import DefiladeError
from defilade.grid.checks import as_count, points_at
from defilade.grid.terrain import Terrain
from defilade.limits import MAX_TICKS
from defilade.pictures.situation import Situation, outcome_facts
from defilade.scenario.scenario import Scenario


class Simulation(Controls):
    """One battle of `scenario`, at tick 0. `seed` is a whole number that decides every random draw.

    The same scenario, seed, commands and version give the same state at every tick. It can be forked, pickled and
    deep-copied. Any number can run at once, each in one thread at a time.

    Between ticks, `spawn`, `order`, `set_tile` and the like change it, and replays and copies keep those commands. Bad
    input raises DefiladeError, and an exception in your own behaviour or plugin raises ScriptError.

    >>> import defilade as dl, defilade_scenarios
    >>> sim = dl.Simulation(dl.load_scenario(defilade_scenarios.find("flank")), seed=1)
    >>> sim.run(ticks=10)
    >>> twin = sim.fork()
    >>> sim.run() == twin.run(), sim.result.reason
    (True, 'elimination')
    """

    battle: Runtime
    scenario: Scenario

    def __init__(self, scenario: Scenario, seed: int = 0) -> None:
        if not isinstance(scenario, Scenario):
            raise DefiladeError(f"expected a Scenario from load_scenario, not {scenario!r}")
        self._hold(Runtime(scenario)).start(seed)

    @classmethod
    def resume(
        cls,
        file: str | os.PathLike[str],
        tick: int | None = None,
        *,
        scripts: str | os.PathLike[str] | None = None,
        using: Sequence[Any] = (),
    ) -> "Simulation":
        """Load a saved battle from the replay `file`, at the end of `tick`; by default, where the recording ended.

        The battle is run again. If it then differs from a replay of this release, DefiladeError is raised. One of
        another release goes on from its recorded frame instead, with behaviours begun afresh, and a ResumeWarning.

        A replay holds no code: if the battle had any, give the folder of its `scripts`, which will be run, and in
        `using` what the program itself defined.
        """
        from defilade.replay.replay import load_replay
        from defilade.replay.rerun import scenario_of
        from defilade.replay.resume import resume

        replay = load_replay(file)
        sim = cls(scenario_of(replay, scripts, using), replay.header.seed)
        resume(sim.battle, replay, tick)
        return sim

    @property
    def tick(self) -> int:
        """How many ticks have run."""
        return self.battle.state.tick

    @property
    def seed(self) -> int:
        """The random seed now in use."""
        return self.battle.seed

    @property
    def result(self) -> Result | None:
        """How the battle ended, as of the moment that it was decided; None until then."""
        return self.battle.result

    @property
    def terrain(self) -> Terrain:
        """The map. A change made with its `set` takes effect at once, and is recorded as a command."""
        return self.battle.terrain

    @property
    def events(self) -> list[BattleEvent]:
        """The last tick's events, in order. Each has a `kind`, such as "shot". A command's are in the next tick's."""
        return self.roster.events()

    @property
    def commands(self) -> list[Command]:
        """The commands given so far, as data. `command` carries one out in another battle."""
        return list(self.battle.history.since())

    @property
    def world(self) -> Visit:
        """Inside `with sim.world:`, esper's functions act on this battle's entities."""
        return Visit(self.battle.world)

    def step(self) -> None:
        """Run one tick, whether or not the battle is decided."""
        Runner(self.battle).run(1)

    @overload
    def run(self, each_tick: Callable[["Simulation"], object] | None = None) -> Result: ...
    @overload
    def run(self, each_tick: Callable[["Simulation"], object] | None = None, *, ticks: int) -> Result | None: ...
    def run(
        self, each_tick: Callable[["Simulation"], object] | None = None, *, ticks: int | None = None
    ) -> Result | None:
        """Run until the battle is decided, or for at most `ticks`. Returns `result`, which is None if undecided.

        `each_tick` is called with the Simulation after every tick. Without it, ticks run compiled and other threads can
        run meanwhile.
        """
        battle = self.battle
        last = 2 * MAX_TICKS if ticks is None else battle.tick + as_count(ticks, "ticks", 0, MAX_TICKS)
        while battle.result is None and battle.tick < last:
            Runner(battle).run(last - battle.tick if each_tick is None else 1)
            if each_tick is not None:
                each_tick(self)
        return battle.result

    def positions(self, team: str) -> NDArray[np.int64]:
        """An (n, 2) array of the (x, y) of each living unit of the team named `team`, in order of entity."""
        state, slots = self.battle.state, [slot for _, slot in self.roster.living(("team", team))]
        return points_at(state.position["cell"][slots], state.model.terrain.width)

    def figures(self) -> dict[str, dict[str, float]]:
        """For each team: alive, lost, damage_taken, damage_dealt, shots, hits and score, so far."""
        return figures_of(self.battle.state)

    def state_hash(self) -> str:
        """A hash of all that affects later ticks, but for the program's own globals and what it added to esper."""
        return state_hash(self.battle)

    def snapshot(self) -> Snapshot:
        """The battle as it is now, to `restore` later."""
        return snapshots.take(self.battle)

    def restore(self, point: Snapshot | int) -> None:
        """Return to `point`: a Snapshot, earlier or later; or the number of an earlier tick.

        Going back to a tick runs the battle again to its end. That drops the commands given since, but never those
        given before tick 1. Views of units, squads and teams stay valid.
        """
        battle = self._idle_battle()
        if not isinstance(point, Snapshot):
            self._restore_tick(as_count(point, "tick", 0, battle.tick - battle.state.in_tick))
            return
        if point.scenario is not self.scenario:
            point = snapshots.for_scenario(point, self.scenario)
        if point.expected is not None:
            snapshots.require_repeatable(battle, "a generator was running")
            self._from(point)  # if it does not repeat itself, this battle is left as it was
        snapshots.put(battle, point)

    def reset(self, seed: int | None = None) -> None:
        """Start again at tick 0, with no commands, from `seed`; by default, the seed that it first had."""
        self._idle_battle().start(self.battle.first_seed if seed is None else seed)

    def fork(
        self, seed: int | None = None, *, known_to: str | None = None, assume: str | Behaviour | Tree = "assault"
    ) -> "Simulation":
        """An independent copy. It goes on exactly as this battle would, or with a `seed`, on other random numbers.

        One that is `known_to` a team is built only from what that team knows, with seed 0 unless one is given. Enemies
        that it knows of are where it believes them to be, with the behaviour `assume`; the rest are absent. Its side is
        kept as it is, with its commanders and no other, and the neutrals that it sees stand still.
        """
        battle = self.battle
        snapshot = snapshots.take(battle, with_contents=False)
        twin = self._from(snapshot, None if snapshot.expected else Runtime(self.scenario, battle.state.copy()))
        if seed is not None or known_to is not None:
            twin.command(Reseed(twin.tick, 0 if seed is None else as_seed(seed)))
        if known_to is not None:
            twin.command(KeepKnown(twin.tick, twin.team(known_to).name))
            assume_of_enemies(twin, twin.roster.team_number(known_to), assume)
        return twin

    def __copy__(self) -> "Simulation":
        return self.fork()

    def __deepcopy__(self, memo: object) -> "Simulation":
        return self.fork()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._from, (self.snapshot(),)

    def __repr__(self) -> str:
        return f"<Simulation {self.scenario.name}, seed {self.seed}, tick {self.tick}>"

    def _repr_html_(self) -> str:
        from defilade.pictures.notebook import battle_html  # now, as matplotlib is slow to import

        facts = {"seed": self.seed, "tick": self.tick} | (outcome_facts(vars(self.result)) if self.result else {})
        return battle_html(self.scenario.name, facts, [self._situation(None)], self.figures())

    def _situation(self, tick: int | None) -> Situation:
        if tick not in (None, self.tick):
            raise DefiladeError(f"this Simulation is at tick {self.tick}; to draw tick {tick!r}, plot a replay of it")
        return situation_of(self.battle)

    def _hold(self, battle: Runtime) -> Runtime:
        self.battle, self.roster, self.scenario = battle, battle.roster, battle.scenario
        battle.owner = weakref.ref(self)
        return battle

    @classmethod
    def _from(cls, snapshot: Snapshot, battle: Runtime | None = None) -> "Simulation":
        sim = cls.__new__(cls)
        snapshots.put(sim._hold(battle or Runtime(snapshot.scenario)), snapshot)
        return sim

    def _idle_battle(self) -> Runtime:
        """Raises while a tick is running, but not after one that an error cut short."""
        if self.battle.state.runner is not None:
            require_between_ticks(self.battle)
        return self.battle

    def _restore_tick(self, tick: int) -> None:
        battle = self.battle
        snapshots.require_repeatable(battle, "a tick was asked for")
        for command in battle.history.since():
            if isinstance(command, LoadFrame) and tick < command.at:
                raise DefiladeError(
                    f"this battle was resumed from the frame of tick {command.at}, and has none earlier"
                )
        if not battle.state.in_tick:
            note_board_changes(battle)
            if snapshots.has_objects(battle) or self.scenario.sources:  # only a user's code can fail to repeat itself
                self._from(snapshots.to_run_again(battle))
        snapshots.run_again(battle, snapshots.given_before(battle.history.since(), tick), tick)
