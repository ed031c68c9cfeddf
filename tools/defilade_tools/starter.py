"""A first scenario, with two squads at opposite ends of a map."""

import contextlib
import json
import os
import string
from pathlib import Path
from typing import Any

import numpy as np

import defilade as dl
from defilade.compiled import I64
from defilade.grid.checks import points_at
from defilade.grid.regions import label_regions
from defilade.maps import read_map
from defilade.output import replacing, uninterrupted
from defilade_tools.map_notes import warn_of_void

_TEMPLATES = Path(__file__).parent / "templates"
_TOWN: dict[str, Any] = {"kind": "town", "width": 60, "height": 40, "seed": 1, "mirror": "x"}
_SQUAD = 8
_FURTHEST_APART = 150


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{ "
            + ", ".join(
                f"{key if key.isascii() and key.isalpha() else _toml(key)} = {_toml(inner)}"
                for key, inner in value.items()
            )
            + " }"
        )
    return json.dumps(value, ensure_ascii=False)


def _area_round(point: I64, region: np.ndarray[Any, Any], terrain: dl.Terrain, count: int) -> list[int]:
    """The smallest square about `point` with room for the squad, or the largest that holds no other region."""
    best = [int(point[0]), int(point[1]), 1, 1]
    for radius in range(1, 2 * _SQUAD):
        (left, top), (right, bottom) = (
            np.maximum(point - radius, 0),
            np.minimum(point + radius + 1, terrain.shape[::-1]),
        )
        inside, walkable = region[top:bottom, left:right], terrain.walkable[top:bottom, left:right]
        if (walkable & ~inside).any():
            break
        best = [int(left), int(top), int(right - left), int(bottom - top)]
        if inside.sum() >= 2 * count:
            break
    return best


def _sides(terrain: dl.Terrain) -> dict[str, Any]:
    regions = label_regions(terrain.walkable, dl.Mobility().cliffs(terrain.heights))
    sizes = np.bincount(regions.ravel(), minlength=2)[1:]
    if sizes.max() < 2:
        raise dl.DefiladeError("the map has no two open cells side by side; check it with `defilade map`")
    region, finder = regions == 1 + sizes.argmax(), dl.Pathfinder(terrain)
    finder.set_cost(None)  # the sides are placed by distance, whatever the ground costs
    ends = [np.argwhere(region)[sizes.max() // 2, ::-1]]
    count = int(np.clip(sizes.max() // 16, 1, _SQUAD))
    areas, rooms = [], []
    for _ in range(2):
        field = finder.distance_field(ends[-1:], limit=_FURTHEST_APART).ravel()
        furthest = np.argsort(-np.nan_to_num(field, posinf=-1), kind="stable")[
            : min(np.isfinite(field).sum() // 8 + 1, 400)
        ]
        points = points_at(furthest, terrain.width)
        boxes = [_area_round(point, region, terrain, count) for point in points]
        room = [min(int(region[y : y + height, x : x + width].sum()), 2 * count) for x, y, width, height in boxes]
        ends.append(points[np.argmax(room)])
        areas.append(boxes[np.argmax(room)])
        rooms.append(max(room))
    count = max(min(rooms) // 2, 1)
    return {
        "count": count,
        "blue_area": areas[0],
        "red_area": areas[1],
        "blue_goal": ends[2].tolist(),
        "red_goal": ends[1].tolist(),
    }


def _path_from(folder: Path, file: Path) -> str:
    try:
        return Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return file.resolve().as_posix()


def _write_all_or_none(contents: dict[Path, bytes]) -> None:
    """A file left behind would block the next try."""
    with uninterrupted(), contextlib.ExitStack() as undo:
        for file, content in contents.items():
            with replacing(file) as scratch:
                scratch.write_bytes(content)
            undo.callback(file.unlink)
        undo.pop_all()


def write_starter(folder: Path, map_file: Path | None, map_keys: dict[str, Any]) -> Path:
    """Write scenario.toml and tactics.py, never over an existing file, and return the scenario's path.

    `map_keys` are keywords of `load_map`, or with no file, of `generate_map`. It warns of a walkable void.
    """
    keys: dict[str, Any]
    if map_file is None:
        recipe = map_keys or _TOWN
        terrain, keys = dl.generate_map(**recipe), {"generate": recipe}
    else:
        loaded = read_map(map_file, **map_keys)
        terrain = loaded.terrain
        for warning in [] if "floor" in map_keys else warn_of_void(loaded.tiled, terrain):
            print(warning)
        keys = {"file": _path_from(folder, map_file), **map_keys}
        if "heights" in keys:
            keys["heights"] = _path_from(folder, keys["heights"])
    values = {name: _toml(value) for name, value in _sides(terrain).items()}
    values["map"] = "\n".join(f"{key} = {_toml(value)}" for key, value in keys.items())
    files = {folder / name: (_TEMPLATES / f"{name}.txt").read_text("utf-8") for name in ("scenario.toml", "tactics.py")}
    try:
        for file in files:
            if os.path.lexists(file):
                raise dl.DefiladeError(f"{file} is already there; choose another folder")
        contents = {file: string.Template(text).substitute(values).encode() for file, text in files.items()}
        folder.mkdir(parents=True, exist_ok=True)
        _write_all_or_none(contents)
    except UnicodeEncodeError:
        raise dl.DefiladeError(f"{map_file}: a scenario can hold only names that are UTF-8; rename it") from None
    except OSError as error:
        raise dl.DefiladeError(f"{error.filename or folder}: cannot be written: {error.strerror}") from None
    return folder / "scenario.toml"
