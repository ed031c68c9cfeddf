"""A term is one file."""

import os
import re
import subprocess
import sys
from pathlib import Path

ARCHITECTURE = Path(__file__).parents[2] / "docs/architecture.md"
PROGRAM = """
import sys
import defilade as dl
import defilade.tactics.measures
from defilade.replay import load_replay, record, verify, why

defilade.tactics.measures.__path__.append(sys.argv[1])
from defilade.tactics.measures.edges import from_edge

sim = dl.Simulation(dl.parse_scenario('''
    map.generate = { kind = "scatter", width = 21, height = 21, density = 0 }
    units.runner = { speed = 1 }
    teams.blue.squads = [{ unit = "runner", area = [0, 0, 1, 1] }]
'''))
with record(sim, sys.argv[1] + "/edge.replay") as recorder:
    sim.order("blue-1", dl.take(dl.Query(dl.reachable(12), from_edge(3), -0.1 * dl.walk_cost())))
    recorder.run()
replay = load_replay(sys.argv[1] + "/edge.replay")
print(sim.unit("blue-1").position, "from_edge() +" in str(why(replay, "blue-1", 1)), verify(replay))
"""


def test_the_manuals_term_works_as_one_new_file_and_follows_an_edit(tmp_path):
    source = re.search(r"## Adding a term.*?```python\n(.*?)```", ARCHITECTURE.read_text("utf-8"), re.DOTALL)[1]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONDONTWRITEBYTECODE": "1"}
    for text, cell in ((source, (3, 3)), (source.replace("given.up_to)", "given.up_to + 2)"), (5, 5))):
        (tmp_path / "edges.py").write_text(text, "utf-8")
        printed = subprocess.check_output([sys.executable, "-c", PROGRAM, tmp_path], env=environment, text=True)
        assert printed.strip() == f"{cell} True None"
