"""A damaged map loads or raises DefiladeError. Set MAP_MUTATIONS for a longer run."""

import json
import os
import re
from random import Random

import numpy as np
import pytest
from PIL import Image

from defilade.errors import DefiladeError
from defilade.maps import load_heights, read_map
from maps.ldtk_files import entities, entity, int_grid, level, tiles, write_ldtk
from maps.tiled_files import COMPRESSORS, SOLID_TILESET, csv_layer, packed, write_tmj, write_tmx

CASES = int(os.environ.get("MAP_MUTATIONS", "200"))
GIDS = [[1, 0, 2], [0, 2, 0]]
ODD_VALUES = [
    *b'0 -1 1 2.5 -1e9 1e9 1e-320 1e999 nan 4294967295 268435456 999999999999 null true [] {} "" . .. /'.split(),
    *rb"\ud800 \u0000 &#27; isometric group base64 zstd a.tx t.tsx level.tmx".split(),
    *(b"", b"\xff", b"9" * 5000, "é\u2028".encode()),
]
TOKEN = re.compile(rb'-?[\d.]+|(?<=")[^"<>=:,]*(?=")|\w+|<[^<>]*>|\[[^\[\]]*\]')
RULES = {"walls": "layer:*", "cover": "objects:*", "slow": "property:solid"}
OPTIONS = {
    "level.tmx": RULES,
    "level.tmj": RULES,
    "shaped.tmx": {"walls": "shapes:*", "cover": "class:*", "slow": "property:body.solid", "floor": "layer:*"},
    "a.ldtk": RULES | {"level": "One", "water": "class:1"},
    "b.ldtk": RULES,
    "a.csv": {"legend": {"-1": "open", "other": "wall"}},
    "b.csv": {"legend": {"": "open", "1": "wall"}},
    "b.txt": {"legend": {" ": "open", "A": "open"}},
    "a.pgm": {"threshold": 0.5},
    "b.pgm": {"threshold": 0.5},
    "b.png": {"threshold": 0.5},
}
OPTIONS["shaped.tmj"] = OPTIONS["shaped.tmx"]
LINKED_FROM = {"t.tsx": "level.tmx", "a.tx": "level.tmx", "b.ldtkl": "b.ldtk"}


def write_samples(folder):
    write_ldtk_samples(folder)
    write_shaped_samples(folder)
    (folder / "a.csv").write_text('-1,"3",-1\n7,-1,-1\n')
    (folder / "b.csv").write_text("sep=;\n1;;1\n;1\n")
    (folder / "b.txt").write_text(" A#\n#\n")
    (folder / "a.pgm").write_bytes(b"P5\n3 2\n255\n\0\3\xfa\xfe\0\0")
    (folder / "b.pgm").write_bytes(b"P2\n3 2\n999\n0 3 900\n8 0 999\n")
    Image.fromarray(np.array(GIDS, np.uint8) * 100).convert("LA").save(folder / "b.png")
    (folder / "a.txt").write_text("..#\n~o,\n")
    (folder / "a.map").write_text("type octile\nheight 2\nwidth 3\nmap\n..@\nTW.\n")
    np.save(folder / "a.npy", np.array(GIDS, float))
    Image.fromarray(np.array(GIDS, bool)).convert("P").save(folder / "a.png")
    (folder / "t.tsx").write_text(SOLID_TILESET)
    (folder / "a.tx").write_text('<template><tileset firstgid="1" source="t.tsx"/><object gid="2"/></template>')
    packed_layers = "".join(
        f'<layer name="b"><data encoding="base64" compression="{name}">{packed(GIDS, name)}</data></layer>'
        for name in COMPRESSORS
    )
    body = f"""<tileset firstgid="1" source="t.tsx"/>{packed_layers}
        <layer width="2" height="1"><data><tile gid="2"/><tile/></data></layer>
        <group name="g" offsetx="3" offsety="2">{csv_layer("a", GIDS)}<objectgroup name="o">
        <object template="a.tx" x="10" y="10" rotation="30"/>
        <object x="1" y="2" width="20" height="15" rotation="10"><ellipse/></object>
        <object x="1" y="2" width="20" height="15"><capsule/></object>
        <object x="1" y="2"><polygon points="0,0 25,3 9,17"/></object>
        <object x="1" y="2"><polyline points="0,0 25,3"/></object></objectgroup></group>"""
    write_tmx(folder, body, orientation="orthogonal", infinite=0)
    solid = [{"name": "solid", "value": True}]
    chunk = {"x": -3, "y": 0, "width": 3, "height": 2}
    objects = [
        {"name": "p", "x": 1, "y": 2, "polygon": [{"x": 0, "y": 0}, {"x": 9, "y": 2}, {"x": 3, "y": 19}]},
        {"gid": 2, "x": 5, "y": 9, "width": 10, "height": 10, "properties": solid},
        {"ellipse": True, "width": 14, "height": 9, "rotation": 45},
        {"template": "a.tx"},
    ]
    layers = [
        {"type": "tilelayer", "name": "a", "offsetx": 0, "chunks": [chunk | {"x": 0, "data": [1, 0, 2, 0, 2, 0]}]},
        {"type": "tilelayer", "encoding": "base64", "chunks": [chunk | {"data": packed(GIDS)}]},
        {"type": "group", "name": "g", "layers": [{"type": "objectgroup", "objects": objects}]},
    ]
    tilesets = [{"firstgid": 1, "tiles": [{"id": 1, "properties": solid}]}]
    write_tmj(folder, layers, infinite=True, orientation="isometric", tilesets=tilesets)


def write_ldtk_samples(folder):
    layers = [int_grid("Walls", GIDS), tiles("Art", [(0, 8)], grid=8), entities(entity("Mob", 8, 8, tags=["solid"]))]
    write_ldtk(folder / "a.ldtk", level("One", layers), level("Two", []))
    (folder / "b.ldtkl").write_text(json.dumps(level("One", layers)))
    write_ldtk(folder / "b.ldtk", level("One", None, externalRelPath="b.ldtkl"))


def write_shaped_samples(folder):
    body = f"""<tileset firstgid="1" tilewidth="10" tileheight="20" tilerendersize="grid"><tileoffset x="1" y="2"/>
        <grid orientation="isometric" width="10" height="5"/><tile id="1" type="rock"><properties>
        <property name="body" type="class"><properties><property name="solid" value="true"/></properties></property>
        </properties><objectgroup><object width="9" height="9" rotation="5"><ellipse/></object>
        <object x="1" y="2"><polygon points="0,0 9,3 4,8"/></object></objectgroup></tile></tileset>
        {csv_layer("a", [[1, 0, 2], [0, 0xA0000002, 0]])}<objectgroup><object gid="2" x="9" y="9"/></objectgroup>"""
    write_tmx(folder, body).rename(folder / "shaped.tmx")
    member = [{"name": "body", "type": "class", "value": {"solid": True, "inner": {"x": 1}}}]
    tile = {"id": 1, "type": "rock", "objectgroup": {"objects": [{"x": 1, "y": 1, "width": 9, "height": 30}]}}
    layer = {"type": "tilelayer", "name": "a", "properties": member, "data": [1, 0, 2, 0, 2, 0]}
    tileset = {"tilewidth": 10, "tileheight": 10, "tileoffset": {"x": 0, "y": 1}, "tiles": [tile]}
    write_tmj(folder, [layer], tilesets=[tileset]).rename(folder / "shaped.tmj")


def mutate(content, dice):
    for _ in range(dice.choice([1, 1, 2, 4])):
        tokens = [token.span() for token in TOKEN.finditer(content)]
        if tokens and dice.random() < 0.75:
            start, end = dice.choice(tokens)
            new = dice.choice(ODD_VALUES) if dice.random() < 0.8 else content[slice(*dice.choice(tokens))]
        else:
            start = dice.randint(0, len(content))
            end, new = start + dice.choice([0, 1, 1, 8, 10_000]), dice.randbytes(dice.randint(0, 1))
        content = content[:start] + new + content[end:]
    return content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.txt", "a.map", "a.npy", "a.png", *OPTIONS, *LINKED_FROM])
def test_a_mutated_file_loads_or_is_refused(name, tmp_path):
    write_samples(tmp_path)
    file = tmp_path / LINKED_FROM.get(name, name)
    rules = OPTIONS.get(file.name, {})
    assert read_map(file, **rules).terrain.height == 2
    original = (tmp_path / name).read_bytes()
    for seed in range(CASES):
        (tmp_path / name).write_bytes(mutate(original, Random(seed)))
        try:
            loaded = read_map(file, **rules)
            for cells in loaded.places("symbol:#" if loaded.symbols else "objects:*"):
                assert ((cells >= 0) & (cells < loaded.terrain.shape[::-1])).all(), seed
        except DefiladeError as error:
            assert str(error).startswith(str(file)), seed
            assert str(error).replace("\n", "").isprintable(), seed


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [
        ("a.png", "u1", {}),
        ("a.png", "u2", {"transparency": 9}),
        ("a.tif", "u2", {}),
        ("a.tif", "i4", {"compression": "tiff_lzw"}),
        ("a.tif", "f4", {"tiffinfo": {42113: "-99"}}),
        ("a.npy", "f4", {}),
    ],
)
def test_mutated_heights_load_or_are_refused(name, dtype, options, tmp_path):
    file, values = tmp_path / name, np.array(GIDS, dtype)
    if name == "a.npy":
        np.save(file, values)
    else:
        Image.fromarray(values).save(file, **options)
    assert load_heights(file).tolist() == GIDS
    original = file.read_bytes()
    for seed in range(CASES):
        dice, content = Random(seed), bytearray(original)
        # Bytes changed in place leave a TIFF's offsets valid, so they reach further into the reader.
        for _ in range(dice.randint(1, 3)):
            content[dice.randrange(len(content))] = dice.choice([0, 1, 2, 3, 127, 255, dice.randrange(256)])
        file.write_bytes(content if seed % 2 else mutate(original, dice))
        try:
            heights = load_heights(file, dice.choice([None, 0.01]))
            assert heights.ndim == 2 and (abs(heights) <= 16_000).all(), seed
        except DefiladeError as error:
            assert str(error).startswith(str(file)) and str(error).isprintable(), seed
