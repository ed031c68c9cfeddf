"""A disk cache of compiled code that is never stale.

numba's own cache looks at a kernel's file alone. This one also looks at every engine file that it imports.
"""

import functools
import hashlib
import os
import pickle
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numba

from defilade.compiled.internals import LOADING as LOADING
from defilade.compiled.internals import dumps

BOUNDS_CHECKED = bool(numba.config.BOUNDSCHECK)
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from defilade\.([\w.]+) import ", re.MULTILINE)


@functools.cache
def _file_of(name: bytes) -> Path:
    module = _PACKAGE.joinpath(*name.decode().split("."))
    return module / "__init__.py" if module.is_dir() else module.with_suffix(".py")


@functools.cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the engine files that it imports."""
    source = file.read_bytes()
    return hashlib.sha256(source).digest(), [_file_of(name) for name in _IMPORT.findall(source)]


@functools.cache
def sources_digest(file: Path) -> bytes:
    """A digest of `file` and all that it imports from the engine, directly or not."""
    files, listed = [file], {file}
    for known in files:
        for other in _read(known)[1]:
            if other not in listed:
                files.append(other)
                listed.add(other)
    return hashlib.sha256(b"".join(_read(known)[0] for known in files)).digest()


class Entries:
    """A file for each signature and CPU type, named after them and checksummed.

    numba numbers its files through a shared index, so two processes can give different code the same name.
    """

    def __init__(self, name: str, digest: bytes, folders: Sequence[Path], versions_kept: int = 1) -> None:
        """`digest` is of all that the code depends on. Saving is to the last folder, and keeps the newest few."""
        self._folders, self._kernel = folders, f"{name}-{sys.implementation.cache_tag}-{int(BOUNDS_CHECKED)}"
        self._current, self._versions_kept = f"{self._kernel}-{digest.hex()[:16]}", versions_kept

    @classmethod
    def of_kernel(cls, function: Any, folders: Sequence[Path]) -> "Entries":
        name = f"{function.__module__}.{function.__name__}"
        return cls(name, sources_digest(Path(function.__code__.co_filename)), folders)

    def _files(self, key: Any) -> list[Path]:
        name = hashlib.sha256(repr((numba.__version__, key)).encode()).hexdigest()[:16]
        return [folder / f"{self._current}-{name}.nbc" for folder in self._folders]

    def has(self, key: Any) -> bool:
        return any(map(os.path.exists, self._files(key)))

    def load(self, key: Any) -> Any:
        try:
            content = next(filter(os.path.exists, reversed(self._files(key)))).read_bytes()
        except (OSError, StopIteration):
            return None
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != checksum:  # damaged, or still being written
            return None
        saved_key, code = pickle.loads(payload)
        return code if saved_key == key else None

    def save(self, key: Any, code: Any) -> None:
        payload = dumps((key, code))
        self._files(key)[-1].write_bytes(hashlib.sha256(payload).digest() + payload)
        saved = self._folders[-1].glob(f"{self._kernel}-*")
        others = [file for file in saved if not file.name.startswith(self._current)]
        for file in sorted(others, key=lambda file: -file.stat().st_mtime)[self._versions_kept - 1 :]:
            file.unlink(missing_ok=True)
