"""Finding the best of many plans from few, noisy trials: successive halving (Karnin, Koren and Somekh, 2013)."""

import statistics
from dataclasses import dataclass, field

from defilade.commanders.stock.portfolio import PRIORS, Manoeuvre


def most_plans(trials: float) -> int:
    """The most plans that a contest can compare in so many trials."""
    plans = 1
    while (plans + 1) * ((plans + 1).bit_length() - 1) <= trials:
        plans += 1
    return plans


@dataclass
class Contest:
    """Each round tries the plans that are left on the same seeds. The better half go on, to twice the trials each.

    It is plain data, so that a commander can keep it in its memory and carry it on over many ticks.
    """

    plans: list[Manoeuvre]
    first_seed: int
    gains: dict[Manoeuvre, list[float]] = field(default_factory=dict)
    left: list[Manoeuvre] = field(default_factory=list)
    waiting: list[tuple[Manoeuvre, int]] = field(default_factory=list)  # the trials that the round still needs

    def next_trial(self) -> tuple[Manoeuvre, int] | None:
        """A plan and a seed, or None when the contest is over."""
        if not self.waiting and len(self.left) != 1:
            self.left = sorted(self.left, key=self.score, reverse=True)[: len(self.left) // 2] or self.plans
            first = self.first_seed + len(self.gains.get(self.left[0], ()))
            seeds = len(self.plans) // len(self.left) if len(self.left) > 1 else 0
            self.waiting = [(plan, first + offset) for offset in range(seeds) for plan in self.left]
        return self.waiting[0] if self.waiting else None

    def report(self, gain: float) -> None:
        """Record the gain of the trial that `next_trial` gave."""
        self.gains.setdefault(self.waiting.pop(0)[0], []).append(gain)

    def score(self, plan: Manoeuvre) -> float:
        return statistics.fmean(self.gains[plan]) + PRIORS[plan.kind]

    @property
    def winner(self) -> Manoeuvre:
        (plan,) = self.left
        return plan
