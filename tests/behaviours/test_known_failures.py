"""Ways in which tactical AI is known to go wrong."""

import itertools

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, squad, trail

SEEDS = range(6)
HARMLESS = {"dummy": {"health": 1e6, "weapon": {"damage": 1, "accuracy": 0.01}}}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("behaviour", ["assault", "hold", "guard"])
def test_no_shuttling_between_two_equal_spots(behaviour, seed):
    rows = (
        "..............\n....o.........\n..............\n..............\n..............\n....o.........\n.............."
    )
    pacing = squad("dummy", (10, 2), 1, "patrol", params={"points": [[10, 2], [10, 4]], "pause": 1})
    units = {"dummy": {"health": 1e6}, "steady": {"health": 1e6, "weapon": {"range": 9}}}
    sim = battle(rows, units=units, blue=[squad("steady", (2, 3), 1, behaviour)], red=[pacing], seed=seed)
    advance(sim, 60)
    assert len(trail(sim, "blue-1", 600)) == 1
    assert sim.figures()["blue"]["shots"] > 100


@pytest.mark.parametrize("seed", SEEDS)
def test_two_units_never_take_one_cover_cell(seed):
    script = """
        ONLY_COVER = dl.Query(dl.cover_spots(dl.SELF, 9), dl.cover_from("east").required(), -dl.walk_cost())

        @dl.behaviour
        def dive(unit):
            unit.team.board[unit.name] = yield dl.take(ONLY_COVER)
    """
    sim = battle("#####\n....#\n#..o#\n....#", script, blue=[squad("walker", (0, 1, 2, 3), 3, "dive")], seed=seed)
    sim.run()
    assert sorted(sim.team("blue").board.values()) == [dl.Event.DONE, dl.Event.FAILED, dl.Event.FAILED]
    assert [2, 2] in sim.positions("blue").tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_no_idling_behind_friends_who_block_the_view(seed):
    rows = "\n".join(["........#........"] * 4 + ["................."] + ["........#........"] * 4)
    sim = battle(
        rows,
        units=HARMLESS,
        blue=[squad("rifleman", (0, 0, 4, 9), 10, "assault")],
        red=[squad("dummy", (14, 1))],
        seed=seed,
    )
    advance(sim, 400)
    before = sim.figures()["blue"]["shots"]
    assert advance(sim, 50).figures()["blue"]["shots"] - before == 10 * 10


@pytest.mark.parametrize("seed", SEEDS)
def test_no_idling_after_losing_sight(seed):
    rows = "\n".join(["." * 24] * 2 + ["." * 4 + "#" * 18 + ".."] * 3 + ["####" + "." * 20] * 2)
    runaway = squad("runner", (14, 0), 1, "move", goal=[4, 6])
    result = battle(
        rows, blue=[squad("rifleman", (0, 0, 3, 2), 4, "assault")], red=[runaway], seed=seed, max_ticks=500
    ).run()
    assert result.winner == "blue"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("behaviour", ["assault", "kite", "flank", "search", "overwatch", "focus_fire"])
def test_wary_armies_do_not_posture_for_ever(behaviour, seed):
    terrain = dl.generate_map("town", 60, 40, seed=seed, mirror="x")
    y, x = np.argwhere(terrain.walkable[20:])[0] + (20, 0)
    blue = squad("rifleman", (0, 0, 12, 40), 15, behaviour, goal=[59 - int(x), int(y)])
    red = squad("rifleman", (48, 0, 12, 40), 15, behaviour, goal=[int(x), int(y)])
    assert (
        battle(str(terrain), blue=[blue], red=[red], heat_weight=50, seed=seed, max_ticks=4000).run().reason
        == "elimination"
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("behaviour", ["assault", "kite", "flank", "search", "overwatch"])
def test_attackers_keep_out_of_a_known_hazard(behaviour, seed):
    fire = {"at": [24, 10], "strength": 6, "radius": 4, "damage": 10}
    blue = squad("rifleman", (0, 7, 4, 7), 8, behaviour, goal=[34, 10])
    units = {"target": {"health": 1500}}
    result = battle(
        field(40, 21), units=units, blue=[blue], red=[squad("target", (31, 10))], threats=[fire], seed=seed
    ).run()
    assert result.winner == "blue"
    assert result.teams["blue"]["damage_taken"] < 25


@pytest.mark.parametrize("seed", SEEDS)
def test_no_fleeing_into_a_dead_end(seed):
    rows = "\n".join(["#" * 24, "." * 20 + "####", *["#" * 11 + "." + "#" * 12] * 6, *["." * 24] * 24])
    units = {"brute": {"speed": 0.2, "weapon": {"range": 1.5, "damage": 100}}}
    sim = battle(
        rows,
        units=units,
        blue=[squad("walker", (11, 1), 1, "retreat")],
        red=[squad("brute", (4, 1), 1, "assault")],
        seed=seed,
    )
    cells = trail(sim, "blue-1", 120)
    assert max(x for x, y in cells if y == 1) == 11
    assert cells[-1][1] > 12  # well out in the open, which begins at 8
    assert sim.unit("blue-1").health == 100


@pytest.mark.parametrize("behaviour", dl.stock.__all__)
def test_an_unseen_enemy_changes_nothing(behaviour):
    def blue_moves(hiding_place):
        rows = "\n".join(["." * 20 + "#....."] * 15)
        blue = squad("rifleman", (0, 4, 3, 7), 6, behaviour, goal=[17, 7])
        sim = battle(rows, units=HARMLESS, blue=[blue], red=[squad("dummy", (14, 2)), squad("rifleman", hiding_place)])
        return [advance(sim, 1).positions("blue").tolist() for _ in range(200)]

    for one, other in itertools.pairwise(map(blue_moves, [(21, 0), (21, 7), (25, 14)])):
        assert one == other


def test_no_pacing_for_ever_between_two_guarded_doors():
    rows = "\n".join("." * 20 + ("." if y in (2, 57) else "#") + "." * 9 for y in range(60))
    walker = squad("walker", (0, 30), 1, "move", goal=[29, 30])
    sim = battle(rows, blue=[walker], red=[squad("post", (19, 1)), squad("post", (19, 58))], heat_weight=20)
    assert advance(sim, 2000).unit("blue-1").position == (29, 30)
