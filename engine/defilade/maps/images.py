"""Opening a picture within the limits of a map."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from PIL.ImageFile import ImageFile

from defilade.errors import DefiladeError
from defilade.grid.checks import check_size

Picture = TypeVar("Picture", bound=ImageFile)


@contextmanager
def opened(content: bytes, reader: type[Picture]) -> Iterator[Picture]:
    """A picture that is not yet decoded. Whatever goes wrong in the block is a DefiladeError."""
    name = "PGM" if reader.format == "PPM" else reader.format
    try:
        # Image.open would apply Pillow's size limit, not ours, and try other formats.
        with warnings.catch_warnings(action="ignore"), reader(io.BytesIO(content)) as image:
            check_size(*image.size)
            yield image
    except DefiladeError:
        raise
    except Exception as error:  # Pillow has no one type for damaged files
        raise DefiladeError(f"not a readable {name}: {str(error)[:200]!r}") from None
