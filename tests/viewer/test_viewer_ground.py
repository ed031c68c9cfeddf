"""Tiles, heights, cones, smoke, noise and sides."""

from pathlib import Path

import numpy as np
import pytest

import defilade as dl
from defilade.errors import DefiladeError
from defilade.grid.tiles import Tileset
from defilade.pictures.colours import Look, look_of
from defilade.replay import load_replay
from defilade_tools.endings import ending, winners_of
from defilade_tools.viewer.controls import Controls
from defilade_tools.viewer.offscreen import picture
from defilade_tools.viewer.palette import HEALING, liveries
from defilade_tools.viewer.player import Player
from defilade_tools.viewer.scene import Scene
from defilade_tools.viewer.sprites import COLOUR, DETAILS, SHAPE, Shape
from defilade_tools.viewer.view import View
from viewer.battles import FARM, farm, run

SIZE, CELL, CORNER = (488, 248), 20, 4
BLUE, RED, FARMERS, SCOUTS = range(4)


def photo(replay, tick, **options):
    return picture(replay, tick, SIZE, **{"panels": "none", "layer": "none"} | options).astype(int)


def at(pixels, x, y):
    return pixels[CORNER + CELL * y :][:CELL, CORNER + CELL * x :][:, :CELL]


def board(replay, tick, **options):
    """The sprites on the map, and the cell of each."""
    drawing = Scene(replay).compose(View(replay, int(tick), panels="none", **options), SIZE)
    return drawing.board, [tuple(cell) for cell in ((drawing.board[:, :2] - CORNER) // CELL).astype(int).tolist()]


def units_shown(replay, tick, **options):
    rows, cells = board(replay, tick, **options)
    return {cell for row, cell in zip(rows, cells, strict=True) if row[SHAPE] == Shape.UNIT and row[DETAILS] > 0}


@pytest.mark.parametrize(
    ("keys", "look"),
    [
        ({"sight_depth": 3}, Look.FOLIAGE),
        ({"like": "wall", "colour": "#2f5d34"}, Look.FOLIAGE),
        ({"like": "wall", "colour": "#a0503c"}, Look.WALL),
        ({"cost": np.inf, "blocks_sight": True}, Look.WALL),
        ({"cost": np.inf, "opens_to": "open"}, Look.DOOR),
        ({"cost": np.inf, "cover": 0.5}, Look.COVER),
        ({"cost": np.inf}, Look.BARRIER),
        ({"cover": 0.5}, Look.RUBBLE),
        ({"cost": 3}, Look.SLOW),
        ({"cost": 0.5, "colour": "#2f5d34"}, Look.OPEN),
    ],
)
def test_a_tile_looks_like_what_it_does(keys, look):
    assert look_of(Tileset({"own": keys})["own"]) == look


def test_tiles_have_their_own_colours(gl):
    pixels = photo(farm().replay, 0)
    assert at(pixels, 2, 5)[10, 10] == pytest.approx((0x6B, 0x5A, 0x41), abs=6)
    assert at(pixels, 18, 2)[10, 10] == pytest.approx(0.86 * np.array((0xA0, 0x50, 0x3C)), abs=3)
    red, green, blue = at(pixels, 11, 1).mean(axis=(0, 1))
    assert green > 1.4 * max(red, blue)


def test_high_ground_is_paler_and_only_a_cliff_has_a_lip(gl):
    heights = np.tile(2.0 * (np.arange(24) >= 22), (12, 1)).tolist()
    cliff = photo(farm({"map.heights": heights}).replay, 0)
    climbers = {f"units.{name}.climb": 3 for name in ("soldier", "guard", "mortar", "farmer")}
    slope = photo(farm({"map.heights": heights} | climbers).replay, 0)
    assert at(cliff, 23, 6).mean() > at(cliff, 8, 0).mean() + 20
    assert at(cliff, 22, 6)[:, 0].mean() > 170 > at(slope, 22, 6)[:, 0].mean()


def test_a_cone_lies_on_what_its_unit_sees(gl):
    replay = farm().replay
    lit = np.abs(photo(replay, 0) - photo(replay, 0, cones=False)).max(axis=2)
    ahead, behind_the_wall, behind_it, to_its_side = ((17, 8), (14, 8), (21, 8), (19, 11))
    assert at(lit, *ahead).min() > 10
    assert [at(lit, *cell).max() for cell in (behind_the_wall, behind_it, to_its_side)] == [0, 0, 0]
    assert np.array_equal(photo(replay, 0, belief=True), photo(replay, 0, belief=True, cones=False))


def test_smoke_shows_until_it_clears(gl):
    recorder = farm()
    recorder.sim.order("blue-1", dl.use("smoke", (9, 6)))
    replay = run(recorder, 70)
    smoky = [tick for tick in range(71) if replay.frame(tick).smoke[6, 9]]
    before, during, after = (at(photo(replay, tick), 9, 7).mean() for tick in (0, smoky[-1], smoky[-1] + 1))
    assert during > 120 > before == after


def test_a_belief_has_allies_and_only_the_neutrals_in_view():
    replay = run(farm(), 1)
    assert units_shown(replay, 1, belief=True) == {(4, 4), (0, 0), (3, 9), (5, 2)}
    assert units_shown(replay, 1, belief=True, team=RED) == {(19, 8)}
    assert len(units_shown(replay, 1)) == 6


@pytest.mark.parametrize(("unit", "weapon", "aim"), [("blue-2", "main", (17, 8)), ("scouts-1", "grenade", (7, 8))])
def test_a_belief_does_not_show_where_an_unseen_lob_came_from(unit, weapon, aim):
    recorder = farm({"units.guard.hearing": 0})
    recorder.sim.order(unit, dl.use(weapon, aim))
    replay = run(recorder, 1)
    assert len(board(replay, 1)[1]) > len(board(replay, 0)[1]) + 1
    assert all(x >= 16 for x, _ in board(replay, 1, belief=True, team=RED)[1])


def test_a_noise_is_a_ring_and_its_maker_an_uncertain_contact():
    recorder = farm()
    recorder.sim.order("scouts-1", dl.move((14, 8)))
    replay = run(recorder, 60)
    noise = next(event for tick in range(61) for event in replay.events(tick) if event.kind == "noise")
    rows, cells = board(replay, noise.tick, belief=True, team=RED)
    there = rows[[cell == noise.at for cell in cells]]
    error = replay.frame(noise.tick).contacts(RED, "error").max()
    assert there[there[:, SHAPE] == Shape.DASHED, 2].tolist() == [(error + 0.5) * CELL]
    red = liveries(["red"])[0].colour[:3]
    assert np.isclose(there[:, COLOUR][:, :3], red).all(axis=1).any()
    assert not np.isclose(board(replay, noise.tick, belief=True)[0][:, COLOUR][:, :3], red).all(axis=1).any()


def test_heals_and_doors_are_marked():
    recorder = farm({"teams.blue.squads.0.area": [15, 4, 1, 1], "threats": [{"at": [3, 9], "damage": 9, "ends": 3}]})
    recorder.sim.order("blue-1", dl.open_door((16, 4)))
    run(recorder, 3)
    recorder.sim.order("scouts-1", dl.use("kit"))
    replay = run(recorder, 5)
    assert (16, 4) in board(replay, replay.table("openings")["tick"][0])[1]
    assert (16, 4) not in board(replay, 0)[1]
    assert np.isclose(board(replay, replay.table("heals")["tick"][0])[0][:, COLOUR], HEALING).all(axis=1).any()


def test_the_card_names_the_tile_and_keeps_an_enemys_ammunition_secret():
    replay = run(farm({"teams.blue.squads.0.area": [21, 6, 1, 1], "units.soldier.weapon.range": 1}), 1)
    scene = Scene(replay)

    def card(x, y, **options):
        pointer = complex(CORNER + CELL * x + 9, CORNER + CELL * y + 9)
        scene.compose(View(replay, 1, panels="none", pointer=pointer, **options), SIZE)
        return dict(scene.cell_values)

    assert card(11, 1)["(11, 1)"] == "hedge"
    assert (card(19, 8)["ammunition"], card(19, 8)["heading"]) == ("4", f"{replay.frame(1).units('heading')[2]}°")
    assert {"red-1", "ammunition"} & set(card(19, 8, belief=True)) == {"red-1"}


@pytest.mark.parametrize("layer", ["elevation", "terrain"])
def test_a_layers_scale_spans_its_values(layer):
    replay = farm({"map.heights": np.tile(np.arange(24) / 4 - 2, (12, 1)).tolist()}).replay
    scene, values = Scene(replay), replay.layer(replay.frame(0), BLUE, layer)
    scene.compose(View(replay, 0, layer), SIZE)
    values = values[replay.setting.terrain.walkable]
    assert values.min() - 1 < scene.scale.low <= values.min() <= values.max() <= scene.scale.high < values.max() + 1


def test_a_users_layer_is_scaled_by_its_finite_values():
    replay, values = farm().replay, np.full((12, 24), np.inf)
    values[1, 1:4] = -np.inf, -1, 4
    scene = Scene(replay)
    scene.compose(View(replay, replay.last_tick, "far", own_layers=("far",), own_layer=lambda *_: values), SIZE)
    assert (scene.scale.low, scene.scale.high) == (-1, 4)


def test_the_sandbox_lays_any_tile_and_brings_back_what_was_there():
    player = Player(lambda: dl.parse_scenario(FARM))
    controls = Controls(player, Scene(player.view.replay))
    controls.scene.compose(player.view, (1280, 800))
    player.view.pointer = controls.scene.lens.pixels(2 + 5j)
    with pytest.raises(DefiladeError, match="Choose a tile first"):
        controls.key("e")
    controls.key("g")
    laid = []
    for key in "eeww":
        controls.key(key)
        while player.view.tick <= len(laid):
            player.advance(0)
        laid.append(player.live.sim.terrain.tileset.names[player.live.sim.terrain.tiles[5, 2]])
    assert laid == ["hedge", "road", "wall", "road"]


def test_allies_stand_together_in_like_colours_and_win_together():
    replay = farm().replay
    scene = Scene(replay)
    scene.compose(View(replay, 0), (1280, 800))
    assert [team for _, (verb, team) in scene.buttons if verb == "team"] == [BLUE, SCOUTS, RED, FARMERS]
    blue, red, green, yellow = liveries(["blue", "red", "green", "yellow"])
    *fighters, neutral = liveries("abcde", [0, 1, 1, 0, -1])
    assert (fighters, np.ptp(neutral.colour[:3]) < 0.1) == ([blue, red, yellow, green], True)
    assert ending(winners_of({"winner": "a", "winners": ["a", "b", "c"]}), "objective") == "a, b and c win on points"
    assert ending(winners_of({"winner": "a"}), "") == "a wins"


@pytest.mark.parametrize("version", [1, 2])
def test_older_replays_show_their_shots_in_a_belief(version):
    replay = load_replay(Path(__file__).parents[1] / f"replay/format-{version}.replay")
    shots = replay.table("shots")
    tick, team = shots["tick"][0], replay.team_number(shots["shooter"][0].rpartition("-")[0])
    assert Shape.STREAK in board(replay, tick, belief=True, team=team)[0][:, SHAPE]
