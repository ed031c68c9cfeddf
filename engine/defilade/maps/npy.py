"""Arrays saved by `numpy.save`."""

import io
import warnings
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.grid.checks import check_size


def read_npy(content: bytes) -> NDArray[Any]:
    """A 2-D array of numbers, no larger than a map."""
    stream = io.BytesIO(content)
    try:
        major, _ = npy_format.read_magic(stream)
        read_header = npy_format.read_array_header_1_0 if major == 1 else npy_format.read_array_header_2_0
        with warnings.catch_warnings(action="ignore"):
            shape, column_major, dtype = read_header(stream)
    except Exception as error:  # numpy evaluates the header as Python, which fails in many ways
        raise DefiladeError(f"not a .npy file: {str(error)[:200]!r}") from None
    if dtype.kind not in "biuf":
        raise DefiladeError(f"the array must hold booleans or real numbers, not {dtype.name}")
    if len(shape) != 2:
        raise DefiladeError(f"the array must be 2-D, not of shape {shape}")
    height, width = map(int, shape)
    check_size(width, height)
    if len(content) - stream.tell() < width * height * dtype.itemsize:
        raise DefiladeError(f"the header says {width}×{height} cells but the file ends before them")
    values = np.frombuffer(content, dtype, width * height, stream.tell())
    return values.reshape((height, width), order="F" if column_major else "C")
