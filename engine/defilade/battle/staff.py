"""Calling a battle's commanders when they are due."""

import copy
from time import perf_counter_ns
from typing import TYPE_CHECKING

from defilade.behaviours.nodes import Tree
from defilade.behaviours.roster import Roster
from defilade.behaviours.script import Behaviour
from defilade.commanders.headquarters import Headquarters
from defilade.commanders.notes import Deliberation
from defilade.ecs.schedule import CLOSING
from defilade.errors import ScriptError, blame

if TYPE_CHECKING:
    from defilade.battle.forecast import Forecast


class Staff:
    """`due` is all the state that commanders have, but for their memories, which are boards."""

    __slots__ = ("_roster", "due", "notes")

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self.due: dict[int, int] = {}  # by team: the tick in which its commander next thinks
        self.notes: list[Deliberation] = []  # of the last tick in which any did

    def stamp_of(self, team: int) -> int:
        """Its commander's place among the stamps of a battle that is being timed."""
        return CLOSING + 1 + len(self._roster.battle.plugins) + team

    def think(self) -> None:
        roster, state, self.notes = self._roster, self._roster.state, []
        for team in [team for team, tick in self.due.items() if tick <= state.tick]:
            plan = roster.battle.scenario.commanders[team]
            if len(state.loans.stamps):
                state.loans.stamps[self.stamp_of(team)] = perf_counter_ns()
            self.due[team] = state.tick + plan.every
            try:
                plan.function(Headquarters(roster, team), **copy.deepcopy(plan.arguments))
            except ScriptError:
                raise
            except (Exception, SystemExit) as error:
                raise blame(f"{roster.model.team_names[team]}'s commander, tick {state.tick}", error) from error

    def imagine(self, team: int, assume: str | Behaviour | Tree) -> "Forecast":
        from defilade.battle.forecast import Forecast  # it makes a Battle, which has a Staff

        return Forecast(self._roster.battle, team, assume)
