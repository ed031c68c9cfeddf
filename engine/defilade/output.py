"""Writing a file so that it is either whole or left as it was."""

import contextlib
import os
import secrets
import signal
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from defilade.errors import DefiladeError


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C, and a request to terminate, until the block has ended."""
    put_off: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()  # no other thread is ever interrupted
    numbers = [number for number in (signal.SIGINT, signal.SIGTERM) if is_main and callable(signal.getsignal(number))]
    handlers = {number: signal.signal(number, lambda number, _: put_off.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if put_off:
            signal.raise_signal(put_off[0])


@contextlib.contextmanager
def replacing(file: str | os.PathLike[str], *, unless: Iterable[Path] = ()) -> Iterator[Path]:
    """Gives an empty scratch file with the same suffix, which takes the place of `file` if the block succeeds.

    `unless` are the files that the work was read from, which must not be written over.
    """
    target = Path(os.path.realpath(file))
    if str(target) in map(os.path.realpath, unless):
        raise DefiladeError(f"{file} is one of the files that were read; give the output another name")
    scratch = target.parent / f".{secrets.token_hex(6)}{target.suffix}"
    try:
        if target.exists() and not target.is_file():
            raise DefiladeError(f"{file}: cannot be written: it is not a regular file")
        scratch.touch(exist_ok=False)
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise DefiladeError(f"{file}: cannot be written: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()
