"""A worker's part: fighting a batch of battles."""

import functools
import pickle
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from defilade.battle.outcome import Result
from defilade.ecs.events import Death
from defilade.errors import DefiladeError
from defilade.scenario.scenario import Scenario
from defilade.simulation import Simulation
from defilade_tools.spreadsheet import one_line
from defilade_tools.sweep.fingerprint import engine_digest
from defilade_tools.sweep.import_check import ImportCheck
from defilade_tools.sweep.rows import FAILED, FIGURES, Outcome
from defilade_tools.sweep.time_limit import TimeLimit

_LONGEST_ERROR = 1000
_DECIMALS = 3  # few enough for a spreadsheet to save them unchanged


class Fighter(Protocol):
    """A series of battles that can be pickled and sent to a worker."""

    @property
    def scripts(self) -> tuple[str, ...]:
        """The paths of the users' scripts that its battles run."""

    def fight(self, seed: int, /) -> Outcome:
        """Fight the battle that this number stands for."""


@dataclass(frozen=True, eq=False)
class ScenarioFighter:
    """The battles of one scenario."""

    scenario: Scenario

    @property
    def scripts(self) -> tuple[str, ...]:
        return tuple(self.scenario.sources)

    def fight(self, seed: int) -> Outcome:
        return _fight(self.scenario, seed)


@dataclass(frozen=True)
class Job:
    """Battles of one Fighter, which is pickled because unpickling it may run its `scripts`."""

    fighter: bytes
    scripts: tuple[str, ...]
    seeds: list[int]
    engine: str
    modules: tuple[tuple[str, str], ...]  # names and digests
    time_limit: float


@dataclass(frozen=True)
class Report:
    """Outcomes by seed, and the time that they took. If one battle `overran` its limit, it is the only one here."""

    outcomes: dict[int, Outcome]
    seconds: float
    unforeseen_modules: frozenset[str] = frozenset()
    overran: bool = False


@functools.cache
def _guards(modules: tuple[tuple[str, str], ...], time_limit: float, log: Path) -> tuple[ImportCheck, TimeLimit]:
    """Made once, as a process serves one sweep or tournament."""
    imports = ImportCheck(dict(modules))
    sys.meta_path.insert(0, imports)
    return imports, TimeLimit(time_limit, log)


def fight_batch(job: Job, log: Path) -> Report:
    """Call it only in a Worker's process, which it ends if a battle takes too long."""
    if job.engine != engine_digest():
        raise DefiladeError("its Defilade differs from the one that sent the battles")
    imports, limit = _guards(job.modules, job.time_limit, log)
    outcomes = {}
    fighter: Fighter | None = None
    start = time.perf_counter()
    for seed in job.seeds:
        try:
            with limit.timing(seed):
                if fighter is None or job.scripts:  # a script's globals must not pass to the next battle
                    fighter = pickle.loads(job.fighter)
                outcomes[seed] = fighter.fight(seed)
        except (Exception, SystemExit) as error:
            outcomes[seed] = failure(error)
        imports.require_same_modules()
    return Report(outcomes, time.perf_counter() - start, frozenset(imports.unforeseen))


def failure(error: BaseException) -> Outcome:
    """The outcome of a battle that raised an error."""
    words = str(error) if isinstance(error, DefiladeError) else f"{type(error).__name__}: {error}"
    return Outcome(FAILED, error=words[:_LONGEST_ERROR])


def _fight(scenario: Scenario, seed: int) -> Outcome:
    sim = Simulation(scenario, seed)
    deaths: dict[str, list[tuple[int, int]]] = {team: [] for team in scenario.spec.teams}

    def note_deaths(sim: Simulation) -> None:
        for event in sim.events:
            if isinstance(event, Death):
                deaths[event.unit.rpartition("-")[0]].append(event.at)

    if _may_lose_bodies(sim):
        result = sim.run(note_deaths)
    else:  # the bodies tell all, so the whole battle can run compiled
        result = sim.run()
        for body in sim.battle.bodies:
            deaths[body.team.name].append(body.position)
    return outcome_of(result, deaths)


def outcome_of(result: Result, deaths: dict[str, list[tuple[int, int]]]) -> Outcome:
    """The outcome of a battle that finished."""
    teams = {
        team: {name: round(figures[name], _DECIMALS) for name in FIGURES} for team, figures in result.teams.items()
    }
    return Outcome(
        one_line(result.reason), result.winner, result.ticks, result.hash, teams, deaths, winners=result.winners
    )


def _may_lose_bodies(sim: Simulation) -> bool:
    """Reinforcements clear old bodies, and a plugin or a generator may revive or remove one. A tree cannot."""
    battle = sim.battle
    return bool(battle.blueprint.arrivals or battle.plugins or battle.minds.scripts)
