"""Every format can name a tileset's own tiles."""

import numpy as np
import pytest
from PIL import Image

from defilade import DefiladeError, Tileset
from defilade.maps import load_map, parse_rows
from maps.tiled_files import csv_layer, write_tmx

TILES = {
    "Forest": {"symbol": "🌲", "colour": "#00FF00", "cost": 2},
    "thicket": {"like": "forest", "symbol": "T"},
    "water": {"symbol": "w", "colour": "#0000ff"},
}
TILESET = Tileset(TILES)


def test_rows_take_symbols_and_legends(tmp_path):
    (tmp_path / "a.txt").write_text("🌲wx.", "utf-8")
    keys = {"legend": {"x": "THICKET"}, "tileset": TILESET}
    for terrain in (parse_rows("🌲wx.", **keys), load_map(tmp_path / "a.txt", **keys)):
        assert (terrain.tiles.tolist(), str(terrain)) == ([[6, 3, 7, 0]], "🌲wT.")
    with pytest.raises(DefiladeError, match=r"column 2: unknown map character '~'.*'🌲' Forest"):
        parse_rows(".~", tileset=TILESET)


def test_moving_ai_and_npy_maps_keep_the_tileset(tmp_path):
    (tmp_path / "a.map").write_text("type octile\nheight 1\nwidth 3\nmap\nTW@\n")
    np.save(tmp_path / "a.npy", [[1, 0]])
    assert str(load_map(tmp_path / "a.map", legend={"T": "forest"}, tileset=TILESET)) == "🌲w#"
    assert load_map(tmp_path / "a.npy", tileset=TILESET).tileset == TILESET


def test_a_png_takes_colours_and_the_legend_settles_a_shared_one(tmp_path):
    file = tmp_path / "a.png"
    Image.fromarray(np.array([[(0, 255, 0), (0, 0, 255), (0, 0, 0)]], np.uint8)).save(file)
    assert str(load_map(file, tileset=TILESET)) == "🌲w#"
    rivals = Tileset(TILES | {"lawn": {"symbol": "l", "colour": "#00ff00"}})
    with pytest.raises(DefiladeError, match="Forest, lawn share the colour #00ff00"):
        load_map(file, tileset=rivals)
    assert str(load_map(file, tileset=rivals, legend={"#00FF00": "lawn"})) == "lw#"


def test_rules_are_painted_over_walls_in_order(tmp_path):
    layers = {"a": [1, 1, 1], "b": [0, 1, 1], "c": [0, 0, 1]}
    file = write_tmx(tmp_path, "".join(csv_layer(name, [row, [0] * 3]) for name, row in layers.items()))
    terrain = load_map(file, walls="layer:a", rules={"forest": "layer:b", "door": ["layer:c"]}, tileset=TILESET)
    assert str(terrain) == "#🌲+\n..."
    assert str(load_map(file, rules={"door": "layer:c", "wall": "layer:b"})) == ".##\n..."


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rules": {"forrest": "layer:a"}, "tileset": TILESET}, "rules: .*did you mean 'Forest'"),
        ({"rules": ["layer:a"]}, "rules must map"),
        ({"rules": {"door": 1}}, "must be a rule"),
        ({"rules": {"door": "layer:a"}}, "for Tiled maps"),
        ({"tileset": TILES}, "must be a Tileset"),
    ],
)
def test_mistakes_are_explained(keys, message, tmp_path):
    with pytest.raises(DefiladeError, match=message):
        load_map(tmp_path / "a.txt", **keys)
