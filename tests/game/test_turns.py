"""Games that take turns: against plain oracles on random boards, and case by case."""

import copy
import math
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import defilade as dl
from defilade.game import Troops, budgeted
from turn_oracles import HEIGHT, WIDTH, Board, Piece

SEEDS = range(24 * int(os.environ.get("DEFILADE_TRIALS", "1")))
HEAT_WEIGHT = 4


def drawn(picture):
    return dl.Terrain([[tile != "#" for tile in row] for row in picture.split()])


def field(width=20, height=9):
    return dl.Terrain(np.ones((height, width)))


def cells_of(path):
    return [tuple(cell) for cell in path.cells.tolist()]


def finite(array):
    return {(int(x), int(y)): array[y, x] for y, x in np.argwhere(np.isfinite(array))}


def scores(tactics, friend, *query):
    return {each.cell: each.score for each in tactics.rank(dl.Query(*query), friend, targets=[], top=1000)}


def with_a_claim(seed):
    board = Board(seed)
    tactics = board.tactics()
    if cell := tactics.take(dl.Query(dl.reachable(4), dl.walk_cost()), 3):
        board.claims[3] = cell
    return board, tactics


def heat_of(board, tactics, friend):
    """A wide unit feels the mean of its corners."""
    keys = board.friends[friend].keys
    heat, extent = tactics.layer("air_threat" if keys.get("flies") else "threat"), keys.get("size", 1) - 1
    return HEAT_WEIGHT * np.mean([np.roll(heat, (-y, -x), (0, 1)) for x in (0, extent) for y in (0, extent)], axis=0)


@pytest.mark.parametrize("seed", SEEDS)
def test_reach_candidates_and_the_terms_of_walking_agree_with_the_oracle(seed):
    board, tactics = with_a_claim(seed)
    for friend in range(4):
        prices = board.prices(friend, heat_of(board, tactics, friend))
        for budget in (0, 2.5, 6, math.inf):
            walks = board.reach(friend, budget)
            assert finite(tactics.reach(friend, budget)) == pytest.approx(walks)
            stops = {at: walk for at, walk in walks.items() if board.can_stop(friend, at)}
            source = dl.reachable(budget) if budget < math.inf else dl.ring(dl.SELF, 0, 30)
            assert scores(tactics, friend, source, dl.walk_cost()) == pytest.approx(stops)
            within = {at for at, walk in walks.items() if budget < math.inf or walk <= max(stops.values()) + 1e-7}
            travel = board.cheapest(friend, prices, math.inf, within)
            assert scores(tactics, friend, source, dl.travel_cost()) == pytest.approx({at: travel[at] for at in stops})


@pytest.mark.parametrize("seed", SEEDS)
def test_a_path_is_legal_and_the_cheapest_within_its_budget(seed):
    (board, tactics), rng = with_a_claim(seed), np.random.default_rng(seed)
    for friend, budget in enumerate((4, 7.5, math.inf, math.inf)):
        layer = (
            rng.choice([0, 0, 1, 9, math.inf], (HEIGHT, WIDTH), p=[0.3, 0.3, 0.2, 0.15, 0.05]) if friend % 2 else None
        )
        prices = board.prices(friend, heat_of(board, tactics, friend) + (0 if layer is None else layer))
        cheapest = board.cheapest(friend, prices, budget)
        for goal in board.area:
            path = tactics.path(friend, goal, budget=budget, layer=layer)
            assert path.cost == pytest.approx(cheapest.get(goal, math.inf)), (friend, goal)
            assert bool(path) == (goal in cheapest) == (path.status == "found")
            if path:
                ways = board.ways_along(friend, cells_of(path), prices)
                assert any(walk <= budget + 1e-7 and cost == pytest.approx(path.cost) for walk, cost in ways)
                assert cells_of(path)[-1] == goal


@pytest.mark.parametrize("seed", SEEDS)
def test_nearest_ends_on_the_nearest_free_cell_and_a_budget_cuts_that_path_short(seed):
    board, tactics = with_a_claim(seed)
    for friend, piece in enumerate(board.friends if board.blocking or board.has_zones else ()):
        prices = board.prices(friend, heat_of(board, tactics, friend))
        cheapest, in_budget = board.cheapest(friend, prices, math.inf), board.cheapest(friend, prices, 3)
        for goal in [each.at for each in board.enemies + board.friends] + board.rng.sample(board.area, 8):
            whole, part = tactics.path(friend, goal, nearest=True), tactics.path(friend, goal, budget=3, nearest=True)
            ends = [at for at in cheapest if at == piece.at or board.can_stop(friend, at)]
            best = min((math.dist(at, goal), cheapest[at]) for at in ends)
            assert (math.dist(whole.cells[-1], goal), whole.cost) == pytest.approx(best)
            end, arrives = cells_of(part)[-1], goal in in_budget and goal in ends
            assert part.cost == pytest.approx(in_budget[end]) and (part.status == "found") == arrives
            if not arrives:
                cells = cells_of(whole)
                walks = {at: min(board.ways_along(friend, cells[: n + 1], prices))[0] for n, at in enumerate(cells)}
                stops = [at for at in cells[1:] if walks[at] <= 3 and board.can_stop(friend, at)]
                assert end == [piece.at, *stops][-1]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_threat_is_what_each_enemy_could_do_once_the_unit_has_moved(seed):
    board = Board(seed)
    tactics, move = board.tactics(), board.rng.choice([2, 3.5, 5])
    for friend in (None, 0, 1):
        kind, others = ("", board.friends) if friend is None else (board.friends[friend].kind, board.others(friend))
        expected = np.zeros((HEIGHT, WIDTH))
        for x, y in board.steps(kind)[0]:
            expected[y, x] = board.threatened(Piece(kind, (x, y)), others, move)
        assert np.array_equal(tactics.layer("threatened", move=move, friend=friend), expected), friend
        if friend is not None:
            found = scores(tactics, friend, dl.reachable(5), dl.threatened(move))
            assert found and found == {(x, y): expected[y, x] for x, y in found}


@pytest.mark.parametrize("seed", SEEDS)
def test_hit_chance_is_above_0_where_the_oracle_has_a_shot(seed):
    board = Board(seed)
    tactics = board.tactics()
    for friend, piece in enumerate(board.friends):
        for choice in tactics.rank(dl.Query(dl.reachable(5), dl.hit_chance()), friend, top=1000):
            assert choice.score == 0.6 * board.has_shot(Piece(piece.kind, choice.cell), board.enemies[choice.target])


@pytest.mark.parametrize("seed", SEEDS[:12])
@pytest.mark.parametrize("source", [dl.reachable(4), dl.ring(dl.TARGET, 1, 3)])
def test_rank_is_the_best_of_running_the_query_for_each_target(seed, source):
    loot = np.random.default_rng(seed).random((HEIGHT, WIDTH))
    tactics = Board(seed).tactics(layers={"loot": loot})
    terms = [dl.distance_to() < 7, dl.threatened(2) < 3, dl.hit_chance() * dl.threatened(3), -dl.threatened(1)]
    query = dl.Query(source, *terms, dl.layer("loot"), dl.firepower() * dl.range_to(), -0.1 * dl.travel_cost())
    for friend in range(4):
        ranked, best = tactics.rank(query, friend, top=1000), tactics.rank(query, friend)
        expected = {
            (each.point, target): each.score
            for target in tactics.enemies
            for each in tactics.explain(query, friend, target=target).candidates
            if each.score is not None
        }
        assert {(each.cell, each.target): each.score for each in ranked} == pytest.approx(expected, abs=1e-4)
        assert [each.score for each in ranked] == sorted((each.score for each in ranked), reverse=True)
        assert best == ranked[:3]
        one = [each.cell for each in tactics.rank(query, friend, targets=[2], top=1)] or [None]
        assert one == [tactics.best(query, friend, target=2)]


def test_rank_falls_back_only_when_no_target_gives_a_cell_and_needs_no_enemy():
    tactics = dl.Tactics(field(30))
    query = dl.Query(dl.reachable(2), dl.hit_chance() > 0, otherwise=dl.Query(dl.points([(0, 0)]), dl.constant(9)))
    tactics.update({"ann": (3, 4)})
    assert tactics.rank(query, "ann") == [((0, 0), None, 9)]
    tactics.update({"ann": (3, 4)}, {"far": (29, 4), "near": (13, 4)})
    assert tactics.rank(query, "ann") == [((5, 4), "near", 0)]
    assert tactics.rank(query, "ann", targets=["far", "far"]) == [((0, 0), "far", 9)]
    assert tactics.rank(dl.Query(dl.reachable(1), dl.hit_chance() > 0), "ann") == []
    assert tactics.claim_of("ann") == (3, 4)


def test_a_zone_is_entered_and_not_left_unless_the_unit_starts_in_it():
    tactics = dl.Tactics(drawn("......... ####.####"), blocking="enemies", zone_of_control=True)
    tactics.update({"ann": (0, 0)}, {"orc": (4, 1)})
    assert list(finite(tactics.reach("ann", 9))) == [(0, 0), (1, 0), (2, 0), (3, 0)]
    assert tactics.path("ann", (8, 0)).status == "unreachable" and tactics.path("ann", (4, 1)).status == "blocked goal"
    assert cells_of(tactics.path("ann", (8, 0), nearest=True))[-1] == (3, 0)
    tactics.update({"ann": (5, 0)}, {"orc": (4, 1)})
    assert [x for x, _ in finite(tactics.reach("ann", 9))] == [4, 5, 6, 7, 8]


def test_only_known_enemies_block_and_they_do_so_where_they_were_last_seen():
    tactics = dl.Tactics(field(20, 1), {"owl": {"sight": 3}}, fog=True, blocking="enemies")
    tactics.update({"ann": (0, 0)}, {"orc": (5, 0)})
    assert len(finite(tactics.reach("ann", 9))) == 10
    tactics.update({"ann": (2, 0)}, {"orc": (5, 0)})
    tactics.update({"ann": (0, 0)}, {"orc": (8, 0)})
    assert len(finite(tactics.reach("ann", 9))) == 5


def test_no_query_keeps_a_claim_that_a_friend_has_just_walked_into():
    tactics, post = dl.Tactics(field(), blocking="enemies"), dl.Query(dl.points([(5, 5)]))
    tactics.update({"ann": (3, 4), "bob": (4, 4)}, ticks=5)
    assert tactics.take(post, "ann") == (5, 5)
    tactics.update({"ann": (3, 4), "bob": (5, 5)})
    assert tactics.best(post, "ann") is None


@pytest.mark.parametrize(("friend_cost", "corridors"), [(0, {1}), (3, {1, 3})])
def test_a_cost_for_friends_spreads_a_pack_over_two_corridors(friend_cost, corridors):
    terrain = drawn("##.......## ........... ##.#####.## ##.......##")
    terrain.set((2, 0, 7, 1), "wall")
    tactics, wolves = dl.Tactics(terrain, heat_weight=0, friend_cost=friend_cost), {1: (4, 1), 2: (5, 1), 3: (0, 1)}
    tactics.update(wolves)
    assert {y for wolf in wolves for x, y in cells_of(tactics.path(wolf, (10, 1))) if x == 6} == corridors
    assert tactics.reach(3, 10)[1, 10] == 10, "it uses up no budget"


def test_a_budget_trades_safety_for_length_and_a_layer_may_be_named():
    mud = np.zeros((9, 20))
    mud[:8, 5] = 50
    tactics = dl.Tactics(field(), layers={"mud": mud}, diagonal_cost=1)
    tactics.update({"ann": (3, 4)})
    assert [tactics.path("ann", (7, 4), budget=each, layer="mud").cost for each in (3, 7, 8)] == [math.inf, 54, 8]


def test_a_search_with_too_many_ways_to_compare_is_refused_and_leaves_nothing_behind(monkeypatch):
    rng, tactics = np.random.default_rng(0), dl.Tactics(field(70, 70))
    tactics.update({"ann": (0, 0)})
    layer, before = 40 * rng.random((70, 70)) ** 4, tactics.explain(dl.FIRING_POSITION, "ann")
    with monkeypatch.context() as patch:
        patch.setattr(budgeted, "MOST_LABELS", 1)
        with pytest.raises(dl.DefiladeError, match="give a smaller one"):
            tactics.path("ann", (69, 69), budget=104, layer=layer)
    assert tactics.explain(dl.FIRING_POSITION, "ann") == before
    path = tactics.path("ann", (69, 69), budget=104, layer=layer)
    assert (
        np.hypot(*np.diff(path.cells, axis=0).T).sum() <= 104
        and path.cost > tactics.path("ann", (69, 69), layer=layer).cost
    )


def test_links_that_come_later_give_a_query_more_cells_and_go_again():
    terrain, loot = field(60, 40), np.zeros((40, 60))
    tactics, query = dl.Tactics(terrain, layers={"loot": loot}), dl.Query(dl.reachable(2), dl.layer("loot"))
    tactics.update({"ann": (3, 3)})
    loot[30, 51] = 1
    assert len(tactics.explain(query, "ann").candidates) == 13
    for x in range(10, 60, 5):
        terrain.link((3, 3), (x, 30), cost=0.5)
    assert len(tactics.explain(query, "ann").candidates) == 13 + 10 * 9 and tactics.best(query, "ann") == (51, 30)
    assert cells_of(tactics.path("ann", (51, 30))) == [(3, 3), (50, 30), (51, 30)]
    terrain.unlink((3, 3), (50, 30))
    assert tactics.reach("ann", 2)[30, 51] == math.inf and tactics.best(query, "ann") != (51, 30)


def test_a_wide_unit_must_be_on_the_map_and_is_not_sent_through_a_gap():
    tactics = dl.Tactics(drawn("...#... ....... ...#..."), {"man": {}, "ogre": {"size": 2}})
    tactics.update(Troops({"ann": (0, 2), "ogre": (0, 0)}, types=["man", "ogre"]))
    assert tactics.path("ann", (5, 0)) and tactics.path("ogre", (5, 0)).status == "unreachable"
    with pytest.raises(dl.DefiladeError, match=r"enemies: unit 7: .*2×2.*\(6, 0\)"):
        tactics.update({}, Troops({7: (6, 0)}, types="ogre"))
    assert tactics.claim_of("ogre") == (0, 0)


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_exposure_is_from_any_cell_of_a_wide_enemy_and_by_weapons_that_hit_walkers(seed):
    board = Board(seed)
    exposure, board.has_hit_rule = board.tactics().layer("exposure"), False
    for x, y in board.steps("")[0]:
        assert exposure[y, x] == sum(board.has_shot(enemy, Piece("", (x, y))) for enemy in board.enemies)


def test_fliers_feel_only_the_heat_of_what_could_hit_them():
    types = {"bat": {"flies": True}, "flak": {"weapon": {"hits": "air"}}, "pike": {"weapon": {"hits": "ground"}}}
    tactics = dl.Tactics(field(40), types)
    tactics.update({"ann": (20, 4)}, Troops([(0, 4), (39, 4)], types=["flak", "pike"]))
    air, ground = tactics.layer("air_threat")[4], tactics.layer("threat")[4]
    assert air[1] > 0 == air[38] and ground[38] > 0 == ground[1]


@pytest.mark.parametrize("seed", range(4))
def test_units_that_overlap_and_change_size_leave_nothing_behind(seed):
    rng, types = np.random.default_rng(seed), {f"{size}": {"size": size, "weapon": {"range": 3}} for size in (1, 2, 3)}
    query = dl.Query(dl.reachable(20), dl.threatened(2), dl.spacing(), dl.travel_cost(), dl.layer("friendly"))
    used, fresh = (dl.Tactics(field(70), types, memory=0, blocking="all", friend_cost=1) for _ in range(2))
    for _ in range(30):
        used.update(*(Troops(rng.integers((58, 0), (68, 7), (5, 2)), types=rng.choice([*types], 5)) for _ in range(2)))
        used.take(query, int(rng.integers(5)))
    for tactics in (used, fresh):
        tactics.update({})
        tactics.update(Troops([(58, 0), (66, 5)], types=["2", "1"]), Troops([(62, 4)], types="3"))
    assert scores(used, 0, query.candidates, *query.terms) == scores(fresh, 0, query.candidates, *query.terms) != {}


def test_a_copy_follows_the_removal_of_a_link_that_came_before_it():
    tactics = dl.Tactics(drawn(".#."))
    tactics.update({"ann": (0, 0)})
    tactics.terrain.link((0, 0), (2, 0))
    twin = copy.deepcopy(tactics)
    twin.terrain.unlink((0, 0), (2, 0))
    assert tactics.path("ann", (2, 0)) and not twin.path("ann", (2, 0))


@dl.hit_rule
def fails_on_the_wounded(shot: dl.Shot) -> float:
    return shot.chance / (shot.target.health - 50)


def test_a_rule_that_raises_leaves_nothing_behind():
    query = dl.Query(dl.reachable(4), dl.threatened(3), dl.travel_cost())
    used, fresh = (dl.Tactics(field(), using=[fails_on_the_wounded], blocking="all") for _ in range(2))
    used.update(Troops([(3, 4), (4, 4)], health=50), [(6, 4), (6, 5)])
    with pytest.raises(dl.ScriptError, match="division"):
        used.rank(query, 0)
    for tactics in (used, fresh):
        tactics.update([(5, 6), (2, 2)], [(19, 4), (18, 5)])
    assert used.explain(query, 0) == fresh.explain(query, 0)
    assert np.array_equal(used.reach(0, 9), fresh.reach(0, 9))


GRENADIER = {"weapon": {}, "weapons": {"grenade": {"range": 8, "fuse": 2, "splash": 1.5, "damage": 60}}}


def test_best_aim_is_between_enemies_and_never_near_a_friend():
    tactics = dl.Tactics(field(), {"grenadier": GRENADIER, "cook": {}, "ogre": {"size": 2}})
    enemies = {1: (8, 3), 2: (8, 5), 3: (9, 4), 4: (7, 4), 5: (3, 8)}

    def aim(friends, enemies, **keys):
        tactics.update(Troops({"ann": (2, 4)} | friends, types={"bob": "cook"}), Troops(enemies, **keys))
        return tactics.best_aim("ann", "grenade")

    assert aim({}, enemies) == (8, 4)
    assert math.dist(aim({"bob": (9, 3)}, enemies), (9, 3)) > 1.5 and tactics.best_aim("bob", "grenade") is None
    assert aim({"bob": (8, 3)}, {1: (8, 3)}) is None, "he shares the enemy's cell"
    assert aim({}, {1: (19, 4)}) is None, "one is too far, and the rest are only remembered"
    assert aim({}, {1: (11, 4)}) == (10, 4), "the splash reaches past the range"
    assert aim({}, {1: (8, 0), 2: (8, 7), 3: (9, 7)}, types={1: "ogre"})[1] == 7, "an ogre counts once"
    tactics.terrain.set((5, 0, 1, 9), "wall")
    assert aim({}, {1: (6, 4)}) is None


def test_an_update_of_no_ticks_ages_nothing_but_an_enemy_that_is_left_out_is_out_of_view():
    tactics, seen = dl.Tactics(field(), memory=0), dl.Query(dl.reachable(0), dl.target_in_view())
    tactics.update({"ann": (1, 1)}, {7: (5, 5)}, ticks=0)
    tactics.set_hazard("fire", (9, 1), damage=1, ends=1)
    assert tactics.rank(seen, "ann") == [((1, 1), 7, 1)]
    before = tactics.layer("threat")
    tactics.update({"ann": (1, 1)}, {7: (15, 5)}, ticks=0)
    assert tactics.enemies[7].position == (15, 5) and not np.array_equal(tactics.layer("threat"), before)
    tactics.update({"ann": (2, 1)}, ticks=0)
    assert tactics.rank(seen, "ann") == [((2, 1), 7, 0)] and tactics.tick == 0 and tactics.layer("danger").any()
    tactics.update({"ann": (2, 1)})
    assert not tactics.enemies and not tactics.layer("danger").any()


def test_a_float_means_the_cell_that_it_lies_in():
    tactics = dl.Tactics(field())
    tactics.update({"ann": (3.9, 4.2), "bob": (0, 0)}, np.float32([[19.99, 0.5]]))
    tactics.set_hazard("fire", (7.5, 7.5), damage=1)
    assert tactics.claim_of("ann") == (3, 4) and tactics.enemies[0].position == (19, 0)
    assert tactics.layer("danger")[7, 7] == pytest.approx(1) and cells_of(tactics.path("ann", [5.5, 4]))[-1] == (5, 4)
    assert tactics.claim("bob", np.array([1.2, 1.8])) and tactics.claim_of("bob") == (1, 1)
    assert tactics.best(dl.Query(dl.ring(dl.GOAL, 0, 0)), "ann", goal=(8.7, 2.1)) == (8, 2)


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda tactics: pickle.loads(pickle.dumps(tactics))])
@pytest.mark.parametrize("seed", [0, 1, 4])
def test_a_copy_keeps_the_rules_and_the_links_even_in_another_thread(twin_of, seed):
    (board, tactics), query = with_a_claim(seed), dl.Query(dl.reachable(5), dl.threatened(), dl.travel_cost())

    def answers(tactics):
        paths = [cells_of(tactics.path(0, goal, budget=6, nearest=True)) for goal in board.area[::7]]
        return paths, tactics.rank(query, 1, top=50), finite(tactics.reach(2, 9))

    answers(tactics)
    tactics.terrain.link(board.friends[1].at, board.area[40], cost=0.5)  # which it has yet to notice
    twin = twin_of(tactics)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(answers, twin).result() == answers(tactics) == answers(twin)


def test_the_benchmark_runs():
    pytest.importorskip("scipy")
    from benchmarks.turns import run

    (section,) = run(None, maps=1, turns=3)
    assert sum(bool(row[-1]) for row in section.rows) == 4
