"""Search for the numbers of `Doctrine` with CMA-ES, on the tuning arenas only.

Run `python -m benchmarks.tuning GENERATIONS`. It starts from the present numbers, and prints its best guess after each
generation. One battle is too noisy to learn from by its winner alone, so the health left on each side counts too.
"""

import copy
import functools
import math
import statistics
import sys
from collections.abc import Sequence
from typing import Any

import cma

import defilade as dl
from defilade import tree
from defilade.behaviours.stock.assault import attack_with
from defilade.behaviours.stock.doctrine import Doctrine
from defilade.behaviours.stock.fighting import Fighter
from defilade.scenario.load import from_data
from defilade_tools.tournament.arena import arena, meeting

_ROUND = 24  # arenas, which have each kind of map with each army
_ROUNDS = 12
_WIN, _TICK = 0.4, 1 / 8000  # against a whole army's health
_WEIGHTS = (
    "drawn incoming nearness sight cover shelter height room walk margin lead wounded_incoming yielding_drawn "
    "yielding_incoming yielding_support cramped_room close_lead close_drawn close_incoming close_range close_walk"
)
_THRESHOLDS = {  # the step, the least and the most
    "contact": (1.5, 0, 8),
    "press_above": (0.07, 0.55, 0.95),
    "yield_below": (0.07, 0.1, 0.5),
    "outgunned_below": (0.08, 0.1, 0.5),
    "joins_above": (0.08, 0.1, 0.7),
    "rally_below": (0.08, 0.1, 0.6),
    "cramped_below": (0.1, 0.2, 0.8),
    "wounded_below": (0.1, 0.2, 0.7),
    "helps_within": (2.5, 4, 16),
}
# As the opponent `sharpshooter`, but compiled.
_LONG_SHOT = dl.Query(
    dl.reachable(5),
    dl.line_of_fire().required(),
    4 * dl.cover_from(),
    -1.25 * dl.incoming_fire(cover=False),
    4 * dl.range_to(),
    -0.3 * dl.walk_cost(),
)
_HOW: dict[str, Any] = {"position": _LONG_SHOT, "every": 3, "fire": "focus", "together": True}
_SPARRING_PARTNER = tree.sequence(tree.attempt(dl.advance(dl.GOAL, **_HOW)), dl.hunt(**_HOW))


def _doctrine_at(point: Sequence[float]) -> Doctrine:
    now, steps = Doctrine(), iter(point)
    numbers = {name: getattr(now, name) * math.exp(0.5 * next(steps)) for name in _WEIGHTS.split()}
    for name, (step, least, most) in _THRESHOLDS.items():
        numbers[name] = min(max(getattr(now, name) + step * next(steps), least), most)
    return now._replace(**{name: float(f"{value:.2g}") for name, value in numbers.items()})  # type: ignore[arg-type]


def with_doctrine(doctrine: Doctrine) -> Any:
    def assault(unit: dl.Unit) -> dl.Tree:
        fighter = Fighter.of(unit, doctrine)
        assert fighter is not None
        return attack_with(fighter)

    return assault


@functools.cache
def _scenario(number: int) -> dl.Scenario:
    return from_data(copy.deepcopy(meeting(arena(number, tuning=True), {}, {})), None, ())


def _merit(number: int, seed: int, player: Any, opponent: Any) -> float:
    sim, teams = dl.Simulation(_scenario(number), seed), ["blue", "red"][:: 1 - 2 * (seed % 2)]
    for team, behaviour in zip(teams, (player, opponent), strict=True):
        sim.assign(team, behaviour)
    full, result = sum(unit.health for unit in sim.team("blue").units), sim.run()
    own, other = (sum(unit.health for unit in sim.team(team).units) / full for team in teams)
    return own - other + _WIN * (result.winner == teams[0]) - (result.reason == "time") - _TICK * result.ticks


def main(generations: int) -> None:
    options = {"popsize": 24, "seed": 1, "verbose": -9, "CMA_diagonal": True, "CMA_cmean": 0.5}
    search = cma.CMAEvolutionStrategy([0] * (len(_WEIGHTS.split()) + len(_THRESHOLDS)), 1, options)
    for generation in range(generations):
        opponents = ["rush", "rush", _SPARRING_PARTNER, with_doctrine(_doctrine_at(search.mean))]
        # All candidates fight the same battles on the same dice.
        battles = [
            ((generation + turn) % _ROUNDS * _ROUND + place, 101 * generation + 25 * turn + place, opponent)
            for turn, opponent in enumerate(opponents)
            for place in range(_ROUND)
        ]
        points = search.ask()
        players = [with_doctrine(_doctrine_at(point)) for point in points]
        merits = [
            statistics.fmean(_merit(number, seed, each, other) for number, seed, other in battles) for each in players
        ]
        search.tell(points, [-merit for merit in merits])
        print(generation, f"{statistics.fmean(merits):.3f}", _doctrine_at(search.mean)._asdict(), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
