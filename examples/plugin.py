"""Add a rule of your own, as a component and a system. A shrine heals the units near it, and turns the battle."""

from dataclasses import dataclass

import defilade as dl


@dl.component
@dataclass
class Shrine:
    at: tuple[int, int]  # plots and the viewer draw a component that has `at` and `radius`
    radius: float = 4
    healing: float = 6


@dl.system("outcome")
def heal_at_shrines(battle: dl.Battle) -> None:
    for _, shrine in battle.entities(Shrine):
        for unit in battle.near(shrine.at, shrine.radius):
            battle.heal(unit, shrine.healing)


SCENARIO = """
    map.generate = { kind = "scatter", width = 40, height = 25, seed = 1, density = 0.04 }
    units.rifleman = { weapon = { range = 8, damage = 10 } }
    teams.blue.squads = [{ unit = "rifleman", count = 6, area = [8, 10, 5, 5], behaviour = "stand" }]
    teams.red.squads = [{ unit = "rifleman", count = 9, area = [34, 7, 5, 11], behaviour = "rush", goal = [10, 12] }]
"""
for entities in ([], [{"Shrine": {"at": [10, 12]}}]):
    sim = dl.Simulation(dl.parse_scenario(SCENARIO, {"entities": entities}, using=[Shrine, heal_at_shrines]))
    print(f"{'With' if entities else 'Without'} a shrine, {sim.run().winner} wins.")
dl.plot(sim).figure.savefig("plugin.png", dpi=70)
