"""Rules that the engine once got wrong, each with the right value."""

from pathlib import Path

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, scenario, squad
from defilade.replay import Recorder, why
from defilade.rl import CHANNELS, ArrayEnv, Rewards
from oracles import line_is_clear

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize("neighbours", [4, 8])
@pytest.mark.parametrize("case", ["river", "sandbags"])
def test_a_careful_scout_keeps_out_of_range_of_a_gun_across_an_obstacle(case, neighbours):
    sim = dl.Simulation(dl.load_scenario(CASES / f"{case}.toml", {"rules.neighbours": neighbours}))
    assert sim.run().teams["red"]["shots"] == 0
    assert sim.unit("blue-1").position == (34, 11)


@pytest.mark.parametrize("neighbours", [4, 8])
@pytest.mark.parametrize("is_turret", [False, True])
def test_every_cell_that_can_be_shot_at_is_warm(neighbours, is_turret):
    rng = np.random.default_rng(neighbours)
    for _ in range(8):
        tiles = rng.choice(list(".#~o"), (15, 15), p=[0.6, 0.1, 0.15, 0.15])
        tiles[7, 7:9] = "."
        weapon = {"range": float(rng.choice([1.5, 4, 9.5])), "damage": 0.1}
        gun = {"threats": [{"at": [7, 7], "weapon": weapon}]} if is_turret else {"red": [squad("gun", (7, 7))]}
        rows, units = "\n".join(map("".join, tiles)), {"gun": {"weapon": weapon}}
        sim = battle(rows, units=units, blue=[squad("walker", (8, 7))], rules={"neighbours": neighbours}, **gun)
        heat = advance(sim, 1).team("blue").layer("threat")
        for y, x in np.argwhere(tiles == ".").tolist():
            if np.hypot(x - 7, y - 7) <= weapon["range"] and line_is_clear(tiles != "#", (7, 7), (x, y)):
                assert heat[y, x] > 0


def test_fire_and_melee_spread_on_foot():
    units, blue = {"sword": {"weapon": {"range": 1.5}}}, [squad("walker", (0, 0))]
    for source in ({"red": [squad("sword", (2, 2))]}, {"threats": [{"at": [2, 2], "damage": 5}]}):
        heat = advance(battle(".....\n~~~~~\n.....", units=units, blue=blue, **source), 1).team("blue").layer("threat")
        assert heat[2].all()
        assert not heat[:2].any()


def test_no_blow_passes_through_a_diagonal_wall():
    sim = dl.Simulation(dl.load_scenario(CASES / "diagonal.toml"))
    assert (sim.run().reason, sim.result.teams["blue"]["shots"], sim.team("blue").enemies) == ("time", 0, [])


@pytest.mark.parametrize(("speed", "ticks"), [(0.25, 3), (0.1, 1), (0.3, 4)])
def test_a_halt_keeps_the_progress_of_a_step_and_adds_none(speed, ticks):
    script = f"""
        @dl.behaviour
        def stutter(unit):
            while True:
                yield dl.move((59, 0), ticks={ticks})
                yield dl.wait(5)
    """
    sim = battle(field(60, 1), script, {"slow": {"speed": speed}}, blue=[squad("slow", (0, 0), 1, "stutter")])
    assert advance(sim, 40 * (ticks + 5)).unit("blue-1").position == (round(40 * ticks * speed), 0)


def test_views_of_one_thing_are_equal():
    sim = battle(
        field(4, 1), blue=[squad("walker", (0, 0, 2, 1), 2), squad("walker", (2, 0))], red=[squad("post", (3, 0))]
    )
    units = sim.battle.units
    assert len({unit.squad for unit in units}) == 3
    assert len({unit.team for unit in units}) == 2
    assert units[0].squad == units[1].squad != units[2].squad
    assert units[0].team == sim.team("blue") != sim.fork().team("blue")


@pytest.mark.parametrize("behaviour", ["stand", "nap"])
def test_why_gives_no_ending_to_an_order_that_a_command_cut_short(behaviour):
    script = "@dl.behaviour\ndef nap(unit):\n    while True:\n        yield dl.move((8, 0), ticks=2)"
    sim = battle(field(9, 1), script, blue=[squad("walker", (0, 0), 1, behaviour)])
    recorder = advance(Recorder(sim), 4)
    sim.order_move("blue-1", (3, 0))
    account = why(advance(recorder, 2).replay, "blue-1", 6)
    assert account.sections["Doing"] == ["move, since tick 5", "Order: move to (3, 0), given at tick 5"]


def test_order_move_takes_a_unit():
    sim = battle(field(9, 1), blue=[squad("runner", (0, 0))])
    sim.order_move(sim.unit("blue-1"), (3, 0))
    assert (sim.run().reason, sim.unit("blue-1").position) == ("done", (3, 0))


def test_healing_the_dead_is_refused():
    sim = battle(field(3, 1), blue=[squad("walker", (0, 0, 3, 1), 2)])
    sim.battle.hurt(unit := sim.unit("blue-1"), 1000)
    with pytest.raises(dl.DefiladeError, match=r"blue-1 is dead.*revive"):
        advance(sim, 1).battle.heal(unit, 10)


def test_an_outcome_prints_as_its_name():
    both = dl.Event.HURT | dl.Event.TIMEOUT
    assert (str(dl.Event.DONE), f"{both}", f"{dl.Event.DONE:>6}", f"{dl.Event.HURT:d}") == (
        "DONE",
        "TIMEOUT|HURT",
        "  DONE",
        "8",
    )


@pytest.mark.parametrize("threat", [{}, {"weapon": {}}, {"fuse": 9, "damage": 5}])
def test_an_agent_feels_a_known_threat_at_reset(threat):
    env = ArrayEnv(scenario(field(9, 9), blue=[squad("walker", (4, 4))], threats=[{"at": [5, 4], **threat}]))
    at_reset = env.reset(1).observations[..., CHANNELS.index("heat")]
    assert at_reset[0, 6, 6] > 0
    np.testing.assert_array_equal(at_reset, env.step([0]).observations[..., CHANNELS.index("heat")])


def test_a_kill_by_splash_is_rewarded():
    units = {"mortar": {"weapon": {"damage": 60, "accuracy": 1, "splash": 2}}, "weak": {"health": 50}}
    sides = {"blue": [squad("mortar", (0, 0))], "red": [squad("walker", (4, 0)), squad("weak", (5, 0, 2, 1), 2)]}
    env = ArrayEnv(
        scenario(field(9, 1), units=units, **sides), teams=["blue"], rewards=Rewards(damage_dealt=1, kill=1000)
    )
    env.reset(1)
    assert env.step([9]).rewards.tolist() == [2 * 1000 + 60 + 2 * 50]


def test_a_changed_cell_costs_the_same_work_on_any_map():
    def work(side):
        blue, red = [squad("walker", (0, 0), 1, "move", goal=[side - 1, 0])], [squad("post", (5, 8))]
        sim = advance(battle(field(side, side), blue=blue, red=red, threats=[{"at": [30, 30], "damage": 1}]), 2)
        work = sim.battle.state.work
        counts = lambda: np.array([work.searches, work.views.cache.misses, work.spread.cache.misses])  # noqa: E731
        before = counts()
        sim.set_tile((50, 60), "wall")
        return (advance(sim, 1), counts() - before)[1].tolist()

    assert work(64) == work(512) == [0, 0, 0]


def test_routes_follow_the_changes_that_matter_to_them():
    rows = "\n".join(["....+...."] + ["....#...."] * 7 + ["........."])
    sim = advance(battle(rows, blue=[squad("runner", (0, 0), 1, "move", goal=[8, 0])]), 1)
    sim.set_tile((4, 0), "open")
    assert sim.fork().run().ticks <= 11
    advance(sim, 1).set_tile((4, 0), "wall")
    assert (sim.run().reason, sim.unit("blue-1").position) == ("done", (8, 0))
    assert sim.tick > 18
