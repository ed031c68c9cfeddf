"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "65afeda23ef06a918245eb82c7e83ae0",
    "big_battle": "066188097c908ce36c629fe19c1671df",
    "capture": "94ca0cf3ef77ec05a245d7f162085232",
    "flank": "3fade0e42e689584e80d9798b2fd4fc9",
    "kite": "0981f2cb917aa321a81458f4a60b471a",
    "minefield": "d2e5fd511e5909d0b0bbdc9300f00c5d",
    "overwatch": "4f57a615a4ae35bc40803130f4e7c5e3",
    "two_doors": "2a24d767ec861ddb56af27eabb418e32",
    "waves": "73190902d059ffcb6206d905cca87c56",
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
