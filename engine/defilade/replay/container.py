"""The bytes of a replay: a signature, a version, compressed blocks, and a checksum of them all."""

import struct
import sys
import zlib
from collections.abc import Iterator
from typing import BinaryIO, TypeVar

import msgspec

from defilade.errors import DefiladeError
from defilade.replay.format import VERSION

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SIGNATURE = b"\x89Defilade replay\r\n\x1a\n"
MAX_FILE_BYTES = 2**31
MAX_BLOCK_BYTES = 2**29
_NUMBER = struct.Struct("<I")
_COMPRESSOR = zstd.ZstdCompressor(level=1)  # making one takes longer than packing a small block
Block = TypeVar("Block")


def pack(block: object) -> bytes:
    data = msgspec.msgpack.encode(block)
    if len(data) > MAX_BLOCK_BYTES:
        raise DefiladeError(f"one tick takes {len(data):,} bytes to record, and the limit is {MAX_BLOCK_BYTES:,}")
    return _COMPRESSOR.compress(data, _COMPRESSOR.FLUSH_FRAME)


def damaged(detail: object) -> DefiladeError:
    return DefiladeError(f"the replay is damaged: {detail}")


def unpack(packed: bytes | memoryview, kind: type[Block]) -> Block:
    try:
        size = zstd.get_frame_info(packed).decompressed_size
        if size is None or size > MAX_BLOCK_BYTES:
            raise damaged(f"a block must state a size of at most {MAX_BLOCK_BYTES:,} bytes")
        return msgspec.msgpack.decode(zstd.ZstdDecompressor().decompress(packed, max_length=size), type=kind)
    except (zstd.ZstdError, msgspec.MsgspecError, RecursionError, ValueError, TypeError, OverflowError) as error:
        raise damaged(error) from None


class Writer:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._checksum = file, 0
        self._write(SIGNATURE + _NUMBER.pack(VERSION))

    def add(self, packed: bytes) -> None:
        self._write(_NUMBER.pack(len(packed)) + packed)

    def finish(self) -> None:
        self._write(_NUMBER.pack(self._checksum))

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self._checksum = zlib.crc32(data, self._checksum)


def version_of(data: bytes) -> int:
    return int(_NUMBER.unpack_from(data, len(SIGNATURE))[0])


def blocks(data: bytes) -> Iterator[memoryview]:
    if not data or not data.startswith(SIGNATURE[: len(data)]):
        raise DefiladeError("not a Defilade replay; make one with `defilade run SCENARIO --record FILE`")
    body = memoryview(data)[: -_NUMBER.size]
    start = len(SIGNATURE) + _NUMBER.size
    if len(body) < start or _NUMBER.pack(zlib.crc32(body)) != data[len(body) :]:
        raise DefiladeError("the replay is cut short or damaged: its checksum does not match")
    version = version_of(data)
    if not 1 <= version <= VERSION:
        raise DefiladeError(f"the replay is of format {version}, and this Defilade reads up to {VERSION}; upgrade it")
    while start < len(body):
        end = start + _NUMBER.size + _NUMBER.unpack_from(data, start)[0]
        if end > len(body):
            raise damaged("a block runs past the end")
        yield body[start + _NUMBER.size : end]
        start = end
