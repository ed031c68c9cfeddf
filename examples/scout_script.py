"""A behaviour as a generator: yield an order, and carry on when it ends. A scout finds the enemy and reports back."""

import defilade as dl


@dl.behaviour(needs_goal=True)
def scout(unit: dl.Unit) -> dl.Script:
    outcome = yield dl.move(unit.goal, until=dl.Event.ENEMY_SEEN)
    if dl.Event.ENEMY_SEEN in outcome:
        enemy = unit.nearest_enemy
        print(f"Tick {unit.tick}: {unit.name} sees {enemy.name} at {enemy.position}.")
        yield dl.move(unit.home)
        print(f"Tick {unit.tick}: {unit.name} is home.")


SCENARIO = """
    max_ticks = 300
    map.generate = { kind = "caves", width = 48, height = 30, seed = 1 }
    units.scout = { speed = 0.5, sight = 9 }
    units.sentry = { weapon = { range = 6 } }
    teams.blue.squads = [{ unit = "scout", area = [0, 0, 10, 10], behaviour = "scout", goal = [40, 21] }]
    teams.red.squads = [{ unit = "sentry", count = 3, area = [37, 19, 7, 7] }]
"""
sim = dl.Simulation(dl.parse_scenario(SCENARIO, using=[scout]))
track = []
sim.run(each_tick=lambda sim: track.append(sim.unit("blue-1").position))
dl.plot(sim, paths={"out and back": track}).figure.savefig("scout_script.png", dpi=70)
