"""Replays of earlier formats, which are converted here, and nowhere else, as they are read."""

from defilade.replay.format import VERSION, Header, Index
from defilade.replay.older.readers import Format1, Format2, Format4, Format5, Format6
from defilade.replay.reader import Reader

_READERS: dict[int, type[Reader]] = {
    1: Format1,
    2: Format2,
    3: Format4,
    4: Format4,
    5: Format5,
    6: Format6,
    7: Reader,
    VERSION: Reader,
}


def reader_for(header: Header, index: Index) -> Reader:
    return _READERS[header.version](header, index)
