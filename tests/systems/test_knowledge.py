import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, bundled, field, squad
from defilade.ecs.model import heat_of
from oracles import armed_heat, curved_heat


def test_a_teams_heat_is_its_hazards_and_the_enemies_that_it_knows_of():
    rows = "\n".join(["." * 12 + "#" + "." * 7] * 9)
    threat = {"at": [3, 7], "strength": 6, "radius": 4}
    sim = advance(
        battle(
            rows, blue=[squad("walker", (1, 1))], red=[squad("post", (9, 2)), squad("post", (14, 2))], threats=[threat]
        ),
        1,
    )
    hazard = curved_heat(sim.terrain.walkable, (3, 7), 6, 6 / 32, 8)
    seen = curved_heat(sim.terrain.walkable, (9, 2), 3, 3 / 64, 8)
    np.testing.assert_allclose(sim.team("blue").layer("threat"), hazard + seen, atol=1e-6)
    np.testing.assert_allclose(sim.team("red").layer("threat"), hazard, atol=1e-6)


def test_heat_kept_up_tick_by_tick_equals_a_rebuild():
    sim = dl.Simulation(bundled("ambush", {"threats": []}), 3)
    checked, heats = 0, {}
    while sim.result is None:
        sim.step()
        expected = np.zeros(sim.terrain.shape)
        if sim.tick % 20 == 1:
            for enemy in sim.team("blue").enemies:
                strength, radius = heat_of(enemy.type, enemy.type.weapon)
                reach = enemy.type.weapon.range**2
                shape = enemy.position, strength, strength / (8 * radius), 8, reach, 2.0**-24
                if (key := (sim.terrain.walkable.tobytes(), *shape)) not in heats:
                    heats[key] = armed_heat(sim.terrain, *shape)
                expected += heats[key] * (4 - enemy.age * 4 // 121) / 4
            heard = any(enemy.age == 0 and not enemy.visible for enemy in sim.team("blue").enemies)
            if not heard:  # a shot is heard after the heat is made
                np.testing.assert_allclose(sim.team("blue").layer("threat"), expected, atol=1e-5)
                checked += expected.any()
    assert checked > 5


def test_a_last_known_position_fades_and_is_forgotten():
    rows = "..........\n.########.\n.########.\n.########."
    sim = battle(
        rows,
        blue=[squad("walker", (0, 0))],
        red=[squad("rifleman", (9, 0), 1, "move", goal=[9, 3])],
        rules={"memory": 40},
    )
    peaks = [advance(sim, 1).team("blue").layer("threat").max() for _ in range(30)]
    (enemy,) = sim.team("blue").enemies
    assert (enemy.position, enemy.visible) == ((9, 0), False)
    assert peaks == sorted(peaks, reverse=True)
    assert 0 < peaks[-1] < peaks[0]
    lost = sim.team("blue").layer("lost")
    assert lost.sum() == pytest.approx(1)
    assert lost[3, 9] > 0
    assert not (lost * sim.team("blue").layer("visible")).any()
    assert advance(sim, 20).team("blue").enemies == []
    assert not sim.team("blue").layer("threat").any()


def test_fog_is_the_union_of_the_teams_views():
    sim = advance(dl.Simulation(bundled("ambush"), 1), 100)
    sight, units = dl.Sight(sim.terrain), sim.team("red").units
    views = [sight.field_of_view(unit.position, unit.type.sight) for unit in units]
    sim.step()
    np.testing.assert_array_equal(sim.team("red").layer("visible"), np.any(views, axis=0))


def test_a_shot_from_out_of_sight_gives_the_shooter_away():
    units = {"sniper": {"sight": 20, "weapon": {"range": 20, "damage": 1}}}
    sim = battle(field(20, 1), units=units, blue=[squad("walker", (0, 0))], red=[squad("sniper", (19, 0))])
    assert sim.team("blue").enemies == []
    (enemy,) = advance(sim, 1).team("blue").enemies
    assert (enemy.position, enemy.visible) == ((19, 0), False)


def test_exposure_follows_lines_of_fire_where_heat_bends_round_corners():
    rows = ".......\n...#...\n...#...\n...#..."
    team = advance(battle(rows, blue=[squad("walker", (0, 0))], red=[squad("post", (2, 2))]), 1).team("blue")
    assert team.layer("threat")[2, 4] > 0
    assert team.layer("exposure")[2, 4] == 0
    assert team.layer("exposure")[2, 0] == 1


def test_friendly_influence_front_and_a_units_own_share():
    sim = advance(
        battle(field(15, 5), blue=[squad("post", (2, 2)), squad("post", (2, 4))], red=[squad("post", (10, 2))]), 1
    )
    others = dl.HeatMap(sim.terrain).rebuild([(2, 4)], 3, radius=8)
    unit = sim.unit("blue-1")
    np.testing.assert_allclose(unit.layer("friendly", without_self=True), others, atol=1e-6)
    assert unit.layer("friendly")[2, 2] > others[2, 2] + 2
    assert unit.layer("front")[2].argmax() in (6, 7)
    query = dl.Query(dl.points([(3, 2)]), dl.layer("friendly", without_self=True))
    assert unit.explain(query).candidates[0].score == pytest.approx(others[2, 3], abs=1e-5)
    with pytest.raises(dl.DefiladeError, match="did you mean 'exposure'"):
        unit.layer("exposur")


@pytest.mark.parametrize("seed", range(3))
def test_a_query_far_from_other_queries_reads_the_friendly_influence_of_now(seed):
    """The layer is brought up to date only round those who ask."""
    terrain = dl.generate_map("scatter", 300, 90, seed=seed)
    rows, goal = str(terrain), np.argwhere(terrain.walkable)[-1, ::-1].tolist()
    loud = {"loud": {"speed": 1, "heat": {"strength": 3, "radius": 25}}}
    sim = battle(rows, units=loud, blue=[squad("loud", (0, 0, 200, 90), 30, "move", goal=goal)], seed=seed)
    query = dl.Query(dl.ring(dl.SELF, 0, 12), dl.layer("friendly"))
    for number in range(1, 31, 3):
        advance(sim, 7)
        expected = dl.HeatMap(sim.terrain).rebuild(sim.positions("blue"), 3, radius=25)
        for each in sim.unit(f"blue-{number}").explain(query).candidates:
            if each.score is None:
                assert list(each.point) in sim.positions("blue").tolist()
            else:
                assert each.score == pytest.approx(expected[each.point[::-1]], abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_on_a_large_map_each_units_condition_is_about_its_own_nearest_enemy(seed):
    """Units that think in one tick borrow each other's enemy where the answer cannot differ."""

    @dl.behaviour
    def wary(unit):
        near = dl.tree.when(dl.distance_to(dl.TARGET) < 40, dl.move((0, 0)))
        return dl.tree.priority(near, dl.wait(1000))

    units = {"scout": {"sight": 100, "speed": 1}, "dummy": {"speed": 0}}
    blue, red = [squad("scout", (20, 20, 230, 230), 25, "wary")], [squad("dummy", (20, 20, 230, 230), 8)]
    sim = battle(field(256, 256), units=units, blue=blue, red=red, using=[wary], seed=seed)
    before = sim.positions("blue")
    nearest = np.linalg.norm(before[:, None] - sim.positions("red"), axis=2).min(axis=1)
    has_moved = (advance(sim, 3).positions("blue") != before).any(axis=1)
    assert has_moved.any() and has_moved.tolist() == (nearest < 40).tolist()


def test_friendly_influence_is_of_a_team_and_its_allies_and_a_neutral_has_its_own():
    sides = {"blue": ("blue", "green"), "green": ("blue", "green"), "red": ("red",), "white": ("white",)}
    keys = {"green": {"allies": ["blue"]}, "white": {"neutral": True}}
    teams = {name: {"squads": [squad("post", (0, 0, 15, 5), 3)], **keys.get(name, {})} for name in sides}
    sim = advance(battle(field(15, 5), **teams), 1)
    for name, side in sides.items():
        expected = dl.HeatMap(sim.terrain).rebuild(np.concatenate([sim.positions(each) for each in side]), 3, radius=8)
        np.testing.assert_allclose(sim.team(name).layer("friendly"), expected, atol=1e-5)
