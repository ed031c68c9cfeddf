import math

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, squad, trail
from oracles import least_costs

ROWS = """
....................
......#.............
......#.....o.......
..,,..#.............
..,,........o.......
....................
######..............
....................
"""


@pytest.fixture(scope="module")
def sim():
    blue = [squad("rifleman", (9, 3)), squad("walker", (9, 5))]
    units = {"slow": {"speed": 0.125, "health": 1e6, "weapon": {"damage": 0}, "heat": {"strength": 3, "radius": 8}}}
    return advance(
        battle(ROWS, units=units, blue=blue, red=[squad("slow", (16, 3))], threats=[{"at": [3, 0], "damage": 1}]), 2
    )


def measured(sim, term, candidates=None):
    explanation = sim.unit("blue-1").explain(dl.Query(candidates or dl.ring(dl.SELF, 0, 30), term))
    return {each.point: each.terms[0][1] for each in explanation.candidates if each.terms}


def test_candidates(sim):
    def listed(candidates):
        return {each.point for each in sim.unit("blue-1").explain(dl.Query(candidates)).candidates}

    ground = sim.team("blue").layer("terrain")
    walk = least_costs(sim.terrain.walkable, ground, 8, [(9, 3)])[0]
    assert listed(dl.reachable(7)) == {(x, y) for y, x in np.argwhere(walk <= 7).tolist()}
    assert listed(dl.ring(dl.TARGET, 1, 1)) == {(15, 3), (17, 3), (16, 2), (16, 4)}
    assert listed(dl.arc(dl.TARGET, 1, 1.5, towards=dl.SELF, degrees=90)) == {(15, 2), (15, 3), (15, 4)}
    assert listed(dl.cover_spots((11, 0), 1.5)) == {(11, 1), (12, 1)}
    assert listed(dl.points([(0, 0), (6, 1)])) == {(0, 0), (6, 1)}


def test_each_measure_against_a_plain_reference(sim):
    team, walkable = sim.team("blue"), sim.terrain.walkable
    ground, view = team.layer("terrain"), dl.Sight(sim.terrain).field_of_view((16, 3))
    walk, enemy_walk = least_costs(walkable, ground, 8, [(9, 3), (16, 3)])
    travel = least_costs(walkable, ground + 4 * team.layer("threat"), 8, [(9, 3)])[0]
    references = {
        dl.distance_to(): lambda x, y: math.dist((x, y), (16, 3)),
        dl.range_to((0, 0)): lambda x, y: math.hypot(x, y) / 8,
        dl.sight_of(): lambda x, y: view[y, x] and math.dist((x, y), (16, 3)) <= 12,
        dl.line_of_fire(): lambda x, y: view[y, x] and math.dist((x, y), (16, 3)) <= 8,
        dl.flank_angle(front=dl.SELF): lambda x, y: abs(math.degrees(math.atan2(y - 3, 16 - x))),
        dl.cover_from("east"): lambda x, y: (x, y) in [(11, 2), (11, 4)],
        dl.spacing(4): lambda x, y: min(math.dist((x, y), (9, 5)), 4),
        dl.walk_cost(): lambda x, y: walk[y, x],
        dl.travel_cost(): lambda x, y: travel[y, x],
        dl.enemy_distance(9): lambda x, y: min(enemy_walk[y, x], 9),
        dl.head_start(): lambda x, y: enemy_walk[y, x] / 0.125 - walk[y, x] / 0.25,
        **{
            dl.layer(name): lambda x, y, name=name: team.layer(name)[y, x]
            for name in ("threat", "danger", "terrain", "exposure", "cover")
        },
    }
    for term, reference in references.items():
        values = measured(sim, term)
        assert len(values) == walkable.sum() - 2
        assert values == pytest.approx({point: float(reference(*point)) for point in values}, abs=0.02), term.name
    openness = measured(sim, dl.openness())
    assert openness[0, 7] < 0.15 < 0.7 < openness[15, 4]


def test_curves_and_weights(sim):
    def scores(term):
        row = dl.points([(x, 0) for x in range(5)])
        explanation = sim.unit("blue-1").explain(dl.Query(row, term))
        return [each.score for each in sorted(explanation.candidates, key=lambda each: each.point)]

    along = dl.distance_to((0, 0))
    assert scores(-2 * along) == [0, -2, -4, -6, -8]
    assert scores(along.rising(1, 3)) == [0, 0, 0.5, 1, 1]
    assert scores(4 * along.falling(0, 4, power=2)) == [4, 2.25, 1, 0.25, 0]
    assert scores(along.near(1, 2)) == [0.5, 1, 0.5, 0, 0]
    assert scores(along.between(1, 2)) == [None, 0, 0, None, None]


def test_fallbacks_none_found_and_the_explanation(sim):
    unit = sim.unit("blue-1")
    impossible = (dl.points([(0, 0), (6, 1), (9, 5)]), dl.distance_to().at_most(1))
    assert unit.best(dl.Query(*impossible)) is None
    query = dl.Query(
        *impossible,
        name="close",
        otherwise=dl.Query(dl.reachable(3), 2 * dl.cover_from(), -0.1 * dl.distance_to((0, 0)), name="cover"),
    )
    explanation = unit.explain(query)
    assert unit.best(query) == explanation.chosen == (11, 2)
    assert [each.rejected_by for each in explanation.earlier.candidates] == [
        "distance_to(target) <= 1",
        "no way there",
        "a claim or an enemy there",
    ]
    assert "(11, 2) scores 0.88: cover_from(target) +2.00, distance_to((0, 0)) -1.12" in str(explanation)


@pytest.mark.parametrize(("margin", "moves"), [(0.5, False), (0.1, True)])
def test_a_unit_keeps_its_choice_unless_another_is_clearly_better(margin, moves):
    sim = battle(field(4, 1), blue=[squad("walker", (0, 0))])
    sim.order("blue-1", dl.take(dl.Query(dl.points([(0, 0)]))))
    query = dl.Query(dl.points([(0, 0), (3, 0)]), 0.1 * dl.distance_to((0, 0)), margin=margin)
    explanation = advance(sim, 3).unit("blue-1").explain(query)
    assert explanation.kept_by_margin == ("margin" in str(explanation)) == (not moves)
    sim.order("blue-1", dl.hold(query, every=1))
    assert (trail(sim, "blue-1", 30)[-1] == (3, 0)) == moves


def test_a_cell_that_a_unit_only_rests_in_gets_no_margin():
    sim = advance(battle(field(4, 1), blue=[squad("walker", (0, 0))]), 3)
    query = dl.Query(dl.reachable(3), 0.1 * dl.distance_to((0, 0)))
    assert sim.unit("blue-1").best(query) == (3, 0)
    sim.order("blue-1", dl.take(dl.Query(dl.points([(0, 0)]))))
    advance(sim, 2).order("blue-1", dl.move((1, 0)))
    assert advance(sim, 9).unit("blue-1").best(query) == (3, 0)


def test_no_query_chooses_the_cell_of_a_friend_that_is_stuck_on_its_way():
    sim = battle(field(9, 2), blue=[squad("post", (4, 0)), squad("walker", (4, 1))])
    sim.order("blue-1", dl.take(dl.Query(dl.points([(8, 0)]))))
    (found,) = advance(sim, 50).unit("blue-2").explain(dl.Query(dl.points([(4, 0)]))).candidates
    assert found.rejected_by == "a friend there"


def test_a_wall_is_in_sight_if_any_part_of_it_is():
    sim = battle("#########\n.........\n.........", blue=[squad("walker", (0, 1))])
    sight, found = dl.Sight(sim.terrain), measured(sim, dl.sight_of((7, 0)))
    assert found == {cell: sight.field_of_view(cell, 12)[0, 7] for cell in found} and found[0, 1]


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        (2 * dl.distance_to((0, 0)) <= 4, [0, 1, 2]),
        (-dl.distance_to((0, 0)) > -2, [0, 1]),
        (dl.constant(3) > 2, [0, 1, 2, 3]),
    ],
)
def test_a_filter_tests_the_weighted_value(sim, condition, kept):
    found = sim.unit("blue-1").explain(dl.Query(dl.points([(x, 0) for x in range(4)]), condition)).candidates
    assert sorted(each.point[0] for each in found if each.score is not None) == kept


def test_a_distance_field_is_a_layer_for_orders_and_trees():
    script = """
        @dl.team_layer
        def to_exit(team):
            return dl.Pathfinder(team.terrain).distance_field([(4, 0)])

        @dl.behaviour
        def leave(unit):
            far = dl.layer("to_exit")
            go = dl.hold(dl.Query(dl.reachable(9), -far))
            return dl.tree.utility(([far, -far], dl.wait()), (0.5, go if unit.index == 0 else dl.move((8, 0))))
    """
    sim = battle(".....#...", script, blue=[squad("runner", (0, 0), 1, "leave")])
    sim.spawn("runner", team="blue", at=(6, 0), behaviour="leave", squad=sim.unit("blue-1").squad)
    assert advance(sim, 12).positions("blue").tolist() == [[4, 0], [8, 0]]


def test_between_ticks_an_edit_to_a_users_layer_counts_at_once():
    script = """
        import numpy as np

        @dl.team_layer
        def loot(team):
            return team.board.setdefault("loot", np.zeros(team.terrain.shape))
    """
    sim = battle(field(9, 1), script, blue=[squad("walker", (0, 0))])
    sim.team("blue").layer("loot")
    for x in (3, 6):
        sim.team("blue").board["loot"][0, x] = x
        assert sim.unit("blue-1").best(dl.Query(dl.reachable(9), dl.layer("loot"))) == (x, 0)


def test_a_users_layer_is_made_once_a_tick_and_only_when_used():
    script = """
        import numpy as np

        @dl.team_layer
        def height(team):
            team.board["made"] = team.board.get("made", 0) + 1
            return np.indices(team.terrain.shape)[1]

        @dl.behaviour
        def climb(unit):
            yield dl.wait(5)
            yield dl.take(dl.Query(dl.reachable(20), dl.layer("height"), -dl.layer("threat")))
    """
    sim = battle(field(9, 3), script, blue=[squad("walker", (0, 0, 1, 3), 3, "climb")])
    assert advance(sim, 5).team("blue").board == {}
    sim.run()
    assert sim.team("blue").board == {"made": 1}
    assert sim.positions("blue")[:, 0].tolist() == [8, 8, 8]


def test_a_new_query_each_tick_does_not_pile_up():
    script = """
        @dl.behaviour
        def drift(unit):
            while True:
                yield dl.hold(dl.Query(dl.reachable(1), -dl.distance_to((unit.tick // 100, 0))), ticks=1)
    """
    sim = advance(battle(field(9, 1), script, blue=[squad("runner", (0, 0), 1, "drift")]), 850)
    assert sim.unit("blue-1").position == (8, 0)
    assert len(sim.roster.registry.registered.queries) < 300


@pytest.mark.parametrize(
    "declare",
    [
        lambda: dl.Query(dl.sight_of()),
        lambda: dl.Query(dl.reachable(3), dl.sight_of),
        lambda: dl.reachable(float("nan")),
        lambda: dl.ring(dl.SELF, 5, 2),
        lambda: dl.cover_from("up"),
        lambda: 2 * dl.sight_of().required(),
        lambda: dl.distance_to().rising(1, 1),
        lambda: dl.distance_to().at_most(3).rising(0, 1),
    ],
)
def test_a_bad_declaration_is_refused(declare):
    with pytest.raises(dl.DefiladeError):
        declare()


def test_openness_counts_the_open_cells_in_view_across_word_boundaries():
    walkable = np.random.default_rng(0).random((9, 140)) > 0.2
    walkable[4] = True
    rows = "\n".join("".join(".#"[int(not cell)] for cell in row) for row in walkable)
    sim, sight = battle(rows, blue=[squad("walker", (0, 4))]), dl.Sight(dl.Terrain(walkable))
    found = sim.unit("blue-1").explain(dl.Query(dl.points([(x, 4) for x in range(140)]), dl.openness())).candidates
    assert len(found) == 140
    for candidate in found:
        assert candidate.score == pytest.approx((sight.field_of_view(candidate.point, 4) & walkable).sum() / 49)
