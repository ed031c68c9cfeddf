"""Noticing that files have been saved."""

from collections.abc import Iterable
from pathlib import Path


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class Watch:
    def __init__(self, files: Iterable[Path]) -> None:
        self._files = list(files)
        self._loaded = self._latest = [_stamp(file) for file in self._files]

    def has_changed(self) -> bool:
        """True once for each change, at the first call that finds it at rest: editors save in several steps."""
        before, self._latest = self._latest, [_stamp(file) for file in self._files]
        if self._latest != before or self._latest == self._loaded:
            return False
        self._loaded = self._latest
        return True
