"""A worker's part: fighting a batch of battles."""

import functools
import pickle
import sys
import time
from dataclasses import dataclass
from pathlib import Path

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


@dataclass(frozen=True)
class Job:
    """Battles of one scenario, which is pickled because unpickling it runs its `scripts`."""

    scenario: bytes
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
    """Made once, as a process serves one sweep."""
    imports = ImportCheck(dict(modules))
    sys.meta_path.insert(0, imports)
    return imports, TimeLimit(time_limit, log)


def fight_batch(job: Job, log: Path) -> Report:
    """Call it only in a Worker's process, which it ends if a battle takes too long."""
    if job.engine != engine_digest():
        raise DefiladeError("its Defilade differs from the one that started the sweep")
    imports, limit = _guards(job.modules, job.time_limit, log)
    outcomes = {}
    scenario: Scenario | None = None
    start = time.perf_counter()
    for seed in job.seeds:
        try:
            with limit.timing(seed):
                if scenario is None or job.scripts:  # a script's globals must not pass to the next battle
                    scenario = pickle.loads(job.scenario)
                outcomes[seed] = _fight(scenario, seed)
        except (Exception, SystemExit) as error:
            words = str(error) if isinstance(error, DefiladeError) else f"{type(error).__name__}: {error}"
            outcomes[seed] = Outcome(FAILED, error=words[:_LONGEST_ERROR])
        imports.require_same_modules()
    return Report(outcomes, time.perf_counter() - start, frozenset(imports.unforeseen))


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
