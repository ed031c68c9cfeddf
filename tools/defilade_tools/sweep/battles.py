"""A worker's part: fighting a batch of battles."""

import pickle
import threading
import time
from collections.abc import Sequence

from defilade.errors import DefiladeError
from defilade.scenario.scenario import Scenario
from defilade.simulation import Simulation
from defilade_tools.sweep.fingerprint import engine_digest
from defilade_tools.sweep.rows import FAILED, FIGURES, Outcome

Report = tuple[list[Outcome], float]  # and the seconds that they took

_LONGEST_ERROR = 1000
_DECIMALS = 3  # few enough for a spreadsheet to save them unchanged
_ONE_BATCH_AT_A_TIME = threading.Lock()  # Dask workers may share a process, and loading scripts is not thread-safe


def fight_batch(pickled: bytes, seeds: Sequence[int], engine: str) -> Report:
    if engine != engine_digest():
        raise DefiladeError("its Defilade differs from the one that started the sweep")
    outcomes = []
    scenario: Scenario | None = None
    with _ONE_BATCH_AT_A_TIME:
        start = time.perf_counter()
        for seed in seeds:
            try:
                if scenario is None or scenario.sources:  # a script's globals must not pass to the next battle
                    scenario = pickle.loads(pickled)
                outcomes.append(_fight(scenario, seed))
            except (Exception, SystemExit) as error:
                words = str(error) if isinstance(error, DefiladeError) else f"{type(error).__name__}: {error}"
                outcomes.append(Outcome(FAILED, error=words[:_LONGEST_ERROR]))
        return outcomes, time.perf_counter() - start


def _fight(scenario: Scenario, seed: int) -> Outcome:
    sim = Simulation(scenario, seed)
    result = sim.run()
    teams = {
        team: {name: round(figures[name], _DECIMALS) for name in FIGURES} for team, figures in result.teams.items()
    }
    units, roster = sim.battle.state.units, sim.battle.roster
    deaths = {}
    for number, team in enumerate(roster.team_names):
        cells = units["cell"][(units["team"] == number) & (units["alive"] == 0)].tolist()
        deaths[team] = [(cell % sim.terrain.width, cell // sim.terrain.width) for cell in cells]
    return Outcome(result.reason, result.winner, result.ticks, result.hash, teams, deaths)
