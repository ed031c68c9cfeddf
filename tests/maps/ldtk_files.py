"""Small LDtk files, written on the spot. A level is 48×32 pixels."""

import json


def _layer(name, kind, grid, offset=(0, 0), **keys):
    sizes = {"__cWid": 48 // grid, "__cHei": 32 // grid, "__gridSize": grid}
    offsets = {"__pxTotalOffsetX": offset[0], "__pxTotalOffsetY": offset[1]}
    return {"__identifier": name, "__type": kind, **sizes, **offsets, **keys}


def int_grid(name, rows, grid=16, **keys):
    values = [value for row in rows for value in row]
    return _layer(name, "IntGrid", grid, intGridCsv=values, **keys) | {"__cWid": len(rows[0]), "__cHei": len(rows)}


def tiles(name, pixels, grid=16, **keys):
    return _layer(name, "Tiles", grid, gridTiles=[{"px": at, "t": 0} for at in pixels], **keys)


def entities(*listed, **keys):
    return _layer("Entities", "Entities", 16, entityInstances=listed, **keys)


def entity(name, x, y, size=(16, 16), pivot=(0, 0), tags=(), **fields):
    listed = [{"__identifier": name, "__value": value} for name, value in fields.items()]
    box = {"px": [x, y], "width": size[0], "height": size[1], "__pivot": pivot}
    return {"__identifier": name, "__tags": tags, "fieldInstances": listed, **box}


def level(name, layers, **keys):
    return {"identifier": name, "pxWid": 48, "pxHei": 32, "layerInstances": layers, **keys}


def write_ldtk(file, *levels, **keys):
    values = [{"value": 1, "identifier": "stone"}, {"value": 2, "identifier": None}]
    definitions = {"layers": [{"identifier": "Walls", "intGridValues": values}]}
    file.write_text(json.dumps({"defs": definitions, "levels": levels, **keys}))
    return file
