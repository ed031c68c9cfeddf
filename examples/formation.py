"""Give a squad one order. It marches in a wedge, narrows to cross a bridge, and forms up again."""

import defilade as dl

sim = dl.Simulation(
    dl.parse_scenario("""
        map.generate = { kind = "scatter", width = 44, height = 21, density = 0 }
        units.rifleman = { weapon = {} }
        teams.blue.squads = [{ unit = "rifleman", count = 7, area = [1, 7, 4, 7] }]
    """)
)
sim.terrain.set((21, 0, 3, 21), "water")
sim.terrain.set((21, 10, 3, 1), "open")

sim.order("blue", dl.march((41, 10), "wedge", spacing=2))
cells = []
sim.run(each_tick=lambda sim: cells.append(sim.positions("blue")))

print(f"After {sim.tick} ticks they stand at {sorted(sim.positions('blue').tolist())}.")
dl.plot(sim, paths=list(zip(*cells, strict=True))).figure.savefig("formation.png", dpi=70)
