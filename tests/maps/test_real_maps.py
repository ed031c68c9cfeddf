import csv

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
