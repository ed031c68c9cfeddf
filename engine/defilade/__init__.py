"""Defilade: a tactical AI simulation engine.

Names load on first use, so a program that wants only paths never imports the battle, and `--help` imports
no compiler.
"""

import importlib
from typing import TYPE_CHECKING, Any

from defilade.errors import DefiladeError, ScriptError

if TYPE_CHECKING:
    from defilade.grid.sight import Sight
    from defilade.grid.terrain import Terrain, Tile
    from defilade.influence.heatmap import HeatMap
    from defilade.maps import generate_map, load_map
    from defilade.paths.clearance import clearance
    from defilade.paths.path import Path, Status
    from defilade.paths.pathfinder import Pathfinder

_HOMES = {
    "HeatMap": "influence.heatmap",
    "Path": "paths.path",
    "Pathfinder": "paths.pathfinder",
    "Sight": "grid.sight",
    "Status": "paths.path",
    "Terrain": "grid.terrain",
    "Tile": "grid.terrain",
    "clearance": "paths.clearance",
    "generate_map": "maps",
    "load_map": "maps",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'defilade' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"defilade.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
