"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "d7b2ee8a4cb9cfa9ad5af463f2aabe11",
    "big_battle": "640f8e16ee80b70c8def1e9f147a52a4",
    "breach": "6448749acbd9f68e8c273bde7f09e13b",
    "capture": "7458cd821167e477d03c63eb4bbe786c",
    "flank": "e86775794c3d01c04171c06ead3b554f",
    "infiltrate": "980915424442e4b3e35024493b5d4e69",
    "kite": "c77bace3a95ed1b7fc33402144a501cb",
    "minefield": "036d9039eb9950a75488626cf4e94bd3",
    "overwatch": "ef6e72e81a888a6a410d0404252768fd",
    "ridge": "b921d102dfd1a0c60d3ca2ea33149237",
    "two_doors": "9748c7cfb997ff1747af7017cea34b86",
    "waves": "a0d5eba7cef6cac734e723f053e3e904",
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
