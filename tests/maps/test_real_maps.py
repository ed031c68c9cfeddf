import csv
import json
from pathlib import Path

import pytest

from defilade.errors import DefiladeError
from defilade.maps import load_map, read_map


def test_walls_match_an_independent_decoder(shared):
    folder = shared / "maps/tiled"
    rows = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        terrain = load_map(folder / row["file"], walls=row["walls"])
        expected = [int(row[key]) for key in ("width", "height", "wall_cells")]
        assert [terrain.width, terrain.height, (~terrain.walkable).sum()] == expected, row


@pytest.mark.parametrize(
    ("name", "keys", "rows"),
    [
        ("commas.txt", {"legend": {"1": "wall", "0": "open"}}, "### #.# ###"),
        ("indent.txt", {"legend": {" ": "water"}}, "####~ #..#~ ~#..# ~####"),
        ("blanks.txt", {"legend": {" ": "open"}}, "##### #...# #####"),
        ("floor.tmx", {"walls": "property:solid", "floor": "layer:*"}, ".##"),
        ("shapes.tmx", {"walls": "shapes:*"}, ".#."),
        ("ros.yaml", {}, "##### #..## #.### #####"),
        ("aspect.tmx", {"walls": "shapes:props"}, "...##... ...##..."),
        ("aspect.tmx", {"walls": "objects:props/*"}, "...##... ...##..."),
        ("big.ldtk", {"walls": "layer:Rocks"}, ".... .##. .##. ...."),
        ("storey.tmx", {"walls": "layer:tops"}, "#... .... ..#. ...."),
        ("codes.map", {"format": "csv", "legend": {"Xu": "wall", "other": "open"}}, "##### #..## #.### #####"),
        ("grey.png", {"threshold": 0.65}, "##.."),
        ("grey.pgm", {"threshold": 0.65}, "##.."),
    ],
)
def test_small_maps_as_people_save_them(name, keys, rows):
    assert str(load_map(Path(__file__).parent / "cases" / name, **keys)).split() == rows.split()


@pytest.mark.parametrize(
    ("name", "keys", "expected"),
    [
        ("platformer.ldtk", {"level": "Top", "walls": "layer:Collisions"}, (42, 22, 723)),
        ("collectathon.ldtk", {"level": "Level_2", "walls": "layer:Walls"}, (8, 8, 24)),
        ("warehouse.pgm", {"threshold": 0.65}, (423, 286, 3715)),
        ("levine.png", {"threshold": 0.65}, (2048, 2048, 6836)),
        ("dungeon.tmx", {"walls": "property:collides", "floor": "layer:*"}, (100, 100, 9579)),
    ],
)
def test_maps_in_other_forms(name, keys, expected, shared):
    terrain = load_map(shared / "maps/other" / name, **keys)
    assert (terrain.width, terrain.height, (~terrain.walkable).sum()) == expected


def test_entities_lie_where_ldtk_says(shared):
    file = shared / "maps/other/collectathon.ldtk"
    for level in json.loads(file.read_text("utf-8"))["levels"]:
        entities = [entity for layer in level["layerInstances"] for entity in layer["entityInstances"]]
        places = read_map(file, level=level["identifier"], walls="class:Wall").places("objects:*")
        assert [cells.tolist() for cells in places] == [[entity["__grid"]] for entity in entities]


def test_every_square_grid_loads_in_silence(shared, capfd):
    files = [*(shared / "maps/tiled").rglob("*.tmx"), *(shared / "maps/tiled").rglob("*map.json")]
    assert len(files) > 20
    for file in files:
        if file.parent.name == "hex":
            with pytest.raises(DefiladeError, match="'hexagonal'"):
                load_map(file, walls="layer:*")
        else:
            rule = "objects:*" if file.parent.name in ("class_prop", "list_prop") else "layer:*"
            assert not load_map(file, walls=rule).walkable.all(), file
    assert capfd.readouterr() == ("", "")


def test_zombie_spawns(shared):
    level = read_map(shared / "maps/tiled/zombie_shooter/level1.tmx", walls="objects:wall")
    assert len(level.places("objects:zombie")) == 30
    assert level.places("objects:player")[0].tolist() == [[5, 3]]


def test_moving_ai_problems_start_and_end_on_open_ground(shared):
    files = list((shared / "maps/movingai").glob("*.map"))
    assert files
    for file in files:
        terrain = load_map(file)
        for line in file.with_suffix(".map.scen").read_text().strip().splitlines()[1:]:
            start_x, start_y, goal_x, goal_y = map(int, line.split()[4:8])
            assert terrain.walkable[[start_y, goal_y], [start_x, goal_x]].all()
