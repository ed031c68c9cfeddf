"""Heights from a file or an array, turned into cell widths."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from defilade.errors import DefiladeError
from defilade.grid.checks import as_number, as_numbers, check_size
from defilade.grid.mobility import ON_FOOT
from defilade.grid.relief import MAX_HEIGHT, count_edges
from defilade.maps.files import MAX_BINARY_BYTES, as_path, blaming, read_bytes
from defilade.maps.npy import read_npy

HEIGHT_EXTENSIONS = (".png", ".tif", ".tiff", ".npy")
_USUAL_NO_DATA = (-9999, -32767, -32768)
_LEAST_FLOAT_NO_DATA = 1e30  # the largest float32, of either sign, is a usual mark too
_MOST_TERRACES = 8  # ground of so few levels was drawn by hand, and its cliffs are meant


def load_heights(path: str | os.PathLike[str], scale: float | None = None) -> NDArray[np.float64]:
    """Read heights from the greyscale PNG, TIFF or .npy file at `path`, as an array [y, x] in cell widths.

    Each value is multiplied by `scale`: for elevations in metres on cells 30 m wide, that is 1 / 30. With no scale the
    values are taken as they are, but raise DefiladeError if they are mostly cliffs. So do cells without data.
    """
    file = as_path(path, "a height map")
    with blaming(file):
        values, no_data = _read_values(file)
        if no_data is not None:
            with np.errstate(over="ignore"):
                _refuse_gaps(values, values == no_data)
        return scale_heights(values, scale)


def scale_heights(values: ArrayLike, scale: float | None = None) -> NDArray[np.float64]:
    """`values` times `scale`, with the checks of `load_heights`. A `scale` of 1 says that any cliffs are meant.

    >>> scale_heights([[0, 30, 45]], 1 / 30)
    array([[0. , 1. , 1.5]])
    """
    array = as_numbers(values, "heights")
    if array.ndim != 2:
        raise DefiladeError(f"heights must be rows of numbers, not of shape {array.shape}")
    check_size(array.shape[1], array.shape[0])
    if scale is not None and not as_number(scale, "height_scale", 0, MAX_HEIGHT):
        raise DefiladeError("a height_scale of 0 would level the map; leave the heights out instead")
    with np.errstate(over="ignore", invalid="ignore"):
        heights = np.array(array, np.float64, order="C")
    _refuse_gaps(array, ~(np.abs(heights) < _LEAST_FLOAT_NO_DATA) | np.isin(heights, _USUAL_NO_DATA))
    if scale is not None:
        heights *= float(scale)
    if np.abs(heights).max() > MAX_HEIGHT:
        raise _wrong_scale(array, f"heights must be within {MAX_HEIGHT:,} cell widths of 0")
    if scale is None:
        sloping, cliffs = count_edges(heights, ON_FOOT.climb)
        if 2 * cliffs > sloping and len(np.unique(array)) > _MOST_TERRACES:
            raise _wrong_scale(
                array, f"with no height_scale {cliffs / sloping:.0%} of the slopes are cliffs (1 keeps them so)"
            )
    return heights


def _read_values(file: Path) -> tuple[NDArray[Any], float | None]:
    extension = file.suffix.lower()
    if extension not in HEIGHT_EXTENSIONS:
        raise DefiladeError(f"a height map's name must end in one of {', '.join(HEIGHT_EXTENSIONS)}")
    content = read_bytes(file, MAX_BINARY_BYTES)
    if extension == ".npy":
        return read_npy(content), None
    from defilade.maps.height_images import read_png_values, read_tiff_values

    return read_png_values(content) if extension == ".png" else read_tiff_values(content)


def _refuse_gaps(values: NDArray[Any], gaps: NDArray[np.bool_]) -> None:
    if gaps.any():
        y, x = divmod(int(gaps.argmax()), gaps.shape[1])
        raise DefiladeError(
            f"the height at ({x}, {y}) is {values[y, x]:g}, which stands for no data; "
            f"fill or crop away such cells ({np.count_nonzero(gaps):,} in all)"
        )


def _wrong_scale(values: NDArray[Any], problem: str) -> DefiladeError:
    return DefiladeError(
        f"the values run from {values.min():g} to {values.max():g}, and {problem}. "
        "Set height_scale to the cell widths in one unit of value: for metres on cells 30 m wide, 1/30 = 0.0333"
    )
