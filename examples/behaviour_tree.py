"""A behaviour as a tree, which runs compiled. These units fight until they are badly hurt, and then go home."""

import defilade as dl
from defilade import tree


@dl.behaviour(per_type=True)
def careful(unit: dl.Unit) -> dl.Tree:
    go_home = tree.sequence(dl.move(dl.HOME), dl.wait())
    return tree.priority(
        tree.when(dl.health() < 0.5, go_home),
        dl.stock.assault(unit),  # the stock behaviours are trees too
    )


SCENARIO = """
    map.generate = { kind = "scatter", width = 40, height = 25, seed = 1, density = 0.06 }
    units.rifleman = { weapon = { range = 8, damage = 6 } }
    teams.blue.squads = [{ unit = "rifleman", count = 8, area = [0, 8, 4, 9], behaviour = "careful", goal = [34, 12] }]
    teams.red.squads = [{ unit = "rifleman", count = 7, area = [32, 8, 4, 9], behaviour = "guard" }]
"""
sim = dl.Simulation(dl.parse_scenario(SCENARIO, using=[careful]), seed=5)
tracks = {unit: [] for unit in sim.team("blue").units}
while sim.result is None:
    sim.step()
    for unit, track in tracks.items():
        track.append(unit.position)

wounded = {unit.name: track for unit, track in tracks.items() if unit.alive and unit.health < 50}
print(f"{sim.result.winner} wins. Wounded and still alive: {', '.join(wounded)}.")
dl.plot(sim, paths=wounded).figure.savefig("behaviour_tree.png", dpi=70)
