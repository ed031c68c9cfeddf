"""Tune the weights of a position query with CMA-ES, and check them on maps that the search never saw.

pip install cma
python examples/tune_query.py [GENERATIONS] [MAPS]
"""

import statistics
import sys

import cma

import defilade as dl
from defilade import tree

SCENARIO = """
max_ticks = 1000
map.generate = { kind = "scatter", width = 40, height = 25, mirror = "x" }
units.rifleman.weapon = { range = 8, damage = 20, accuracy = 0.6, cooldown = 5 }
teams.blue.squads = [{ unit = "rifleman", count = 5, area = [0, 8, 5, 9], behaviour = "skirmish" }]
teams.red.squads = [{ unit = "rifleman", count = 5, area = [35, 8, 5, 9], behaviour = "rush" }]
"""
TERMS = {
    "cover": dl.cover_from(),
    "range": dl.range_to(),
    "incoming fire": dl.incoming_fire(),
    "firepower": dl.firepower(),
    "walk": dl.walk_cost(),
}
FIRST_GUESS = [1, 0, 0, 0, -0.3]
SEEDS = 3  # on each map


@dl.behaviour(per_type=True)
def skirmish(unit, weights):
    scores = (weight * term for weight, term in zip(weights, TERMS.values(), strict=True))
    position = dl.Query(dl.reachable(5), dl.line_of_fire().required(), *scores)
    return tree.sequence(dl.hunt(position=position, every=5))


def fight(weights, maps):
    """The results on each map. All weights meet the same dice, so that luck is not taken for skill."""
    params = {"teams.blue.squads.0.params.weights": [float(weight) for weight in weights]}
    scenarios = [dl.parse_scenario(SCENARIO, params | {"map.generate.seed": seed}, using=[skirmish]) for seed in maps]
    results = dl.run_many(scenarios, seeds=SEEDS)
    return [results[start : start + SEEDS] for start in range(0, len(results), SEEDS)]


def lead(results):
    """Blue's survivors less red's, which says more about a battle than who won it."""
    return statistics.fmean(result.teams["blue"]["alive"] - result.teams["red"]["alive"] for result in results)


def tune(generations, maps):
    """Each generation has new maps, so the search cannot learn a few by heart."""
    search = cma.CMAEvolutionStrategy(FIRST_GUESS, 1, {"seed": 1, "verbose": -9})
    for generation in range(generations):
        candidates, seeds = search.ask(), range(generation * maps, (generation + 1) * maps)
        leads = [statistics.fmean(map(lead, fight(weights, seeds))) for weights in candidates]
        search.tell(candidates, [-each for each in leads])
        print(f"generation {generation + 1}: mean lead {statistics.fmean(leads):+.2f}")
    return search.result.xfavorite


def main(generations=15, maps=8):
    tuned = tune(generations, maps)
    print(", ".join(f"{name} {weight:+.2f}" for name, weight in zip(TERMS, tuned, strict=True)))
    unseen = range(generations * maps, (generations + 10) * maps)
    before, after = fight(FIRST_GUESS, unseen), fight(tuned, unseen)
    for name, by_map in (("first guess", before), ("tuned", after)):
        wins = statistics.fmean(result.winner == "blue" for results in by_map for result in results)
        print(f"{name}: wins {wins:.0%} on {len(unseen)} unseen maps")
    # A map is one sample, since its battles are not independent.
    gains = [lead(new) - lead(old) for old, new in zip(before, after, strict=True)]
    error = statistics.stdev(gains) / len(gains) ** 0.5
    print(f"gain in lead: {statistics.fmean(gains):+.2f} units, with a standard error of {error:.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
