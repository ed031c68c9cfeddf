import json
import pickle

import pytest

from defilade.errors import DefiladeError
from defilade.maps import load_map, read_map
from maps.tiled_files import COMPRESSORS, SOLID_TILESET, csv_layer, packed, write_tmj, write_tmx

FLIPS = 0xF0000000
GIDS = [[1, 0, 2 | FLIPS], [0, 2, FLIPS]]
FLAT = [gid for row in GIDS for gid in row]
PICTURE = "#.#\n.#."


def walls(file, rule="layer:a"):
    return str(load_map(file, walls=rule))


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_base64(compression, tmp_path):
    data = packed(GIDS, compression)
    body = f'<layer name="a"><data encoding="base64" compression="{compression}">\n {data}\n</data></layer>'
    layer = {"type": "tilelayer", "name": "a", "encoding": "base64", "compression": compression, "data": data}
    assert walls(write_tmx(tmp_path, body)) == walls(write_tmj(tmp_path, [layer])) == PICTURE


def test_plain_encodings(tmp_path):
    tags = """<tile gid="1"/>\n <tile/><tile gid='2' /><tile gid="0"></tile><tile gid="20"/><tile />"""
    assert walls(write_tmx(tmp_path, f'<layer name="a"><data>{tags}</data></layer>')) == PICTURE
    assert walls(write_tmx(tmp_path, csv_layer("a", GIDS))) == PICTURE
    assert walls(write_tmj(tmp_path, [{"type": "tilelayer", "name": "a", "data": FLAT}])) == PICTURE


def test_a_file_from_windows_with_an_old_doctype(tmp_path):
    file = write_tmx(tmp_path, csv_layer("Mür [1]", GIDS))
    text = file.read_text("utf-8").replace("<map", '<!DOCTYPE map SYSTEM "map.dtd">\n<map')
    file.write_text(text, "utf-8-sig", newline="\r\n")
    assert walls(file, "layer:Mür [1]") == PICTURE


SOLID = [{"name": "solid", "type": "bool", "value": True}]


@pytest.mark.parametrize(
    "tileset",
    [
        SOLID_TILESET,
        json.dumps({"tiles": [{"id": 1, "properties": SOLID}]}),
        json.dumps({"tiles": {"0": {}}, "tileproperties": {"0": {"solid": False}, "1": {"solid": "true"}}}),
    ],
)
def test_properties_from_an_outside_tileset(tileset, tmp_path):
    (tmp_path / "t.tsx").write_text(tileset)
    loaded = read_map(
        write_tmx(tmp_path, '<tileset firstgid="1" source="t.tsx"/>' + csv_layer("a", GIDS)), walls="property:solid"
    )
    assert str(loaded.terrain) == "..#\n.#."
    assert [file.name for file in loaded.files] == ["level.tmx", "t.tsx"]
    assert pickle.loads(pickle.dumps(loaded)).places("property:solid")[0].tolist() == [[2, 0], [1, 1]]


def test_a_later_tileset_takes_over_its_numbers(tmp_path):
    file = write_tmx(tmp_path, SOLID_TILESET + '<tileset firstgid="2"/>' + csv_layer("a", GIDS))
    with pytest.raises(DefiladeError, match="matches no cell"):
        walls(file, "property:solid")


def test_groups_add_their_offsets(tmp_path):
    layer = csv_layer("a", GIDS, 'offsetx="4" visible="0"')
    file = write_tmx(tmp_path, f'<group name="g" offsetx="4"><group name="h" offsety="-10">{layer}</group></group>')
    assert walls(file) == walls(file, "layer:g/*") == "..#\n..."


def test_an_infinite_map_spans_its_chunks(tmp_path):
    chunks = [{"x": x, "y": y, "width": 2, "height": 1, "data": [1, 0]} for x, y in [(-2, -1), (0, 0)]]
    layers = [
        {"type": "tilelayer", "name": "a", "chunks": chunks},
        {"type": "tilelayer", "name": "empty", "chunks": [], "width": 0, "height": 0},
        {"type": "objectgroup", "objects": [{"name": "start", "x": 15, "y": -5, "point": True}]},
    ]
    loaded = read_map(write_tmj(tmp_path, layers, infinite=True), walls="layer:a")
    assert str(loaded.terrain) == "#...\n..#."
    assert loaded.places("objects:start")[0].tolist() == [[3, 0]]


def test_walls_beat_cover_then_water_then_slow(tmp_path):
    body = "".join(csv_layer(str(count), [[1] * count + [0] * (5 - count)]) for count in (1, 2, 3, 4))
    file = write_tmx(tmp_path, body, 5, 1)
    assert str(load_map(file, walls="layer:1", cover=["layer:2"], water="layer:3", slow="layer:4")) == "#o~,."


@pytest.mark.parametrize(
    ("attributes", "shape", "picture"),
    [
        ('x="5" y="5" width="10" height="20"', "", "##.. ##.. ##.. ...."),
        ('x="16" y="16" width="8" height="2"', "", ".... ..#. .... ...."),
        ('x="10" y="20"', "<point/>", ".... .... .#.. ...."),
        ('x="-50" y="30" width="70" height="90"', "", ".... .... .... ##.."),
        ('x="20" y="0" width="30" height="10" rotation="90"', "", ".#.. .#.. .#.. ...."),
        ('x="20" y="0" width="28.3" height="28.3" rotation="45"', "", ".##. #### #### .##."),
        ('x="5" y="5" width="20" height="20"', "<ellipse/>", ".#.. ###. .#.. ...."),
        ('x="5" y="5" width="30" height="20"', "<capsule/>", ".##. #### .##. ...."),
        ('x="25" y="5" width="30" height="20" rotation="90"', "<capsule/>", ".#.. ###. ###. .#.."),
        ('x="5" y="5"', '<polygon points="0,0 30,0 0,30"/>', "#### ###. ##.. #..."),
        ("", '<polygon points="0,0 10,0 10,30 30,30 30,0 40,0 40,40 0,40"/>', "#..# #..# #..# ####"),
        ('x="2" y="2"', '<polyline points="0,0 30,0 30,20"/>', "#### ...# ...# ...."),
        ('gid="1" x="10" y="30" width="20" height="20"', "", ".... .##. .##. ...."),
        ('gid="2147483649" x="10" y="30"', "", ".... .... .#.. ...."),
    ],
)
def test_object_shapes(attributes, shape, picture, tmp_path):
    body = f'{SOLID_TILESET}<objectgroup><object name="w" {attributes}>{shape}</object></objectgroup>'
    assert walls(write_tmx(tmp_path, body, 4, 4), "objects:w").split() == picture.split()


def test_tile_objects_follow_their_tileset(tmp_path):
    tileset = SOLID_TILESET.replace('name="t"', 'objectalignment="topright"')
    file = write_tmx(tmp_path, f'{tileset}<objectgroup><object gid="2" x="20" y="10"/></objectgroup>')
    assert walls(file, "objects:crate") == walls(file, "property:solid") == "...\n.#."


def test_isometric_objects(tmp_path):
    objects = '<object x="0" y="0" width="20" height="10"/><object gid="1" x="30" y="20" width="20" height="40"/>'
    file = write_tmx(tmp_path, f'<objectgroup name="o">{objects}</objectgroup>', orientation="isometric", tilewidth=20)
    assert walls(file, "objects:o/*") == "##.\n..#"


def test_templates_and_places(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/t.tsx").write_text(SOLID_TILESET)
    (tmp_path / "parts/box.tx").write_text(
        '<template><tileset firstgid="5" source="t.tsx"/><object name="box" gid="6" width="20" height="10"/></template>'
    )
    (tmp_path / "flag.tj").write_text('{"object": {"class": "flag", "point": true}}')
    objects = """<object template="parts/box.tx" x="0" y="10"/><object template="flag.tj" x="1" y="11"/>
        <object template="parts/box.tx" name="small" x="20" y="20" width="10">
        <properties><property name="solid" value="false"/></properties></object>"""
    loaded = read_map(write_tmx(tmp_path, f"<objectgroup>{objects}</objectgroup>"), walls="property:solid")
    assert str(loaded.terrain) == "##.\n..."
    assert [cells.tolist() for cells in loaded.places("objects:crate")] == [[[0, 0], [1, 0]], [[2, 1]]]
    assert [cells.tolist() for cells in loaded.places("objects:flag")] == [[[0, 1]]]
    assert len(loaded.places("objects:box")) == 1
    assert [file.name for file in loaded.files] == ["level.tmx", "box.tx", "t.tsx", "flag.tj"]


@pytest.mark.parametrize("rules", [(), "layer:wall", "walls", "objects:", "property:none", [3]])
def test_a_bad_rule_lists_what_the_map_holds(rules, tmp_path):
    body = SOLID_TILESET + csv_layer("walls", GIDS) + '<objectgroup><object name="zombie"/></objectgroup>'
    with pytest.raises(DefiladeError, match=r"level\.tmx") as raised:
        load_map(write_tmx(tmp_path, body), walls=rules)
    for words in ("layer:walls (3)", "property:solid (2)", "objects:zombie (1)", "Likely walls: layer:walls"):
        assert words in str(raised.value)


@pytest.mark.parametrize(
    ("body", "attributes", "message"),
    [
        ("", {"orientation": "hexagonal"}, "'hexagonal'"),
        ("", {"orientation": "staggered"}, "'staggered'"),
        ("", {"tilewidth": 0}, "tilewidth"),
        ("<layer>", {}, "not valid XML.*line 4"),
        ('<tileset source="gone.tsx"/>', {}, r"tileset .*gone\.tsx: no such file"),
        ('<tileset source="level.tmx"/>', {}, "expected a Tiled <tileset>"),
        ('<objectgroup><object x="nan"/></objectgroup>', {}, r"objects\[0\]\.x"),
        (csv_layer("a", [[1, 2]]), {}, "layer 'a': it should hold 6 tiles but holds 2"),
        (csv_layer("a", [[1, 2, 3, 4, "", 6]]), {}, "whole numbers"),
        (csv_layer("a", [[1, 2, 3, 4, -5, 6]]), {}, "whole numbers"),
        (csv_layer("a", [[1, 2, 3, 4, 5, 2**64 + 1]]), {}, "32 bits"),
        ('<layer><data encoding="base64">?</data></layer>', {}, "not base64"),
        ('<layer><data encoding="base64" compression="lzma"/></layer>', {}, "unknown compression"),
        ('<layer><data encoding="base64" compression="zstd">AAAAAAAA</data></layer>', {}, "damaged"),
        ('<layer><data encoding="base64" compression="zlib"/></layer>', {}, "cut short"),
    ],
)
def test_damage_is_explained(body, attributes, message, tmp_path):
    with pytest.raises(DefiladeError, match=message):
        walls(write_tmx(tmp_path, body, **attributes))


def test_an_empty_file_is_named_as_such(tmp_path):
    (tmp_path / "a.tmx").write_text("\n")
    with pytest.raises(DefiladeError, match="the file is empty"):
        walls(tmp_path / "a.tmx")
