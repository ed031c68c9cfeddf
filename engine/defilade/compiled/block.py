"""A Struct that owns its arrays, in memory without pointers, so that a copy of it is a copy of bytes."""

import functools
from collections.abc import Callable, Iterator
from typing import Annotated, Any, ClassVar, NamedTuple, Self, cast, get_args, get_origin

import numpy as np

from defilade.compiled.span import I64, U8
from defilade.compiled.struct import UNHASHED, Struct

_ALIGNMENT = 64
_LEAST_GROWN = 32
Capacities = tuple[tuple[str, int], ...]


class Rows(NamedTuple):
    """Marks an array that a Block owns, as in `Annotated[Table[Position], Rows("slot_count")]`.

    `counted_by` names the number field that says how many rows are in use, and `per` one that multiplies it. An array
    that `grows` is kept apart from the others, so that making room never copies a map.
    """

    counted_by: str
    per: str | None = None
    grows: bool = True
    hashed: bool = True


class Contents(NamedTuple):
    """A copy of all that a Block owns."""

    capacities: Capacities
    numbers: I64
    parts: tuple[U8, U8]


class _Arrangement:
    """Where each owned array lies, for given capacities."""

    def __init__(self, owned: dict[str, "_Owned"], capacities: Capacities) -> None:
        self.capacities, self.room = capacities, dict(capacities)
        self.places: dict[str, slice] = {}
        self.sizes = [0, 0]
        words: tuple[list[int], list[int]] = ([], [])
        for name, array in owned.items():
            length = self.room[array.rows.counted_by] * self.room.get(array.rows.per or "", 1)
            start = self.sizes[array.part]
            self.places[name] = slice(start, start + length * array.dtype.itemsize)
            self.sizes[array.part] = -(-self.places[name].stop // _ALIGNMENT) * _ALIGNMENT
            words[array.part].extend((start, length))
        self.words = np.array(words[0] + words[1], np.int64)
        self.offsets = [np.array(part[::2], np.int64) for part in words]


class _Owned:
    """Gives an owned array as numpy, made on first use."""

    def __init__(self, name: str, dtype: np.dtype[Any], rows: Rows, as_columns: bool = False) -> None:
        self.name, self.dtype, self.rows, self.part = name, dtype, rows, int(not rows.grows)
        self._as_columns = as_columns

    def __get__(self, block: Any, owner: Any = None) -> Any:
        if block is None:
            return self
        array = block._parts[self.part][block._arrangement.places[self.name]].view(self.dtype)
        made = vars(block)[self.name] = _columns_of(array) if self._as_columns else array
        return made


@functools.cache
def _class_with(names: tuple[str, ...]) -> type:
    """Slots are the quickest attributes to read."""
    return type("Table", (), {"__slots__": names})


def _columns_of(array: np.ndarray[Any, Any]) -> Any:
    if not (names := array.dtype.names):
        return array.data
    table = _class_with(names)()
    for name in names:
        setattr(table, name, array[name].data)
    return table


class _Columns:
    """`columns.table.field[row]` gives plain numbers several times faster than numpy. Each Block has a subclass."""

    def __init__(self, parts: tuple[U8, U8], arrangement: _Arrangement) -> None:
        self._parts, self._arrangement = parts, arrangement


_arrange: Callable[[Any, Capacities], _Arrangement] = functools.lru_cache(maxsize=256)(
    lambda cls, capacities: _Arrangement(cls.owned, capacities)
)


class Block(Struct):
    """Its number fields and its `Rows` arrays are its contents. Other fields refer to things that it only uses.

    Base classes that are not Structs may declare fields for it.

    Kernels keep the same address for it when it grows. An array taken from it is stale after `make_room`.
    """

    owned: ClassVar[dict[str, _Owned]]
    _columns: ClassVar[type[_Columns]]
    _numbers: ClassVar[slice]
    _hashed_numbers: ClassVar[I64]
    _unhashed_fields: ClassVar[dict[str, list[str]]]
    _spans: ClassVar[slice]
    _pointers: ClassVar[tuple[slice, slice]]
    _references: ClassVar[tuple[str, ...]]
    columns: Any
    _words: I64
    _parts: tuple[U8, U8]
    _arrangement: _Arrangement

    @classmethod
    def _lay_out(cls, hints: dict[str, Any]) -> None:
        if cls.__module__ == __name__:
            return
        parts = (vars(base).get("__annotations__", {}) for base in cls.__mro__[::-1] if not issubclass(base, Struct))
        hints = {name: hint for part in parts for name, hint in part.items()} | hints
        unhashed = [name for name, hint in hints.items() if UNHASHED in get_args(hint)]
        hints = hints | {name: get_args(hints[name])[0] for name in unhashed}
        marks = {name: get_args(hint)[1] for name, hint in hints.items() if get_origin(hint) is Annotated}
        marks = dict(sorted(marks.items(), key=lambda pair: not pair[1].grows))
        numbers = {name: hint for name, hint in hints.items() if hint in (int, float)}
        references = {name: hint for name, hint in hints.items() if name not in numbers and name not in marks}
        super()._lay_out(numbers | {name: get_args(hints[name])[0] for name in marks} | references)
        cls.owned = {name: _Owned(name, vars(cls)[name].dtype, rows) for name, rows in marks.items()}
        for name, array in cls.owned.items():
            setattr(cls, name, array)
        as_columns = {name: _Owned(name, each.dtype, each.rows, True) for name, each in cls.owned.items()}
        cls._columns = type("Columns", (_Columns,), as_columns)
        first, growing = 2 * len(numbers), 2 * sum(rows.grows for rows in marks.values())
        cls._numbers, cls._spans = slice(0, first), slice(first, first + 2 * len(marks))
        cls._pointers = slice(first, first + growing, 2), slice(first + growing, cls._spans.stop, 2)
        cls._references = tuple(references)
        cls._hashed_numbers = np.array([2 * word for word, name in enumerate(numbers) if name not in unhashed])
        items = {name: get_args(get_args(hints[name])[0])[-1] for name in marks}
        cls._unhashed_fields = {name: getattr(item, "unhashed", []) for name, item in items.items()}

    def allocate(self, **capacities: int) -> None:
        """Start with zeroed arrays. There must be a capacity for each name that a `Rows` uses."""
        arrangement = _arrange(type(self), tuple(capacities.items()))
        self._adopt(arrangement, (np.zeros(arrangement.sizes[0], np.uint8), np.zeros(arrangement.sizes[1], np.uint8)))

    def clear_numbers(self) -> None:
        self._words[self._numbers] = 0

    def make_room(self, count: str, more: int = 1) -> None:
        """Let the arrays that `count` counts take `more` rows."""
        needed = getattr(self, count) + more
        if needed > self._arrangement.room[count]:
            self.resize(**{count: max(needed, 2 * self._arrangement.room[count], _LEAST_GROWN)})

    def resize(self, **capacities: int) -> None:
        """Change the capacities of arrays that grow, keeping as much of the start of each as fits."""
        old, rows = self._arrangement, self._parts[0]
        new = _arrange(type(self), tuple((old.room | capacities).items()))
        grown = np.zeros(new.sizes[0], np.uint8)
        for name, array in self.owned.items():
            if array.rows.grows:
                source, target = rows[old.places[name]], grown[new.places[name]]
                target[: len(source)] = source[: len(target)]
        self._adopt(new, (grown, self._parts[1]))

    def append(self, table: str, row: tuple[Any, ...]) -> int:
        """Add a row to a table, and return its number."""
        count = self.owned[table].rows.counted_by
        self.make_room(count)
        number = getattr(self, count)
        getattr(self, table)[number] = row
        setattr(self, count, number + 1)
        return int(number)

    def extend(self, table: str, rows: Any) -> int:
        """Add an array of rows to a table, and return the number of the first."""
        count = self.owned[table].rows.counted_by
        self.make_room(count, len(rows))
        first, place, size = getattr(self, count), self._arrangement.places[table], rows.itemsize
        # As bytes, because numpy copies records a field at a time.
        self._parts[0].data[place.start + first * size : place.start + (first + len(rows)) * size] = rows.tobytes()
        setattr(self, count, first + len(rows))
        return int(first)

    def in_use(self, name: str) -> np.ndarray[Any, Any]:
        """The rows of an owned array that are counted."""
        return cast(np.ndarray[Any, Any], getattr(self, name)[: self._length(self.owned[name].rows)])

    def hashed_bytes(self) -> Iterator[memoryview]:
        """The numbers, and the rows in use of each hashed array. Spare room, and what is UNHASHED, is left out."""
        yield self._words[self._hashed_numbers].data
        parts, places = [part.data for part in self._parts], self._arrangement.places
        lengths: dict[Rows, int] = {}
        for name, array in self.owned.items():
            if array.rows.hashed:
                if array.rows not in lengths:
                    lengths[array.rows] = self._length(array.rows)
                start = places[name].start
                data = parts[array.part][start : start + lengths[array.rows] * array.dtype.itemsize]
                if fields := self._unhashed_fields[name]:
                    data = memoryview(bytearray(data))
                    for field in fields:
                        np.frombuffer(data, array.dtype)[field] = 0
                yield data

    def save(self) -> Contents:
        rows, fixed = self._parts
        return Contents(self._arrangement.capacities, self._words[self._numbers].copy(), (rows.copy(), fixed.copy()))

    def load(self, contents: Contents) -> None:
        self._words[self._numbers] = contents.numbers
        rows, fixed = contents.parts
        if "_arrangement" in vars(self) and contents.capacities == self._arrangement.capacities:
            self._parts[0][:], self._parts[1][:] = rows, fixed
        else:
            self._adopt(_arrange(type(self), contents.capacities), (rows.copy(), fixed.copy()))

    def copy(self) -> Self:
        """The same contents in memory of its own, and the same references."""
        twin, mine = Struct.__new__(type(self)), vars(self)
        twin._words[:] = self._words
        vars(twin).update({name: mine[name] for name in self._references if name in mine})
        twin._point_at(self._arrangement, (self._parts[0].copy(), self._parts[1].copy()))
        return twin

    def _length(self, rows: Rows) -> int:
        return int(getattr(self, rows.counted_by) * (getattr(self, rows.per) if rows.per else 1))

    def _adopt(self, arrangement: _Arrangement, parts: tuple[U8, U8]) -> None:
        for name in self.owned:
            vars(self).pop(name, None)
        self._words[self._spans] = arrangement.words
        self._point_at(arrangement, parts)

    def _point_at(self, arrangement: _Arrangement, parts: tuple[U8, U8]) -> None:
        self._arrangement, self._parts, self.columns = arrangement, parts, self._columns(parts, arrangement)
        for pointers, offsets, part in zip(self._pointers, arrangement.offsets, parts, strict=True):
            np.add(offsets, part.ctypes.data, self._words[pointers])
