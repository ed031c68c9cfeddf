"""Scoring plans by running them in a forecast."""

import math
import random
from collections.abc import Sequence

from defilade.behaviours.views import Unit
from defilade.commanders import Headquarters
from defilade.commanders.stock.battlefield import Battlefield
from defilade.commanders.stock.engagement import Engagement
from defilade.commanders.stock.postings import Assignment
from defilade.commanders.stock.tally import Tally, firepower_of, strength

USUAL_WAIT, _LONGEST_WAIT = 130, 260  # ticks of a trial before the first hit
_LOOK_EVERY = 20  # ticks


class Trials:
    """One forecast, in which plans for some of a team are tried while the rest keep to the plans that they have."""

    def __init__(self, hq: Headquarters, engagement: Engagement, tally: Tally, assume: str, horizon: int) -> None:
        team, forecast = hq.team, hq.imagine("stand")
        self._forecast, self._horizon, self.ticks_run = forecast, horizon, 0
        if tally.missing:
            self._add_guesses(hq, engagement, tally)
        for rival in team.rivals:
            forecast.assign(rival, assume, goal=engagement.units[0].home)
        signs = dict.fromkeys(team.rivals, -1) | {each.name: 1 for each in (team, *team.allies)}
        self._fighters = [(unit, signs.get(unit.team.name, 0), firepower_of(unit.type)) for unit in forecast.units]
        for unit, *_ in self._fighters:
            if weapon := unit.type.main_weapon:  # every shot does its mean damage, so that a trial is less noisy
                forecast.modify(unit, accuracy=1, damage=weapon.damage * weapon.accuracy)
        self._own = math.fsum(strength(unit) for unit, sign, _ in self._fighters if sign > 0)

    def gain(self, assignments: Sequence[Assignment], seed: int) -> float:
        """What the side gains on the enemy in the fight, as a share of its own strength; 0 if there is none."""
        forecast = self._forecast
        with forecast.trial(seed):
            for name, tree, goal in assignments:
                forecast.assign(name, tree, goal=goal)
            began = forecast.tick
            forecast.run(1)  # in which guessed wounds land
            first = now = self._strengths()
            while now == first and forecast.tick < began + _LONGEST_WAIT:
                forecast.run(_LOOK_EVERY)
                now = self._strengths()
            if now != first:
                forecast.run(self._horizon)
            self.ticks_run += forecast.tick - began
            return (math.fsum(self._strengths()) - math.fsum(first)) / self._own

    def _add_guesses(self, hq: Headquarters, engagement: Engagement, tally: Tally) -> None:
        """A trial without the unseen would flatter every attack."""
        battlefield = Battlefield(hq.team, [unit.position for unit in engagement.units], engagement.enemies)
        places = battlefield.hiding_places(len(tally.missing), engagement.walked, random.Random(hq.tick))
        for (type_name, health), place in zip(tally.missing, places, strict=False):
            guess: Unit = self._forecast.spawn(type_name, team=hq.team.rivals[0], at=place)
            if health < guess.health:
                self._forecast.hurt(guess, guess.health - health)

    def _strengths(self) -> list[float]:
        return [sign * math.sqrt(unit.health * fire) if unit.alive else 0.0 for unit, sign, fire in self._fighters]
