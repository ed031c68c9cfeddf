"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "13c41bd60b4cc282adfd05bb62d486bc",
    "big_battle": "e20a267bc641521d2677702dec19fbd0",
    "breach": "6448749acbd9f68e8c273bde7f09e13b",
    "capture": "6d5f16dc89a888c5361a29a6bd565345",
    "flank": "e86775794c3d01c04171c06ead3b554f",
    "infiltrate": "980915424442e4b3e35024493b5d4e69",
    "kite": "4d6089194f706a2c08bc956548b9a611",
    "minefield": "f26fc777707eea979651d526cc747760",
    "overwatch": "720180452b280f462f7c3225f88f2970",
    "ridge": "b921d102dfd1a0c60d3ca2ea33149237",
    "two_doors": "a031b802eb6979457e2ad0aa76342516",
    "waves": "e3cbb65fa8122eb8ad63c60708d49b9c",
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
