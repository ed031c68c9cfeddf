import os
import subprocess
import sys

import pytest
from numba.core import event

from defilade.compiled.aside import called_aside
from defilade.compiled.cache import LOADING

FIGHT = """
import sys, defilade as dl, defilade_scenarios
from defilade.systems.decisions import linked_decisions
from defilade.systems.loop import advance
dl.Simulation(dl.load_scenario(defilade_scenarios.find("ambush"))).run(ticks=150)
halves = advance, linked_decisions().kernel
print(*(kernel.stats.cache_misses.total() for kernel in halves), "numba.np.linalg" in sys.modules)
"""


def test_half_of_the_loop_is_compiled_by_another_process_and_the_next_run_loads_no_compiler(tmp_path):
    (tmp_path / "numba.py").write_text("raise SystemExit('the working folder was searched')")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    runs = [
        subprocess.run([sys.executable, "-P", "-c", FIGHT], cwd=tmp_path, env=environment, capture_output=True)
        for _ in range(2)
    ]
    assert [run.stdout.split() for run in runs] == [[b"1", b"0", b"True"], [b"0", b"0", b"False"]]


def test_the_other_process_ends_with_an_error_in_this_one(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **keys: started.append(start(*args, **keys)) or started[0])
    with pytest.raises(KeyboardInterrupt), called_aside(os.getpid):
        raise KeyboardInterrupt
    assert started[0].returncode not in (None, 0)


@pytest.mark.parametrize("executable", ["/games/dungeon", "", None])
def test_a_program_that_embeds_python_is_not_started_again(monkeypatch, executable):
    started = []
    monkeypatch.setattr(sys, "executable", executable)
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **keys: started.append(args))
    with called_aside(os.getpid):
        pass
    assert not started


def test_a_frozen_program_is_not_started_again_whatever_its_name(monkeypatch):
    started = []
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **keys: started.append(args))
    with called_aside(os.getpid):
        pass
    assert not started


def test_the_block_runs_though_the_other_process_cannot_start(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    with pytest.raises(OSError, match="the block's own"), called_aside(os.getpid):
        raise OSError("the block's own")


def test_a_battles_clock_stands_still_while_it_waits_for_the_other_process():
    with event.install_recorder(LOADING) as pauses, called_aside(os.getpid):
        assert not pauses.buffer
    assert [each.is_start for _, each in pauses.buffer] == [True, False]
