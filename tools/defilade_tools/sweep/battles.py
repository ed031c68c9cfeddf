"""A worker's part of a sweep: fighting one battle, and keeping what a row needs of it."""

from dataclasses import dataclass, replace

from defilade.batch.host import Host
from defilade.batch.many import ScenarioSeries
from defilade.battle.outcome import Result
from defilade.ecs.events import Death, team_in
from defilade.scenario.schema import Generate
from defilade.simulation import Simulation
from defilade_tools.spreadsheet import one_line
from defilade_tools.sweep.new_maps import new_map
from defilade_tools.sweep.rows import FIGURES, Outcome

_DECIMALS = 3  # few enough for a spreadsheet to save them unchanged


@dataclass(frozen=True, eq=False)
class SweepSeries(ScenarioSeries):
    """The battles of one setting, with sides one way round."""

    first_map: Generate | None  # if each seed has a new one

    def fight(self, seed: int, host: Host) -> Outcome:
        if self.first_map is None:
            with host.battle(self.scenario, seed) as sim:
                return _fight(sim, host)
        fitted = new_map(self.scenario, self.first_map, seed)
        return replace(_fight(Simulation(fitted.scenario(), seed), host), moved=fitted.moved)


def _fight(sim: Simulation, host: Host) -> Outcome:
    deaths: dict[str, list[tuple[int, int]]] = {team: [] for team in sim.scenario.spec.teams}

    def note_deaths(sim: Simulation) -> None:
        for event in sim.events:
            if isinstance(event, Death):
                deaths[team_in(event.unit)].append(event.at)

    if _may_lose_bodies(sim):
        result = host.run(sim, note_deaths)
    else:  # the bodies tell all, so the whole battle can run compiled
        result = host.run(sim)
        for body in sim.battle.bodies:
            deaths[body.team.name].append(body.position)
    return outcome_of(result, deaths)


def outcome_of(result: Result, deaths: dict[str, list[tuple[int, int]]]) -> Outcome:
    """The outcome of a battle that finished."""
    teams = {
        team: {name: round(figures[name], _DECIMALS) for name in FIGURES} for team, figures in result.teams.items()
    }
    ending = one_line(result.reason), result.winner, result.ticks, result.hash
    return Outcome(*ending, teams, deaths, winners=result.winners, measures=result.measures)


def _may_lose_bodies(sim: Simulation) -> bool:
    """Reinforcements clear old bodies, and a plugin or a generator may revive or remove one. A tree cannot."""
    battle = sim.battle
    return bool(battle.blueprint.arrivals or battle.plugins or battle.scheduler.scripts)
