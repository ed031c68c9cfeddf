"""Scoring plans by running them in a forecast, a little in each tick."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from defilade.commanders import Headquarters
from defilade.commanders.forecast import Forecast
from defilade.commanders.stock.battlefield import Battlefield
from defilade.commanders.stock.engagement import Engagement
from defilade.commanders.stock.postings import Assignment
from defilade.commanders.stock.tally import Tally, strength

USUAL_WAIT, _LONGEST_WAIT = 130, 260  # ticks of a trial before the first hit
_LOOK_EVERY = 20  # ticks
# In the units of `Forecast.effort`: for adding a guess, for changing a unit or its orders, and for looking at one.
_TO_SPAWN, _TO_CHANGE, _TO_LOOK = 5000, 1500, 100


@dataclass
class _Trial:
    forecast: Forecast
    began: int
    health: float = math.nan  # of all, before the first hit
    balance: float = 0
    ends: int | None = None  # once there has been a hit


@dataclass(init=False, eq=False)  # so that the battle's hash looks inside it
class Trials:
    """One forecast, in which plans for some of a team are tried while the rest keep to the plans that they have.

    It is kept in a commander's memory. Each method does about so much `effort` of work, and goes on when called again.
    """

    def __init__(self, hq: Headquarters, engagement: Engagement, tally: Tally, assume: str, horizon: int) -> None:
        team, self._start, self._assume, self._horizon = hq.team, hq.imagine("stand"), assume, horizon
        self.made_at, self.ticks_run, self.effort, self.has_run = hq.tick, 0, 0, False
        self._rivals, self._home = team.rivals, engagement.units[0].home
        self._signs = dict.fromkeys(team.rivals, -1) | {each.name: 1 for each in (team, *team.allies)}
        self._own = math.fsum(strength(unit) for each in (team, *team.allies) for unit in each.units)
        self._guesses = _guesses(hq, engagement, tally) if tally.missing else []
        self._unsteadied: list[str] | None = None
        self.trial: _Trial | None = None

    def prepare(self, effort: int) -> bool:
        """Whether the forecast is ready for trials."""
        start, until = self._start, self.effort + effort
        while self._guesses and self.effort < until:
            (type_name, health), place = self._guesses.pop()
            guess, self.effort = start.spawn(type_name, team=self._rivals[0], at=place), self.effort + _TO_SPAWN
            if health < guess.health:
                start.hurt(guess, guess.health - health)
        if self._unsteadied is None and self.effort < until:
            for rival in self._rivals:
                start.assign(rival, self._assume, goal=self._home)
            self._unsteadied = [unit.name for unit in start.units if unit.type.main_weapon]
        while self._unsteadied and self.effort < until:
            unit, self.effort = start.unit(self._unsteadied.pop()), self.effort + _TO_CHANGE
            if weapon := unit.type.main_weapon:  # every shot does its mean damage, so that a trial is less noisy
                start.modify(unit, accuracy=1, damage=weapon.damage * weapon.accuracy)
        return self._unsteadied == []

    def begin(self, assignments: Sequence[Assignment], seed: int) -> None:
        forecast, self.has_run = self._start.fork(seed), True
        for name, tree, goal in assignments:
            forecast.assign(name, tree, goal=goal)
        self.trial = _Trial(forecast, forecast.tick)
        self.effort += _TO_SPAWN + _TO_CHANGE * len(assignments)

    def go_on(self, effort: int) -> float | None:
        """Once the trial is over: what the side gained on the enemy, as a share of its own strength; 0 for no fight."""
        trial, until = self.trial, self.effort + effort
        assert trial is not None
        forecast = trial.forecast
        while self.effort < until:
            since = forecast.tick - trial.began
            # The first tick is the one in which guessed wounds land.
            stop = trial.ends or forecast.tick + (1 if since == 0 else _LOOK_EVERY - (since - 1) % _LOOK_EVERY)
            self.ticks_run -= forecast.tick
            self.effort += forecast.run(stop - forecast.tick, until - self.effort)
            self.ticks_run += forecast.tick
            if forecast.tick < stop:
                continue
            health = math.fsum(unit.health for unit in forecast.units)
            self.effort += _TO_LOOK * len(forecast.units) // 4
            if since == 0:
                trial.health, trial.balance = health, self._balance(forecast)
            elif trial.ends or (health == trial.health and since >= _LONGEST_WAIT - _LOOK_EVERY):
                self.trial = None
                return (self._balance(forecast) - trial.balance) / self._own
            elif health != trial.health:
                trial.ends = forecast.tick + self._horizon
        return None

    def _balance(self, forecast: Forecast) -> float:
        self.effort += _TO_LOOK * len(forecast.units)
        return math.fsum(self._signs.get(unit.team.name, 0) * strength(unit) for unit in forecast.units)


def _guesses(hq: Headquarters, engagement: Engagement, tally: Tally) -> list[tuple[tuple[str, float], tuple[int, int]]]:
    """A trial without the unseen would flatter every attack."""
    battlefield = Battlefield(hq.team, [unit.position for unit in engagement.units], engagement.enemies)
    places = battlefield.hiding_places(len(tally.missing), engagement.walked, random.Random(hq.tick))
    return list(zip(tally.missing, places, strict=False))
