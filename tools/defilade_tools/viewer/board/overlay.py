"""A layer and the fog, as shaders/overlay.frag reads them."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps

from defilade.compiled import F64, U8
from defilade.errors import DefiladeError
from defilade.grid.tiles import Tile
from defilade.replay import Frame, Replay
from defilade.tactics.layers import BUILT_IN_LAYERS
from defilade_tools.viewer.board.looks import Looks
from defilade_tools.viewer.camera import Patch
from defilade_tools.viewer.palette import tile_colour
from defilade_tools.viewer.view import AUTO, NO_LAYER, View

_BANDS = 20  # their edges are contours, which show which way the heat rises
_LEVELS = np.round(np.linspace(0, _BANDS, 256)) / _BANDS
_GROUND = np.array(tile_colour(Tile.OPEN))
# Magma is even in lightness. Its black end is left out and fades into the ground instead.
_ADDED = (colormaps["magma"](0.2 + 0.66 * _LEVELS) - _GROUND) * np.minimum(3 * _LEVELS, 0.6 + 0.2 * _LEVELS)[:, None]
COLOURS = _GROUND + _ADDED
RAMP: U8 = np.round(128 + 127.5 * _ADDED).astype(np.uint8)[None]


class Scale(NamedTuple):
    """Colour follows the `root` of a value's place between `low` and `high`. It is 2, as heat is mostly faint."""

    layer: str
    low: float = 0
    high: float = 0  # 0 for both if nothing is shown
    problem: str = ""
    root: int = 2
    meaning: str = ""  # for a layer that is not the engine's


def _round_up(value: float) -> float:
    if value < 1e-30:
        return 0
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 4, 6, 8, 10, 20) if step * power >= value)


def _scale(replay: Replay, name: str, values: F64) -> Scale:
    """Fixed where it can be, so that a colour means the same all through a battle."""
    header = replay.header
    match name:
        case "threat" | "friendly" | "front":
            return Scale(name, 0, max(16, *(_round_up(kind.heat_strength) for kind in header.types)))
        case "terrain":
            costs = values[np.isfinite(values) & (values > 0)]
            dearest = costs.max(initial=2)
            high = max(header.slow_cost, 2) if dearest <= max(header.slow_cost, 2) else math.ceil(dearest)
            return Scale(name, float(costs.min(initial=1)), high)
        case "elevation":
            return Scale(
                name, math.floor(values.min()), max(math.ceil(values.max()), math.floor(values.min()) + 1), root=1
            )
        case "exposure":
            return Scale(name, 0, 12)
        case "cover" | "visible" | "lost" | "dead_ground":
            return Scale(name, 0, 1)
    finite = values[np.isfinite(values)]
    return Scale(name, 0 - _round_up(-finite.min(initial=0)), _round_up(finite.max(initial=0)) or 1)


def layer_values(view: View, frame: Frame, name: str) -> F64:
    if name in BUILT_IN_LAYERS:
        return view.replay.layer(frame, view.team, name)
    if view.own_layer is None or frame.tick != view.replay.last_tick:
        raise DefiladeError("only at the latest tick of a live battle")
    return view.own_layer(view.team, name)


def blank_field(ground: U8, looks: Looks) -> U8:
    image = np.zeros_like(ground)
    image[..., 1] = looks.takes_layer[ground[..., 0]] * np.uint8(255)
    return image


def field_image(view: View, frame: Frame, patch: Patch, blank: U8) -> tuple[U8, Scale]:
    image, name = blank.copy(), view.layer
    if view.belief:
        image[..., 2] = (layer_values(view, frame, "visible")[patch] == 0) * np.uint8(255)
    if name == AUTO:
        hazards = frame.threats("stage") * (frame.threats_known_to() >> view.team & 1)
        name = "threat" if hazards.any() or frame.contacts(view.team, "known").any() else "friendly"
        if name == "friendly" and not layer_values(view, frame, name).any():
            name = "visible"
    if name == NO_LAYER:
        return image, Scale(name)
    if view.is_regions(name):
        return image, Scale(name, meaning="on foot. Chokes are white, and shut doors red")
    try:
        values = layer_values(view, frame, name)
    except DefiladeError as error:
        return image, Scale(name, problem=str(error))
    scale = _scale(view.replay, name, values)
    top = 255**scale.root
    gain = top / (scale.high - scale.low)
    levels = np.multiply(values[patch], gain, out=np.empty(blank.shape[:2], np.float32))
    if scale.low:
        levels -= gain * scale.low
    levels.clip(0, top, out=levels)
    image[..., 0] = (np.sqrt(levels, out=levels) if scale.root == 2 else levels).astype(np.uint8) & blank[..., 1]
    return image, scale
