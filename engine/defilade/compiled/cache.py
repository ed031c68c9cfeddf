"""A disk cache of compiled code that is never stale.

numba's own cache looks at a kernel's file alone. This one also looks at every engine file that it imports.
"""

import contextlib
import functools
import hashlib
import re
import sys
from pathlib import Path
from typing import Any

from numba.core import caching, config

BOUNDS_CHECKED = bool(config.BOUNDSCHECK)
_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from defilade\.([\w.]+) import ", re.MULTILINE)


@functools.cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the engine files that it imports."""
    source = file.read_bytes()
    modules = [_PACKAGE.joinpath(*name.decode().split(".")) for name in _IMPORT.findall(source)]
    files = [module / "__init__.py" if module.is_dir() else module.with_suffix(".py") for module in modules]
    return hashlib.sha256(source).digest(), files


@functools.cache
def sources_digest(file: Path) -> bytes:
    """A digest of `file` and all that it imports from the engine, directly or not."""
    files = [file]
    for known in files:
        files.extend(other for other in dict.fromkeys(_read(known)[1]) if other not in files)
    return hashlib.sha256(b"".join(_read(known)[0] for known in files)).digest()


class _SourcesCache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        digest = sources_digest(Path(function.__code__.co_filename)).hex()[:16]
        self._stem = f"{function.__module__}.{function.__name__}-{sys.implementation.cache_tag}-{int(BOUNDS_CHECKED)}"
        # The digest is in the name because numba unpickles an index before it looks at its stamp.
        self._current = f"{self._stem}-{digest}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, self._current, digest)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs only the next start's time
            for file in Path(self._cache_path).glob(f"{self._stem}-*"):
                if not file.name.startswith(self._current):
                    file.unlink()
            super().save_overload(signature, compiled)


def cache_for(function: Any) -> Any:
    """The cache for one kernel; one that keeps nothing where no folder can be written."""
    try:
        return _SourcesCache(function)
    except RuntimeError:
        return caching.NullCache()
