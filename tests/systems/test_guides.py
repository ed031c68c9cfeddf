"""Large squads on maps too large for shared fields."""

import pickle

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, one_to_a_cell, squad
from defilade.replay import Recorder, load_replay, record, verify, why

SIDE = 300


def march(kind, seed, count=40, **keys):
    terrain = dl.generate_map(kind, SIDE, SIDE, seed=seed)
    open_cells = np.argwhere(terrain.walkable)[:, ::-1]
    goal = open_cells[open_cells.sum(axis=1).argmax()].tolist()
    squads = [squad("runner", (0, 0, 60, 60), count, "move", goal=goal)]
    return battle(str(terrain), blue=squads, max_ticks=30_000, seed=seed, **keys), goal


@pytest.mark.parametrize("kind", ["town", "caves", "scatter"])
@pytest.mark.parametrize("seed", range(2))
def test_all_arrive_little_later_than_the_shortest_way_allows(kind, seed):
    sim, goal = march(kind, seed)
    distances = dl.Pathfinder(sim.terrain).distance_field([goal])
    longest = max(distances[y, x] for x, y in sim.positions("blue"))
    result = sim.run()
    assert result.reason == "done"
    assert result.ticks < 1.15 * longest + 80  # those at the back of a file wait their turn
    assert sim.battle.state.work.guides and not sim.battle.state.work.fields
    one_to_a_cell(sim)


def test_a_crowd_searches_far_fewer_cells_at_the_start_than_its_units_would_alone():
    crowd, few = (advance(march("caves", 3, count, rules={"path_budget": 10**8})[0], 1) for count in (300, 30))
    assert crowd.battle.state.work.expanded / 300 < few.battle.state.work.expanded / 30 / 4


@pytest.mark.parametrize("starts", [0, 60])
def test_it_goes_round_a_hazard(starts):
    hazard = {"at": [150, 150], "strength": 8, "radius": 20, "damage": 6, "starts": starts}
    squads = [squad("runner", (0, 145, 10, 10), 40, "move", goal=[290, 150])]
    careful, blind = (
        battle(field(SIDE, SIDE), blue=squads, heat_weight=weight, threats=[hazard]).run().teams["blue"]
        for weight in (4, 0)
    )
    assert blind["damage_taken"] > 20 * 40
    assert careful["damage_taken"] < 1 * 40


def test_it_finds_another_way_when_its_way_is_walled_up():
    sim = battle(field(SIDE, SIDE), blue=[squad("runner", (0, 20, 10, 10), 40, "move", goal=[290, 25])])
    advance(sim, 50).set_tile((150, 0, 1, 200), "wall")
    assert sim.run().reason == "done"
    assert np.abs(sim.positions("blue") - (290, 25)).max() < 10


def test_armies_that_seek_each_other_meet():
    armies = {
        team: [squad("rifleman", (x, 140, 20, 20), 40, "assault", goal=[290 - x, 150])]
        for team, x in (("blue", 0), ("red", 280))
    }
    teams = battle(field(SIDE, SIDE), **armies, max_ticks=1500).run().teams
    assert teams["blue"]["lost"] + teams["red"]["lost"] > 40


def test_copies_and_replays_go_the_same_way(tmp_path):
    sim, _ = march("town", 5)
    with record(sim, tmp_path / "march.replay") as recorder:
        for _ in range(70):
            recorder.step()
    snapshot, copies = sim.snapshot(), [sim.fork(), pickle.loads(pickle.dumps(sim))]
    copies.append(dl.Simulation.resume(tmp_path / "march.replay", 70))
    assert sim.fork(known_to="blue").run().reason == "done"
    end = sim.run().hash
    sim.restore(snapshot)
    assert {each.run().hash for each in (sim, *copies)} == {end}
    assert verify(load_replay(tmp_path / "march.replay")) is None


def test_why_tells_a_leg_from_the_whole_way():
    sim, goal = march("town", 5)
    recorder = Recorder(sim)
    for _ in range(30):
        recorder.step()
    firsts = [why(recorder.replay, f"blue-{number}", 30).sections["Path"][0] for number in range(1, 11)]
    assert sum(f", on its way to {tuple(goal)}, planned" in line for line in firsts) > 5
