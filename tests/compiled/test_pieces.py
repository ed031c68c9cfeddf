import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from numba.core import event

from defilade.compiled.cache import LOADING
from defilade.compiled.internals import Kernel
from defilade.compiled.pieces import Piece, load_pieces, pieces_under

MODULE = """
from defilade.compiled import kernel
""" + "".join(f"@kernel\ndef times_{n}(x: int) -> int: return {n} * x\n" for n in range(6))
PROGRAM = """
import sys, time, multiples
from defilade.compiled.pieces import load_pieces, pieces_in
pieces, steps = pieces_in(["multiples"]), []
def slowly(done, total):
    steps.append(done)
    while len(steps) == 1 and not pieces[-1].is_compiled:
        time.sleep(0.01)
load_pieces(pieces, slowly)
misses = [each.kernel().stats.cache_misses.total() for each in pieces]
print(misses[0], misses[-1], steps == sorted(steps), steps[-1], multiples.times_5(3), "numba.np.linalg" in sys.modules)
"""


def test_two_processes_compile_from_opposite_ends_and_the_next_run_loads_no_compiler(tmp_path):
    (tmp_path / "numba.py").write_text("raise SystemExit('the working folder was searched')")
    (tmp_path / "code").mkdir()
    (tmp_path / "code/multiples.py").write_text(MODULE)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path / "code")}
    runs = [
        subprocess.run([sys.executable, "-P", "-c", PROGRAM], cwd=tmp_path, env=environment, capture_output=True)
        for _ in range(2)
    ]
    assert [run.stdout.strip() for run in runs] == [b"1 0 True 6 15 True", b"0 0 True 6 15 False"]


def test_the_list_has_every_kernel_and_no_name_twice():
    pieces = pieces_under("")
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("defilade.")]
    declared = [each for module in modules for each in vars(module).values() if isinstance(each, Kernel)]
    found = {each.piece for each in declared}
    assert len(found) > 90 and found <= set(pieces)
    assert len(set(map(str, pieces))) == len(pieces)


def missing(make_ready=os.getpid):
    kernel = SimpleNamespace(overloads={}, is_saved=False, can_save=True)
    return [Piece("time", name, lambda: kernel, make_ready) for name in "abc"]


def test_the_other_process_ends_with_an_error_in_this_one(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **keys: started.append(start(*args, **keys)) or started[0])
    with pytest.raises(KeyboardInterrupt):
        load_pieces(missing(interrupt))
    assert started[0].returncode not in (None, 0)


@pytest.mark.parametrize("executable", ["/games/dungeon", "", None])
def test_a_program_that_embeds_python_is_not_started_again(monkeypatch, executable):
    started = []
    monkeypatch.setattr(sys, "executable", executable)
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **keys: started.append(args))
    load_pieces(missing())
    assert not started


def test_a_frozen_program_is_not_started_again_whatever_its_name(monkeypatch):
    started = []
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **keys: started.append(args))
    load_pieces(missing())
    assert not started


def test_all_are_loaded_though_the_other_process_cannot_start(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    load_pieces(pieces := missing())
    assert all(each.is_loaded for each in pieces)


def test_all_are_loaded_though_the_other_process_fails_and_a_battles_clock_stands_still_for_it():
    with event.install_recorder(LOADING) as pauses:
        load_pieces(pieces := missing())
    assert all(each.is_loaded for each in pieces)
    assert [each.is_start for _, each in pauses.buffer] == [True, False]
