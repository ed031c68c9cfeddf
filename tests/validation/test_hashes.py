"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "82786f54f7f248ea7c0eb63da22ccd1b",
    "big_battle": "adcb77dc2bd7c3864e6f7065f6239f9d",
    "breach": "e6a2f1fa021f6c340d1d4ff030cf6457",
    "capture": "82a2c5f4673c176a27767da2327343b3",
    "flank": "804ee4053703de8304d6db678e4139f4",
    "infiltrate": "97e753a013cf5517b966bdb8f40b3562",
    "kite": "9907094113744f6c6b331cde1c123b73",
    "minefield": "ce12aba7409ddef54baa879ab7c9e10c",
    "overwatch": "ab8c31e48105838f4492a2e82c821b49",
    "ridge": "87798b1213f8ca921bd4ec5ef5bc593a",
    "two_doors": "485a9024d190661ddb74e3a855fc3403",
    "two_floors": "ac1635e8967a1ffbc237ede15d2a26d8",
    "waves": "d9cc613d906cd8ae5b883106b889a560",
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
