"""Pictures without a display."""

import functools
import numbers
from typing import TYPE_CHECKING

from defilade.compiled import U8
from defilade.errors import DefiladeError
from defilade.grid.checks import PointLike
from defilade.replay import Replay
from defilade_tools.viewer.context import open_window
from defilade_tools.viewer.scene import Scene
from defilade_tools.viewer.view import AUTO, Panels, View

if TYPE_CHECKING:
    from pyglet.window import BaseWindow

    from defilade_tools.viewer.gpu import Gpu

LARGEST_SIDE = 8192
_scene_for = functools.lru_cache(2)(Scene)


@functools.cache
def start_drawing() -> tuple["BaseWindow", "Gpu"]:
    """One context serves the whole process."""
    window = open_window((16, 16), needs_display=False)
    from defilade_tools.viewer.gpu import Gpu  # only once pyglet knows whether there is a display

    return window, Gpu()


def check_size(size: tuple[int, int]) -> tuple[int, int]:
    is_pair = isinstance(size, tuple | list) and len(size) == 2
    if not is_pair or not all(isinstance(side, numbers.Integral) and 16 <= side <= LARGEST_SIDE for side in size):
        raise DefiladeError(f"size must be a width and a height, each from 16 to {LARGEST_SIDE} pixels, not {size!r}")
    return int(size[0]), int(size[1])


def photograph(view: View, size: tuple[int, int]) -> U8:
    width, height = size = check_size(size)
    drawing = _scene_for(view.replay, max(min(width // 1280, height // 720), 1)).compose(view, size)
    window, gpu = start_drawing()
    window.switch_to()
    return gpu.picture(drawing)


def picture(
    replay: Replay,
    tick: int,
    size: tuple[int, int] = (1280, 800),
    *,
    layer: str = AUTO,
    team: str | None = None,
    belief: bool = False,
    unit: str | None = None,
    cones: bool = True,
    panels: Panels = "all",
    zoom: float = 1,
    centre: PointLike | None = None,
) -> U8:
    """The end of a tick as RGB [height, width, 3]. The options are those of `defilade render`.

    The context and what is known of the replay are kept, so later calls are cheap. Call it from one thread.
    """
    if not isinstance(replay, Replay):
        raise DefiladeError(f"expected a Replay, from load_replay or a Recorder, not {replay!r}")
    if not isinstance(tick, numbers.Integral):
        raise DefiladeError(f"tick must be a whole number, not {tick!r}")
    view = View(replay, int(tick), cones=bool(cones))
    view.choose(layer, team, belief, unit)
    view.frame_up(panels, zoom, centre)
    return photograph(view, size)
