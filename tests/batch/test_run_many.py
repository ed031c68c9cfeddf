import gc
import itertools
import os
import random
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest

import defilade as dl
from battles import bundled
from defilade.batch import host, local
from defilade.batch.clocks import Overran, ThreadClock
from defilade.batch.dispatch import Backlog
from defilade.ecs.workspace import Workspace
from sweep.sweep_scenes import DUEL, MAP, write_duel

STOCK = DUEL.replace('scripts = ["tactics.py"]', "").replace('map.file = "field.txt"', f'map.rows = """{MAP}"""')
BLUE = "teams.blue.squads.0.behaviour"


def duel(behaviour="assault", **more):
    using = [behaviour] if callable(behaviour) else []
    return dl.parse_scenario(STOCK, {BLUE: getattr(behaviour, "__name__", behaviour), **more}, using=using)


def alone(scenarios, seeds):
    return [dl.Simulation(each, seed).run() for each in scenarios for seed in seeds]


@pytest.fixture
def eager(monkeypatch):
    """Moves to two processes after the first battle, whatever that costs."""
    monkeypatch.setattr(local, "cores", lambda: 2)
    monkeypatch.setattr(local._Gauge, "favours_processes", lambda gauge: gauge._sample is not None)


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_each_result_is_that_of_the_battle_alone(workers):
    short = {"max_ticks": 120}
    scenarios = [bundled(name, short) for name in ("ambush", "capture", "kite")]
    scenarios += [duel(**{"teams.blue.commander": "look_ahead"}), duel()]
    seeds = [random.Random(workers).getrandbits(64), -1, 3, 0, 3]
    assert dl.run_many(scenarios, seeds, workers=workers) == alone(scenarios, seeds)


def test_scripts_plugins_and_changing_terrain_give_the_same_too():
    scenarios = [bundled(name, {"max_ticks": 150}) for name in ("breach", "minefield", "ridge")]
    assert dl.run_many(iter(scenarios), np.arange(3), workers=2) == alone(scenarios, range(3))


def test_seeds_may_be_counted_or_left_out_or_none():
    scenario, done = duel(), []
    assert dl.run_many(scenario, 30, on_progress=done.append) == alone([scenario], range(30))
    assert done == sorted(set(done)) and done[-1] == 30
    assert dl.run_many([scenario, scenario]) == alone([scenario], [0, 0])
    assert dl.run_many(scenario, []) == dl.run_many([], 5) == []


def test_a_scripts_globals_start_afresh(tmp_path):
    counting = "hook.calls = getattr(hook, 'calls', 0) + 1; battle.hurt(battle.units[0], hook.calls)"
    file = write_duel(tmp_path, each_battle=counting)
    assert dl.run_many(dl.load_scenario(file), 4) == [alone([dl.load_scenario(file)], [seed])[0] for seed in range(4)]


def test_own_trees_run_on_threads_but_are_never_built_at_once():
    threads, inside, overlaps = set(), [], []

    @dl.behaviour
    def own(unit):
        inside.append(unit)
        time.sleep(0.001)
        threads.add(threading.get_ident())
        overlaps.append(len(inside))
        return dl.stock.assault(inside.pop())

    results = dl.run_many(duel(own), 8, workers=2)
    assert len(threads - {threading.get_ident()}) == 2 and set(overlaps) == {1}
    assert results == alone([duel(own)], range(8))


def test_generators_run_in_the_calling_thread_and_may_call_run_many():
    threads, inner = set(), duel()

    @dl.behaviour
    def own(unit):
        threads.add(threading.get_ident())
        yield dl.wait(dl.run_many(inner, 2, workers=2)[0].ticks)

    assert dl.run_many(duel(own), 2, workers=2) == alone([duel(own)], range(2))
    assert threads == {threading.get_ident()}


def test_processes_give_the_same_and_do_not_outlive_the_call(tmp_path, eager):
    mark = f"open(os.path.join({str(tmp_path)!r}, f'{{os.getpid()}}.pid'), 'w').close()"
    scenario = dl.load_scenario(write_duel(tmp_path, each_battle=f"{mark}; assert seed != 99, 'no luck'"))
    assert dl.run_many(scenario, 20, workers=2) == alone([scenario], range(20))
    others = {int(file.stem) for file in tmp_path.glob("*.pid")} - {os.getpid()}
    assert [psutil.pid_exists(pid) for pid in others] == [False, False]
    with pytest.raises(dl.ScriptError, match="no luck") as caught:
        dl.run_many(scenario, [0, 1, 2, 99], workers=2)
    assert isinstance(caught.value.__cause__, AssertionError)


def test_a_battle_that_kills_its_process_is_named(tmp_path, eager):
    scenario = dl.load_scenario(
        write_duel(tmp_path, each_battle=f"if seed == 3 and os.getpid() != {os.getpid()}: os._exit(9)")
    )
    with pytest.raises(dl.DefiladeError, match="died twice") as caught:
        dl.run_many(scenario, 4, workers=2)
    assert "seed 3" in caught.value.__notes__[0]


def test_code_that_cannot_travel_or_acts_otherwise_there_stays_here(eager):
    lock, here = threading.Lock(), os.getpid()

    @dl.behaviour
    def unpicklable(unit):
        with lock:
            return dl.stock.assault(unit)

    @dl.behaviour
    def homesick(unit):
        yield dl.hunt() if os.getpid() == here else dl.wait(50)

    for scenario in (duel(unpicklable), duel(homesick)):
        assert dl.run_many(scenario, 8, workers=2) == alone([scenario], range(8))


@pytest.mark.parametrize(
    ("threads", "busy", "idle", "left", "moves"),
    [
        (1, 1, 3, 1000, True),
        (1, 1, 3, 100, False),
        (4, 1, 0, 10_000, False),
        (4, 0.3, 2.8, 10_000, True),
        (4, 0.3, 2.8, 200, False),
        (4, 0.3, 0, 10_000, False),  # other programs have the cores
    ],
)
def test_processes_are_for_long_jobs_that_leave_cores_idle(monkeypatch, threads, busy, idle, left, moves):
    monkeypatch.setattr(local, "_idle_seconds", lambda: idle * time.perf_counter())
    series = type("Series", (), {"scripts": ()})()
    gauge = local._Gauge(local.Work(Backlog({series: range(left)}), lambda *_: None), threads, processes=4)
    gauge.on_report(series, local.Report(dict.fromkeys(range(100), "won"), 1.0, busy))  # 10 ms a battle
    time.sleep(0.05)
    assert gauge.favours_processes() == moves


@pytest.mark.parametrize("workers", [1, 2])
def test_an_error_stops_the_rest_and_names_its_battle(workers):
    @dl.behaviour
    def broken(unit):
        raise KeyError("oops")

    endless, before = (
        duel("stand", **{"max_ticks": 10**9, "teams.red.squads.0.behaviour": "stand"}),
        threading.active_count(),
    )
    with pytest.raises(dl.ScriptError, match="oops") as caught:
        dl.run_many([duel(broken), endless], [7], workers=workers)
    assert caught.value.__notes__ == ["run_many was fighting scenario, number 0 of the list, with seed 7"]
    assert isinstance(caught.value.__cause__, KeyError)
    assert threading.active_count() <= before


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_stops_endless_battles():
    text = STOCK.replace("= 300", "= 1_000_000_000").replace("charge", "stand").replace("assault", "stand")
    program = f"""
import threading, defilade as dl
short, endless = dl.parse_scenario({text!r}, {{"max_ticks": 1}}), dl.parse_scenario({text!r})
for workers in (1, 3):
    try:
        dl.run_many([short, endless, endless], workers=workers, on_progress=lambda _: print(flush=True))
    except KeyboardInterrupt:
        assert threading.active_count() == 1
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        for _ in range(2):
            process.stdout.readline()
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def test_caches_are_kept_for_only_so_many_scenarios(monkeypatch):
    def workspaces():
        gc.collect()
        return sum(type(each) is Workspace for each in gc.get_objects())

    scenarios = [duel() for _ in range(20)]
    monkeypatch.setattr(host, "_CACHED_CELLS", 3 * scenarios[0].terrain.tiles.size)
    dl.run_many(duel(), workers=1)
    before, results = workspaces(), dl.run_many(scenarios, 2, workers=1)
    assert workspaces() - before == 3
    assert results == alone(scenarios, range(2))


def test_a_threads_clock_leaves_out_compiling():
    import numba

    clock, start = ThreadClock(), time.thread_time()
    with clock.timing(0, 0.01):
        while time.thread_time() < start + 0.05:
            numba.njit("int64()")(lambda: 0)
        clock.check()
        with pytest.raises(Overran):
            while True:
                clock.check()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"scenario": "kite"}, "expected a Scenario"),
        ({"scenario": [None]}, "expected a Scenario"),
        ({"seeds": "12"}, "seeds must be a list"),
        ({"seeds": 2.5}, "seeds must be a list"),
        ({"seeds": np.array(2.5)}, "seeds must be a list"),
        ({"seeds": -1}, "seeds must be a whole number"),
        ({"seeds": [0.5]}, "seed must be a whole number"),
        ({"seeds": range(10**30)}, "too many seeds"),
        ({"seeds": itertools.repeat(0)}, "too many seeds"),
        ({"workers": 0}, "workers must be"),
        ({"on_progress": 1}, "must be a function"),
    ],
)
def test_bad_input_is_refused(arguments, words):
    with pytest.raises(dl.DefiladeError, match=words):
        dl.run_many(**{"scenario": duel()} | arguments)
