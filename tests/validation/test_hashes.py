"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "6b5d10adee077b1e3663df45db05216c",
    "big_battle": "d3fbd1e2cfbbcd8406f8926df8771f9e",
    "capture": "85ed751512fd4df0db4576308ab48ef0",
    "flank": "390c54e3d290cfd13c6b1df616dd9634",
    "kite": "65360f20db15f19c8f2370e12b222266",
    "minefield": "d97e45bed4cceff4cd69b4f9ff3d6807",
    "overwatch": "dae2c832c91a2a9322e5c26fc312e661",
    "two_doors": "132a0afc1bf7c37b2d2c1f2d52693a65",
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
