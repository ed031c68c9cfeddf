import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import defilade as dl
from oracles import open_points

# How to make each, and a question about cell (1, 0) that is true if it is open.
FOLLOWERS = [
    (dl.Pathfinder, lambda finder: bool(finder.find((0, 0), (2, 0)))),
    (dl.HeatMap, lambda heatmap: heatmap.rebuild([(0, 0)])[0, 2] > 0),
    (dl.Sight, lambda sight: sight.sees((0, 0), (2, 0))),
    (dl.Sight, lambda sight: sight.field_of_view((0, 0))[0, 2]),
]


@pytest.fixture
def pool():
    """Four threads that switch as often as they can."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as threads:
        yield threads
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("algorithm", ["ibp-b*", "a*", "bfs"])
def test_threads_that_share_a_pathfinder_get_their_own_answers(pool, algorithm):
    rng = np.random.default_rng(0)
    terrain = dl.Terrain(rng.random((40, 40)) > 0.2)
    finder = dl.Pathfinder(terrain, algorithm=algorithm)

    def ask(points):
        finder.set_cost(None)
        paths = finder.find(points[0], points[1]), finder.find_any(points[0], points[1:])
        return [(path.cost, path.cells.tolist()) for path in paths], finder.distance_field(points).tobytes()

    questions = open_points(rng, terrain.walkable, 3000).reshape(-1, 3, 2)
    alone = list(map(ask, questions))
    assert sum(shared != own for shared, own in zip(pool.map(ask, questions), alone, strict=True)) == 0


@pytest.mark.parametrize(("make", "is_open"), FOLLOWERS)
def test_a_change_made_by_another_thread_while_following_is_not_lost(pool, make, is_open):
    class Busy(dl.Terrain):
        def changes_since(self, version):
            areas = super().changes_since(version)
            pool.submit(self.set, (1, 0), "wall").result()
            return areas

    terrain = Busy(np.ones((1, 200)))
    terrain.set((50, 0), "wall")
    follower = make(terrain)
    assert is_open(follower)
    terrain.set((199, 0), "wall")
    is_open(follower)
    assert not is_open(follower)


@pytest.mark.parametrize(("make", "is_open"), FOLLOWERS)
def test_a_call_keeps_other_threads_out_until_it_ends_even_by_ctrl_c(pool, make, is_open):
    def is_free():
        if taken := follower._lock.acquire(blocking=False):
            follower._lock.release()
        return taken

    def interrupt(version):
        assert not pool.submit(is_free).result()
        raise KeyboardInterrupt

    terrain = dl.Terrain(np.ones((1, 3)))
    follower = make(terrain)
    terrain.set((1, 0), "wall")
    terrain.changes_since = interrupt
    with pytest.raises(KeyboardInterrupt):
        is_open(follower)
    del terrain.changes_since
    assert pool.submit(is_free).result()
    assert not is_open(follower)


@pytest.mark.parametrize(("make", "is_open"), FOLLOWERS)
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda original: pickle.loads(pickle.dumps(original))])
def test_copies_follow_their_terrain(make, is_open, duplicate):
    original = make(dl.Terrain(np.ones((1, 3))))
    assert is_open(original)
    original.terrain.set((1, 0), "wall")
    twin = duplicate(original)
    assert not is_open(twin)
    twin.terrain.set((1, 0), "open")
    assert is_open(twin)
    assert is_open(original) == (twin.terrain is original.terrain)
