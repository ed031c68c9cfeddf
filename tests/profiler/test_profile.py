import itertools

import pytest
from numba.core.compiler_lock import global_compiler_lock

import defilade as dl
from battles import bundled, field, scenario, squad
from defilade_tools.profiler import clock, measure, pauses, profile


@pytest.mark.parametrize("name", ["ambush", "minefield"])
def test_profiling_never_changes_the_outcome(name):
    result, measured = dl.Simulation(bundled(name), 4).run(), profile(bundled(name), 4)
    assert (measured.hash, len(measured.collecting)) == (result.hash, result.ticks)
    assert all(sum(measured.counts[work]) > 0 for work in ("path queries", "heat sources", "sight cache hits"))


def test_time_goes_to_its_system_or_behaviour_and_compiling_is_kept_apart(monkeypatch):
    now = [0]
    for module in (clock, measure, pauses):
        monkeypatch.setattr(module, "perf_counter_ns", lambda: now[0])
    script = """
        @dl.system("combat")
        def slow(battle):
            PASS(700 if battle.tick == 40 else 10)
            with LOCK:
                PASS(10_000)

        @dl.behaviour
        def ponder(unit):
            while True:
                PASS(3)
                yield dl.wait(2)
    """
    fight = scenario(
        field(2, 1), script, blue=[squad("walker", (0, 0), 1, "ponder")], max_ticks=200, budgets={"slow": "5us"}
    )
    fight.library.systems["slow"].__globals__.update(
        PASS=lambda micros: now.__setitem__(0, now[0] + 1000 * micros), LOCK=global_compiler_lock
    )
    measured = profile(fight, budgets={"decisions": "1ms"})
    assert measured.summaries()["combat/slow"] == pytest.approx((13.45, 10, 10, 700, 5, 2.69))
    assert measured.times["decisions"] == list(itertools.islice(itertools.cycle([3, 0]), 200))
    assert (measured.compile_seconds, measured.scripts["ponder"].wakes, measured.scripts["ponder"].total) == (
        2,
        100,
        300,
    )
    assert list(measured.over_budget()) == ["combat/slow"]
    assert measured.worst_ticks()[0].startswith("Tick 40: 700 µs. combat/slow took 700")
