"""A lookout reports raiders to guards who can hardly see. The later the reports, the more raids get through.

python examples/late_reports.py [SEEDS]

It writes late_reports.png.
"""

import sys
import tempfile
from pathlib import Path

from defilade_tools.sweep import plot_rates, sweep

SCENARIO = """
max_ticks = 400
score_to_win = 1
scripts = ["guards.py"]
map.generate = { kind = "scatter", width = 40, height = 40, density = 0.05 }
objectives = [{ area = [0, 38, 40, 2], teams = ["red"] }]
rules = { report_every = 5, report_loss = 0.1 }

[units]
lookout = { speed = 0, sight = 45, flies = true, detection = 0.2, detection_falloff = 0.8 }
guard = { speed = 0.3, sight = 5, weapon = { range = 5, damage = 40 } }
raider = { speed = 0.25 }

[teams]
blue = { squads = [{ unit = "guard", count = 2, area = [17, 26, 6, 6], behaviour = "intercept" }] }
green = { squads = [{ unit = "lookout", area = [18, 18, 4, 4] }], allies = ["blue"] }
red = { squads = [{ unit = "raider", area = [0, 0, 40, 4], behaviour = "raid" }] }
"""
SCRIPT = """
import defilade as dl

@dl.behaviour
def intercept(unit):
    while True:
        enemy = unit.nearest_enemy
        if enemy is None:
            yield dl.wait(5)
        else:  # head it off, by where it is believed to be
            yield dl.move((enemy.position[0], max(enemy.position[1], unit.position[1])), ticks=5)
            yield dl.wait(1)

@dl.behaviour
def raid(unit):
    yield dl.move((unit.random.randrange(40), 20), within=2)
    yield dl.move((unit.random.randrange(40), 39), within=1)

@dl.system("perception")
def note_warning(battle):
    if "first_warning" not in battle.measures and battle.team("blue").enemies:
        battle.measure("first_warning", battle.tick)
"""


def main(seeds=200):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "guards.py").write_text(SCRIPT)
        (file := Path(folder) / "late_reports.toml").write_text(SCENARIO)
        result = sweep(file, {"rules.report_delay": [0, 20, 40, 80]}, seeds=seeds)
    for summary in result.summaries:
        wins, warning = summary.teams["blue"].win_rate, summary.measures["first_warning"].mean
        print(
            f"{summary.label:>3} ticks late: the guards win {wins.value:.0%} ({wins.low:.0%} to {wins.high:.0%}), "
            f"and are first warned in tick {warning.value:.0f}"
        )
    plot_rates(result, "late_reports.png")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
