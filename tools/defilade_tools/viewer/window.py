"""The window: pyglet's events in, frames out. Import it after `open_window`, which sets pyglet's options."""

import contextlib
import dataclasses
import time
from collections.abc import Iterator

import pyglet
from pyglet.window import BaseWindow, key, mouse

from defilade.errors import DefiladeError
from defilade_tools.viewer.controls import Controls
from defilade_tools.viewer.gpu import Gpu
from defilade_tools.viewer.player import Player
from defilade_tools.viewer.scene import Scene
from defilade_tools.viewer.view import View

_FRAME_SECONDS = 1 / 60
_WORDS_SECONDS = 0.25  # faster than anyone reads
_MOTIONS = {key.MOTION_LEFT: "left", key.MOTION_RIGHT: "right"}  # unlike key presses, these repeat
_NAMED_KEYS = {key.ESCAPE: "escape", key.HOME: "home", key.END: "end", key.F1: "h", key.TAB: "tab"}
_WITH_CTRL = key.A, *range(key._1, key._9 + 1)


class Viewer:
    def __init__(self, window: BaseWindow, player: Player) -> None:
        self.window, self.player = window, player
        self.frames = 0
        self.drawn: View | None = None  # an idle window draws nothing
        self._pixel_scale = max(round(window.scale), 1)
        self.controls = Controls(player, Scene(player.view.replay, self._pixel_scale))
        self._words_due = 0.0
        window.switch_to()
        self._gpu = Gpu()
        self.draw()  # kernels may have to compile, which is best done unseen
        window.push_handlers(self)

    def run(self) -> None:
        """Until the window is closed, or Ctrl-C."""
        self.window.set_visible()
        # pyglet calls this at each interval. Given no interval, it would poll every 0.1 ms on Apple silicon.
        self.window.draw = self.next_frame  # type: ignore[method-assign, assignment]
        try:
            with contextlib.suppress(KeyboardInterrupt):
                pyglet.app.run(_FRAME_SECONDS)
        finally:
            self.window.close()

    def next_frame(self, seconds: float) -> None:
        self.player.advance(seconds)
        if self.player.view != self.drawn:
            self.draw()

    def draw(self) -> None:
        view, controls, start = self.player.view, self.controls, time.perf_counter()
        if not self.frames or view.replay is not controls.scene.replay:
            self.window.set_caption(f"{view.replay.header.name[:80]} - Defilade".encode(errors="replace").decode())
        if view.replay is not controls.scene.replay:
            controls.scene = Scene(view.replay, self._pixel_scale)
        width, height = self.window.get_framebuffer_size()
        renew_words = not view.glide or start >= self._words_due
        drawing = controls.scene.compose(view, (max(width, 1), max(height, 1)), renew_words)
        if renew_words:  # on a huge map, less often
            self._words_due = start + max(_WORDS_SECONDS, 5 * (time.perf_counter() - start))
        self.window.switch_to()
        self._gpu.draw(drawing)
        self.window.flip()
        self.drawn, self.frames = dataclasses.replace(view), self.frames + 1

    def on_expose(self) -> None:
        self.drawn = None

    def on_resize(self, width: int, height: int) -> None:
        self.drawn = None

    def on_close(self) -> bool:
        pyglet.app.exit()
        return True

    def on_text(self, text: str) -> None:
        if text.lower() == "q":
            self.on_close()
        with self._answering():
            self.controls.key(text)

    def on_text_motion(self, motion: int) -> None:
        self.on_text(_MOTIONS.get(motion, ""))

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if symbol in _WITH_CTRL and modifiers & key.MOD_ACCEL:
            self.on_text(f"ctrl {chr(symbol)}")
        else:
            self.on_text(_NAMED_KEYS.get(symbol, ""))
        return True  # or pyglet would close the window at Escape

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        self._point_at(x, y)

    def on_mouse_enter(self, x: int, y: int) -> None:
        self._point_at(x, y)

    def on_mouse_leave(self, x: int, y: int) -> None:
        self.player.view.pointer = None

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        point = self._point_at(x, y)
        with self._answering():
            if button == mouse.RIGHT:
                self.controls.right_click(point)
            else:
                self.controls.press(point, bool(modifiers & key.MOD_SHIFT))

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        self.controls.drag(self._point_at(x, y))

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        with self._answering():
            self.controls.release()

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        self.controls.wheel(self._point_at(x, y), scroll_y)

    def _point_at(self, x: int, y: int) -> complex:
        scale = self.window.get_framebuffer_size()[0] / max(self.window.width, 1) / self._pixel_scale
        point = self.player.view.pointer = complex(x, self.window.height - y) * scale
        return point

    @contextlib.contextmanager
    def _answering(self) -> Iterator[None]:
        """A refusal becomes a notice. A new battle is drawn at once, so that the next event finds its scene."""
        try:
            yield
        except DefiladeError as error:
            self.player.tell(str(error))
        self.drawn = None  # the battle may have run on, even if the view has come back to where it was
        if self.player.view.replay is not self.controls.scene.replay:
            self.draw()
