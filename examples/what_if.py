"""Fork a battle to try each plan from the same moment, on the same random numbers."""

from matplotlib import pyplot

import defilade as dl
import defilade_scenarios

sim = dl.Simulation(dl.load_scenario(defilade_scenarios.find("flank")))
while not sim.team("blue").enemies:
    sim.step()
print(f"Blue sees the enemy in tick {sim.tick}.")

figure, axes = pyplot.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
for plan, ax in zip(("rush", "flank"), axes, strict=True):
    wins = 0
    for seed in range(20):
        future = sim.fork(seed=seed)
        future.assign("blue", plan)
        wins += future.run().winner == "blue"
    print(f"With {plan}, blue wins {wins} of 20.")
    dl.plot(future, ax=ax).set_title(f"The end of one battle with {plan}")
figure.savefig("what_if.png", dpi=70)
