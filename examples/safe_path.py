"""Add threat heat to the cost of the ground, and the cheapest path goes round the danger. It needs no battle."""

import defilade as dl

terrain = dl.generate_map("town", 48, 30, seed=2)
guns, start, goal = [(20, 17), (34, 18)], (0, 17), (47, 17)
heat = dl.HeatMap(terrain).rebuild(guns, strength=10, radius=10)

finder = dl.Pathfinder(terrain)
paths = {"shortest": finder.find(start, goal)}
finder.set_cost(terrain.cost + 4 * heat)
paths["safest"] = finder.find(start, goal)

for name, path in paths.items():
    x, y = path.cells.T  # points are (x, y), and arrays are [y, x]
    print(f"The {name} path has {len(path)} cells and {heat[y, x].sum():.0f} heat.")
dl.plot(terrain, layer=heat, paths=paths, units={"red": guns}).figure.savefig("safe_path.png", dpi=70)
