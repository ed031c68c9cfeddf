"""Reading files within a limit, and naming them in errors."""

import os
import reprlib
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from defilade.errors import DefiladeError

MIB = 1 << 20
# Room for the largest map at three bytes a character, and at eight bytes a number or pixel.
MAX_TEXT_BYTES = 50 * MIB
MAX_BINARY_BYTES = 130 * MIB
_MOST_LISTED = 30


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Start the message of any DefiladeError raised inside with `source`."""
    try:
        yield
    except DefiladeError as error:
        raise DefiladeError(f"{printable(str(source))}: {error}") from None


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that a terminal cannot act on them."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def listing(items: Iterable[str]) -> str:
    """The first few `items`, for a message."""
    every = list(items)
    rest = f" and {len(every) - _MOST_LISTED} more" if len(every) > _MOST_LISTED else ""
    return (", ".join(printable(item[:100]) for item in every[:_MOST_LISTED]) or "none") + rest


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def as_path(path: str | os.PathLike[str], owner: str) -> Path:
    try:
        return Path(path)
    except TypeError:
        raise DefiladeError(f"{owner}'s path must be a string or a Path, not {reprlib.repr(path)}") from None


def read_bytes(path: Path, most: int) -> bytes:
    try:
        status = path.stat()
        # Opening a pipe would wait for ever, and a device may never end.
        if not stat.S_ISREG(status.st_mode):
            raise DefiladeError("not a regular file")
        if status.st_size > most:
            raise DefiladeError(f"a file of {status.st_size:,} bytes is too large: the limit is {most:,}")
        with path.open("rb") as file:
            return file.read(status.st_size)
    except FileNotFoundError:
        raise DefiladeError("no such file") from None
    except (OSError, ValueError) as error:
        raise DefiladeError(f"cannot be read: {getattr(error, 'strerror', error)}") from None


def read_text(path: Path, most: int) -> str:
    try:
        return read_bytes(path, most).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DefiladeError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
