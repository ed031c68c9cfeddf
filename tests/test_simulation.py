import gc
import itertools
import pickle
import sys
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import esper
import pytest

import defilade as dl
import defilade_scenarios
from battles import advance, battle, bundled, field, squad

SMALL = [name for name in defilade_scenarios.names() if name != "big_battle"]
COUNTER = """
    from dataclasses import dataclass, field
    import esper

    @dl.component
    @dataclass
    class Tally:
        step: int = 1
        seen: list[int] = field(default_factory=list)

    @dl.system("outcome")
    class Count(esper.Processor):
        ticks = 0

        def process(self, battle):
            self.ticks += 1
            esper.delete_entity(esper.create_entity(), immediate=True)
            for unit, tally in battle.each(Tally):
                tally.seen.append(tally.step * self.ticks + esper.create_entity())
"""


def counting(step=1, **keys):
    return battle(field(5, 1), COUNTER, blue=[squad("walker", (0, 0), components={"Tally": {"step": step}})], **keys)


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("tick", [0, 130])
def test_a_fork_goes_on_to_the_same_hash_and_leaves_its_parent_alone(name, tick):
    expected = dl.Simulation(bundled(name), 5).run()
    sim = advance(dl.Simulation(bundled(name), 5), tick)
    twin, other = sim.fork(), sim.fork()
    other.add_threat((5, 5), damage=9, radius=40)
    assert other.run().hash != expected.hash
    assert twin.run() == sim.run() == expected


def test_components_are_set_from_the_scenario_hashed_and_forked():
    assert counting(1).state_hash() != counting(2).state_hash()
    sim = advance(counting(100), 3)
    twin = advance(sim.fork(), 2)
    tally = sim.scenario.library.components["Tally"]
    assert sim.unit("blue-1").component(tally).seen == [103, 205, 307]
    assert twin.unit("blue-1").component(tally).seen == [103, 205, 307, 409, 511]
    assert advance(sim, 2).state_hash() == twin.state_hash()


def test_systems_run_in_their_phase_and_their_faults_are_placed():
    script = """
        @dl.system("combat")
        def second(battle):
            battle.team("blue").board["order"].append(battle.units[0].position)
            assert battle.tick < 2, "enough"

        @dl.system("navigation")
        def first(battle):
            battle.team("blue").board.setdefault("order", []).append(battle.units[0].position)
    """
    sim = battle(field(5, 1), script, blue=[squad("runner", (0, 0), 1, "move", goal=[4, 0])])
    assert advance(sim, 1).team("blue").board["order"] == [(0, 0), (1, 0)]
    with pytest.raises(dl.ScriptError, match=r"system second, tick 2, test_script.py line 6.*enough"):
        sim.step()


def test_a_fork_that_would_differ_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "drifting", module := types.ModuleType("drifting"))
    module.steps = itertools.count(1)
    script = """
        import drifting

        @dl.behaviour
        def drift(unit):
            yield dl.move((next(drifting.steps), 0))
            yield dl.wait()
    """
    sim = advance(battle(field(5, 1), script, blue=[squad("runner", (0, 0), 1, "drift")]), 5)
    for go_back in (sim.fork, lambda: sim.restore(3)):
        with pytest.raises(dl.DefiladeError, match="did not repeat itself"):
            go_back()


@pytest.mark.parametrize("name", ["ambush", "minefield"])
def test_restore_and_fork_keep_commands(name):
    sim, hashes = dl.Simulation(bundled(name), 2), {}
    for tick in range(1, 61):
        hashes[tick] = advance(sim, 1).state_hash()
        if tick == 10:
            sim.order_move("blue-1", (2, 10))
            sim.set_tile((9, 12, 1, 6), "wall")
        if tick == 40:
            sim.add_threat((8, 20), damage=2, ends=5)
    assert advance(sim.fork(), 30).state_hash() == advance(sim, 30).state_hash()
    for tick in (60, 30):
        sim.restore(tick)
        assert (sim.tick, sim.state_hash()) == (tick, hashes[tick])
    assert len(sim.commands) == 2
    with pytest.raises(dl.DefiladeError, match="from 0 to 30"):
        sim.restore(31)


def test_simulations_do_not_touch_each_other_or_the_callers_world():
    scenario, own_entity = bundled("minefield"), esper.create_entity("mine")
    alone = [advance(dl.Simulation(scenario, seed), 120).state_hash() for seed in range(3)]
    sims = [dl.Simulation(scenario, seed) for seed in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert [sim.state_hash() for sim in pool.map(advance, sims, [120] * 3)] == alone
    assert len(set(alone)) == 3
    assert esper.components_for_entity(own_entity) == ("mine",)
    esper.delete_entity(own_entity, immediate=True)


@pytest.mark.parametrize("name", ["ambush", "minefield", "overwatch"])
def test_a_dropped_simulation_is_freed_at_once(name):
    scenario = bundled(name)
    advance(dl.Simulation(scenario), 50).fork()
    gc.collect()
    gc.disable()
    try:
        worlds, sim = esper.list_worlds(), advance(dl.Simulation(scenario), 50)
        state = weakref.ref(sim.battle.state)
        del sim
        assert state() is None
        assert esper.list_worlds() == worlds
    finally:
        gc.enable()


def test_steps_go_on_after_the_result_is_fixed():
    sim = dl.Simulation(bundled("two_doors"))
    result = sim.run()
    assert advance(sim, 5).tick == result.ticks + 5
    assert sim.run() is result
    assert {team: len(sim.positions(team)) for team in result.teams} == {
        team: each["alive"] for team, each in result.teams.items()
    }


def test_a_pickled_scenario_fights_the_same_battle():
    scenario = bundled("minefield")
    assert dl.Simulation(pickle.loads(pickle.dumps(scenario))).run() == dl.Simulation(scenario).run()


def test_threats_that_come_and_go_reuse_their_rows():
    script = """
        @dl.system("threats")
        def flicker(battle):
            if battle.tick < 290:
                battle.add_threat((battle.tick % 5, 0), ends=3)
    """
    sim = advance(battle(field(5, 1), script, blue=[squad("walker", (0, 0))]), 300)
    assert sim.battle.state.threat_count < 8
    assert len(sim.battle.world.entities) == 1
    assert not sim.team("blue").layer("threat").any()


def test_looking_between_ticks_changes_nothing():
    script = """
        @dl.system("threats")
        def sting(battle):
            battle.hurt(battle.units[0], battle.team("blue").layer("friendly")[0, 0] / 100)
    """

    def look(sim):
        unit = sim.unit("blue-1")
        unit.layer("friendly")
        unit.explain(dl.FIRING_POSITION)
        unit.best(dl.Query(dl.reachable(3), dl.layer("exposure")))

    watched, alone = (
        battle(field(9, 1), script, blue=[squad("rifleman", (0, 0), 1, "move", goal=[8, 0])]) for _ in range(2)
    )
    assert watched.run(look) == alone.run()


def test_a_processor_added_through_esper_is_forked_and_never_silently_dropped():
    class Sting(esper.Processor):
        def process(self, battle):
            battle.hurt(battle.units[0], 1)

    sim = battle(field(2, 1), blue=[squad("walker", (0, 0))])
    with sim.world:
        esper.add_processor(Sting())
    assert advance(advance(sim, 3).fork(), 3).unit("blue-1").health == 95
    with pytest.raises(dl.DefiladeError, match="added through esper"):
        sim.restore(1)


def test_terrain_changed_directly_does_not_close_on_a_unit():
    sim = battle(field(3, 1), blue=[squad("runner", (0, 0), 1, "move", goal=[2, 0])])
    sim.terrain.set((0, 0), "wall")
    assert sim.run().reason == "done"
    assert (sim.unit("blue-1").position, str(sim.terrain)) == ((2, 0), "#..")


def test_units_on_a_blackboard_belong_to_the_fork():
    script = """
        @dl.system("outcome")
        def mark(battle):
            battle.team("blue").board.setdefault("marked", {unit: unit.team for unit in battle.units})
    """
    sim = advance(battle(field(9, 1), script, blue=[squad("runner", (0, 0), 1, "move", goal=[8, 0])]), 1)
    (marked,) = advance(sim.fork(), 3).team("blue").board["marked"]
    assert (marked.position, sim.unit("blue-1").position) == ((4, 0), (1, 0))
