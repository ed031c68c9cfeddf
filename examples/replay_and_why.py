"""Record a battle, find its first death in the replay, and ask what that unit had been doing."""

import defilade as dl
import defilade_scenarios
from defilade.replay import load_replay, record, why

sim = dl.Simulation(dl.load_scenario(defilade_scenarios.find("ambush")))
with record(sim, "ambush.replay") as recorder:  # `defilade view ambush.replay` plays it
    recorder.run()

replay = load_replay("ambush.replay")
deaths = replay.table("deaths")
unit, tick = str(deaths["unit"][0]), int(deaths["tick"][0]) - 1
print(f"{unit} was the first of {len(deaths['unit'])} to die.")
print(why(replay, unit, tick))
dl.plot(replay, tick=tick, layer="threat", team=sim.unit(unit).team.name).figure.savefig("replay_and_why.png", dpi=70)
