"""The render modes that Gymnasium and PettingZoo share."""

from typing import Any

from defilade.compiled import U8
from defilade.errors import DefiladeError, unknown
from defilade.rl.array_env import ArrayEnv

_MODES = ("human", "rgb_array")


def render_metadata() -> dict[str, Any]:
    """A new one each time, as users and wrappers change an environment's."""
    return {"render_modes": list(_MODES), "render_fps": 20}


class Screen:
    def __init__(self, mode: str | None) -> None:
        if mode not in (None, *_MODES):
            raise DefiladeError(unknown("render_mode", mode, _MODES))
        self.mode, self.is_live = mode, mode == "human"
        self._image: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Screen, (self.mode,)

    def render(self, env: ArrayEnv, metadata: dict[str, Any]) -> U8 | None:
        if not self.is_live:
            return env.render() if self.mode else None
        from matplotlib import pyplot  # slow to import

        if self._image is None:
            self._image = pyplot.figure().add_axes((0, 0, 1, 1)).imshow(env.render(), interpolation="nearest")
            self._image.axes.set_axis_off()
            pyplot.show(block=False)
        self._image.set_data(env.render())
        self._image.figure.canvas.draw_idle()
        self._image.figure.canvas.start_event_loop(1 / metadata["render_fps"])
        return None

    def close(self) -> None:
        if self._image is not None:
            from matplotlib import pyplot

            pyplot.close(self._image.figure)
            self._image = None
