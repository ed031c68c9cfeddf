"""Structs and records: named state that Python and kernels both read and write.

A Struct reaches a kernel as one pointer, however many arrays it holds, so a call costs the same as one with a
single argument. The annotations of a subclass are its layout.
"""

from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    Self,
    TypeVar,
    cast,
    get_args,
    get_origin,
    overload,
)

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from defilade.compiled.fields import Layout, fields_type
from defilade.compiled.span import SpanType

Int8 = Annotated[int, np.int8]
Int32 = Annotated[int, np.int32]
UNHASHED = "unhashed"  # marks a number that depends on more than what its owner is, as in Annotated[Int32, UNHASHED]
Row = TypeVar("Row")
_WORD = 8
_BLOCK = ("_address", "_words", "_ints", "_floats")


class Table(Generic[Row]):
    """The type of a numpy array of records: `table[i].name` in a kernel, `table["name"]` in Python."""

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, index: int) -> Row: ...
        @overload
        def __getitem__(self, index: str | slice | NDArray[Any]) -> NDArray[Any]: ...
        def __getitem__(self, index: Any) -> Any: ...
        def __setitem__(self, index: Any, value: Any) -> None: ...
        def __len__(self) -> int: ...
        def __array__(self) -> NDArray[Any]: ...


class Record:
    """A row of a Table. Fields are `int`, `float`, `Int32` or `Int8`."""

    dtype: ClassVar[np.dtype[Any]]
    row_type: ClassVar[Any]
    unhashed: ClassVar[list[str]]

    def __init_subclass__(cls) -> None:
        cls.unhashed = [name for name, hint in cls.__annotations__.items() if UNHASHED in get_args(hint)]
        fields: list[tuple[str, np.dtype[Any]]] = [
            (name, np.dtype(get_args(hint)[1] if get_args(hint) else hint))
            for name, hint in cls.__annotations__.items()
        ]
        # Widest first and filled out to whole words: no hidden padding, so equal rows have equal bytes.
        fields.sort(key=lambda field: -field[1].itemsize)
        spare = -sum(dtype.itemsize for _, dtype in fields) % 8
        fields += [(f"_spare{index}", np.dtype(np.int8)) for index in range(spare)]
        cls.dtype = np.dtype(fields, align=True)
        places = (cls.dtype.fields or {}).items()
        cls.row_type = fields_type(cls, {name: (place[1], numba.from_dtype(place[0])) for name, place in places})

    @classmethod
    def table(cls, rows: int) -> Table[Self]:
        """A table of zeroed rows."""
        return cast(Table[Self], np.zeros(rows, cls.dtype))

    @classmethod
    def row(cls, **fields: Any) -> tuple[Any, ...]:
        """One row, to assign to a table. Fields that are not given are 0."""
        row = tuple(fields.pop(name, 0) for name in cls.dtype.names or ())
        assert not fields, fields
        return row

    @classmethod
    def table_of(cls, rows: list[tuple[Any, ...]]) -> Table[Self]:
        return cast(Table[Self], np.array(rows, cls.dtype))


def _number(word: int, is_int: bool) -> property:
    """An int or float field. It lives in the struct's own words, where kernels can change it."""

    def set_int(struct: Any, value: int) -> None:
        struct._ints[word] = value

    def set_float(struct: Any, value: float) -> None:
        struct._floats[word] = value

    if is_int:
        return property(lambda struct: struct._ints[word], set_int)
    return property(lambda struct: struct._floats[word], set_float)


class _Reference:
    """An array or struct field. Only Python can replace it; the instance keeps it alive."""

    def __init__(self, name: str, word: int, dtype: np.dtype[Any] | None) -> None:
        self.name, self.word, self.dtype = name, word, dtype

    def __set__(self, struct: Any, value: Any) -> None:
        if self.dtype is None:
            struct._ints[self.word] = value._address
        elif value.dtype == self.dtype and value.flags.c_contiguous:
            struct._ints[self.word] = value.ctypes.data
            struct._ints[self.word + 1] = value.size
        else:
            raise TypeError(f"{self.name} must be a C-ordered array of {self.dtype}")
        struct.__dict__[self.name] = value


class _References(_Reference):
    """A field that is a tuple of structs."""

    def __set__(self, struct: Any, value: Any) -> None:
        addresses = struct.__dict__[f"_{self.name}_addresses"] = np.array([each._address for each in value], np.int64)
        super().__set__(struct, addresses)
        struct.__dict__[self.name] = value


def array_types(hint: Any) -> tuple[np.dtype[Any], SpanType]:
    """Of the items of an array such as `I32` or a `Table[...]`, and of that array in a kernel."""
    item = get_args(hint)[-1]
    is_table = isinstance(item, type) and issubclass(item, Record)
    dtype = item.dtype if is_table else np.dtype(get_args(item)[0])
    return dtype, SpanType(item.row_type if is_table else numba.from_dtype(dtype), dtype.itemsize)


class Struct:
    """Fields are `int`, `float`, arrays such as `I32`, a `Table[...]`, other Structs, or a `tuple[...]` of them."""

    _layout: ClassVar[Layout]
    _numba_type_: ClassVar[Any]
    _ints: "memoryview[int]"

    def __init_subclass__(cls) -> None:
        cls._lay_out(vars(cls).get("__annotations__", {}))

    @classmethod
    def _lay_out(cls, hints: dict[str, Any]) -> None:
        cls._layout = {}
        for index, (name, hint) in enumerate(hints.items()):
            word = 2 * index
            field: property | _Reference
            if hint in (int, float):
                field = _number(word, hint is int)
                kind = types.int64 if hint is int else types.float64
            elif get_origin(hint) is None:
                field, kind = _Reference(name, word, None), hint._numba_type_
            elif get_origin(hint) is tuple:
                field = _References(name, word, np.dtype(np.int64))
                kind = SpanType(get_args(hint)[0]._numba_type_, _WORD, holds_structs=True)
            else:
                dtype, kind = array_types(hint)
                field = _Reference(name, word, dtype)
            setattr(cls, name, field)
            cls._layout[name] = word * _WORD, kind
        cls._numba_type_ = fields_type(cls, cls._layout)

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        words = np.zeros(2 * len(cls._layout), np.int64)
        floats = words.view(np.float64).data
        self.__dict__.update(_address=words.ctypes.data, _words=words, _ints=words.data, _floats=floats)
        return self

    @classmethod
    def word_of(cls, name: str) -> int:
        """Where a number field is in `_ints` or `_floats`."""
        return int(cls._layout[name][0] // _WORD)

    def watch(self, name: str) -> "memoryview[int]":
        """An int field as `view[0]`, which reads several times faster than the attribute."""
        word = self.word_of(name)
        return self._ints[word : word + 1]

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in _BLOCK}
        return state | {
            name: getattr(self, name) for name in self._layout if isinstance(getattr(type(self), name), property)
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
