"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "1e5f4e2f50d8f7bf7d75d06816489794",
    "big_battle": "90575da68ab5d6b40f1bf3a7c7a621c1",
    "breach": "caa0282de62d0b57cadcca2344e50f55",
    "capture": "2297c02ae38a89ff5ac419f00e759a2e",
    "flank": "8b215d9e77909d9f36bc5d3a304cca04",
    "infiltrate": "6ad7ebc24c7f40f079b7d53ef93936e7",
    "kite": "27463f5f21f123363eb5922b89c01356",
    "minefield": "169ad39abfd4bb799182ef59e522fd89",
    "overwatch": "68007836b5f8732a93879694ab67f2df",
    "ridge": "739de72001e2fcc5ec004d32a72732d2",
    "two_doors": "26e77ff46d672ef97b556957697834b1",
    "two_floors": "972b8f9f7bf72b1681910fc7c1b03dae",
    "waves": "548a7afbfb06a538a3ffbc9daa2a4cf2",
}
FIGHT_ALL = """
import json, defilade as dl, defilade_scenarios as bundled
print(json.dumps({name: dl.Simulation(dl.load_scenario(bundled.find(name)), 1).run().hash for name in bundled.names()}))
"""


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_every_bundled_scenario_ends_on_its_pinned_hash(hash_seed):
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    done = subprocess.run([sys.executable, "-c", FIGHT_ALL], env=environment, capture_output=True, check=True)
    assert json.loads(done.stdout) == PINNED
