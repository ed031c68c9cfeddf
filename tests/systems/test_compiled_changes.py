"""Changes of terrain and reinforcements need no Python in their ticks, and Python's views still follow them."""

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, scenario, squad
from defilade.battle.entities import Hazard
from defilade.battle.runner import Runner
from defilade.ecs.schedule import UPDATE_ROSTER
from defilade.rl import ArrayEnv

SAPPER = {
    "speed": 1,
    "opens": ["door"],
    "weapons": {"bomb": {"fuse": 4, "damage": 60, "accuracy": 1}, "screen": {"smoke": 5, "accuracy": 1}},
}


@pytest.fixture
def requests(monkeypatch):
    made, meet = [], Runner._meet
    monkeypatch.setattr(Runner, "_meet", lambda runner, request: (made.append(request), meet(runner, request)))
    return made


def test_doors_blasts_smoke_and_scheduled_changes_make_no_request(requests):
    rows = "..+.#.....o.\n..#.........\n..#.........\n"
    blue = [squad("sapper", at) for at in ((0, 0), (5, 0), (5, 2))]
    changes = [{"tick": 3, "area": [4, 0, 1, 1], "to": "water"}]
    sim = battle(rows, units={"sapper": SAPPER}, blue=blue, changes=changes)
    codes, finder = sim.terrain.codes, dl.Pathfinder(sim.terrain)
    sim.order("blue-1", dl.move((3, 0)))
    sim.order("blue-2", dl.use("bomb", (9, 0)))
    sim.order("blue-3", dl.use("screen", (6, 2)))
    sim.run(ticks=3)
    assert codes[2, 6] >= 128 and len(sim.battle.entities(Hazard)) == 1
    sim.run(ticks=4)
    assert requests == [UPDATE_ROSTER] and not sim.terrain.smoke.any()  # to delete the spent grenade from the world
    assert str(sim.terrain).splitlines()[0] == "....~......."
    assert finder.find((0, 0), (11, 0)).cost == dl.Pathfinder(sim.terrain.copy()).find((0, 0), (11, 0)).cost


def test_a_battle_that_cannot_change_its_terrain_loads_no_code_for_that_until_it_does():
    sim = advance(battle(field(4, 1), blue=[squad("walker", (0, 0))]), 2)
    assert not sim.battle.state.model.edit_terrain
    sim.set_tile((2, 0), "wall")
    assert str(advance(sim, 1).terrain) == "..#."


def test_more_edits_than_there_is_room_for_are_all_made_and_none_closes_on_a_unit():
    sim = battle(field(80, 60), blue=[squad("walker", (0, 0, 80, 60), 900)])
    wanted = (np.indices((60, 80)).sum(axis=0) % 2 * 2 + 1).astype(np.uint8)  # no two cells in a row alike
    for tiles in (np.ones_like(wanted), wanted):
        sim.terrain.assign(tiles)
        tiles[tuple(sim.positions("blue").T[::-1])] = 0
        np.testing.assert_array_equal(sim.terrain.walkable, tiles == 0)
        np.testing.assert_array_equal(advance(sim, 1).terrain.tiles, tiles)


def test_a_maps_key_depends_on_its_tiles_alone():
    rng, sim, keys = np.random.default_rng(0), battle(field(4, 1), blue=[squad("walker", (0, 0))]), {"....": 0}
    for _ in range(60):
        sim.terrain.set((int(rng.integers(1, 3)), 0, int(rng.integers(1, 3)), 1), str(rng.choice(["open", "wall"])))
        assert keys.setdefault(str(sim.terrain), sim.terrain.version) == sim.terrain.version
    assert len(set(keys.values())) == len(keys) == 8


@pytest.mark.parametrize("behaviour", ["assault", "rush", "overwatch", "hold"])
def test_reinforcements_on_a_stock_tree_make_no_request_and_fight_as_if_python_had_brought_them(behaviour, requests):
    waves = [squad("rifleman", (0, 0, 2, 2), count, behaviour, arrives=3, goal=[9, 3]) for count in (1, 6)]
    made = scenario(field(14, 6), blue=waves, red=[squad("rifleman", (12, 0, 2, 6), 3)])
    sim, by_python = dl.Simulation(made, 4), dl.Simulation(made, 4)
    assert len(sim.battle.entities(dl.Unit)) == 3
    sim.run(ticks=3)
    assert not requests
    assert [unit.name for _, unit in sim.battle.entities(dl.Unit)][3:] == [f"blue-{n}" for n in range(1, 8)]
    by_python.battle.state.squads["root"] = -1
    by_python.run(ticks=3)
    assert requests
    assert sim.run(ticks=60) == by_python.run(ticks=60) and sim.state_hash() == by_python.state_hash()


@pytest.mark.parametrize("count", [1, 2, 7, 300])
def test_a_squad_starts_on_the_cells_of_its_area_with_the_lowest_draws(count):
    def mixed(key, value):  # SplitMix64
        bits = (key + (value + 1) * 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    made = scenario(field(20, 15), blue=[squad("walker", (0, 0, 20, 15), count)])
    for seed in range(5):
        key = mixed(mixed(mixed(seed, 0), 0), 0)
        cells = sorted(range(300), key=lambda cell: mixed(key, cell) % 2**53)[:count]
        assert (dl.Simulation(made, seed).positions("blue") @ [1, 20]).tolist() == cells


@pytest.mark.parametrize(
    "blue",
    [
        [{"unit": "man", "area": "symbol:A", "count": 3}],
        [{"unit": "man", "area": [0, 1, 30, 10], "count": 280}],
        [{"unit": "man", "area": [x, 1, 3, 1], "count": 2, "facing": 90} for x in (0, 1)],  # a draw often falls short
    ],
)
def test_a_compiled_restart_is_the_start_of_its_seed(blue):
    rows = "A.A.A" + "." * 24 + "A" + (r"\n" + "." * 30) * 11
    text = f"""
        map = {{ rows = "{rows}", legend = {{ A = "open" }} }}
        units.man.weapon = {{}}
        teams.blue.squads = [{{ unit = "man", area = [0, 1, 1, 1] }}]
        teams.red.squads = [{{ unit = "man", area = [0, 11, 30, 1], count = 2, behaviour = "rush" }}]
    """
    env = ArrayEnv(dl.parse_scenario(text, {"teams.blue.squads": blue}), teams=["blue"])
    for seed in range(8):
        env.reset(seed=seed)
        assert env.sim.battle.state.seed == seed and env._episode.stage.template is not None
        plain = dl.Simulation(env.sim.scenario, seed)
        for table in ("position", "identity"):
            assert env.sim.battle.state.in_use(table).tolist() == plain.battle.state.in_use(table).tolist()
