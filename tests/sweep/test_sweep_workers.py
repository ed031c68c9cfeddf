import shutil
import socket
import sys

import pytest
from distributed import LocalCluster

from defilade.errors import DefiladeError
from defilade_tools.sweep import cluster as cluster_module
from defilade_tools.sweep import dispatch, sweep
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


def test_a_failed_battle_is_saved_and_tried_again(tmp_path):
    mended, out = tmp_path / "mended", tmp_path / "out.csv"
    file = write_duel(tmp_path, each_battle=f"assert seed != 1 or os.path.exists({str(mended)!r}), 'no luck'")
    assert [row.seed for row in sweep(file, seeds=3, out=out, workers=1).failures] == [1]
    assert ["no luck" in row["error"] for row in read_cells(out)] == [False, True, False]
    mended.touch()
    assert not sweep(file, seeds=3, out=out, workers=1).failures
    assert [row["error"] for row in read_cells(out)] == [""] * 3


def test_a_worker_with_another_engine_is_refused(monkeypatch, two_workers):
    monkeypatch.setattr(dispatch, "engine_digest", lambda: "another")
    with pytest.raises(DefiladeError, match="its Defilade differs"):
        sweep("kite", seeds=1, **two_workers)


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
