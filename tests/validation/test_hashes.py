"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "c003b5ebce4d7883d07026ff45b7bd1d",
    "big_battle": "90e02c6477d6b9db10e7dd9bfd411010",
    "capture": "b32bad8c4ff62d211c88a442ef5814ff",
    "flank": "b988e89d4d31a85db3ae47a2ff44cf7d",
    "kite": "6f02e7e41223a2ddee001540f3f5924b",
    "minefield": "eb7989edc983b6aa631fae90a901a62f",
    "overwatch": "2c0b2422b4339f2beec3086b99cce8c1",
    "two_doors": "99daf67c1e5e28830523f28ed8e7d8a7",
    "waves": "3dce1422862b5c2579e097e8180285d6",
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
