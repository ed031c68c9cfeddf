"""A small game to freeze. It prints what it found, and whether it had to compile."""

import json
import os
import sys
from pathlib import Path

from numba.core import event

import defilade as dl
import defilade_scenarios
from defilade.batch import local

DATA = Path(sys.argv[1])


def play():
    terrain = dl.load_map(DATA / "ros.yaml", heights=DATA / "gap.tif", height_scale=0.1, gaps="fill")
    tactics = dl.Tactics(dl.generate_map("town", 60, 40, seed=1))
    tactics.update(friends={"ann": (3, 4)}, enemies={7: (10, 9)})
    stock, scripted = (dl.load_scenario(defilade_scenarios.find(name)) for name in ("kite", "infiltrate"))
    assert scripted.sources
    return {
        "path": dl.Pathfinder(terrain).find((2, 1), (1, 2)).cost,
        "cell": tactics.take(dl.FIRING_POSITION, "ann"),
        "battle": dl.Simulation(stock).run().hash,
        "batches": [result.hash for each in (stock, scripted) for result in dl.run_many(each, 6, workers=2)],
    }


if __name__ == "__main__":
    with Path("starts.txt").open("a") as starts:
        print(sys.argv[1:], file=starts)
    if "GAME_IS_RUNNING" in os.environ:
        sys.exit("started again")
    os.environ["GAME_IS_RUNNING"] = "1"
    if getattr(sys, "frozen", False):
        local._SAMPLE_SECONDS, local._WORTHWHILE = 0, float("inf")  # as if processes would pay
    with event.install_recorder("numba:compile") as compiling:
        found = play()
    print(json.dumps({"found": found, "compiled": bool(compiling.buffer)}))
