"""Decoding a layer's tile numbers, never to more than its stated size."""

import base64
import sys
import zlib
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from defilade.errors import DefiladeError, unknown

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

WITHOUT_FLIPS = 0x0FFFFFFF
FLIPS_SHIFT = 29
FLIP_DIAGONAL, FLIP_DOWN, FLIP_ACROSS = 1, 2, 4  # once shifted down; they are applied in this order
_BYTES_A_CELL = 4
_BLANKS = b" \t\r\n"
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zlib": zlib.decompressobj,
    "gzip": lambda: zlib.decompressobj(16 + zlib.MAX_WBITS),
    "zstd": zstd.ZstdDecompressor,
}


def decode_gids(
    data: bytes, encoding: str, compression: str, count: int
) -> tuple[NDArray[np.unsignedinteger], NDArray[np.uint8] | None]:
    """`count` tile numbers, in the smallest type that holds them; and their flips, if any has one."""
    if encoding not in ("csv", "base64"):
        raise DefiladeError(unknown("encoding", encoding, ["csv", "base64"]))
    data = data.translate(None, _BLANKS)
    gids = _from_csv(data, count) if encoding == "csv" else _from_base64(data, compression, count)
    flips = (gids >> FLIPS_SHIFT).astype(np.uint8) if gids.max() >> FLIPS_SHIFT else None
    gids = gids & np.uint32(WITHOUT_FLIPS)
    return gids.astype(np.min_scalar_type(gids.max())), flips


def _from_csv(data: bytes, count: int) -> NDArray[np.uint32]:
    numbers = data.strip(b"[]").removesuffix(b",")
    found = numbers.count(b",") + 1 if numbers else 0
    if found != count:
        raise DefiladeError(f"it should hold {count:,} tiles but holds {found:,}")
    if numbers.translate(None, b"0123456789,") or b",," in b"," + numbers + b",":
        raise DefiladeError("its tiles must be whole numbers of at least 0, with commas between")
    gids = np.fromstring(numbers, np.uint64, sep=",")
    if gids.max() > np.iinfo(np.uint32).max:
        raise DefiladeError("it holds a tile number of more than 32 bits")
    return gids.astype(np.uint32)


def _from_base64(data: bytes, compression: str, count: int) -> NDArray[np.uint32]:
    try:
        text = msgspec.json.decode(data, type=str) if data.startswith(b'"') else data
        content = base64.b64decode(text, validate=True)
    except (ValueError, msgspec.DecodeError):
        raise DefiladeError("its data is not base64") from None
    size = count * _BYTES_A_CELL
    if compression:
        content = _inflate(content, compression, size)
    if len(content) != size:
        raise DefiladeError(f"it should hold {count:,} tiles in {size:,} bytes but holds {len(content):,}")
    return np.frombuffer(content, "<u4")


def _inflate(content: bytes, compression: str, size: int) -> bytes:
    if compression not in _DECOMPRESSORS:
        raise DefiladeError(unknown("compression", compression, _DECOMPRESSORS))
    decompressor = _DECOMPRESSORS[compression]()
    try:
        inflated: bytes = decompressor.decompress(content, size + 1)
    except (zlib.error, zstd.ZstdError) as error:
        raise DefiladeError(f"its {compression} data is damaged: {error}") from None
    if len(inflated) > size:
        raise DefiladeError(f"its {compression} data inflates past the {size:,} bytes that its size allows")
    if not decompressor.eof:
        raise DefiladeError(f"its {compression} data is cut short")
    return inflated
