import csv
import inspect
import os
import py_compile
import shutil
import socket
import sys

import psutil
import pytest
from distributed import LocalCluster

import defilade as dl
from battles import bundled
from defilade.errors import DefiladeError
from defilade_tools.sweep import cluster as cluster_module
from defilade_tools.sweep import sweep
from defilade_tools.sweep.guard import SameCode
from sweep.sweep_scenes import MAP, WEIGHTS, die_once, read_cells, write_duel


def loopback_cluster(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def cluster():
    with loopback_cluster(2) as running:
        yield running


@pytest.fixture(params=["local", "dask"])
def two_workers(request):
    if request.param == "local":
        return {"workers": 2}
    return {"scheduler": request.getfixturevalue("cluster").scheduler_address}


def test_rows_do_not_depend_on_workers_who_need_none_of_the_files(tmp_path, two_workers):
    counting = "hook.calls = getattr(hook, 'calls', 0) + 1; battle.hurt(battle.units[0], hook.calls)"
    file = write_duel(tmp_path / "mine", each_battle=counting)
    (file.parent / "open.txt").write_text(MAP.replace("#", "."))
    vary = {"map.file": ["field.txt", "open.txt"], "teams.red.squads.0.behaviour": ["hold", "charge"]}
    options = {"seeds": 6, "swap_sides": True}
    serial = sweep(file, vary, workers=1, out=tmp_path / "serial.csv", **options)

    def delete_files(_):
        shutil.rmtree(file.parent, ignore_errors=True)

    assert sweep(file, vary, out=tmp_path / "shared.csv", on_progress=delete_files, **options, **two_workers) == serial
    assert (tmp_path / "shared.csv").read_bytes() == (tmp_path / "serial.csv").read_bytes()
    assert not serial.failures
    assert [row.seed for row in serial.rows if not row.swapped] == [*range(6)] * 4
    assert all(len(row.outcome.deaths["red"]) == row.outcome.teams["red"]["lost"] for row in serial.rows)


def test_a_worker_killed_midway_loses_nothing(tmp_path, two_workers):
    file, notes = write_duel(tmp_path, each_battle=die_once(tmp_path / "died", seed=5)), []
    disturbed = sweep(file, WEIGHTS, seeds=12, on_note=notes.append, **two_workers)
    assert any("A worker died" in note for note in notes)
    assert not disturbed.failures
    assert disturbed == sweep(file, WEIGHTS, seeds=12, workers=1)


def test_a_battle_that_always_kills_its_worker_fails_alone(tmp_path, two_workers):
    result = sweep(write_duel(tmp_path, each_battle="if seed == 4: os._exit(9)"), seeds=12, **two_workers)
    assert [(row.seed, row.outcome.error) for row in result.failures] == [(4, "its worker process died twice")]
    assert len(result.rows) == 12


def test_a_dask_worker_that_dies_loses_nothing(tmp_path, cluster):
    kill_parent = f"assert os.getppid() != {os.getpid()}; os.kill(os.getppid(), 9); time.sleep(600)"
    kill = die_once(tmp_path / "died", seed=5).replace("os._exit(9)", kill_parent)
    notes = []
    result = sweep(
        write_duel(tmp_path, each_battle=kill), seeds=12, scheduler=cluster.scheduler_address, on_note=notes.append
    )
    assert any("A worker died" in note for note in notes)
    assert (len(result.rows), result.failures) == (12, [])


def test_a_battle_that_never_ends_fails_alone(tmp_path, two_workers):
    # The second loop is in C, and never lets another thread run.
    stall = "time.sleep(600) if seed == 9 else sum(range(10**15)) if seed == 20 else None"
    result = sweep(write_duel(tmp_path, each_battle=stall), seeds=40, time_limit=2, **two_workers)
    assert [row.seed for row in result.failures] == [9, 20]
    place = f"time limit of 2 s at {tmp_path / 'tactics.py'} line 14, in hook"
    assert all(place in row.outcome.error for row in result.failures)
    healthy = sweep(write_duel(tmp_path), seeds=40, workers=1, time_limit=None)
    assert [row for row in result.rows if not row.failed] == [row for row in healthy.rows if row.seed not in (9, 20)]


def test_each_battle_has_the_whole_limit_and_compiling_is_free(tmp_path):
    # The overload's body runs while numba compiles.
    slow_to_compile = (
        "import numba.extending; stub = lambda: 0; "
        "numba.extending.overload(stub)(lambda: time.sleep(3) or (lambda: 0)); "
        "seed or numba.njit(lambda: stub())(); time.sleep(0.3)"
    )
    assert not sweep(write_duel(tmp_path, each_battle=slow_to_compile), seeds=8, workers=1, time_limit=2).failures


def test_the_time_limit_is_on_by_default_and_checked():
    assert inspect.signature(sweep).parameters["time_limit"].default == 60
    for limit in (0, -1, float("nan"), "5", True):
        with pytest.raises(DefiladeError, match="time limit"):
            sweep("kite", time_limit=limit)


def test_no_process_outlives_its_sweep(tmp_path, two_workers):
    mark = f"open(os.path.join({str(tmp_path)!r}, f'{{os.getpid()}}.pid'), 'w').close()"
    sweep(write_duel(tmp_path, each_battle=mark), seeds=4, **two_workers)
    assert {psutil.pid_exists(int(file.stem)) for file in tmp_path.glob("*.pid")} == {False}


def test_a_second_sweep_uses_an_edited_module(tmp_path, two_workers):
    use = f"import sys; sys.path.append({str(tmp_path)!r}); import knob; assert knob.ON"
    file, module = write_duel(tmp_path, each_battle=use), tmp_path / "knob.py"
    for value in (0, 1):
        module.write_text(f"ON = {value}")
        os.utime(module, (1e9, 1e9))  # so that Python takes the first bytecode to be current
        if not value:
            py_compile.compile(module)
        assert len(sweep(file, seeds=4, **two_workers).failures) == 4 * (1 - value)


def test_a_worker_with_another_copy_of_a_module_is_refused(tmp_path, two_workers):
    (tmp_path / "knob.py").write_text("ON = 1")
    file = write_duel(tmp_path, each_battle=f"import sys; sys.path.append({str(tmp_path)!r}); import knob")
    with pytest.raises(DefiladeError, match="differs from the module knob"):
        sweep(file, seeds=2, on_progress=lambda _: (tmp_path / "knob.py").write_text("ON = 2"), **two_workers)


def test_a_failed_battle_is_saved_and_tried_again(tmp_path):
    mended, out = tmp_path / "mended", tmp_path / "out.csv"
    file = write_duel(tmp_path, each_battle=f"assert seed != 1 or os.path.exists({str(mended)!r}), 'no luck'")
    assert [row.seed for row in sweep(file, seeds=3, out=out, workers=1).failures] == [1]
    assert ["no luck" in row["error"] for row in read_cells(out)] == [False, True, False]
    mended.touch()
    assert not sweep(file, seeds=3, out=out, workers=1).failures
    assert [row["error"] for row in read_cells(out)] == [""] * 3


def test_a_worker_with_another_engine_is_refused(tmp_path, monkeypatch, two_workers):
    monkeypatch.setattr(SameCode, "as_here", lambda modules: SameCode("another", None))
    for scenario in ("kite", write_duel(tmp_path)):
        with pytest.raises(DefiladeError, match="its Defilade differs"):
            sweep(scenario, seeds=1, **two_workers)


def test_stock_battles_start_no_process_and_are_those_of_run_many(two_workers):
    hashes = [each.hash for each in dl.run_many(bundled("kite"), 6)]
    before, during = set(psutil.Process().children(recursive=True)), set()
    result = sweep(
        "kite", seeds=6, on_progress=lambda _: during.update(psutil.Process().children(recursive=True)), **two_workers
    )
    assert during <= before
    assert [row.outcome.hash for row in result.rows] == hashes


def test_a_stock_battle_is_stopped_at_the_time_limit_too(two_workers):
    endless, notes = {"teams.*.squads.0.behaviour": "stand"}, []
    vary = {"max_ticks": [10**9, 50]}
    result = sweep("kite", vary, overrides=endless, seeds=1, time_limit=0.2, on_note=notes.append, **two_workers)
    assert [row.outcome.error for row in result.rows] == ["it was stopped by the time limit of 0.2 s", ""]
    assert ["raise --time-limit" in note for note in notes] == [True]


def test_a_cluster_with_no_workers_is_not_waited_on_for_ever(monkeypatch):
    monkeypatch.setattr(cluster_module, "WORKER_SECONDS", 0)
    with loopback_cluster(0) as empty, pytest.raises(DefiladeError, match="has no workers"):
        sweep("kite", seeds=1, scheduler=empty.scheduler_address)


def test_a_scheduler_that_goes_away_leaves_the_rows_so_far(tmp_path):
    out = tmp_path / "out.csv"
    with loopback_cluster(1) as doomed, pytest.raises(DefiladeError, match="Dask scheduler"):
        address = doomed.scheduler_address
        sweep(write_duel(tmp_path), out=out, scheduler=address, on_progress=lambda done: done and doomed.close())
    assert len(read_cells(out)) == 1


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent, pytest.raises(DefiladeError, match="cannot reach a Dask scheduler"):
        silent.bind(("127.0.0.1", 0))
        sweep("kite", seeds=1, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_without_dask_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(DefiladeError, match=r"defilade\[dask\]"):
        sweep("kite", seeds=1, scheduler="unused")


def test_workers_follow_compiled_rules_and_mechanics(tmp_path, two_workers):
    (tmp_path / "rule.py").write_text("import defilade as dl\n@dl.hit_rule\ndef sure(shot):\n    return 1.0\n")
    (tmp_path / "ruled.toml").write_text("""
        scripts = ["rule.py"]
        mechanics = ["armour"]
        map.rows = "....."
        units.gun.weapon = { accuracy = 0.1, damage = 10 }
        teams.blue.squads = [{ unit = "gun", area = [0, 0, 1, 1], components = { Armour = { value = 6 } } }]
        teams.red.squads = [{ unit = "gun", area = [4, 0, 1, 1] }]
    """)
    sweep(tmp_path / "ruled.toml", seeds=6, out=tmp_path / "out.csv", **two_workers)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["blue_damage_taken"]) for row in csv.DictReader(file)] == [40] * 6
