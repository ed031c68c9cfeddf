"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "f5f266da9e054b2d12a4e12acbaa6d30",
    "big_battle": "b55350efa06463a01d1dea849f14ecca",
    "breach": "c4c83ab7823aebd2ae23326fff384de4",
    "capture": "3cdf1d07a868dcf8e3242e0f917b3bd4",
    "flank": "9ab3e05c793991d8f932ea0e81a752bc",
    "infiltrate": "17cfc7e501eafb8c4e26f5bdaa6a72ff",
    "kite": "52c9918204dd689208014455145e40dc",
    "minefield": "c3d24918c7cac5c48b1192928592c3c6",
    "overwatch": "43ed05b2f5ebf380ba83a386ae4955ff",
    "ridge": "2018d961c73ef410e9062a80577d7613",
    "two_doors": "d52cb793e091c6ee42d994c06cd63fc6",
    "waves": "40609bdfe5ca215f6bd6fc746ea3d754",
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
