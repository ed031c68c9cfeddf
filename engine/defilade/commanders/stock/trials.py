"""Scoring plans by running them in a forecast."""

import math
import statistics
from collections.abc import Container

from defilade.behaviours import Tree, Unit
from defilade.commanders import Headquarters
from defilade.commanders.stock.parts import assignments
from defilade.commanders.stock.portfolio import ASSAULT, CARRY_ON, PRIORS, Plan
from defilade.commanders.stock.strength import firepower_of, strength

_FINALISTS, _DICE = 3, 3  # the best few plans are tried again, up to so many times in all


def cost_of(plans: int, horizon: int) -> int:
    """The ticks of forecast that `Trials.choose` runs."""
    return (plans + _FINALISTS * (_DICE - 1)) * horizon


def changed_by(plan: Plan, units: list[Unit], on_plan: Container[str]) -> list[Unit]:
    """Those that must be told. One that is on no plan is left to its behaviour by the plan to assault."""
    return [] if plan.name == CARRY_ON else [unit for unit in units if plan.name != ASSAULT or unit.name in on_plan]


class Trials:
    """Of plans for one `part` of a team, while the rest keep to the plans that they have."""

    def __init__(self, hq: Headquarters, part: list[Unit], on_plan: Container[str], assume: str, horizon: int) -> None:
        team, forecast = hq.team, hq.imagine("stand")
        self._forecast, self._part, self._on_plan, self._horizon = forecast, part, on_plan, horizon
        self._first_seed = hq.tick * _DICE  # the same for all plans, and never the battle's own
        for rival in team.rivals:
            forecast.assign(rival, assume, goal=part[0].home)
        self._units = {unit.name: unit for unit in forecast.units}
        for unit in self._units.values():
            if weapon := unit.type.main_weapon:  # every shot does its mean damage, so that a trial is less noisy
                forecast.modify(unit, accuracy=1, damage=weapon.damage * weapon.accuracy)
        signs = dict.fromkeys(team.rivals, -1) | {each.name: 1 for each in (team, *team.allies)}
        self._fighters = [(unit, signs.get(unit.team.name, 0), firepower_of(unit.type)) for unit in forecast.units]
        self._first_lead = self._lead()
        self._own = math.fsum(strength(unit) for unit, sign, _ in self._fighters if sign > 0)

    def choose(self, plans: list[Plan]) -> tuple[Plan, dict[str, float]]:
        """The best, and the score of each: its prior, and its gain on the enemy as a share of the side's strength."""
        gains = {plan: self._try(plan, range(1)) for plan in plans}

        def score(plan: Plan) -> float:
            return statistics.fmean(gains[plan]) + PRIORS[plan.name]

        finalists = sorted(plans, key=score, reverse=True)[:_FINALISTS]
        for plan in finalists:
            gains[plan] += self._try(plan, range(1, _DICE))
        return max(finalists, key=score), {plan.name: score(plan) for plan in plans}

    def _try(self, plan: Plan, dice: range) -> list[float]:
        forecast, gains = self._forecast, []
        with forecast.trial():
            self._assign(assignments(plan, changed_by(plan, self._part, self._on_plan)))
            for die in dice:
                with forecast.trial(seed=self._first_seed + die):
                    forecast.run(self._horizon)
                    gains.append((self._lead() - self._first_lead) / self._own)
        return gains

    def _assign(self, trees: list[tuple[str, Tree]]) -> None:
        for name, tree in trees:
            if name not in self._units or self._units[name].alive:
                self._forecast.assign(name, tree)

    def _lead(self) -> float:
        return math.fsum(sign * math.sqrt(unit.health * fire) for unit, sign, fire in self._fighters if unit.alive)
