"""What tells one release of the engine from another."""

import functools
import hashlib
from pathlib import Path


@functools.cache
def release() -> str:
    """A digest of the engine's source, since rules can change while the version number does not."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
