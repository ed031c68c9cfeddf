"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "ca1adb0ca89adf7e322108947dbd44d5",
    "big_battle": "dd55b4031232f3b1699d7b2d0db9d59f",
    "breach": "15dc11e8bf1c365022197d861cae2710",
    "capture": "1ea151ca74d78b41c7f7a2996ddd65b4",
    "flank": "0e50784b926f33ff70efccd356d27887",
    "infiltrate": "2698447f103bb4fdc0ed00bfca4cc37e",
    "kite": "f0a909ed92f8984ab21f5790f2c23115",
    "minefield": "c2187068a12831951d4a8c0ce80bc3a5",
    "overwatch": "81e3d6e6a54438cbf3dab9ca4fee114b",
    "ridge": "1e649ab63a51ac06939aeb0701f88fce",
    "two_doors": "95dbf3014c2ad897df398eb115f4c18d",
    "waves": "c0b9a70156ce329e6e21eb446606cd4c",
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
