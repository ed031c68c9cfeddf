"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "884640ad628445632c4853c79dbee07d",
    "big_battle": "62e42df0813e4594b931e6033c53b239",
    "breach": "cf556ed7a31f3662410dabd1f1f9ab76",
    "capture": "bf9b017ece30ac4ba820db326c2c0413",
    "flank": "fefa988b98349879736ea082ff03638d",
    "infiltrate": "346755def423a9b8d86e8ef2989614bf",
    "kite": "89830fc819bb2587f072709e8cf9335c",
    "minefield": "e0ba181506952c1f8ad7c8e5d76ddac9",
    "overwatch": "73e4598bba980080ec4818d491105ed9",
    "ridge": "bd8ffd2df7aa8cb588f4880bb3f6f2cf",
    "two_doors": "1340f76edaccee52618a3892d64242f2",
    "waves": "23c24c85dbeab21c8398f5cea75114d8",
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
