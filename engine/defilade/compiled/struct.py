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
from numba.core import cgutils, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox
from numpy.typing import NDArray

from defilade.compiled.span import SpanType, make_span

Int8 = Annotated[int, np.int8]
Int32 = Annotated[int, np.int32]
Row = TypeVar("Row")
_Layout = dict[str, tuple[int, Any]]  # each field's first word in the block, and its numba type
_LAYOUTS: dict[str, _Layout] = {}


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

    def __init_subclass__(cls) -> None:
        fields = [
            (name, np.dtype(get_args(hint)[1] if get_origin(hint) is Annotated else hint))
            for name, hint in cls.__annotations__.items()
        ]
        # Widest first and filled out to whole words: no hidden padding, so equal rows have equal bytes.
        fields.sort(key=lambda field: -field[1].itemsize)
        spare = -sum(dtype.itemsize for _, dtype in fields) % 8
        fields += [(f"_spare{index}", np.dtype(np.int8)) for index in range(spare)]
        cls.dtype = np.dtype(fields, align=True)

    @classmethod
    def table(cls, rows: int) -> Table[Self]:
        """A table of zeroed rows."""
        return cast(Table[Self], np.zeros(rows, cls.dtype))


class _Number:
    """An int or float field. It lives in the struct's block, where kernels can change it."""

    def __init__(self, word: int, view: str) -> None:
        self.word, self.view = word, view

    def __get__(self, struct: Any, owner: Any = None) -> Any:
        return self if struct is None else struct.__dict__[self.view][self.word]

    def __set__(self, struct: Any, value: Any) -> None:
        struct.__dict__[self.view][self.word] = value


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


class Struct:
    """Fields are `int`, `float`, arrays such as `I32`, a `Table[...]` or other Structs."""

    _layout: ClassVar[_Layout]
    _numba_type_: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        cls._layout = {}
        for index, (name, hint) in enumerate(cls.__annotations__.items()):
            word = 2 * index
            field: _Number | _Reference
            if hint in (int, float):
                field = _Number(word, "_ints" if hint is int else "_floats")
                kind = types.int64 if hint is int else types.float64
            elif get_origin(hint) is None:
                field, kind = _Reference(name, word, None), hint._numba_type_
            else:
                item = get_args(hint)[-1]
                dtype = item.dtype if get_origin(hint) is Table else np.dtype(get_args(item)[0])
                field, kind = _Reference(name, word, dtype), SpanType(numba.from_dtype(dtype))
            setattr(cls, name, field)
            cls._layout[name] = word, kind
        cls._numba_type_ = _StructType(f"{cls.__module__}.{cls.__name__}")
        _LAYOUTS[cls._numba_type_.name] = cls._layout

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        block = np.zeros(2 * len(cls._layout), np.int64)
        self.__dict__.update(
            _address=block.ctypes.data, _ints=block.data, _floats=block.view(np.float64).data
        )
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in _BLOCK}
        return state | {name: getattr(self, name) for name in self._layout}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)


_BLOCK = ("_address", "_ints", "_floats")


class _StructType(types.Type):  # type: ignore[misc]
    @property
    def layout(self) -> _Layout:
        return _LAYOUTS[self.name]


class _StructModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _StructType) -> None:
        super().__init__(manager, kind, cgutils.intp_t.as_pointer())


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, kind: _StructType, name: str) -> Any:
        return kind.layout[name][1] if name in kind.layout else None


def _field_address(builder: Any, struct: Any, word: int, value_type: Any) -> Any:
    return builder.bitcast(
        builder.gep(struct, [cgutils.intp_t(word)], inbounds=True), value_type.as_pointer()
    )


def _get_field(context: Any, builder: Any, kind: _StructType, struct: Any, name: str) -> Any:
    def load_fixed(word: int, value_type: Any) -> Any:
        value = builder.load(_field_address(builder, struct, word, value_type))
        # No kernel replaces an array, so this load can be lifted out of loops.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    word, field = kind.layout[name]
    if isinstance(field, SpanType):
        return make_span(builder, load_fixed(word, cgutils.voidptr_t), load_fixed(word + 1, cgutils.intp_t))
    if isinstance(field, _StructType):
        return load_fixed(word, context.get_value_type(field))
    return builder.load(_field_address(builder, struct, word, context.get_value_type(field)))


def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    word, field = signature.args[0].layout[name]
    if not isinstance(field, types.Number):
        raise TypeError(f"a kernel cannot replace {name}")
    value = context.cast(builder, args[1], signature.args[1], field)
    builder.store(value, _field_address(builder, args[0], word, value.type))


def _unbox(kind: _StructType, struct: Any, call: Any) -> Any:
    address = call.pyapi.object_getattr_string(struct, "_address")
    pointer = call.builder.bitcast(call.pyapi.long_as_voidptr(address), cgutils.intp_t.as_pointer())
    call.pyapi.decref(address)
    return NativeValue(pointer)


register_model(_StructType)(_StructModel)
infer_getattr(_Fields)
lower_getattr_generic(_StructType)(_get_field)
lower_setattr_generic(_StructType)(_set_field)
unbox(_StructType)(_unbox)
