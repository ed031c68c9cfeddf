"""Describe a battle in TOML, run it, and see who won."""

import defilade as dl

scenario = dl.parse_scenario("""
    map.generate = { kind = "town", width = 48, height = 30, seed = 2 }
    units.rifleman = { weapon = { range = 8, damage = 20 } }
    teams.blue.squads = [{ unit = "rifleman", count = 8, area = [0, 17, 6, 3], behaviour = "assault", goal = [47, 17] }]
    teams.red.squads = [{ unit = "rifleman", count = 8, area = [42, 17, 6, 2], behaviour = "rush", goal = [0, 17] }]
""")
sim = dl.Simulation(scenario, seed=1)

while sim.result is None and not any(event.kind == "death" for event in sim.events):
    sim.step()
print(f"The first unit falls in tick {sim.tick}.")
dl.plot(sim, layer="threat", team="blue").figure.savefig("first_battle.png", dpi=70)

result = sim.run()
print(f"{result.winner} wins in tick {result.ticks}, with {result.teams[result.winner]['alive']} left.")
