"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "03028a7ad565392e84f9a21efc1e034d",
    "big_battle": "f5103b02f72416fec286801ee15c4f63",
    "breach": "7d3275a08edb5cee853e2c960e01f23c",
    "capture": "5a5e4266df1f96efb0a2ffa680042013",
    "flank": "9eb25d82eab3e63eab45611ae2f60ec4",
    "infiltrate": "cc01552568b104e8bd972671a7e90280",
    "kite": "c04b96dcca20207bd39a5f42a2ccf2c9",
    "minefield": "8667de41dff39070ff94415252398535",
    "overwatch": "d299ed6a468f11648606d674bd72a8bb",
    "ridge": "cfdd3c9cbd6e3e0db1c2f141b04444ad",
    "two_doors": "389e4740517e4e95b95b84f6d6796dee",
    "two_floors": "c745d743a71c9f8fff088b114ba4129c",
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
