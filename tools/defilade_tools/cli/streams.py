"""Standard output and error that may be full or closed."""

import io
import os
import sys
from typing import Any, Literal


class Outlet(io.RawIOBase):
    """Keeps a failure to write instead of raising it, so that a command still saves its files."""

    def __init__(self, raw: io.RawIOBase) -> None:
        self._raw = raw
        self.failure: OSError | None = None

    def write(self, data: Any) -> int | None:
        if self.failure is None:
            try:
                return self._raw.write(data)
            except OSError as error:
                self.failure = error
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._raw.fileno()

    def isatty(self) -> bool:
        return self._raw.isatty()


class _Closed(io.FileIO):
    """Takes the free descriptor, or the next file opened would, and receive what is printed."""

    def __init__(self) -> None:
        super().__init__(os.devnull, "w")
        os.set_inheritable(self.fileno(), True)

    def write(self, data: Any) -> int:
        raise OSError(0, "it is closed")


def output_has_failed() -> bool:
    """Whether what is printed now goes nowhere, so that a long listing can stop."""
    outlet = getattr(sys.stdout.buffer, "raw", None)
    return isinstance(outlet, Outlet) and outlet.failure is not None


def guard(name: Literal["stdout", "stderr"]) -> Outlet:
    """Put an Outlet under one of `sys`'s streams, and escape whatever its encoding lacks."""
    stream = getattr(sys, name)
    if stream is None:
        outlet, encoding, by_line = Outlet(_Closed()), "utf-8", False
    elif isinstance(stream.buffer, io.BufferedWriter):
        outlet, encoding, by_line = Outlet(stream.buffer.raw), stream.encoding, stream.line_buffering
    else:  # python -u
        outlet, encoding, by_line = Outlet(stream.buffer), stream.encoding, True
    text = io.TextIOWrapper(io.BufferedWriter(outlet), encoding, "backslashreplace", line_buffering=by_line)
    setattr(sys, name, text)
    return outlet
