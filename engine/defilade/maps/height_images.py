"""The values of greyscale PNG and TIFF files."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import (
    COMPRESSION,
    MM,
    PHOTOMETRIC_INTERPRETATION,
    SAMPLEFORMAT,
    TILELENGTH,
    TILEWIDTH,
    TiffImageFile,
)

from defilade.errors import DefiladeError
from defilade.grid.checks import check_size
from defilade.maps.images import opened

_GREY_MODES = ("L", "I", "I;16", "I;16B", "F")
_GDAL_NODATA = 42113  # a tag
_WHITE_IS_ZERO, _UNCOMPRESSED, _SIGNED = 0, 1, 2  # values of tags


def read_png_values(content: bytes) -> tuple[NDArray[Any], float | None]:
    """Each pixel's value, and the value that the file says is transparent."""
    with opened(content, PngImageFile) as image:
        return _grey_values(image), image.info.get("transparency")


def read_tiff_values(content: bytes) -> tuple[NDArray[Any], float | None]:
    """Each value of the first picture, and the value that the file says stands for no data."""
    with opened(content, TiffImageFile, "; heights need one band of 8, 16 or 32 bits") as image:
        tags = image.tag_v2
        if image.mode in ("I", "F") and tags.prefix == MM and tags.get(COMPRESSION, _UNCOMPRESSED) != _UNCOMPRESSED:
            # Pillow swaps the bytes of these twice.
            raise DefiladeError("this TIFF is both big-endian and compressed; save it little-endian, or uncompressed")
        # A few bytes can ask for a tile of any size, and the decoder would set it aside.
        check_size(tags.get(TILEWIDTH, 1), tags.get(TILELENGTH, 1))
        values, no_data = _grey_values(image), tags.get(_GDAL_NODATA)
        if image.mode == "L" and tags.get(PHOTOMETRIC_INTERPRETATION, _WHITE_IS_ZERO) == _WHITE_IS_ZERO:
            values = ~values  # Pillow inverts these to show them, and no others
        if image.mode != "F":
            # Pillow calls every 8-bit value unsigned, and every 32-bit one signed.
            is_signed = _SIGNED in tags.get(SAMPLEFORMAT, ())
            values = values.astype(f"{'i' if is_signed else 'u'}{values.itemsize}")
        return values, None if no_data is None else float(no_data)


def _grey_values(image: Image) -> NDArray[Any]:
    if image.mode not in _GREY_MODES:
        raise DefiladeError(
            f"heights need a greyscale picture of 8 bits or more, with no colour, palette or alpha, "
            f"and this one's mode is {image.mode}; save it as 16-bit greyscale"
        )
    return np.asarray(image)
