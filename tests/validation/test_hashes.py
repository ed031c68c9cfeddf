"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "05e9e711a3f98275a56d707dea8f7eca",
    "big_battle": "90368bb284528242498d3feb52da8084",
    "breach": "0e7884d04d8b1fbb1db5bce603e6a861",
    "capture": "009b64d4da2e4923227f3c560303e551",
    "flank": "24c3078d4d34cf1159243b45d1188605",
    "infiltrate": "e7d18a0cb730d0f363f8aaf0f7ad8a8c",
    "kite": "66c9de3ae7a5f70028164dab45f910eb",
    "minefield": "de29480931d324abb309d34c37fb0422",
    "overwatch": "926d7e9c85b4866c0a6837a93acae46c",
    "ridge": "7273a785e3f35f7ebd727fd7190857ff",
    "two_doors": "2be48aeca04432daaa7a7a5c864e5948",
    "waves": "89cd48d9cf00ae2eac4c84b0bafd8e0c",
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
