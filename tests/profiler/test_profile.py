import builtins
import ctypes
import itertools
import sys
import time
from pathlib import Path

import pytest
from numba.core.compiler_lock import global_compiler_lock
from typer.testing import CliRunner

import defilade as dl
from battles import bundled, field, scenario, squad
from defilade.battle import processors, runner
from defilade_tools.cli import app
from defilade_tools.profiler import clock, measure, pauses, profile


@pytest.mark.parametrize("name", ["ambush", "minefield", "waves"])
def test_profiling_never_changes_the_outcome(name):
    result, measured = dl.Simulation(bundled(name), 4).run(), profile(bundled(name), 4)
    assert (measured.hash, len(measured.collecting)) == (result.hash, result.ticks)
    assert all(sum(measured.counts[work]) > 0 for work in ("path queries", "heat sources", "sight cache hits"))


def test_work_is_still_counted_once_spawns_have_grown_the_battle():
    late = squad("rifleman", (20, 0, 10, 20), 150, "assault", goal=(0, 0), arrives=10)
    measured = profile(scenario(field(30, 20), blue=[squad("post", (0, 0))], red=[late]), ticks=30)
    assert (measured.scripts, len(measured.times["roster"])) == ({}, 30)
    assert sum(measured.counts["tree steps"][9:]) >= 150 > sum(measured.counts["tree steps"][:9])
    assert sum(measured.counts["sight cache misses"][10:]) > 0 <= min(map(min, measured.counts.values()))


def printed(*arguments):
    done = CliRunner().invoke(app, ["profile", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0
    return done.stdout


def test_the_table_of_generators_is_left_out_when_there_are_none():
    assert ["Generator" in printed(name, "--ticks", 3) for name in ("kite", "minefield")] == [False, True]


def test_a_profile_without_the_roster_phase_loads_and_compares():
    released = Path(__file__).with_name("released.json")
    assert "roster" not in printed(released)
    rows = map(str.split, printed("kite", "--ticks", 3, "--compare", released).partition("Against")[2].splitlines())
    figures = {row[0]: len(row) - 1 for row in rows if row}
    assert (figures["roster"], figures["combat"], figures["tick"]) == (2, 6, 6)


@pytest.fixture
def now(monkeypatch):
    """A clock that moves only when a test moves it."""
    now = [0, 0, 0]  # then the time not running, and the waits
    for module in (processors, measure, pauses):
        monkeypatch.setattr(module, "perf_counter_ns", lambda: now[0])

    monkeypatch.setattr(measure, "running_time", lambda: (now[0] - now[1], now[2]))

    @ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.POINTER(ctypes.c_int64))
    def kernels_clock(answer):
        if sys.version_info >= (3, 13):
            answer[0] = now[0]
        return now[0]

    monkeypatch.setattr(clock, "clock_address", lambda: ctypes.cast(kernels_clock, ctypes.c_void_p).value)
    return now


def test_the_python_that_changes_the_map_counts_as_terrain(now, monkeypatch):
    meet_terrain_needs = runner.meet_terrain_needs

    def slowly(state):
        now[0] += 7000
        meet_terrain_needs(state)

    @dl.system("outcome")
    def screen(battle):
        battle.set_tile((4, 0), "wall")

    monkeypatch.setattr(runner, "meet_terrain_needs", slowly)
    text = """
        map.rows = "......."
        units.man = {}
        teams.blue.squads = [{ unit = "man", area = [0, 0, 1, 1] }]
    """
    times = profile(dl.parse_scenario(text, using=[screen]), ticks=20).times
    assert sum(times["terrain"]) == sum(map(sum, times.values())) == 7


def test_time_goes_to_its_system_or_behaviour_and_so_does_compiling_in_a_tick(now, monkeypatch):
    script = """
        @dl.system("combat")
        def slow(battle):
            PASS(10)
            with LOCK:
                PASS(690 if battle.tick == 40 else 0)

        @dl.behaviour
        def ponder(unit):
            while True:
                PASS(3)
                yield dl.wait(2)
    """
    fight = scenario(
        field(2, 1), script, blue=[squad("walker", (0, 0), 1, "ponder")], max_ticks=200, budgets={"slow": "5us"}
    )
    monkeypatch.setattr(builtins, "PASS", lambda micros: now.__setitem__(0, now[0] + 1000 * micros), raising=False)
    monkeypatch.setattr(builtins, "LOCK", global_compiler_lock, raising=False)
    measured = profile(fight, budgets={"decisions": "1ms"})
    assert measured.summaries()["combat/slow"] == pytest.approx((13.45, 10, 10, 700, 5, 2.69))
    assert measured.times["decisions"] == list(itertools.islice(itertools.cycle([3, 0]), 200))
    assert sum(measured.loading) == measured.loading[39] == 690
    assert (measured.compile_seconds, measured.scripts["ponder"].wakes, measured.scripts["ponder"].total) == (
        0,
        100,
        300,
    )
    assert list(measured.over_budget()) == ["combat/slow"]
    assert measured.worst_ticks()[0].startswith("Tick 40: 700 µs. combat/slow took 700")


@pytest.mark.parametrize("sleeps", [False, True])
def test_time_off_the_processor_is_no_systems_unless_a_script_slept(now, sleeps):
    @dl.system("outcome")
    def count(battle):
        lost = 20_000_000 * (battle.tick == 7)
        now[:] = now[0] + 50_000 + lost, now[1] + lost, now[2] + (sleeps and battle.tick == 7)

    measured = profile(scenario(field(2, 1), blue=[squad("walker", (0, 0))], using=[count]), ticks=20)
    assert (measured.times["outcome/count"][6], measured.absent[6]) == ((20_050, 0) if sleeps else (50, 20_000))
    assert sum(measured.absent) == measured.absent[6]


def test_kernels_and_python_stamp_one_clock_in_order():
    sim = dl.Simulation(bundled("minefield"))
    timer, before = clock.SystemClock(sim), time.perf_counter_ns()
    sim.step()
    timer.note()
    stamps = [before, *timer.take()[0].tolist(), time.perf_counter_ns()]
    assert stamps == sorted(stamps)
    assert len(stamps) == len(sim.battle.systems) + 3
