import json

import numpy as np
import pytest

from defilade.errors import DefiladeError
from defilade.maps import load_map, read_map
from maps.ldtk_files import entities, entity, int_grid, level, tiles, write_ldtk

WALLS = int_grid("Walls", [[1, 0, 2], [0, 2, 0]])


def rows(file, **keys):
    return " ".join(str(load_map(file, **keys)).split())


def test_values_by_layer_name_and_number(tmp_path):
    file = write_ldtk(tmp_path / "a.ldtk", level("One", [WALLS, int_grid("Pools", [[0, 2, 0], [0, 0, 0]])]))
    assert rows(file, walls="layer:Walls") == "#.# .#."
    assert rows(file, walls="class:stone", slow="class:Walls/2", water="class:Pools/2") == "#~, .,."


def test_layers_of_other_grids_and_offsets(tmp_path):
    layers = [
        WALLS,
        int_grid("Coarse", [[0, 1]], grid=32),
        int_grid("Moved", [[1, 0, 1], [0, 0, 0]], offset=(12, 16)),
        tiles("Floor", [(0, 0), (16, 0), (32, 16), (480, 0)]),
        tiles("Pebbles", [(16, 16)], grid=4),
    ]
    file = write_ldtk(tmp_path / "a.ldtk", level("One", layers))
    assert rows(file, walls="layer:Coarse") == "..# ..#"
    assert rows(file, walls="layer:Moved") == rows(file, walls="layer:Pebbles") == "... .#."
    assert rows(file, floor="layer:Floor") == "..# ##."


@pytest.mark.parametrize("seed", range(30))
def test_tiles_cover_what_is_drawn(seed, tmp_path):
    """The level is painted pixel by pixel, and each cell looks at the pixel in its middle."""
    dice = np.random.default_rng(seed)
    grid, side = int(dice.choice([8, 16])), int(dice.choice([16, 24, 32, 48]))
    pivot, offset = dice.choice([0, 0.5, 1], 2), dice.integers(-5, 6, 2)
    placed = [{"px": (dice.integers(2, 9, 2) * grid).tolist(), "f": int(dice.integers(4))} for _ in range(3)]
    pixels = np.zeros((400, 400), bool)
    for tile in placed:
        stamp = np.zeros((grid + 100, grid + 100), bool)  # the tile's square, with a margin of 50
        left, top = (50 + pivot * grid - pivot * side).astype(int)
        stamp[top : top + side, left : left + side] = True
        x, y = tile["px"] + offset + 50
        pixels[y : y + len(stamp), x : x + len(stamp)] |= stamp[
            :: -1 if tile["f"] & 2 else 1, :: -1 if tile["f"] & 1 else 1
        ]
    layer = tiles("Rocks", [], grid, offset=offset.tolist(), __tilesetDefUid=7) | {"gridTiles": placed}
    definitions = {
        "layers": [{"identifier": "Rocks", "tilePivotX": pivot[0], "tilePivotY": pivot[1]}],
        "tilesets": [{"uid": 3, "tileGridSize": 8}, {"uid": 7, "tileGridSize": side}],
    }
    one = level("One", [layer], pxWid=144, pxHei=144)
    project = write_ldtk(tmp_path / "a.ldtk", one, defs=definitions)
    (tmp_path / "a").mkdir()
    (tmp_path / "a/One.ldtkl").write_text(json.dumps(one))
    middles = slice(100 + grid // 2, 244, grid)
    for file in (project, tmp_path / "a/One.ldtkl"):
        np.testing.assert_array_equal(~load_map(file, walls="layer:Rocks").walkable, pixels[middles, middles])


def test_entities_are_objects(tmp_path):
    listed = [
        entity("Mob", 8, 32, pivot=(0.5, 1), tags=["enemy"], boss=False),
        entity("Mob", 20, 2, size=(2, 2), tags=["enemy"], boss=True),
        entity("Gate", 32, 0, size=(16, 32), loot=["key"]),
    ]
    loaded = read_map(
        write_ldtk(tmp_path / "a.ldtk", level("One", [entities(*listed)])), rules={"door": "objects:Gate"}
    )
    assert str(loaded.terrain) == "..+\n..+"
    assert [cells.tolist() for cells in loaded.places("objects:Mob")] == [[[0, 1]], [[1, 0]]]
    assert loaded.places("property:enemy")[0].tolist() == [[1, 0], [0, 1]]
    assert loaded.places("property:boss")[0].tolist() == [[1, 0]]


def test_levels_in_their_own_files_and_in_worlds(tmp_path):
    (tmp_path / "One.ldtkl").write_text(json.dumps(level("One", [WALLS]), indent=1), "utf-8-sig", newline="\r\n")
    worlds = [
        {"identifier": "East", "levels": [level("One", None, externalRelPath="One.ldtkl")]},
        {"identifier": "West", "levels": [level("One", []), level("Two", [WALLS])]},
    ]
    file = write_ldtk(tmp_path / "a.ldtk", worlds=worlds)
    loaded = read_map(file, level="East/One", walls="class:stone")
    assert (str(loaded.terrain), loaded.files) == ("#..\n...", (file, tmp_path / "One.ldtkl"))
    assert rows(tmp_path / "One.ldtkl", walls="class:1") == rows(file, level="Two", walls="class:1") == "#.. ..."
    with pytest.raises(DefiladeError, match="3 levels, so give level one of: East/One, West/One, Two"):
        load_map(file, walls="layer:*")


@pytest.mark.parametrize(
    ("name", "its_level", "keys", "message"),
    [
        ("a.ldtk", level("One", [WALLS]), {"level": "one"}, "did you mean 'One'"),
        ("a.ldtk", level("One", [WALLS]), {"level": 0}, "must be a name.*One"),
        ("a.ldtk", level("One", [WALLS]), {}, r"(?s)give walls a rule.*layer:Walls \(3\).*class:stone \(1\)"),
        ("a.ldtk", level("One", []), {}, "no layers"),
        ("a.ldtk", level("One", None, externalRelPath="gone.ldtkl"), {}, r"gone\.ldtkl: no such file"),
        ("a.ldtk", level("One", [WALLS | {"__cWid": 4}]), {}, "'Walls': it should hold 8 tiles but holds 6"),
        ("a.ldtk", level("One", [WALLS | {"intGridCsv": None}]), {}, "newer LDtk"),
        ("a.ldtk", level("One", [WALLS | {"__gridSize": 0}]), {}, "not a valid LDtk file.*gridSize"),
        ("a.json", level("One", [WALLS]), {}, 'give format = "ldtk"'),
    ],
)
def test_mistakes_are_explained(name, its_level, keys, message, tmp_path):
    with pytest.raises(DefiladeError, match=message):
        load_map(write_ldtk(tmp_path / name, its_level), **keys)
