"""`dl.plot`, judged by the pixels that matplotlib makes of it."""

import io
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import defilade as dl
import defilade_scenarios
from defilade.pictures.situation import Situation
from defilade.replay import Recorder
from defilade_tools.viewer.board.looks import Looks
from defilade_tools.viewer.palette import liveries
from viewer.battles import FARM, farm, recorded, run

ROOM = dl.Terrain.from_tiles([[0, 0, 0, 0, 0, 0], [0, 1, 3, 0, 0, 0], [0, 0, 0, 0, 0, 0]])


def plot(source, **options):
    return dl.plot(source, ax=Figure((6, 4), 80).subplots(), **options)


def pixels_of(ax):
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].astype(int)


def cells_of(ax):
    """The colour at the middle of each cell."""
    pixels, (height, width) = pixels_of(ax), ax.images[0].get_array().shape[:2]
    x, y = ax.transData.transform(np.indices((height, width))[::-1].reshape(2, -1).T).T
    return pixels[(len(pixels) - y).astype(int), x.astype(int)].reshape(height, width, 3)


def labels(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_tiles_and_teams_have_the_viewers_colours_whatever_matplotlibs_settings():
    recorder = farm()
    sim, setting = recorder.sim, recorder.replay.setting
    expected = Looks(setting).image[0, :, :3][sim.terrain.tiles].astype(int)
    names = recorder.replay.layout.team_names
    for team, livery in zip(names, liveries(names, setting.sides), strict=True):
        x, y = sim.positions(team).T
        expected[y, x] = 255 * np.array(livery.colour[:3])
    with matplotlib.rc_context({"image.origin": "lower", "image.aspect": "auto", "image.interpolation": "bicubic"}):
        ax = plot(sim)
        assert abs(cells_of(ax) - expected).max() <= 2
    assert ax.yaxis_inverted() and labels(ax) == names


def test_a_layer_brightens_with_its_value_and_is_clear_on_walls_and_where_it_has_none():
    plain, values = cells_of(plot(ROOM)), np.tile(np.arange(6.0), (3, 1))
    values[2, 3:5] = np.inf, np.nan
    drawn = cells_of(plot(ROOM, layer=np.ma.masked_array(values, np.arange(18) == 17)))
    assert (np.diff(drawn[0].sum(axis=1)) > 0).all()
    assert np.argwhere((drawn == plain).all(axis=2)[:, 1:]).tolist() == [[1, 0], [2, 2], [2, 3], [2, 4]]
    for nothing in (np.zeros((3, 6)), np.zeros((3, 6), bool), np.full((3, 6), np.inf)):
        assert (cells_of(plot(ROOM, layer=nothing)) == plain).all()
    assert ((cells_of(plot(ROOM, layer=values == 5)) != plain).any(axis=2) == (values == 5)).all()
    grey = cells_of(plot(ROOM, layer=values, cmap="gray", norm="linear", vmax=10))
    assert abs(grey[0, :, 0] - 25.5 * np.arange(6)).max() <= 2


def test_each_way_of_giving_paths_and_units():
    path = dl.Pathfinder(ROOM).find((0, 0), (5, 0))
    one, points = cells_of(plot(ROOM, paths=path)), path.cells.tolist()
    assert np.argwhere((one != cells_of(plot(ROOM))).any(axis=2))[:, ::-1].tolist() == points
    for same in (path.cells, points, [path], (points,), {"a": path}, iter([path]), path.cells[None]):
        assert [line.get_xydata().tolist() for line in plot(ROOM, paths=same).lines] == [points]
    for same in ([(3, 2)], (3, 2), {(3, 2)}, {"ann": (3, 2)}, {7: (3, 2)}.values(), {"red": np.array([[3, 2]])}):
        assert plot(ROOM, units=same).collections[0].get_offsets().tolist() == [[3, 2]]
    ax = plot(ROOM, paths={"red": dl.Pathfinder(ROOM).find((0, 0), (1, 1))}, units={"red": []})
    assert labels(ax) == ["red", "red (no path)"] and (cells_of(ax) == cells_of(plot(ROOM))).all()


@pytest.mark.parametrize(("name", "tick"), [("minefield", 150), ("waves", 200), ("breach", 90), ("capture", 150)])
def test_a_replay_is_drawn_as_its_battle_was_and_drawing_changes_neither(name, tick):
    scenario = dl.load_scenario(defilade_scenarios.find(name))
    sim, replay = dl.Simulation(scenario), recorded(scenario, tick + 20).replay
    sim.run(ticks=tick)
    untouched, options = sim.fork(), {"layer": "threat", "team": "red", "vmax": 20}
    assert abs(pixels_of(plot(sim, **options)) - pixels_of(plot(replay, tick=tick, **options))).max() <= 3
    assert sim.commands == [] and sim.run().hash == untouched.run().hash


@dl.component
@dataclass
class Thing:
    at: Any = None
    area: Any = None
    radius: Any = None
    team: Any = None
    colour: Any = None
    known_to: Any = None


def test_an_entity_is_drawn_from_those_of_its_fields_that_make_sense():
    nonsense = ["text", [1], [1, 2, 3], [1, "a"], [np.nan, 1], [1e300, 0], [-4, 2], [99, 99], {"x": 1}, [[1, 2]], True]
    things = [dict.fromkeys(("at", "area"), value) for value in nonsense]
    things += [{"at": [2, 6]} | dict.fromkeys(("radius", "team", "colour", "known_to"), value) for value in nonsense]
    things += [{"area": [10, 5, 3, 2], "colour": "#FF0000"}]
    entities = {"entities": [{"Thing": thing} for thing in things]}
    replay = run(Recorder(dl.Simulation(dl.parse_scenario(FARM, overrides=entities, using=[Thing]))), 1)
    added = cells_of(plot(replay, legend=False)) - cells_of(plot(run(farm(), 1), legend=False))
    assert np.argwhere(added[..., 0] > 20).tolist() == [[y, x] for y in (5, 6) for x in (10, 11, 12)]
    assert plot(replay).collections[-1].get_offsets().tolist() == [[2, 6]] * len(nonsense)


def test_labels_stay_text():
    names = ["_hidden", r"$\frac{$", "100% of $5 or $6"]
    ax = plot(ROOM, units=dict.fromkeys(names, (0, 0)), paths={"a\x00\ud800": [(0, 0)]})
    ax.figure.savefig(io.BytesIO())
    assert labels(ax) == [*names, "a\ufffd\ufffd"]


@pytest.mark.parametrize(
    ("source", "options", "problem"),
    [
        (np.ones((3, 3)), {}, "wrap an array in Terrain"),
        (dl.HeatMap(ROOM), {}, r"pass its \.terrain"),
        (ROOM, {"layer": np.ones((6, 3))}, r"try its \.T"),
        (ROOM, {"layer": "threat"}, "has no layer 'threat'"),
        (ROOM, {"tick": 3}, "has no ticks"),
        (ROOM, {"team": "blue"}, "whose layer"),
        (ROOM, {"path": [(0, 0)]}, "no option 'path'"),
        (ROOM, {"layer": np.ones((3, 6)), "path": [(0, 0)]}, "'path'"),
        (ROOM, {"layer": np.ones((3, 6)), "cmap": "nonesuch"}, "nonesuch"),
        (ROOM, {"paths": [(0, 0), (2, 5)]}, r"\(2, 5\) is off the 6×3 map"),
        (ROOM, {"paths": "north"}, "real numbers"),
        (ROOM, {"units": [(1, 2, 3)]}, r"list of \(x, y\)"),
        (ROOM, {"units": dict.fromkeys(range(65), (0, 0))}, "65 groups"),
        (None, {"layer": "thret"}, "threat"),
        (None, {"layer": "threat", "team": "pink"}, "unknown team"),
        (None, {"tick": 4}, "plot a replay"),
    ],
)
def test_mistakes_are_named(source, options, problem):
    with pytest.raises(dl.DefiladeError, match=problem):
        plot(farm().sim if source is None else source, **options)


def test_regions_are_tinted_apart_and_their_chokes_are_marked():
    terrain = dl.Terrain([[x % 8 != 7 or y in (1, 2) for x in range(23)] for y in range(7)])
    terrain.set((15, 1, 1, 2), "door")
    regions = dl.regions(terrain)
    ax = plot(regions, units=[(0, 0)])
    assert labels(ax) == ["choke", "shut door"]
    assert sorted(text.get_text() for text in ax.texts) == ["1", "2", "2", "2", "3"]
    cells, plain = cells_of(ax), cells_of(plot(terrain))
    west, middle, east = (tuple(cells[5, x]) for x in (1, 9, 17))
    assert west != middle != east and tuple(cells[6, 5]) == west != tuple(plain[6, 5])
    assert cells[1, 7].min() > 150 and cells[1, 15, 0] > 2 * cells[1, 15, 1]
    assert np.array_equal(cells[5, 7], plain[5, 7])
    assert regions._repr_png_().startswith(b"\x89PNG") and regions._repr_png_() != terrain._repr_png_()


def test_links_are_drawn_from_end_to_end():
    terrain = dl.Terrain(np.ones((9, 12)))
    plain = pixels_of(plot(terrain, legend=False))
    terrain.link((1, 2), (10, 2))
    terrain.link((3, 7), (5, 7), one_way=True)
    assert labels(plot(terrain)) == ["link", "end of a one-way link"]
    ax = plot(terrain, legend=False)
    rows, columns = np.nonzero((pixels_of(ax) != plain).any(axis=2))
    touched = np.round(ax.transData.inverted().transform(np.c_[columns, len(plain) - rows])).astype(int)
    assert set(map(tuple, touched.tolist())) == {(x, 2) for x in range(1, 11)} | {(x, 7) for x in (3, 4, 5)}


def test_a_wide_unit_covers_its_cells():
    class Ogre:
        def _situation(self, tick):
            one = np.zeros(1, int)
            terrain = dl.Terrain(np.ones((6, 8)))
            return Situation(0, terrain, ["red"], [0], one + 10, one, one == 0, one, one[:0], [], {}, None, one + 3)

    cells, covered = cells_of(plot(Ogre(), legend=False)), np.zeros((6, 8), bool)
    covered[1:4, 2:5] = True
    assert np.array_equal((cells != cells[0, 0]).any(axis=2), covered)
