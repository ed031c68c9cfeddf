"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "c856e205cc4ed21654a641eb9c55b0ff",
    "big_battle": "98b739d69ae5d8f020125bdd89553c7f",
    "breach": "96f84e76d5c4bec3b9bf44ae228c4b29",
    "capture": "ffaa8ec8a1c187e0568a9c36df3eab6d",
    "flank": "5bc0a146f57187e7049ff2419dacea44",
    "infiltrate": "983837893750da91bad2a1eb67141695",
    "kite": "3ba64b9415dc794287f921098fcf11a3",
    "minefield": "2473c539a2e833da60ec419702a08578",
    "overwatch": "4990bd4094e857f39f1eccdffad863b9",
    "ridge": "18dce79da7b078d04fe7ab30625535d1",
    "two_doors": "84f6050c3b602666177448f1a3a29b7d",
    "waves": "97633dfc285ff4881d73d076188ac9a1",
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
