"""Draw a map with tiles of your own, and find the way across it for a walker, a boat and a drone."""

import math

import defilade as dl
from defilade.maps import parse_rows

tiles = dl.Tileset(
    {
        "road": {"symbol": "=", "colour": "#b09a6e", "cost": 0.5},
        "forest": {"symbol": "F", "colour": "#2f5d34", "cost": 3, "sight_depth": 3},
    }
)
terrain = parse_rows(
    """
    ..======================....
    ..=.....FFFF...........=....
    ..=...FFFFFFFF...##....=....
    ..=..FFFFFFFFFF..##....=....
    ..=..FFFFFFFFFF..##....=....
    ..=...FFFFFFFFF..##....==...
    ~~~~...FFFFFFF...##.....~~~~
    ~~~~~~..FFFFF....##...~~~~~~
    ...~~~~~...FFFFF.##.~~~~~...
    .....~~~~~~~FFF~~~~~~~~.....
    ........~~~~~~~~~~~~........
    ............................
    """,
    tileset=tiles,
)
movers = {
    "walker": dl.Mobility(),
    "boat": dl.Mobility(costs={"water": 1, "forest": math.inf, "open": math.inf, "road": math.inf}),
    "drone": dl.Mobility(flies=True),
}

paths = {}
for name, mobility in movers.items():
    row = 6 if name == "boat" else 5  # the river, or its bank
    paths[name] = dl.Pathfinder(terrain, mobility=mobility).find((1, row), (26, row))
    print(f"The {name} pays {paths[name].cost:.1f} for {len(paths[name])} cells.")
dl.plot(terrain, paths=paths).figure.savefig("own_tiles.png", dpi=70)
