import subprocess
import sys

import pytest

from defilade.compiled import kernel
from defilade.compiled.apart import apart


@apart
def halve(number: int) -> float:
    if number < 0:
        raise ValueError("it is negative")
    return number / 2


@kernel
def call(number: int):
    return halve(number) + 1


def test_a_helper_loads_itself_and_its_errors_reach_python():
    assert call(5) == 3.5
    with pytest.raises(ValueError, match="it is negative"):
        call(-1)


FIGHT = """
import sys, defilade as dl, defilade_scenarios
from defilade.compiled import apart

sim = dl.Simulation(dl.load_scenario(defilade_scenarios.find(sys.argv[1])), 1)
late, load_file = [], apart.load_file
apart.load_file = lambda file: (late.append(file), load_file(file))
loaded = {file for file, declared in apart._DECLARED.items() if declared[0].words[0]}
sim.run(ticks=300)
print(sorted(apart._DECLARED.keys() & set(late) - loaded))
"""


@pytest.mark.parametrize("name", ["infiltrate", "breach", "minefield", "two_floors"])
def test_what_a_scenario_needs_is_loaded_before_its_first_tick(name):
    done = subprocess.run([sys.executable, "-c", FIGHT, name], capture_output=True, text=True, check=True)
    assert done.stdout == "[]\n"
