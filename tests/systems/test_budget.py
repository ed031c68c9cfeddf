"""Queries and plans share a budget of counted work, and wait their turns."""

import collections

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, bundled, field, squad
from defilade.replay import Recorder, why

DUMMY = {"dummy": {"speed": 0, "health": 1e6, "weapon": {"damage": 0.001}}}
WIDE = dl.Query(dl.reachable(8), -dl.walk_cost(), dl.openness())


def holders(budget, count=12, **keys):
    squads = {team: [squad("walker", (x, 0, 5, 30), count)] for team, x in (("blue", 0), ("red", 55))}
    sim = battle(field(60, 30), rules={"decision_budget": budget}, **squads, **keys)
    for team in squads:
        sim.order(team, dl.hold(WIDE, every=1))
    return sim


def queries_by_unit(sim, ticks):
    counts, state = collections.Counter(), sim.battle.state
    for _ in range(ticks):
        sim.step()
        counts.update(np.flatnonzero(state.in_use("chose_at") == sim.tick).tolist())
    return [counts[slot] for slot in range(state.slot_count)]


@pytest.mark.parametrize("budget", [200, 1000, 3000])
def test_every_unit_of_every_team_gets_an_equal_share(budget):
    counts = queries_by_unit(holders(budget), 200)
    assert 0 < max(counts) < 100
    assert max(counts[:12]) - min(counts[:12]) <= 1 >= max(counts[12:]) - min(counts[12:])
    assert 0.8 < sum(counts[:12]) / sum(counts[12:]) < 1.25


def test_the_work_done_follows_the_budget_and_a_large_one_holds_nobody_up():
    few, more, every = (sum(queries_by_unit(holders(budget), 100)) for budget in (200, 800, 10**9))
    assert 3 < more / few < 5
    assert every > 24 * 50


def test_what_the_caches_hold_changes_nothing():
    scenario = bundled("ambush", {"rules.decision_budget": 300})
    cold, warm = (advance(dl.Simulation(scenario, 3), 400) for _ in "ab")
    fresh = advance(dl.Simulation(bundled("ambush", {"rules.decision_budget": 300}), 3), 400)
    assert cold.state_hash() == warm.state_hash() == fresh.state_hash()
    assert fresh.battle.state.work.put_off > 1000


def test_neither_plans_nor_queries_starve_the_other():
    blue = [squad("rifleman", (10, 5, 3, 10), 8, "assault"), squad("walker", (0, 0, 3, 20), 8, name="thinkers")]
    sim = battle(
        field(40, 20), rules={"decision_budget": 40}, blue=blue, red=[squad("dummy", (20, 8, 2, 4), 4)], units=DUMMY
    )
    sim.order("thinkers", dl.hold(WIDE, every=1))
    counts = queries_by_unit(sim, 600)
    assert min(counts[8:16]) >= 1
    assert sim.battle.state.work.plans >= 8


def test_a_fork_waits_as_its_battle_does_and_why_says_so():
    sim = holders(200)
    recorder = Recorder(sim)
    for _ in range(5):
        recorder.step()
    assert advance(sim.fork(), 30).state_hash() == advance(holders(200), 35).state_hash()
    assert "Waiting its turn for a query" in str(why(recorder.replay, "blue-12", 5))
