"""The render modes that Gymnasium and PettingZoo share."""

from typing import Any

from defilade.compiled import U8
from defilade.errors import DefiladeError, unknown
from defilade.rl.array_env import ArrayEnv

MODES, FPS = ["human", "rgb_array"], 20


class Screen:
    def __init__(self, mode: str | None) -> None:
        if mode not in (None, *MODES):
            raise DefiladeError(unknown("render_mode", mode, MODES))
        self.mode, self.is_live = mode, mode == "human"
        self._image: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Screen, (self.mode,)

    def render(self, env: ArrayEnv) -> U8 | None:
        if not self.is_live:
            return env.render() if self.mode else None
        from matplotlib import pyplot  # slow to import

        if self._image is None:
            self._image = pyplot.figure().add_axes((0, 0, 1, 1)).imshow(env.render(), interpolation="nearest")
            self._image.axes.set_axis_off()
            pyplot.show(block=False)
        self._image.set_data(env.render())
        self._image.figure.canvas.draw_idle()
        self._image.figure.canvas.start_event_loop(1 / FPS)
        return None

    def close(self) -> None:
        if self._image is not None:
            from matplotlib import pyplot

            pyplot.close(self._image.figure)
            self._image = None
