"""A commander is a script for a whole team. This one sends a squad to each objective that it does not yet guard."""

import math

import defilade as dl


@dl.commander(every=20)
def spread_out(hq: dl.Headquarters) -> None:
    posts = hq.memory  # each squad's objective, by the squad's name
    for squad in hq.squads:
        free = [objective for objective in hq.objectives if objective.name not in posts.values()]
        if free and squad.name not in posts:
            nearest = min(free, key=lambda objective: math.dist(objective.centre, squad.units[0].position))
            hq.assign(squad, "guard", goal=nearest.centre, params={"radius": 2})
            posts[squad.name] = nearest.name
            print(f"Tick {hq.tick}: {squad.name} goes to the {nearest.name}.")


SCENARIO = """
    score_to_win = 300
    map.generate = { kind = "scatter", width = 40, height = 25, seed = 2, density = 0.06 }
    units.rifleman = { weapon = { range = 7 } }
    objectives = [
        { name = "mill", area = [10, 2, 5, 5] },
        { name = "farm", area = [14, 18, 5, 5] },
        { name = "fort", area = [32, 10, 5, 5] },
    ]
    teams.red.squads = [{ unit = "rifleman", count = 2, area = [32, 10, 5, 5] }]

    [teams.blue]
    commander = "spread_out"
    squads = [
        { name = "first", unit = "rifleman", count = 3, area = [0, 8, 3, 4] },
        { name = "second", unit = "rifleman", count = 3, area = [0, 13, 3, 4] },
    ]
"""
sim = dl.Simulation(dl.parse_scenario(SCENARIO, using=[spread_out]))
result = sim.run()
print(f"{result.winner} wins, by {result.teams['blue']['score']} points to {result.teams['red']['score']}.")
dl.plot(sim).figure.savefig("commander.png", dpi=70)
