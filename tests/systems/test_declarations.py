"""Each system says which arrays of the state it reads and writes."""

import ast
import inspect

import pytest

import defilade as dl
from battles import bundled
from defilade.battle.runner import Runner
from defilade.compiled import helper
from defilade.ecs.schedule import PHASES
from defilade.ecs.state import State
from defilade.orders.registry import order_helpers
from defilade.systems.loop import SCHEDULE, advance
from defilade.systems.passing import make_way
from defilade.systems.placing import reinforce
from defilade.systems.terrain import edit_terrain
from defilade.tactics.terms import MEASURES

ORDERS_AND_TERMS = [*(each for each, _ in order_helpers()), *(helper(each.kernel) for each in MEASURES.values())]
BY_ADDRESS = {"terrain": [edit_terrain], "roster": [reinforce], "movement": [make_way], "decisions": ORDERS_AND_TERMS}


def arrays_named_by(function, seen):
    """By the helper, or by any that it calls."""
    if function in seen:
        return set()
    seen.add(function)
    nodes = list(ast.walk(ast.parse(inspect.getsource(function.py_func).lstrip())))
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "state"}
    called = (function.py_func.__globals__.get(node.id) for node in nodes if isinstance(node, ast.Name))
    return (names & State.owned.keys()).union(
        *(arrays_named_by(each, seen) for each in called if hasattr(each, "py_func"))
    )


def test_the_schedule_is_the_phases():
    assert tuple(system.phase for system in SCHEDULE) == PHASES


@pytest.mark.parametrize("system", SCHEDULE, ids=PHASES)
def test_a_system_names_just_the_arrays_that_its_code_does(system):
    named = set().union(*(arrays_named_by(each, set()) for each in (system.run, *BY_ADDRESS.get(system.phase, ()))))
    assert sorted([*system.reads.split(), *system.writes.split()]) == sorted(named)


@pytest.mark.parametrize("name", ["ambush", "capture", "overwatch"])
def test_a_system_changes_only_what_it_says_that_it_writes(name):
    sim = dl.Simulation(bundled(name))
    state, runner = sim.battle.state, Runner(sim.battle)
    state.make_room("event_count", 1000)
    for tick in range(400):
        if tick % 4:
            sim.step()
            continue
        runner.run_to(-1)
        for phase, system in enumerate(SCHEDULE):
            twin = state.copy().attached()
            advance(twin, 0, phase)
            changed = {
                array for array in State.owned if getattr(twin, array).tobytes() != getattr(state, array).tobytes()
            }
            assert changed <= set(system.writes.split()), system.phase
            runner.run_to(phase)
        runner.run_to(len(PHASES))
