"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "613981cf1ebc982fbdc5fd50a30880cd",
    "big_battle": "65e309f8e053edd9082f41ce2c3eacda",
    "breach": "764b756ecfc6a1097c3e4fd4ab842455",
    "capture": "299a40473c37366a72f5d88b0e964a38",
    "flank": "0923ed3525e38cd6a100904b7698398a",
    "infiltrate": "d904b64fd2c837be4981f4ee98dd019b",
    "kite": "4c0d561596c4ee95effe8bbb9c4f065b",
    "minefield": "fe12d06cbd9bc66e172f7e3731638afb",
    "overwatch": "8d76c8326a04763bbffc26d309468435",
    "ridge": "2c26ba4df4dbf074cf0d79b1669fcc1c",
    "two_doors": "3a2ae3450e7f61a516b870cba9360ce2",
    "waves": "9e2a037bb210fe9d0a23fc21409f8a1a",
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
