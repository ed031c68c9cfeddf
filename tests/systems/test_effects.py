"""An effect is one file."""

import os
import re
import subprocess
import sys
from pathlib import Path

ARCHITECTURE = Path(__file__).parents[2] / "docs/architecture.md"
PROGRAM = '''
import sys
import defilade.effects

defilade.effects.__path__.append(sys.argv[1])
import defilade as dl

TEXT = """
map.rows = "........."
units.thrower = { health = 1e6, weapons.flash = { stun = 30, accuracy = 1 } }
units.gun.weapon = { cooldown = 1 }
teams.blue.squads = [{ unit = "thrower", area = [0, 0, 1, 1], behaviour = "stand" }]
teams.red.squads = [{ unit = "gun", area = [6, 0, 1, 1], behaviour = "stand" }]
"""
sim = dl.Simulation(dl.parse_scenario(TEXT))
sim.order("blue-1", dl.use("flash", (5, 0)))
events = []
sim.run(lambda sim: events.extend(sim.events), ticks=40)
print([each.weapon for each in events if each.kind == "use"], [each.tick for each in events if each.kind == "shot"][:2])
try:
    dl.parse_scenario(TEXT, {"units.thrower.weapons.flash.smoke": 5})
except dl.DefiladeError as error:
    print(error)
'''


def test_the_manuals_effect_works_as_one_new_file_and_follows_an_edit(tmp_path):
    source = re.search(r"## Adding an effect.*?```python\n(.*?)```", ARCHITECTURE.read_text("utf-8"), re.DOTALL)[1]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONDONTWRITEBYTECODE": "1"}
    for text, next_shot in ((source, 32), (source.replace("int(payload.value)", "7"), 9)):
        (tmp_path / "stun.py").write_text(text, "utf-8")
        command = [sys.executable, "-c", PROGRAM, tmp_path]
        lines = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.splitlines()
        assert lines[0] == f"['flash'] [1, {next_shot}]"
        assert "a weapon has one effect, not smoke and stun" in lines[1]
