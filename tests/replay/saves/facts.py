"""What a save must keep, read through the public API. Run with a release, it writes that release's saves here."""

import json
import sys
from pathlib import Path

import esper

import defilade as dl
import defilade_scenarios
from defilade.replay import record

HERE = Path(__file__).parent
TICKS = (30, 95, 128, 150, 185, 230, 270)


def _plain(value):
    if isinstance(value, set):
        return sorted(value)
    return vars(value) if hasattr(value, "defilade_component") else repr(value)


def facts(sim):
    units = {
        unit.name: {
            "what": [unit.type_name, unit.entity, unit.squad.name],
            "condition": [unit.alive, unit.position, unit.heading, unit.health],
            "suppression": unit.suppression * unit.alive,
            "speed": unit.component(dl.Movement).speed,
            "weapons": {name: list(weapon) for name, weapon in unit.weapons.items() if unit.alive},
        }
        for unit in sim.battle.units + sim.battle.bodies
    }
    with sim.world:
        threats = {each.entity: [each.at, each.damage] for _, each in esper.get_component(dl.Hazard) if each.is_present}
    found = {
        "tick": sim.tick,
        "units": units,
        "terrain": str(sim.terrain),
        "smoke": sim.terrain.smoke.nonzero()[1].tolist(),
        "threats": threats,
        "scores": {team: [each[name] for name in ("score", "alive", "lost")] for team, each in sim.figures().items()},
        "components": {name: sim.battle.entities(kind) for name, kind in sim.scenario.library.components.items()},
    }
    return json.loads(json.dumps(found, default=_plain))


def play_depot(sim, step, last):
    """With commands on the way. Returns the facts at each of TICKS."""
    found = {}
    while sim.tick < last:
        if sim.tick == 20:
            sim.spawn("guard", team="blue", at=(0, 0), squad="extra", behaviour="patrol", params={"points": [(9, 0)]})
            sim.team("blue").board["password"] = "swordfish"
        elif sim.tick == 70:
            sim.add_threat((20, 9), weapon={"range": 4, "damage": 1})
            sim.set_tile((2, 9), "cover")
            sim.modify("screen", speed=0.5, ticks=200)
        elif sim.tick == 110:
            sim.assign("relief", "guard", goal=(12, 6))
        step()
        if sim.tick in TICKS:
            found[str(sim.tick)] = facts(sim)
    return found


def write_saves(version):
    sim = dl.Simulation(dl.load_scenario(HERE / "depot.toml"), 3)
    with record(sim, HERE / f"depot-{version}.replay") as recorder:
        found = play_depot(sim, recorder.step, TICKS[-1])
    with record(sim, HERE / f"depot-{version}-one-frame.replay"):
        pass
    sim = dl.Simulation(dl.load_scenario(defilade_scenarios.find("flank"), {"teams.blue.commander": "look_ahead"}))
    with record(sim, HERE / f"flank-{version}.replay") as recorder:
        for _ in range(200):
            recorder.step()
    (HERE / f"facts-{version}.json").write_text(json.dumps({"depot": found, "flank": facts(sim)}) + "\n")


if __name__ == "__main__":
    write_saves(sys.argv[1])
