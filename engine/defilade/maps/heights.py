"""Heights from a file or an array, turned into cell widths."""

import os
import reprlib
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from defilade.errors import DefiladeError
from defilade.grid.checks import as_number, as_numbers, check_size
from defilade.grid.mobility import ON_FOOT
from defilade.grid.relief import MAX_HEIGHT, count_edges
from defilade.maps.esri_ascii import read_esri_ascii
from defilade.maps.files import MAX_BINARY_BYTES, as_path, blaming, read_bytes, read_text
from defilade.maps.formats import Gaps, check_height_extension
from defilade.maps.gaps import filled
from defilade.maps.npy import read_npy

Missing = NDArray[np.bool_] | np.bool_  # the cells that a file or a masked array says have no data

_USUAL_NO_DATA = (-9999, -32767, -32768)
_LEAST_FLOAT_NO_DATA = 1e30  # the largest float32, of either sign, is a usual mark too
_MOST_TERRACES = 8  # ground of so few levels was drawn by hand, and its cliffs are meant


def load_heights(
    path: str | os.PathLike[str], scale: float | None = None, *, gaps: Gaps = "error"
) -> NDArray[np.float64]:
    """Read the GeoTIFF, ESRI ASCII grid, greyscale PNG or .npy file at `path`, as heights [y, x] in cell widths.

    Each value is multiplied by `scale`: for elevations in metres on cells 30 m wide, that is 1 / 30. With no scale the
    values are taken as they are, but raise DefiladeError if they are mostly cliffs. So do cells without data, unless
    `gaps` is "fill", which gives them heights that run smoothly from the cells round them.
    """
    file = as_path(path, "a height map")
    with blaming(file):
        return _as_heights(*_read_values(file), scale, gaps)


def scale_heights(values: ArrayLike, scale: float | None = None, *, gaps: Gaps = "error") -> NDArray[np.float64]:
    """`values` times `scale`, with the checks and `gaps` of `load_heights`. A `scale` of 1 says that cliffs are meant.

    >>> scale_heights([[0, 30, 45]], 1 / 30)
    array([[0. , 1. , 1.5]])
    >>> scale_heights([[1, float("nan"), 2]], gaps="fill")
    array([[1. , 1.5, 2. ]])
    """
    missing: Missing = np.False_
    if gaps == "fill" and isinstance(values, np.ma.MaskedArray):
        missing, values = values.mask, values.data
    return _as_heights(as_numbers(values, "heights"), missing, scale, gaps)


def _as_heights(values: NDArray[Any], missing: Missing, scale: float | None, gaps: Gaps) -> NDArray[np.float64]:
    if values.ndim != 2:
        raise DefiladeError(f"heights must be rows of numbers, not of shape {values.shape}")
    check_size(values.shape[1], values.shape[0])
    if not isinstance(gaps, str) or gaps not in get_args(Gaps):
        raise DefiladeError(f'gaps must be "error" or "fill", not {reprlib.repr(gaps)}')
    if scale is not None and not as_number(scale, "height_scale", 0, MAX_HEIGHT):
        raise DefiladeError("a height_scale of 0 would level the map; leave the heights out instead")
    with np.errstate(over="ignore", invalid="ignore"):
        heights = np.array(values, np.float64, order="C")
    unknown = missing | ~(np.abs(heights) < _LEAST_FLOAT_NO_DATA) | np.isin(heights, _USUAL_NO_DATA)
    if unknown.any():
        _check_gaps(values, unknown, gaps)
        heights, values = filled(heights, unknown), values[~unknown]
    if scale is not None:
        heights *= float(scale)
    if np.abs(heights).max() > MAX_HEIGHT:
        raise _wrong_scale(values, f"heights must be within {MAX_HEIGHT:,} cell widths of 0")
    if scale is None:
        sloping, cliffs = count_edges(heights, ON_FOOT.climb)
        if 2 * cliffs > sloping and len(np.unique(values)) > _MOST_TERRACES:
            raise _wrong_scale(
                values, f"with no height_scale {cliffs / sloping:.0%} of the slopes are cliffs (1 keeps them so)"
            )
    return heights


def _read_values(file: Path) -> tuple[NDArray[Any], Missing]:
    check_height_extension(file)
    # Pillow and rasterio are slow to import.
    match file.suffix.lower():
        case ".npy":
            return read_npy(read_bytes(file, MAX_BINARY_BYTES)), np.False_
        case ".png":
            from defilade.maps.height_png import read_png

            return read_png(read_bytes(file, MAX_BINARY_BYTES))
        case ".tif" | ".tiff":
            from defilade.maps.geotiff import read_geotiff

            return read_geotiff(file)
        case _:
            return read_esri_ascii(read_text(file, MAX_BINARY_BYTES))


def _check_gaps(values: NDArray[Any], unknown: NDArray[np.bool_], gaps: Gaps) -> None:
    if unknown.all():
        raise DefiladeError("there is no data in any of its cells")
    if gaps == "error":
        y, x = divmod(int(unknown.argmax()), unknown.shape[1])
        raise DefiladeError(
            f"the height at ({x}, {y}) is {values[y, x]:g}, which stands for no data there; to fill such cells "
            f'({np.count_nonzero(unknown):,} in all) from those round them, give gaps = "fill"'
        )


def _wrong_scale(values: NDArray[Any], problem: str) -> DefiladeError:
    return DefiladeError(
        f"the values run from {values.min():g} to {values.max():g}, and {problem}. "
        "Set height_scale to the cell widths in one unit of value: for metres on cells 30 m wide, 1/30 = 0.0333"
    )
