"""The values of a TIFF or GeoTIFF, read by GDAL."""

import struct
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import ColorInterp

from defilade.errors import DefiladeError
from defilade.grid.checks import check_size
from defilade.maps.files import MAX_BINARY_BYTES, blaming, read_bytes
from defilade.maps.formats import HEIGHTS_IN_COLOUR

_ORIENTATION_TAG = 274


def read_geotiff(file: Path) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Each value of the first picture, and where the file, or the mask that GDAL saved beside it, has no data."""
    values, missing = _read_band(file)
    mask_file = file.with_name(f"{file.name}.msk")
    if mask_file.is_file():
        with blaming(mask_file.name):
            mask, _ = _read_band(mask_file)
            if mask.shape != values.shape:
                raise DefiladeError("this mask is not of the heights' size")
        missing |= mask == 0
    return values, missing


def _read_band(file: Path) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    content = read_bytes(file, MAX_BINARY_BYTES)
    if not content:
        raise DefiladeError("the file is empty")
    try:
        # In memory it has no neighbours for GDAL to open, and with one driver it cannot be a list of files or URLs.
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.MemoryFile(content, filename="heights.tif") as memory,
            memory.open(driver="GTiff", GEOREF_SOURCES="NONE") as dataset,
        ):
            _check(dataset)
            values = dataset.read(1)
            missing = dataset.read_masks(1) == 0
            # GDAL's mask heeds only one of the ways in which a file can mark gaps.
            if dataset.nodata is not None:
                missing |= values == dataset.nodata
            if dataset.count == 2:
                missing |= dataset.read(2) == 0
            orientation = _orientation(content)
            return _upright(values, orientation), _upright(missing, orientation)
    except DefiladeError:
        raise
    except Exception as error:  # rasterio has no one type for damaged files
        reason = str(error.__cause__ or error).rpartition("heights.tif")[2].lstrip("':, ")
        raise DefiladeError(f"not a readable TIFF: {reason[:200]!r}") from None


def _orientation(content: bytes) -> int:
    """How a paint program would turn the first picture. GDAL does not say."""
    order = "<" if content.startswith(b"II") else ">"
    is_big_tiff = struct.unpack_from(f"{order}2xH", content) == (43,)
    header, count, entry = (
        struct.Struct(order + layout) for layout in (("8xQ", "Q", "H10xH6x") if is_big_tiff else ("4xI", "H", "H6xH2x"))
    )
    (start,) = header.unpack_from(content)
    entries = content[start + count.size :][: count.unpack_from(content, start)[0] * entry.size]
    return int(dict(entry.iter_unpack(entries)).get(_ORIENTATION_TAG, 1))


def _upright(stored: NDArray[Any], orientation: int) -> NDArray[Any]:
    turned = stored.T if orientation in (5, 6, 7, 8) else stored
    return turned[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _check(dataset: Any) -> None:
    """All that must be refused before a pixel is decoded."""
    check_size(dataset.width, dataset.height)
    # A few bytes can ask for a block of any size, and the decoder would set it aside.
    check_size(*dataset.block_shapes[0][::-1])
    if dataset.tags(ns="OVERVIEWS"):  # GDAL follows this link, with any driver, whenever it wants overviews
        raise DefiladeError("it links to another file for its overviews; save a copy with gdal_translate")
    first, *others = dataset.colorinterp
    is_inverted_grey = "MINISWHITE" in dataset.tags(ns="IMAGE_STRUCTURE")  # which GDAL shows through a palette
    if first == ColorInterp.red or (first == ColorInterp.palette and not is_inverted_grey):
        raise DefiladeError(HEIGHTS_IN_COLOUR)
    if others not in ([], [ColorInterp.alpha]):
        raise DefiladeError(f"it has {dataset.count} bands; save the one with the heights, as by gdal_translate -b 1")
    if dataset.dtypes[0].startswith("complex"):
        raise DefiladeError("heights must be real numbers, and these are complex")
