"""Small Tiled files, written on the spot."""

import base64
import gzip
import json
import zlib

import numpy as np

from defilade.maps.tiled.gids import zstd

COMPRESSORS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstd.compress}
SOLID_TILESET = """<tileset name="t" tilewidth="10" tileheight="10">
 <tile id="0"><properties><property name="solid" type="bool" value="false"/></properties></tile>
 <tile id="1" type="crate"><properties><property name="solid" type="bool" value="true"/></properties></tile>
</tileset>"""


def packed(gids, compression=""):
    return base64.b64encode(COMPRESSORS[compression](np.array(gids, "<u4").tobytes())).decode()


def csv_layer(name, gids, attributes=""):
    rows = ",\n".join(",".join(map(str, row)) for row in gids)
    return f'<layer name="{name}" {attributes}><data encoding="csv">\n{rows}\n</data></layer>'


def write_tmx(folder, body, width=3, height=2, **attributes):
    attributes = {"width": width, "height": height, "tilewidth": 10, "tileheight": 10} | attributes
    listed = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    file = folder / "level.tmx"
    file.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n<map {listed}>\n{body}\n</map>\n', "utf-8")
    return file


def write_tmj(folder, layers, width=3, height=2, **keys):
    file = folder / "level.tmj"
    document = {"width": width, "height": height, "tilewidth": 10, "tileheight": 10, "layers": layers}
    file.write_text(json.dumps(document | keys).replace("/", "\\/"))
    return file
