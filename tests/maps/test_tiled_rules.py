"""Floors, collision shapes, classes, and properties of layers and of classes."""

import numpy as np
import pytest

from defilade.maps import load_map
from maps.tiled_files import SOLID_TILESET, csv_layer, write_tmj, write_tmx

ACROSS, DOWN, DIAGONAL = 1 << 31, 1 << 30, 1 << 29


def rows(file, **keys):
    return " ".join(str(load_map(file, **keys)).split())


def solid(value="true"):
    return f'<properties><property name="solid" type="bool" value="{value}"/></properties>'


def shaped(objects, width=10, height=10, attributes="", inside=""):
    tile = f'<tile id="0"><objectgroup>{objects}</objectgroup></tile>'
    return f'<tileset firstgid="1" tilewidth="{width}" tileheight="{height}" {attributes}>{inside}{tile}</tileset>'


def test_no_floor_is_a_wall_unless_something_else_is_there(tmp_path):
    layers = {"a": "100000", "b": "010000", "mud": "011000", "pool": "000100", "gate": "000010"}
    file = write_tmx(tmp_path, "".join(csv_layer(name, [row]) for name, row in layers.items()), 6, 1)
    keys = {"slow": "layer:mud", "water": "layer:pool", "rules": {"door": "layer:gate"}}
    assert rows(file, floor=["layer:a", "layer:b"], **keys) == ".,#~+#"


def test_properties_of_layers_and_groups(tmp_path):
    def layer(row, own=""):
        return csv_layer("a", [row]).replace("<data", f"{own}<data")

    objects = f'<objectgroup><object x="35" y="5"/><object x="45" y="5">{solid("false")}</object></objectgroup>'
    group = f"<group>{solid()}{layer('01000')}{layer('00100', solid('false'))}{objects}</group>"
    assert rows(write_tmx(tmp_path, layer("10000", solid()) + group, 5, 1), walls="property:solid") == "##.#."


def test_classes_of_tiles_layers_and_objects(tmp_path):
    body = SOLID_TILESET + csv_layer("a", ["1200"]) + csv_layer("b", ["0010"], 'class="crates"')
    file = write_tmx(tmp_path, body + '<objectgroup><object type="crate" x="35" y="5"/></objectgroup>', 4, 1)
    assert (rows(file, walls="class:crate"), rows(file, walls="class:cr*")) == (".#.#", ".###")
    assert rows(file, walls="class:a/crate") == ".#.."


def test_members_of_class_properties(tmp_path):
    inner = f'<properties><property name="feet" type="class">{solid()}</property></properties>'
    tileset = f'<tileset><tile id="1"><properties><property name="body" type="class">{inner}</property></properties>'
    xml = write_tmx(tmp_path, f"{tileset}</tile></tileset>{csv_layer('a', ['12'])}", 2, 1)
    tile = {"id": 1, "properties": [{"name": "body", "type": "class", "value": {"feet": {"solid": True}, "n": 3}}]}
    json = write_tmj(tmp_path, [{"type": "tilelayer", "data": [1, 2]}], 2, 1, tilesets=[{"tiles": [tile]}])
    assert rows(xml, walls="property:body.feet.solid") == rows(json, walls="property:body.feet.solid") == ".#"


@pytest.mark.parametrize("seed", range(16))
def test_shapes_turn_with_their_tile(seed, tmp_path):
    """A tile of 3×2 cells has a shape over some of them, and is stamped as an array would be."""
    dice = np.random.default_rng(seed)
    picture = dice.random((2, 3)) < 0.5
    picture[0, 0] = True
    objects = "".join(
        f'<object x="{10 * x + 1}" y="{10 * y + 1}" width="8" height="8"/>' for y, x in np.argwhere(picture)
    )
    flips, placed = seed % 8 << 29, dice.random((6, 7)) < 0.15
    placed[3, 2] = True
    picture = picture.T if flips & DIAGONAL else picture
    picture = picture[:: -1 if flips & DOWN else 1, :: -1 if flips & ACROSS else 1]
    expected = np.zeros((9, 10), bool)
    for y, x in np.argwhere(placed):
        expected[y + 4 - len(picture) : y + 4, x : x + picture.shape[1]] |= picture
    file = write_tmx(tmp_path, shaped(objects, 30, 20) + csv_layer("a", placed * (flips | 1)), 7, 6)
    assert (load_map(file, walls="shapes:a").walkable != expected[3:, :7]).all()


@pytest.mark.parametrize(
    ("tileset", "expected"),
    [
        (shaped('<object x="0" y="9" width="10" height="1"/><object x="-5" y="5"><point/></object>'), "... .#."),
        (shaped('<object width="10" height="10"/>', inside='<tileoffset x="10" y="-10"/>'), "..# ..."),
        (shaped('<object width="40" height="40"/>', 40, 40, 'tilerendersize="grid"'), "... .#."),
        (shaped('<object x="10" width="20" height="10" rotation="90"/>', 10, 20), ".#. .#."),
        (shaped('<object><polygon points="0,0 0,20 20,20"/></object>', 20, 20), ".#. .##"),
    ],
)
def test_where_shapes_lie(tileset, expected, tmp_path):
    assert rows(write_tmx(tmp_path, tileset + csv_layer("a", ["000", "010"])), walls="shapes:*") == expected


@pytest.mark.parametrize(
    ("objects", "grid"),
    [
        ('<object y="20"><polygon points="10,0 20,5 10,10 0,5"/></object>', ""),
        ('<object width="10" height="10"/>', '<grid orientation="isometric" width="20" height="10"/>'),
    ],
)
def test_the_diamond_at_the_foot_of_an_isometric_tile(objects, grid, tmp_path):
    body = shaped(objects, 20, 30, inside=grid) + csv_layer("a", ["000", "010"])
    assert rows(write_tmx(tmp_path, body, orientation="isometric", tilewidth=20), walls="shapes:*") == "... .#."


@pytest.mark.parametrize(
    ("size", "inside", "expected"),
    [
        ('width="40" height="20"', "", ".... .... .##. .##."),
        ('width="20" height="40"', "", ".... ##.. ##.. ...."),
        ('width="40" height="20"', '<tileoffset x="5"/>', ".... .... ..## ..##"),
    ],
)
def test_a_tile_object_that_keeps_its_aspect_is_centred_in_its_box(size, inside, expected, tmp_path):
    tileset = shaped('<object width="10" height="10"/>', attributes='fillmode="preserve-aspect-fit"', inside=inside)
    file = write_tmx(tmp_path, f'{tileset}<objectgroup name="o"><object gid="1" y="40" {size}/></objectgroup>', 4, 4)
    assert rows(file, walls="shapes:o") == rows(file, walls="objects:o/*") == expected


def test_a_turned_tile_that_keeps_its_aspect_is_centred_in_the_turned_cell(tmp_path):
    """The cell's box of 30×10 turns to 10×30, and so stands in three rows. The picture is in the middle one."""
    tileset = shaped(
        '<object width="10" height="10"/>', attributes='fillmode="preserve-aspect-fit" tilerendersize="grid"'
    )
    file = write_tmx(tmp_path, tileset + csv_layer("a", [[0], [0], [DIAGONAL | 1]]), 1, 3, tilewidth=30)
    assert rows(file, walls="shapes:a") == ". # ."


@pytest.mark.parametrize(
    ("offset", "tiles", "objects"),
    [
        ('offsety="-10"', "... .#. ...", "... .#. ..."),
        ('offsetx="1" offsety="-27"', "... .#. ...", "... .#. ..."),
        ('offsety="10"', "... .#. ...", "... .#. ..."),
        ('offsetx="10" offsety="5"', "... ..# ...", "... ..# ..."),
        ('offsetx="-12" offsety="1"', "... .#. ...", "... ... .#."),
    ],
)
def test_an_isometric_offset_moves_walls_only_along_the_ground(offset, tiles, objects, tmp_path):
    layers = csv_layer("a", ["000", "010", "000"]) + '<objectgroup><object name="b" x="16" y="15"/></objectgroup>'
    file = write_tmx(tmp_path, f"<group {offset}>{layers}</group>", 3, 3, orientation="isometric", tilewidth=20)
    assert (rows(file, walls="layer:a"), rows(file, walls="objects:b")) == (tiles, objects)


def test_tile_objects_have_shapes_and_offsets(tmp_path):
    tileset = shaped('<object width="5" height="10"/>', inside='<tileoffset x="5" y="0"/>')
    body = f'{tileset}<objectgroup name="o"><object name="t" gid="{ACROSS | 1}" y="10" width="20" height="10"/>'
    file = write_tmx(tmp_path, body + "</objectgroup>")
    assert (rows(file, walls="objects:t"), rows(file, walls="shapes:o")) == (".## ...", "..# ...")


@pytest.mark.parametrize("shape", ["<point/>", "<ellipse/>", '<polygon points="0,0 30,0 0,20"/>'])
def test_an_instances_shape_and_class_beat_its_templates(shape, tmp_path):
    (tmp_path / "a.tx").write_text(f'<template><object type="a" width="30" height="20">{shape}</object></template>')
    instance = '<object template="a.tx" class="b" x="5" y="15"><polyline points="0,0 20,0"/></object>'
    assert rows(write_tmx(tmp_path, f"<objectgroup>{instance}</objectgroup>"), walls="objects:b") == "... ###"
