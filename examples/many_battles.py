"""One battle proves little. Fight hundreds, on generated maps, to see which behaviour is better."""

from matplotlib import pyplot

import defilade as dl

SCENARIO = """
    max_ticks = 1500
    map.generate = { kind = "scatter", width = 40, height = 25, mirror = "x", density = 0.08 }
    units.rifleman = { weapon = { range = 8 } }
    teams.blue.squads = [{ unit = "rifleman", count = 6, area = [0, 8, 5, 9] }]
    teams.red.squads = [{ unit = "rifleman", count = 6, area = [35, 8, 5, 9], behaviour = "rush" }]
"""

win_rates = {}
for behaviour in ("rush", "hold", "assault"):
    scenarios = [
        dl.parse_scenario(SCENARIO, {"map.generate.seed": seed, "teams.blue.squads.behaviour": behaviour})
        for seed in range(10)
    ]
    results = dl.run_many(scenarios, seeds=10)  # ten battles on each map, on every core
    win_rates[behaviour] = 100 * sum(result.winner == "blue" for result in results) / len(results)
    print(f"{behaviour} beats rush in {win_rates[behaviour]:.0f}% of {len(results)} battles.")

figure, (left, right) = pyplot.subplots(1, 2, figsize=(9, 3.4), width_ratios=(3, 2), layout="constrained")
dl.plot(dl.Simulation(scenarios[0]), ax=left).set_title("One of the ten maps")
right.bar(list(win_rates), list(win_rates.values()))
right.set(title="Wins against rush, %", ylim=(0, 100))
figure.savefig("many_battles.png", dpi=70)
