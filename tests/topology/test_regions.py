"""Regions and chokes: on maps whose answer anyone would draw, and against scipy on random ones."""

import copy
import itertools
import math
import pickle

import numpy as np
import pytest
from scipy import ndimage, sparse

import defilade as dl
from defilade.topology.distances import corner_distances, straight_moves

OPENER = dl.Mobility(opens=["door"])


def two_rooms(*doors, thickness=1, side=15):
    """Side by side. Each door is its first row and its width."""
    walkable = np.ones((side, 2 * side + thickness), bool)
    walkable[:, side : side + thickness] = False
    for top, width in doors:
        walkable[top : top + width] = True
    return dl.Terrain(walkable)


def turned(terrain, turn):
    walkable = np.rot90(terrain.walkable, turn % 4)
    return dl.Terrain(walkable.T if turn >= 4 else walkable)


@pytest.mark.parametrize("thickness", [1, 2, 3])
@pytest.mark.parametrize("width", range(1, 9))
def test_a_door_anywhere_in_a_wall_is_one_choke_of_its_width(width, thickness):
    for top, turn in itertools.product(range(16 - width), range(8)):
        terrain = turned(two_rooms((top, width), thickness=thickness), turn)
        wall = ~turned(two_rooms(thickness=thickness), turn).walkable
        regions = dl.regions(terrain)
        (choke,) = regions.chokes
        assert (len(regions), choke.regions, choke.width, len(choke.cells)) == (2, (1, 2), width, width), (top, turn)
        assert all(wall[y, x] for x, y in choke.cells), (top, turn)


def test_three_doors_are_three_chokes_between_the_same_neighbours():
    regions = dl.regions(two_rooms((1, 1), (3, 2), (10, 3)))
    assert [(choke.cells[0], choke.width, choke.regions) for choke in regions.chokes] == [
        ((15, 1), 1, (1, 2)),
        ((15, 3), 2, (1, 2)),
        ((15, 10), 3, (1, 2)),
    ]
    assert [(region.neighbours, region.chokes) for region in regions] == [
        ((2,), regions.chokes),
        ((1,), regions.chokes),
    ]


@pytest.mark.parametrize("rows", [(1, 4, 7), (2, 4, 6), (0, 4, 8)])
def test_the_piers_between_doors_are_still_a_wall(rows):
    regions = dl.regions(two_rooms(*((row, 1) for row in rows), side=9))
    assert [choke.cells for choke in regions.chokes] == [((9, row),) for row in rows]


@pytest.mark.parametrize(
    ("room", "furniture"), [((5, 5), (2, 2, 1, 1)), ((13, 5), (6, 2, 1, 1)), ((17, 7), (8, 2, 1, 2))]
)
def test_furniture_neither_divides_a_room_nor_joins_it_to_the_street(room, furniture):
    terrain = dl.Terrain(np.ones((30, 30)))
    terrain.set((0, 0, room[0] + 1, room[1] + 1), "wall")
    terrain.set((0, 0, *room), "open")
    terrain.set((1, room[1], 2, 1), "open")
    terrain.set(furniture, "cover")
    assert dl.regions(terrain).chokes == (dl.Choke(((1, room[1]), (2, room[1])), (1, 2), 2),)


def test_a_slanting_gap_is_as_wide_as_the_widest_unit_that_passes():
    y, x = np.indices((41, 41))
    for gap in range(1, 9):
        terrain = dl.Terrain((abs(x - y) > 0) | ((x >= 18) & (x < 18 + gap)))
        (choke,) = dl.regions(terrain).chokes
        passes = [len(dl.Pathfinder(terrain, size=size).find((30, 0), (0, 30)).cells) > 0 for size in range(1, 11)]
        assert choke.width == sum(passes)


@pytest.mark.parametrize("seed", range(30))
def test_a_field_with_a_few_boulders_is_one_area(seed):
    rng, walkable = np.random.default_rng(seed), np.ones((40, 60), bool)
    for y, x, height, width in rng.integers((1, 1, 1, 1), (36, 56, 4, 4), (8, 4)):
        walkable[y : y + height, x : x + width] = False
    regions = dl.regions(dl.Terrain(walkable))
    assert (len(regions), regions.chokes) == (1, ())


def test_a_wood_is_a_few_areas_and_not_a_room_between_each_four_trees():
    woods = (dl.Terrain(np.random.default_rng(seed).random((60, 80)) > 0.1) for seed in range(10))
    assert np.mean([len(dl.regions(wood)) for wood in woods]) < 8


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_a_long_corridor_is_a_region_with_a_choke_at_each_mouth(width):
    regions = dl.regions(two_rooms((5, width), thickness=30))
    west, corridor, east = (regions.at((x, 5)) for x in (0, 30, 74 - 15))
    assert len(regions) == 3
    assert corridor.neighbours == (west.label, east.label) and west.neighbours == east.neighbours == (corridor.label,)
    assert [choke.width for choke in corridor.chokes] == [width, width]
    assert [choke.cells[0][0] for choke in corridor.chokes] == [pytest.approx(15, abs=1), pytest.approx(44, abs=1)]


@pytest.mark.parametrize("width", [1, 2, 3, 6, 11])
def test_bends_and_crossroads_are_no_chokes(width):
    walkable = np.zeros((80, 80), bool)
    walkable[30 : 30 + width] = walkable[:, 30 : 30 + width] = walkable[:width, 30:] = True
    assert len(dl.regions(dl.Terrain(walkable))) == 1


def test_a_region_knows_its_area_and_its_centre():
    terrain = two_rooms()
    terrain.set((16, 0, 15, 10), "water")
    regions = dl.regions(terrain)
    assert list(regions) == [dl.Region(1, 225, (7, 7), (), ()), dl.Region(2, 75, (23, 12), (), ())]
    assert (regions.at((20, 14)), regions.at((20, 2))) == (regions[2], None)
    assert len(dl.regions(terrain, mobility=dl.Mobility(costs={"open": math.inf, "water": 1}))) == 1


def test_a_shut_door_is_a_choke_that_only_an_opener_passes():
    terrain = two_rooms((4, 2))
    terrain.set((15, 4, 1, 2), "door")
    walker, opener = dl.regions(terrain), dl.regions(terrain, mobility=OPENER)
    gap = dl.Choke(((15, 4), (15, 5)), (1, 2), 2)
    assert (walker.chokes, walker[1].neighbours, walker.at((15, 4))) == ((gap._replace(is_shut=True),), (), None)
    assert (opener.chokes, opener[1].neighbours, opener.at((15, 4)).label) == ((gap,), (2,), 1)
    terrain.set((15, 4, 1, 2), "open")
    assert walker.chokes == opener.chokes == (gap,)


def test_two_doors_in_a_row_are_one_choke_as_wide_as_either():
    terrain = two_rooms((4, 1), thickness=2)
    terrain.set((15, 4, 2, 1), "door")
    assert dl.regions(terrain, mobility=OPENER).chokes == (dl.Choke(((15, 4), (16, 4)), (1, 2), 1),)


def test_a_cliff_parts_regions_and_a_ramp_is_its_choke():
    heights = np.zeros((15, 30))
    heights[:, 15:] = 1.5
    terrain = dl.Terrain(np.ones((15, 30)), heights=heights)
    assert (len(dl.regions(terrain)), dl.regions(terrain).chokes) == (2, ())
    assert len(dl.regions(terrain, mobility=dl.Mobility(climb=2))) == 1
    heights[6:9, 14] = 0.75
    (choke,) = dl.regions(dl.Terrain(np.ones((15, 30)), heights=heights)).chokes
    assert choke.width == 3 and [y for _, y in choke.cells] == [6, 7, 8]


def test_a_link_between_regions_is_a_choke_while_both_ends_are_open():
    terrain = two_rooms()
    regions = dl.regions(terrain)
    terrain.link((1, 1), (5, 5))
    terrain.link((20, 3), (2, 3), one_way=True)
    assert regions.chokes == (dl.Choke(((20, 3), (2, 3)), (2, 1), 1, is_link=True, one_way=True),)
    assert [region.neighbours for region in regions] == [(), (1,)]
    terrain.link((20, 3), (2, 3))
    assert [region.neighbours for region in regions] == [(2,), (1,)]
    terrain.set((2, 3), "wall")
    assert regions.chokes == ()
    terrain.set((2, 3), "open")
    assert len(regions.chokes) == 1
    terrain.unlink((2, 3), (20, 3))
    assert regions.chokes == ()


def random_terrain(seed):
    """Of every kind, from one cell up; with doors and links, and on some seeds cliffs."""
    rng = np.random.default_rng(seed)
    if seed % 2:
        tiles = dl.generate_map(("town", "caves", "scatter")[seed % 3], 48, 36, seed=seed).tiles.copy()
    else:
        tiles = (rng.random(rng.integers(1, (4, 40, 40, 40)[seed // 2 % 4], 2)) < rng.uniform(0, 0.5)).astype(np.uint8)
    tiles[rng.random(tiles.shape) < rng.choice([0, 0.02, 0.2])] = dl.Tile.DOOR
    heights = 12 * ndimage.gaussian_filter(rng.normal(size=tiles.shape), 2) if seed % 5 == 0 else None
    terrain = dl.Terrain.from_tiles(tiles, heights=heights)
    for start, end in rng.integers(tiles.shape[::-1], size=(3, 2, 2)).tolist():
        if start != end:
            terrain.link(start, end, one_way=bool(rng.integers(2)))
    return terrain


def steps_of(terrain, passable):
    """Each pair of flat cells that one straight step joins."""
    cells = np.arange(passable.size).reshape(passable.shape)
    one, other = np.r_[cells[:, :-1].ravel(), cells[:-1].ravel()], np.r_[cells[:, 1:].ravel(), cells[1:].ravel()]
    heights = np.zeros(passable.size) if terrain.heights is None else terrain.heights.ravel()
    legal = passable.ravel()[one] & passable.ravel()[other] & (abs(heights[one] - heights[other]) <= 1 + 2**-16)
    return one[legal], other[legal]


def check(terrain, mobility):
    regions, passable = dl.regions(terrain, mobility=mobility), np.isfinite(mobility.cost_on(terrain))
    labels, count = regions.labels.ravel(), len(regions)
    assert np.array_equal(regions.labels > 0, passable)
    assert np.unique(labels[labels > 0]).tolist() == list(range(1, count + 1))

    one, other = steps_of(terrain, passable)
    within = labels[one] == labels[other]
    graph = sparse.coo_array((np.ones(within.sum()), (one[within], other[within])), (labels.size,) * 2)
    assert len(np.unique(sparse.csgraph.connected_components(graph)[1][labels > 0])) == count, "each is connected"

    gaps = [choke for choke in regions.chokes if not (choke.is_link or choke.is_shut)]
    listed = {(y * terrain.width + x, choke.regions) for choke in gaps for x, y in choke.cells}
    for a, b in zip(one[~within].tolist(), other[~within].tolist(), strict=True):
        pair = tuple(sorted((labels[a], labels[b])))
        assert (a, pair) in listed or (b, pair) in listed, "every passage is in a choke"

    crossings = set(np.r_[one[~within], other[~within]].tolist())
    for choke in gaps:
        assert 1 <= choke.width <= len(choke.cells)
        is_door = [terrain.tiles[y, x] == dl.Tile.DOOR for x, y in choke.cells]
        assert all(is_door) or all(y * terrain.width + x in crossings for x, y in choke.cells)
    if terrain.heights is None:
        left = passable.copy()
        left.ravel()[[cell for cell, _ in listed]] = False
        pieces, piece_count = ndimage.label(left)
        assert len(np.unique(np.c_[pieces[left], regions.labels[left]], axis=0)) == piece_count, "chokes part them"

    areas = np.bincount(labels)
    for region in regions:
        assert region.area == areas[region.label] and regions.labels[region.centre[::-1]] == region.label
    return regions


@pytest.mark.parametrize("seed", range(120))
def test_random_maps_against_scipy(seed):
    terrain = random_terrain(seed)
    for mobility in (dl.Mobility(), OPENER):
        regions, finder = check(terrain, mobility), dl.Pathfinder(terrain, mobility=mobility)
        for region in itertools.islice(regions, 3):
            reached, waiting = {region.label}, [region.label]
            while waiting:
                waiting += (new := set(regions[waiting.pop()].neighbours) - reached)
                reached |= new
            found = {each.label for each in regions if len(finder.find(region.centre, each.centre).cells)}
            assert reached == found, "neighbours lead just where paths do"


@pytest.mark.parametrize("seed", range(0, 40, 2))
def test_distances_are_scipys(seed):
    walkable = random_terrain(seed).walkable
    around = np.pad(walkable, 1)
    clear = around[1:, 1:] & around[1:, :-1] & around[:-1, 1:] & around[:-1, :-1]
    expected = np.round(ndimage.distance_transform_edt(clear) ** 2)
    assert np.array_equal(corner_distances(straight_moves(walkable, None)), expected)


@pytest.mark.parametrize("seed", range(1, 20, 2))
def test_following_changes_is_making_afresh(seed):
    rng, terrain = np.random.default_rng(seed), random_terrain(seed)
    regions, seen = dl.regions(terrain), set()
    for _ in range(25):
        terrain.set(rng.integers((0, 0, 1, 1), (40, 28, 8, 8)), str(rng.choice(["open", "wall", "door", "slow"])))
        if rng.random() < 0.3:
            terrain.link(rng.integers(0, 18, 2), rng.integers(18, 36, 2))
        fresh = dl.regions(terrain.copy())
        assert np.array_equal(regions.labels, fresh.labels)
        assert (regions.chokes, list(regions)) == (fresh.chokes, list(fresh))
        seen.add(regions.chokes)
    assert len(seen) > 5


def test_a_copy_follows_its_own_terrain():
    regions = dl.regions(two_rooms((3, 2)))
    for twin in (copy.deepcopy(regions), pickle.loads(pickle.dumps(regions))):
        twin.terrain.set((15, 3), "wall")
        assert (twin.chokes[0].width, regions.chokes[0].width) == (1, 2)


@pytest.mark.parametrize(
    ("name", "rooms"),
    [("room-64-64-8", 64), ("arena", 1), ("warehouse-10-20-10-2-1", 3), ("den520d", None), ("Berlin_0_256", None)],
)
def test_real_maps(shared, name, rooms):
    regions = check(dl.load_map(shared / f"maps/movingai/{name}.map"), dl.Mobility())
    assert len(regions) == rooms if rooms else 10 < len(regions) < 100


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dl.regions(np.ones((3, 3))), "expected a Terrain"),
        (lambda: dl.regions(two_rooms(), mobility="boat"), "mobility must be a Mobility"),
        (lambda: dl.regions(two_rooms(), mobility=dl.Mobility(opens=["wall"])), "does not open"),
        (lambda: dl.regions(two_rooms()).at((31, 0)), "off the 31×15 map"),
        (lambda: dl.regions(two_rooms())[0], "label must be a whole number from 1 to 2"),
        (lambda: dl.regions(two_rooms())[3], "label must be a whole number from 1 to 2"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(dl.DefiladeError, match=message):
        call()
