"""Opening a window, seen or unseen, and saying why one cannot be opened."""

import sys
from typing import TYPE_CHECKING, cast

import pyglet

from defilade.errors import DefiladeError

if TYPE_CHECKING:
    from pyglet.window import BaseWindow

_PACKAGES = "libgl1 libgl1-mesa-dri libglx-mesa0 libegl1 libegl-mesa0"


def open_window(size: tuple[int, int], needs_display: bool) -> "BaseWindow":
    """A hidden window with OpenGL 3.3. On Linux, one that needs no display uses EGL, as do all after it."""
    if "pyglet.window" not in sys.modules:  # pyglet reads its options once
        pyglet.options.headless = sys.platform == "linux" and not needs_display
        pyglet.options.shadow_window = pyglet.options.debug_gl = False
    try:
        if needs_display:
            pyglet.display.get_display()
    except Exception:  # with no X library, pyglet cannot even import the exception for this
        raise DefiladeError(
            "there is no display to open a window on. `defilade render SCENARIO --out battle.gif` needs none"
        ) from None
    try:
        from pyglet.gl import Config
        from pyglet.window import Window

        # The default would add a depth buffer, which nothing here uses.
        config = Config(major_version=3, minor_version=3, double_buffer=True)  # type: ignore[abstract]
        return cast("BaseWindow", Window(*size, caption="Defilade", resizable=True, visible=False, config=config))
    except Exception as error:  # each platform and each missing library has its own
        hint = f". On Debian or Ubuntu: apt install {_PACKAGES}" if sys.platform == "linux" else ""
        raise DefiladeError(f"drawing needs OpenGL 3.3, which did not start ({error!r}){hint}") from None
