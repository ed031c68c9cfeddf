"""A change of rules changes these. Change them on purpose, in the commit that changes the rules."""

import json
import os
import subprocess
import sys

import pytest

PINNED = {
    "ambush": "849db8b24f215d7b8d0ebd092f0bd52b",
    "big_battle": "10e33e903690b7c409aaa79e3a4e70b8",
    "breach": "c2754eeef6a60f5087583c2c42eadec6",
    "capture": "6c507b43657f124d3fafddec8298e12f",
    "flank": "d6a52e4656b49536502c2df3f93f9705",
    "infiltrate": "969b7ed42e1692afbfdf08719fcb0cde",
    "kite": "0edb4b0ff47df1b39d41a36d976abc22",
    "minefield": "7964591d24262b86238cc81dc7740640",
    "overwatch": "0f203fb785b1c0ba7d855d3068a98a15",
    "ridge": "665a635e17ea6fe30a71e2fb648f178c",
    "two_doors": "5fe01f796456d07aaac99d17b6f35703",
    "two_floors": "2209e22cf5a4dfb72d3787f21d431816",
    "waves": "6a0ff367f38cadfc55ff816fc0a771cb",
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
