import copy
import gc
import math
import pickle
import random
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import defilade as dl
import defilade.game
from defilade.game import Troops
from defilade.tactics.layers import BUILT_IN_LAYERS

TYPES = {
    "rifleman": {"weapon": {}},
    "sniper": {"health": 60, "fov": 90, "weapon": {"range": 15, "damage": 50}},
    "boat": {"costs": {"water": 0.5}, "opens": ["door"]},
}
EVERYTHING = dl.Query(
    dl.reachable(4),
    *(dl.firepower(), dl.drawn_fire(3), dl.spacing(), dl.advantage(), dl.flank_angle(), dl.travel_cost()),
    *(dl.head_start(), dl.dead_ground(), dl.health(), dl.sees_enemy(), dl.layer("exposure"), dl.openness()),
)


def nearest_to(point):
    return dl.Query(dl.reachable(30), -dl.distance_to(point), margin=0)


def field(width=30, height=12):
    return dl.Terrain(np.ones((height, width)))


def test_it_loads_neither_esper_nor_pyglet_nor_the_battle_loop():
    program = """
import sys, defilade as dl
tactics = dl.Tactics(dl.Terrain([[1] * 9] * 9), fog=True)
tactics.update({"ann": (1, 1)}, {7: (5, 5)})
tactics.set_hazard("fire", (3, 3), damage=1)
tactics.terrain.set((4, 4), "cover")
assert tactics.take(dl.FIRING_POSITION, "ann") and tactics.path("ann", (8, 8)) and tactics.layer("threat").any()
print(sorted({"esper", "pyglet", "defilade.systems.loop", "defilade.game.tactics"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "['defilade.game.tactics']\n", done.stderr


def test_dicts_arrays_and_columns_say_the_same():
    cells, enemy = [(3, 4), (9, 2), (6, 8)], (14, 5)
    names, health = ["sniper", "rifleman", "rifleman"], [30, 100, 100]
    forms = [
        Troops(dict(enumerate(cells)), types={0: "sniper", 9: "boat"}, health={0: 30}, facing="South"),
        Troops(cells, types=names, health=health, facing=[(0, 2), 90, "south"]),
        Troops(np.array(cells, np.uint8), types=np.array(names), health=np.float32(health), facing=np.int16([90] * 3)),
        Troops(np.array(cells, float), ids=np.arange(3), types=names, health=health, facing=np.array([[0, 0.5]] * 3)),
    ]
    accounts = []
    for friends in forms:
        tactics = dl.Tactics(field(), TYPES)
        tactics.update(friends, np.array([enemy]))
        accounts.append([tactics.layer("visible").tolist(), *(tactics.explain(EVERYTHING, n) for n in range(3))])
    assert all(each == accounts[0] for each in accounts)
    assert {name: value for name, value, _ in accounts[0][1].candidates[0].terms}["health()"] == 0.5


def test_an_enemy_that_is_no_longer_passed_fades_where_it_was_though_that_is_in_plain_view():
    tactics = dl.Tactics(field(), memory=39)
    tactics.update({"ann": (3, 4)}, {7: (8, 4)})
    tactics.update({"ann": (3, 4)}, Troops({7: (8, 5)}, health=40))
    full = tactics.layer("threat")
    for age, share in ((10, 0.75), (20, 0.5), (30, 0.25)):
        tactics.update({"ann": (3, 4)}, ticks=10)
        assert tactics.enemies == {7: ((8, 5), (0, 1), 40, age)} and tactics.nearest_enemy("ann") == 7
        np.testing.assert_allclose(tactics.layer("threat"), share * full, atol=1e-6)
    tactics.update({"ann": (3, 4)}, ticks=10)
    assert not tactics.enemies and tactics.nearest_enemy("ann") is None and not tactics.layer("threat").any()
    assert full.any(), "an array that was handed out is left as it was"


def test_the_dead_are_forgotten_at_once():
    tactics = dl.Tactics(field())
    tactics.update([(1, 1), (2, 2)], [(8, 4), (9, 9)])
    tactics.update(Troops([(-1, -1), (2, 2)], health=[0, 5]), Troops([None, (9, 9)], health=[-3, 1]), revealed=[0])
    assert list(tactics.enemies) == [1]
    with pytest.raises(dl.DefiladeError, match=r"0 is not one of .* \[1\]"):
        tactics.claim_of(0)
    tactics.forget(1)
    tactics.forget("never seen")
    assert not tactics.layer("threat").any() and tactics.best(nearest_to((9, 9)), 1) == (9, 9)


def test_fog_hides_an_enemy_from_every_answer_until_it_is_seen_or_revealed():
    terrain = field()
    terrain.set((10, 0, 1, 10), "wall")
    tactics, alone = dl.Tactics(terrain, fog=True), dl.Tactics(terrain, fog=True)
    tactics.update({"ann": (8, 2)}, {7: (12, 2)})
    alone.update({"ann": (8, 2)})
    assert not tactics.enemies and tactics.best(nearest_to((12, 2)), "ann") == (12, 2)
    assert tactics.explain(EVERYTHING, "ann") == alone.explain(EVERYTHING, "ann")
    tactics.update({"ann": (8, 2)}, {7: (12, 2)}, revealed=[7])
    tactics.update({"ann": (8, 2)}, {7: (13, 2)})
    assert (tactics.enemies[7].position, tactics.enemies[7].age) == ((12, 2), 1)
    terrain.set((10, 2), "open")
    tactics.update({"ann": (8, 2)}, {7: (13, 2)})
    assert (tactics.enemies[7].position, tactics.enemies[7].age) == ((13, 2), 0)


def test_claims():
    tactics, spot, friends = dl.Tactics(field()), nearest_to((5, 5)), {"ann": (1, 1), "bob": (2, 1)}
    tactics.update(friends, {"ann": (20, 5)})
    assert tactics.best(nearest_to((1, 1)), "bob") != (1, 1), "she holds the cell that she is in"
    assert tactics.best(spot, "bob") == tactics.take(spot, "ann") == (5, 5)
    tactics.update(friends | {"ann": (2, 2)}, {"ann": (20, 5)})
    assert tactics.claim_of("ann") == (5, 5) != tactics.best(spot, "bob")
    assert not tactics.claim("bob", (5, 5)) and not tactics.claim("bob", (20, 5)) and tactics.claim("bob", (7, 7))
    assert tactics.take(dl.Query(dl.points([(5, 5)])), "bob") is None and tactics.claim_of("bob") == (7, 7)
    tactics.terrain.set((7, 7), "wall")
    assert tactics.claim_of("bob") is None
    tactics.update({"bob": (3, 1)})
    assert tactics.claim_of("bob") == (3, 1) and tactics.take(spot, "bob") == (5, 5), "hers went with her"
    tactics.release("bob")
    tactics.update({"bob": (4, 1)})
    assert tactics.claim_of("bob") == (4, 1)


def test_a_change_of_type_keeps_a_claim_a_home_and_a_memory():
    tactics = dl.Tactics(field(), TYPES, fog=True)
    tactics.update({"ann": (1, 1)}, {7: (5, 5)})
    tactics.claim("ann", (9, 9))
    tactics.update(Troops({"ann": (2, 1)}, types="boat"), Troops({7: (29, 11)}, types="sniper"))
    assert tactics.claim_of("ann") == (9, 9) and tactics.best(nearest_to(dl.HOME), "ann") == (1, 1)
    assert tactics.enemies[7].position == (5, 5)


def test_targets_goals_friends_and_a_games_own_layers():
    loot = np.zeros((12, 30))
    tactics = dl.Tactics(field(), layers={"loot": loot, "hot": lambda tactics: tactics.layer("threat") > 0})
    for x in (4, 6):
        loot[:], loot[3, x] = 0, 1
        tactics.update({"ann": (1, 1), "bob": (1, 9)}, {"near": (9, 1), "far": (25, 9)})
        assert tactics.best(dl.Query(dl.reachable(9), dl.layer("loot")), "ann") == (x, 3)
    assert np.array_equal(tactics.layer("hot"), tactics.layer("threat") > 0)
    assert math.dist(tactics.best(nearest_to(dl.TARGET), "ann"), (9, 1)) == 1
    assert math.dist(tactics.best(nearest_to(dl.TARGET), "ann", target="far"), (25, 9)) == 1
    assert math.dist(tactics.best(nearest_to(dl.FRIENDS), "ann"), (1, 9)) == 1
    assert tactics.best(nearest_to(dl.GOAL), "ann", goal=(7, 7)) == (7, 7)


def test_hazards_come_move_and_end():
    tactics = dl.Tactics(field())
    tactics.update({"ann": (0, 6)})
    tactics.set_hazard("fire", (15, 6), radius=np.float32(3), damage=2, ends=5)
    assert tactics.layer("danger")[6, 15] == pytest.approx(2)
    assert [15, 6] not in tactics.path("ann", (29, 6)).cells.tolist()
    tactics.set_hazard("fire", (25, 0), radius=3, damage=2, ends=5)
    assert tactics.path("ann", (29, 6)).cost == 29 and not tactics.layer("danger")[6, 15]
    tactics.update({"ann": (0, 6)}, ticks=4)
    assert tactics.layer("danger").any()
    tactics.update({"ann": (0, 6)})
    assert not tactics.layer("danger").any() and not tactics.layer("threat").any()
    tactics.update({"ann": (0, 6)})
    tactics.set_hazard("turret", (20, 6), weapon={"range": 5})
    tactics.remove_hazard("fire")
    assert tactics.layer("exposure")[6].nonzero()[0].tolist() == list(range(15, 26)), "it has the fire's old slot"


@pytest.mark.parametrize("seed", range(3))
def test_friends_who_share_a_cell_each_give_their_heat(seed):
    rng, terrain, types = random.Random(seed), field(20, 9), TYPES | {"tank": {"size": 2, "weapon": {"range": 6}}}
    tactics, alone = dl.Tactics(terrain, types), dl.Tactics(terrain, types)
    for count in (2, 9, 30, 1, 5):
        cells, names = [(rng.randrange(8, 11), rng.randrange(3, 5)) for _ in range(count)], [*types] * count
        rng.shuffle(names)
        tactics.update(Troops(np.array(cells), types=names[:count]), {"orc": (9, 4)})
        total = 0
        for cell, name in zip(cells, names, strict=False):
            alone.update(Troops({"ann": cell}, types=name))
            total = total + alone.layer("friendly")
        for each in (tactics, pickle.loads(pickle.dumps(tactics))):
            np.testing.assert_allclose(each.layer("friendly"), total, atol=1e-9)


def _shake(rng, terrain, tactics, hazards):
    """One frame of a careless game: ids come and go, types change, and units share cells and stand in walls."""

    def anywhere():
        return rng.randrange(60, 69), rng.randrange(9)

    def side():
        ids = sorted(rng.sample(range(9), rng.randrange(1, 8)))
        cells = {each: anywhere() for each in ids}
        return Troops(cells, types=rng.choices(list(TYPES), k=len(ids)), facing=rng.choices(range(360), k=len(ids)))

    sides = side(), side()
    tactics.update(*sides)
    for _ in range(rng.randrange(3)):
        terrain.set((*anywhere(), 2, 1), rng.choice(["open", "open", "wall", "cover", "water", "slow", "door"]))
        hazards[hazard := rng.randrange(3)] = anywhere()
        tactics.set_hazard(hazard, hazards[hazard], damage=1)
    return sides


@pytest.mark.parametrize("seed", range(4))
def test_what_it_keeps_up_by_differences_is_what_a_new_one_works_out(seed):
    rng, terrain, hazards = random.Random(seed), field(70, 10), {}
    tactics = dl.Tactics(terrain, TYPES, memory=0)
    for _ in range(40):
        friends, enemies = _shake(rng, terrain, tactics, hazards)
        fresh = dl.Tactics(terrain.copy(), TYPES, memory=0)
        fresh.update(friends, enemies)
        for hazard, at in hazards.items():
            fresh.set_hazard(hazard, at, damage=1)
        for name in ("threat", "danger", "exposure", "friendly"):  # these do not wait for the next update
            np.testing.assert_allclose(tactics.layer(name), fresh.layer(name), atol=1e-9, err_msg=name)
        tactics.update(friends, enemies)
        assert tactics.enemies == fresh.enemies
        for name in BUILT_IN_LAYERS:
            np.testing.assert_allclose(tactics.layer(name), fresh.layer(name), atol=1e-9, err_msg=name)
        friend, target = rng.choice(list(friends.positions)), rng.choice(list(enemies.positions))
        for each in (tactics, fresh):
            for other in friends.positions:
                each.release(other)
        scores = [
            {
                candidate.point: candidate.score
                for candidate in each.explain(EVERYTHING, friend, target=target).candidates
            }
            for each in (tactics, fresh)
        ]
        assert scores[0] == pytest.approx(scores[1])


@pytest.mark.parametrize("seed", range(4))
def test_a_path_is_as_good_as_a_stars_on_ground_plus_heat(seed):
    rng, terrain, statuses = random.Random(seed), field(70, 10), set()
    tactics = dl.Tactics(terrain, TYPES, heat_weight=2.5, neighbours=4 + 4 * (seed % 2))
    for _ in range(60):
        friends, _ = _shake(rng, terrain, tactics, {})
        for (friend, start), name in zip(friends.positions.items(), friends.types, strict=True):
            mobility = dl.Mobility(**TYPES["boat"]) if name == "boat" else dl.Mobility()
            finder = dl.Pathfinder(terrain, 4 + 4 * (seed % 2), algorithm="a*", mobility=mobility)
            finder.set_cost(mobility.cost_on(terrain) + 2.5 * tactics.layer("threat"))
            goal, nearest = rng.choice([start, *[(rng.randrange(55, 70), rng.randrange(10))] * 5]), rng.random() < 0.3
            ours, theirs = tactics.path(friend, goal, nearest=nearest), finder.find(start, goal, nearest=nearest)
            assert ours.status == theirs.status
            if ours.status == dl.Status.NEAREST:
                assert math.dist(ours.cells[-1], goal) == math.dist(theirs.cells[-1], goal)
                theirs = finder.find(start, ours.cells[-1])
            assert ours.cost == pytest.approx(theirs.cost) and ours.cells[:1].tolist() == theirs.cells[:1].tolist()
            statuses.add(ours.status)
    assert len(statuses) >= 4


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda tactics: pickle.loads(pickle.dumps(tactics))])
def test_a_copy_goes_on_as_the_original_does_even_in_another_thread(twin_of):
    tactics = dl.Tactics(field(70, 10), TYPES, fog=True, memory=3)

    def play(tactics, seed):
        rng, answers = random.Random(seed), []
        for _ in range(10):
            friends, _ = _shake(rng, tactics.terrain, tactics, {})
            answers += [tactics.enemies, *(tactics.take(EVERYTHING, each) for each in friends.positions)]
        return answers

    play(tactics, 1)
    tactics.terrain.set((62, 3, 3, 1), "wall")
    twin = twin_of(tactics)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(play, twin, 2).result() == play(tactics, 2)
    assert np.array_equal(twin.layer("friendly"), tactics.layer("friendly")) and play(twin, 3) == play(tactics, 3)


def test_memory_stays_flat_as_ids_hazards_and_queries_come_and_go():
    tactics = dl.Tactics(field(), memory=5)

    def play(frames):
        for frame in frames:
            friends = {("friend", number): (number % 30, 2) for number in range(frame, frame + 4)}
            tactics.update(friends, {("enemy", number): (number % 30, 8) for number in range(frame, frame + 4)})
            tactics.set_hazard(("grenade", frame), (frame % 30, 5), damage=1, fuse=3)
            tactics.take(dl.Query(dl.points([(frame % 30, 1)]), frame * dl.layer("lost")), ("friend", frame))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    play(range(260))
    tracemalloc.start()
    try:
        sizes = [play(range(first, first + 514)) for first in (260, 774, 1288)]
    finally:
        tracemalloc.stop()
    # A leak shows in each stretch, and a cache's dict that is rebuilt in only one.
    assert np.diff(sizes).min() < 12_000, "that is under 24 bytes a frame"
    for _ in range(300):
        tactics.set_hazard("moving", (3, 3))
    assert tactics._state.slot_count < 20 > tactics._state.threat_count


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"terrain": [[1]]}, "expected a Terrain"),
        ({"types": ["orc"]}, "types must be a dict"),
        ({"types": {"orc": {"sihgt": 3}}}, "types.orc.sihgt: .* did you mean 'sight'"),
        ({"types": {"orc": {"costs": {"lava": 1}}}}, "unknown tile 'lava'"),
        ({"types": {"orc": {"weapon": {"min_range": 9}}}}, "beyond its range"),
        ({"types": {"orc": {"speed": object()}}}, "types.orc.speed"),
        ({"memory": -1}, "memory: -1 is not allowed"),
        ({"neighbours": 6}, "hexagons are not supported"),
        ({"diagonal_cost": 0}, "diagonal_cost"),
        ({"cut_corners": "yes"}, "cut_corners"),
        ({"blocking": "friends"}, 'blocking must be "enemies", "all" or None'),
        ({"blocking": True}, "blocking must be"),
        ({"zone_of_control": 2}, "zone_of_control must be True or False"),
        ({"friend_cost": -1}, "friend_cost"),
        ({"heat_weight": math.nan}, "heat_weight"),
        ({"seed": 1.5}, "seed"),
        ({"layers": {"threat": 0}}, "already a layer"),
        ({"layers": {1: 0}}, "must be text"),
    ],
)
def test_a_bad_setting_is_named(keys, words):
    with pytest.raises(dl.DefiladeError, match=words):
        dl.Tactics(**{"terrain": field()} | keys)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda t: t.update({"bob": (1, 1)}, {7: (30, 0)}), r"enemies: unit 7: its position \(30, 0\) is off"),
        (lambda t: t.update({"bob": (-0.5, 1)}), r"friends: unit 'bob'.* \(-0.5, 1.0\) is off"),
        (lambda t: t.update({"bob": (math.nan, 1)}), "friends: unit 'bob'.* is off"),
        (lambda t: t.update({"bob": (1, 1, 1)}), "must be one"),
        (lambda t: t.update(None), "give a dict"),
        (lambda t: t.update(np.zeros((100_001, 2))), "too many"),
        (lambda t: t.update(Troops([(1, 1), (2, 2)], ids=[4, 4])), "4 is given twice"),
        (lambda t: t.update(Troops([(1, 1)], ids=[[4]])), "hashable"),
        (lambda t: t.update(Troops([(1, 1)], ids=[4, 5])), "ids must be"),
        (lambda t: t.update(Troops({4: (1, 1)}, ids=[4])), "drop ids="),
        (lambda t: t.update(Troops([(1, 1)], types="snipr")), "did you mean 'sniper'"),
        (lambda t: t.update(Troops([(1, 1)], types=[["boat"]])), "types must be names"),
        (lambda t: t.update(Troops([(1, 1)], health=[1, 2])), "health has 2 values for 1"),
        (lambda t: t.update(Troops([(1, 1)], health=math.nan)), "health must be a number"),
        (lambda t: t.update(Troops([(1, 1)], facing="up")), "unknown direction"),
        (lambda t: t.update(Troops([(1, 1)], facing=np.array([math.inf]))), "a heading"),
        (lambda t: t.update(Troops([(1, 1)], facing=[(1, 2, 3)])), "facing must be"),
        (lambda t: t.update({}, {7: (1, 1)}, revealed=[8]), "8 is not one of the enemies"),
        (lambda t: t.update({}, {7: (1, 1)}, revealed=7), "a list of"),
        (lambda t: t.update({}, ticks=-1), "ticks must be"),
        (lambda t: t.update({}, ticks=1.5), "whole number"),
        (lambda t: t.update({}, ticks=10**9), "can last"),
        (lambda t: t.best("ann", EVERYTHING), "the query comes first"),
        (lambda t: t.take(EVERYTHING, "anne"), r"'anne' is not one .* \['ann'\]"),
        (lambda t: t.take(EVERYTHING, ["ann"]), "not hashable"),
        (lambda t: t.take(EVERYTHING, "ann", target=8), "not a known enemy"),
        (lambda t: t.take(dl.Query(dl.points([(40, 1)])), "ann"), "is off"),
        (lambda t: t.take(dl.Query(dl.reachable(2), dl.layer("small")), "ann"), "has shape"),
        (lambda t: t.path("ann", (-1, 0)), "goal .* is off"),
        (lambda t: t.path("ann", (1, 1), budget=-1), "budget must be"),
        (lambda t: t.path("ann", (1, 1), layer="small"), "has shape"),
        (lambda t: t.path("ann", (1, 1), layer=[[0]]), "has shape"),
        (lambda t: t.path("ann", (1, 1), layer=-np.ones((12, 30))), "from 0 to inf, not -1"),
        (lambda t: t.path("ann", (1, 1), layer=np.full((12, 30), math.nan)), "from 0 to inf, not nan"),
        (lambda t: t.reach("ann", math.nan), "budget must be"),
        (lambda t: t.reach("bob", 3), "'bob' is not one"),
        (lambda t: t.rank(EVERYTHING, "ann", targets=[7, 8]), "8 is not a known enemy"),
        (lambda t: t.rank(EVERYTHING, "ann", targets=7), "targets must be"),
        (lambda t: t.rank(EVERYTHING, "ann", targets="any"), "targets must be"),
        (lambda t: t.rank(EVERYTHING, "ann", top=0), "top must be"),
        (lambda t: t.best_aim("ann", "grenade"), "unknown weapon 'grenade'"),
        (lambda t: t.best_aim("ann", "main"), "is no grenade"),
        (lambda t: t.best_aim("ann", 3), "must be text"),
        (lambda t: t.layer("threatened"), "as in move=5"),
        (lambda t: t.layer("threatened", move=1001), "move must be"),
        (lambda t: t.layer("threat", move=5), "only the layer 'threatened'"),
        (lambda t: t.layer("thraet"), "did you mean 'threat'"),
        (lambda t: t.layer(["threat"]), "must be text"),
        (lambda t: t.set_hazard("fire", (1, 1), radios=2), "did you mean 'radius'"),
        (lambda t: t.set_hazard("fire", (1, 1), weapon={}, damage=1), "a turret has no damage"),
        (lambda t: t.set_hazard([], (1, 1)), "not hashable"),
    ],
)
def test_a_bad_call_is_named_and_changes_nothing(misuse, words):
    tactics = dl.Tactics(field(), TYPES, layers={"small": [[1]]})
    tactics.update({"ann": (3, 4)}, {7: (9, 4)})
    tactics.set_hazard("fire", (5, 5))
    before = tactics.tick, tactics.enemies, tactics.explain(EVERYTHING, "ann")
    with pytest.raises(dl.DefiladeError, match=words):
        misuse(tactics)
    assert (tactics.tick, tactics.enemies, tactics.explain(EVERYTHING, "ann")) == before


def test_the_benchmark_runs():
    pytest.importorskip("scipy")
    from benchmarks.game import run

    (section,) = run(None, maps=1, frames=3)
    assert len(section.rows) == 8


def test_a_friend_on_an_enemys_cell_still_has_influence():
    shared, apart = dl.Tactics(field()), dl.Tactics(field())
    for cell in ((5, 5), (6, 5), (6, 5), (9, 2)):
        shared.update(friends={"ann": cell, "bob": (20, 3)}, enemies={"orc": (6, 5)})
        apart.update(friends={"ann": cell, "bob": (20, 3)}, enemies={"orc": (0, 0)})
        assert np.array_equal(shared.layer("friendly"), apart.layer("friendly"))


@pytest.mark.parametrize("seed", range(5))
def test_friends_is_the_warmest_other_friend_within_30_cells_however_cells_are_shared(seed):
    rng, tactics = np.random.default_rng(seed), dl.Tactics(field(200, 90))
    cells = rng.integers(0, (200, 90), (25, 2))
    friends = cells[rng.integers(0, 25, 30)]
    tactics.update(friends, cells[:8])
    heat = tactics.layer("friendly")[friends[:, 1], friends[:, 0]]
    query = dl.Query(dl.points([(0, 0)]), dl.distance_to(dl.FRIENDS))
    for friend, cell in enumerate(friends):
        is_near = (np.hypot(*(friends - cell).T) <= 30) & (np.arange(30) != friend)
        if is_near.any():
            (candidate,) = tactics.explain(query, friend).candidates
            allowed = np.hypot(*friends[is_near & (heat == heat[is_near].max())].T)
            assert np.isclose(allowed, candidate.score, atol=1e-4).any()
