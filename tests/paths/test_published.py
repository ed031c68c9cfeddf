import numpy as np
import pytest

import defilade as dl
from benchmarks.paper import figures
from oracles import open_points, random_walkable, walked_cost


def test_the_papers_grids_are_solved_at_their_optimum_where_b_star_does_worse(shared):
    beaten = []
    for name, terrain, start, goal, optimum in figures(shared):
        assert dl.Pathfinder(terrain, 4, algorithm="ibp-b*-paper").find(start, goal).cost == optimum, name
        if dl.Pathfinder(terrain, 4, algorithm="b*").find(start, goal).cost > optimum:
            beaten.append(name)
    assert {"fig1", "fig2"} <= set(beaten)


@pytest.mark.parametrize("algorithm", ["ibp-b*-paper", "b*"])
def test_paths_are_legal_and_failure_is_giving_up(algorithm):
    rng = np.random.default_rng(1)
    statuses = set()
    for _ in range(300):
        walkable = random_walkable(rng)
        start, goal = open_points(rng, walkable, 2)
        path = dl.Pathfinder(dl.Terrain(walkable), algorithm=algorithm).find(start, goal)
        statuses.add(path.status)
        if path:
            assert (path.cells[[0, -1]] == [start, goal]).all()
            assert walked_cost(walkable, np.ones(walkable.shape), 4, path.cells) == path.cost
    assert statuses == {"found", "gave up"}


@pytest.mark.parametrize("algorithm", ["ibp-b*-paper", "b*", "bfs"])
def test_a_variant_that_ignores_costs_refuses_them(algorithm):
    terrain = dl.Terrain(np.ones((3, 3)))
    with pytest.raises(dl.DefiladeError, match="ignores costs"):
        dl.Pathfinder(terrain, algorithm=algorithm).set_cost(np.ones((3, 3)))
    with pytest.raises(dl.DefiladeError, match="4 neighbours"):
        dl.Pathfinder(terrain, 8, algorithm=algorithm)
