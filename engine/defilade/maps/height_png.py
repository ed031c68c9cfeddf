"""The values of a greyscale PNG."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngImageFile

from defilade.errors import DefiladeError
from defilade.maps.formats import HEIGHTS_IN_COLOUR
from defilade.maps.images import opened


def read_png(content: bytes) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Each pixel's value, and where it is transparent."""
    with opened(content, PngImageFile) as image:
        if image.mode not in ("L", "I", "I;16"):
            colours = np.asarray(image.convert("RGB"))
            if (colours != colours[..., :1]).any():
                raise DefiladeError(HEIGHTS_IN_COLOUR)
            raise DefiladeError(
                f"heights need a greyscale picture of 8 bits or more, with no palette or alpha, "
                f"and this one's mode is {image.mode}; save it as 16-bit greyscale"
            )
        values = np.asarray(image)
        return values, values == image.info.get("transparency", -1)
