"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "03028a7ad565392e84f9a21efc1e034d",
    "big_battle": "11c4e72ec5521bfba59666b19df2ffed",
    "breach": "7d3275a08edb5cee853e2c960e01f23c",
    "capture": "5a5e4266df1f96efb0a2ffa680042013",
    "flank": "a7b6d450f18a871b54acf2b3c9c4c5f5",
    "infiltrate": "cc01552568b104e8bd972671a7e90280",
    "kite": "c04b96dcca20207bd39a5f42a2ccf2c9",
    "minefield": "8667de41dff39070ff94415252398535",
    "overwatch": "eea53f170e1810ae4f26a4190234416f",
    "ridge": "cfdd3c9cbd6e3e0db1c2f141b04444ad",
    "two_doors": "1eb23525805d8e0efe5aaa448d7ec774",
    "two_floors": "d044d67ace854c674682df96ca14501c",
    "waves": "77347545356de15267570d579f0a7dd6",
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
