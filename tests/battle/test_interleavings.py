"""However a battle is run, copied or looked at, it has the hashes of a straight run."""

import copy
import pickle
import random

import esper
import pytest

import defilade as dl
from battle.melee import (
    APART,
    COVER,
    Story,
    attempt,
    check_invariants,
    in_new_process,
    in_new_thread,
    random_deed,
    run_compiled,
    take,
    trials,
)
from battles import advance, field, scenario, squad


def stray(sim, rng, story):
    for _ in range(3):
        attempt(sim, random_deed(rng, sim, story.has_generators))
        advance(sim, rng.randrange(3))


def forked(sim, rng, story, done):
    twin = rng.choice([dl.Simulation.fork, copy.copy, copy.deepcopy])(sim)
    kept, other = rng.sample([sim, twin], 2)
    stray(other, rng, story)
    return kept


def pickled(sim, rng, story, done):
    return pickle.loads(pickle.dumps(sim))


def restored(sim, rng, story, done):
    snapshot = sim.snapshot()
    stray(sim, rng, story)
    sim = rng.choice([sim, story.start()])
    sim.restore(pickle.loads(pickle.dumps(snapshot)) if rng.random() < 0.3 else snapshot)
    return sim


def restored_to_a_tick(sim, rng, story, done):
    if done and isinstance(done[-1], int):
        tick = sim.tick
        stray(sim, rng, story)
        sim.restore(tick)
    return sim


def reset(sim, rng, story, done):
    sim.reset()
    for step in done:
        take(sim, step)
    return sim


def looked_at(sim, rng, story, done):
    for unit in rng.sample(sim.battle.units, min(2, len(sim.battle.units))):
        unit.best(dl.Query(dl.reachable(rng.randint(1, 9)), dl.openness()))
        unit.explain(rng.choice([COVER, APART]))
        unit.layer("friendly", without_self=True)
        assert None not in (unit.enemies, unit.team.events, unit.squad.board, unit.random, unit.component(dl.Health))
    sim.fork(known_to="blue").run(ticks=2)
    return sim


def grown(sim, rng, story, done):
    for count in ("slot", "event", "threat", "effect", "squad", "change", "plan", "term", "node", "field"):
        sim.battle.state.make_room(f"{count}_count", rng.randrange(40))
    return sim


@pytest.mark.parametrize("seed", trials(16))
def test_every_branch_ends_on_the_hash_of_a_straight_run(seed):
    story, rng = Story(seed), random.Random(seed)
    sim = story.start()
    for number, (step, expected) in enumerate(zip(story.steps, story.hashes, strict=True)):
        if rng.random() < 0.3:
            upset = rng.choice([forked, pickled, restored, restored_to_a_tick, reset, looked_at, grown])
            before, sim = sim.state_hash(), upset(sim, rng, story, story.steps[:number])
            assert sim.state_hash() == before, upset.__name__
        if rng.random() < 0.1:
            in_new_thread(take, sim, step)
        else:
            take(sim, step)
        assert sim.state_hash() == expected, step
        check_invariants(sim)
    assert (sim.result, sim.events) == (story.sim.result, story.sim.events)


class Bystander(esper.Processor):
    def process(self, battle):
        pass


def run_through_esper(sim, ticks):
    with sim.world:
        if esper.get_processor(Bystander) is None:
            esper.add_processor(Bystander())
    advance(sim, ticks)


def run_with_no_room(sim, ticks):
    """Every system that writes an event must then pause."""
    state = sim.battle.state
    for _ in range(ticks):
        state.resize(event_count=max(state.event_count, 1))
        sim.step()


def hashes_of_every_way(seed):
    story = Story(seed)
    for run in (run_compiled, run_through_esper, run_with_no_room):
        assert story.retell(run) == story.hashes, run.__name__
    return story.hashes[-1]


def test_all_ways_of_running_agree_with_bounds_checks_and_on_the_build_that_ships():
    checked = [hashes_of_every_way(seed) for seed in trials(8)]
    code = "from battle.test_interleavings import *; print(*map(hashes_of_every_way, trials(8)))"
    assert in_new_process(code, NUMBA_BOUNDSCHECK="0") == checked


@pytest.mark.parametrize("seed", trials(4))
def test_battles_that_share_a_scenario_may_differ_in_terrain(seed):
    story, rng = Story(seed), random.Random(seed)
    neighbour = story.start()

    def run_by_turns(sim, ticks):
        for _ in range(ticks):
            neighbour.terrain.set((rng.randrange(25), rng.randrange(15), 3, 3), rng.choice(["wall", "open", "cover"]))
            neighbour.step()
            sim.step()
            neighbour.step()

    assert story.retell(run_by_turns) == story.hashes


def test_an_order_between_ticks_goes_by_its_own_battles_map():
    """The nearer enemy is behind a wall only in the other battle."""
    red = [squad("walker", (7, 0)), squad("walker", (0, 0))]
    made = scenario(field(8, 1), units={"pike": {"weapon": {"range": 1}}}, blue=[squad("pike", (4, 0))], red=red)
    sim, other = dl.Simulation(made), dl.Simulation(made)
    other.terrain.set((6, 0), "wall")
    for _ in range(2):  # the first also prepares the order's query
        other.step()
        sim.order("blue-1", dl.attack(dl.TARGET))
    assert advance(sim, 9).unit("blue-1").position == (6, 0)
