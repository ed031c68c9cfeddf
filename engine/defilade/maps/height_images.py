"""The values of greyscale PNG and TIFF files."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile

from defilade.errors import DefiladeError
from defilade.maps.images import opened

_GREY_MODES = ("L", "I", "I;16", "I;16B", "F")
_GDAL_NODATA = 42113


def read_png_values(content: bytes) -> tuple[NDArray[Any], float | None]:
    """Each pixel's value, and the value that the file says is transparent."""
    with opened(content, PngImageFile) as image:
        return _grey_values(image), image.info.get("transparency")


def read_tiff_values(content: bytes) -> tuple[NDArray[Any], float | None]:
    """Each value of the first picture, and the value that the file says stands for no data."""
    with opened(content, TiffImageFile, "; heights need one band of 8, 16 or 32 bits") as image:
        no_data = image.tag_v2.get(_GDAL_NODATA)
        return _grey_values(image), None if no_data is None else float(no_data)


def _grey_values(image: Image) -> NDArray[Any]:
    if image.mode not in _GREY_MODES:
        raise DefiladeError(
            f"heights need a greyscale picture of 8 bits or more, with no colour, palette or alpha, "
            f"and this one's mode is {image.mode}; save it as 16-bit greyscale"
        )
    return np.asarray(image)
