"""GDAL's viewshed, in a process of whichever Python has it.

That Python runs this file as a script, so it imports nothing of ours. Only built-in types cross the pipe, as the two
may have different versions of numpy.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

MISSING = "GDAL is not installed: install Debian's python3-gdal, or set GDAL_PYTHON to a Python that has it"


class Viewsheds:
    """The calls that `peer` offers."""

    def __init__(self) -> None:
        from osgeo import gdal

        gdal.UseExceptions()
        self._gdal = gdal

    def version(self) -> str:
        return str(self._gdal.__version__)

    def load(self, width: int, height: int, heights: bytes) -> None:
        """Keep float64 heights as a dataset in memory, with north up and cells one unit wide."""
        self._dataset = self._gdal.GetDriverByName("MEM").Create("", width, height, 1, self._gdal.GDT_Float64)
        self._dataset.SetGeoTransform((0, 1, 0, 0, 0, -1))
        self._dataset.GetRasterBand(1).WriteRaster(0, 0, width, height, heights)

    def views(self, origins: list[tuple[int, int]], radius: int, eye: float) -> tuple[float, float, list[Any]]:
        """Seconds to make the views, seconds to read them as arrays, and each one's (left, top, width, bytes)."""
        generate, band, mode = self._gdal.ViewshedGenerate, self._dataset.GetRasterBand(1), self._gdal.GVM_Edge
        making, reading, views = 0.0, 0.0, []
        for x, y in origins:
            start = time.perf_counter()
            # 1 is visible, 0 is anything else, and the earth is flat.
            raster = generate(band, "MEM", "", [], x + 0.5, -y - 0.5, eye, eye, 1, 0, 0, 0, 0, mode, radius)
            made = time.perf_counter()
            visible = raster.ReadAsArray()
            making, reading = making + made - start, reading + time.perf_counter() - made
            left, _, _, top, _, _ = raster.GetGeoTransform()
            views.append((round(left), round(-top), visible.shape[1], visible.tobytes()))
            del raster  # or the next call's time would include closing it
        return making, reading, views


def find_python() -> str | None:
    """A Python that can import GDAL: $GDAL_PYTHON, this one, or the system's."""
    for python in filter(None, (os.environ.get("GDAL_PYTHON"), sys.executable, "/usr/bin/python3")):
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            subprocess.run([python, "-c", "from osgeo import gdal_array"], capture_output=True, check=True)
            return python
    return None


@contextlib.contextmanager
def peer(python: str) -> Iterator[Callable[..., Any]]:
    """Gives `call(name, *arguments)`, which runs a method of Viewsheds in `python`."""
    with subprocess.Popen([python, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def call(*request: Any) -> Any:
            assert process.stdin is not None
            assert process.stdout is not None
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)

        yield call


def _serve() -> None:
    viewsheds = Viewsheds()
    while sys.stdin.buffer.peek(1):  # type: ignore[attr-defined]
        name, *arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(getattr(viewsheds, name)(*arguments), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
