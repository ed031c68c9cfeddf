"""Calling a battle's commanders when they are due."""

import copy
from time import perf_counter_ns

from defilade.behaviours.roster import Roster
from defilade.commanders.headquarters import Headquarters
from defilade.commanders.notes import Deliberation
from defilade.ecs.schedule import CLOSING
from defilade.errors import ScriptError, blame
from defilade.scenario.scenario import Scenario


class Commanders:
    """`due` is all the state that commanders have, but for their memories, which are boards."""

    __slots__ = ("_roster", "_scenario", "due", "notes")

    def __init__(self, roster: Roster, scenario: Scenario) -> None:
        self._roster, self._scenario = roster, scenario
        self.due: dict[int, int] = {}  # by team: the tick in which its commander next thinks
        self.notes: list[Deliberation] = []  # of the last tick in which any did

    def stamp_of(self, team: int) -> int:
        """Its commander's place among the stamps of a battle that is being timed."""
        return CLOSING + 1 + self._roster.state.reader_count + team

    @property
    def objective_names(self) -> list[str]:
        return [each.name for each in self._scenario.spec.objectives]

    def think(self) -> None:
        roster, state, self.notes = self._roster, self._roster.state, []
        for team in [team for team, tick in self.due.items() if tick <= state.tick]:
            plan = self._scenario.commanders[team]
            if len(state.buffers.stamps):
                state.buffers.stamps[self.stamp_of(team)] = perf_counter_ns()
            self.due[team] = state.tick + plan.every
            try:
                plan.function(Headquarters(roster, team), **copy.deepcopy(plan.arguments))
            except ScriptError:
                raise
            except (Exception, SystemExit) as error:
                raise blame(f"{roster.model.team_names[team]}'s commander, tick {state.tick}", error) from error
