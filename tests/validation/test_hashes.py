"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "ef556cc7c0f6fa0eebae79701c922aa6",
    "big_battle": "6f19af517fb5616dcd627fcfe9b2343a",
    "breach": "70e4606d4083c6764fcdf3e33ca349c6",
    "capture": "59d19d7b475f289ffae82c20c8481042",
    "flank": "feb2d579ea633a70688ccb1193a33e1d",
    "infiltrate": "1a135ecec9bf6283a171af6c1ad822f1",
    "kite": "84d2d7a7811d285e95275523260b1781",
    "minefield": "e579dc305e74eab4ccad1192bb2ec7ac",
    "overwatch": "3f490c0b1d1975f78d6aeb536dd4bd3f",
    "ridge": "4105451dd12f864f4b76018c16b8bcf0",
    "two_doors": "10144bb608270ab1178f1538170cd96c",
    "two_floors": "2fcbf58cd316c4ee0288ecb64dcc4a27",
    "waves": "31b89e8562d8d283ed894c9fbec4d349",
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
