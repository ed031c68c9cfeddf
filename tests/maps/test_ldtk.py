import json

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
