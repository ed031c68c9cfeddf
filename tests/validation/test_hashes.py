"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "bd3e05233516be145d019da6a511febc",
    "big_battle": "0b5c5fe4b5bf270aab176468edb38ca9",
    "capture": "b32bad8c4ff62d211c88a442ef5814ff",
    "flank": "9a6d40894fc0d7af897ee3b273d79bae",
    "kite": "6f02e7e41223a2ddee001540f3f5924b",
    "minefield": "eb7989edc983b6aa631fae90a901a62f",
    "overwatch": "2c0b2422b4339f2beec3086b99cce8c1",
    "two_doors": "99daf67c1e5e28830523f28ed8e7d8a7",
    "waves": "3b93d3c6a67ff3e6f68cd0ad204f11dc",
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
