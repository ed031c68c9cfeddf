"""Spans: how a kernel sees an array, whether a Struct's or an argument.

A span is flat, whatever the array's shape. It offers `span[i]` and `len(span)`, and reads every number as an
int64 or a float64. Negative indices do not wrap, which saves three instructions a read. With
NUMBA_BOUNDSCHECK=1, any index out of range raises IndexError.
"""

import operator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, intrinsic, lower_builtin, models, register_model, type_callable, unbox

from defilade.compiled.cache import BOUNDS_CHECKED
from defilade.compiled.internals import item_size, raise_in_kernel, unbox_array, widened

# Spelt out, because a Struct reads the dtype back from them.
U8 = np.ndarray[tuple[Any, ...], np.dtype[np.uint8]]
I8 = np.ndarray[tuple[Any, ...], np.dtype[np.int8]]
I16 = np.ndarray[tuple[Any, ...], np.dtype[np.int16]]
I32 = np.ndarray[tuple[Any, ...], np.dtype[np.int32]]
I64 = np.ndarray[tuple[Any, ...], np.dtype[np.int64]]
F32 = np.ndarray[tuple[Any, ...], np.dtype[np.float32]]
F64 = np.ndarray[tuple[Any, ...], np.dtype[np.float64]]
Items = TypeVar("Items")
_ITEMS = "an item"  # one name for all, because a cache reads the same words at two widths


class SpanType(types.Type):  # type: ignore[misc]
    def __init__(self, stored: Any, item_size: int, holds_structs: bool = False) -> None:
        self.holds_structs = holds_structs  # by their addresses
        self.stored, self.item, self.item_size = stored, widened(stored), item_size
        self.holds_rows = not isinstance(stored, types.Number | types.Boolean)
        super().__init__(f"Span[{stored}]")


class _SpanModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: SpanType) -> None:
        super().__init__(manager, kind, [("data", types.voidptr), ("length", types.int64)])


register_model(SpanType)(_SpanModel)


def make_span(builder: Any, data: Any, length: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [builder.bitcast(data, cgutils.voidptr_t), length])


@unbox(SpanType)  # type: ignore[untyped-decorator]
def _unbox(kind: SpanType, array: Any, call: Any) -> Any:
    return NativeValue(make_span(call.builder, *unbox_array(call, array)))


def keep_apart(builder: Any, access: Any, name: str) -> Any:
    """Tell LLVM that a load or a store shares no memory with those of another name, so that it reloads less."""
    module, offset = builder.module, cgutils.intp_t(0)
    kind = module.add_metadata([name, module.add_metadata(["defilade"]), offset])
    access.set_metadata("tbaa", module.add_metadata([kind, kind, offset]))
    return access


def _require(context: Any, builder: Any, comparison: str, index: Any, span: Any) -> None:
    if BOUNDS_CHECKED:
        holds = builder.icmp_unsigned(comparison, index, builder.extract_value(span, 1))
        with cgutils.if_unlikely(builder, builder.not_(holds)):
            raise_in_kernel(context, builder, IndexError, "index is out of bounds")


def _address(context: Any, builder: Any, kind: SpanType, span: Any, index: Any) -> Any:
    if kind.holds_rows:
        return builder.gep(
            builder.extract_value(span, 0), [builder.mul(index, index.type(kind.item_size))], inbounds=True
        )
    data = builder.bitcast(builder.extract_value(span, 0), context.get_data_type(kind.stored).as_pointer())
    return builder.gep(data, [index], inbounds=True)


def _type_read(kind: Any, index: Any) -> Any:
    return kind.item(kind, types.int64) if isinstance(kind, SpanType) else None


def _type_write(kind: Any, index: Any, value: Any) -> Any:
    return types.none(kind, types.int64, kind.item) if isinstance(kind, SpanType) and not kind.holds_rows else None


def _type_length(kind: Any) -> Any:
    return types.int64 if isinstance(kind, SpanType) else None


def _read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    _require(context, builder, "<", args[1], args[0])
    address = _address(context, builder, kind, *args)
    if kind.holds_structs:
        return keep_apart(builder, builder.load(builder.bitcast(address, cgutils.voidptr_t.as_pointer())), "a struct")
    if kind.holds_rows:
        return address
    value = context.data_model_manager[kind.stored].from_data(
        builder, keep_apart(builder, builder.load(address), _ITEMS)
    )
    return context.cast(builder, value, kind.stored, kind.item)


def _write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    _require(context, builder, "<", args[1], args[0])
    value = context.cast(builder, args[2], kind.item, kind.stored)
    value = context.data_model_manager[kind.stored].as_data(builder, value)
    keep_apart(builder, builder.store(value, _address(context, builder, kind, *args[:2])), _ITEMS)
    return context.get_dummy_value()


type_callable(operator.getitem)(lambda typing: _type_read)
type_callable(operator.setitem)(lambda typing: _type_write)
type_callable(len)(lambda typing: _type_length)
lower_builtin(operator.getitem, SpanType, types.int64)(_read)
lower_builtin(operator.setitem, SpanType, types.int64, types.Any)(_write)
lower_builtin(len, SpanType)(lambda context, builder, signature, args: builder.extract_value(args[0], 1))


def make_window(context: Any, builder: Any, kind: SpanType, span: Any, first: Any, count: Any) -> Any:
    _require(context, builder, "<=", first, span)
    _require(context, builder, "<=", builder.add(first, count), span)
    return make_span(builder, _address(context, builder, kind, span, first), count)


def _window(typing: Any, kind: Any, start: Any, length: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return make_window(context, builder, kind, *args)

    return kind(kind, types.int64, types.int64), emit


def _flat(typing: Any, kind: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(kind)(context, builder, args[0])
        return make_span(builder, array.data, array.nitems)

    return (SpanType(kind.dtype, item_size(kind.dtype))(kind), emit) if kind.layout == "C" else None


def _copy_items(typing: Any, kind: Any, source: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        length = builder.extract_value(args[0], 1)
        _require(context, builder, "<=", length, args[1])
        cgutils.raw_memcpy(builder, *(builder.extract_value(span, 0) for span in args), length, kind.item_size)
        return context.get_dummy_value()

    return types.none(kind, kind), emit


def _prefetch(typing: Any, kind: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        offset = builder.mul(args[1], args[1].type(kind.item_size))
        address = builder.gep(builder.extract_value(args[0], 0), [offset])
        for_reading, keep_close, is_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        shape = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        instruction = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(instruction, [address, for_reading, keep_close, is_data])
        return context.get_dummy_value()

    return types.none(kind, types.int64), emit


if TYPE_CHECKING:

    def copy_items(span: Items, source: Items) -> None:
        """Fill a span from another that does not overlap it."""

    def prefetch(span: object, index: int) -> None:
        """Start fetching an item into the processor's cache. Any index is safe."""

    def window(span: Items, start: int, length: int) -> Items:
        """The part of a span that begins at `start`."""

    def flat(array: Items) -> Items:
        """A constant array, in C order, as a span."""

else:
    window = intrinsic(_window)
    flat = intrinsic(_flat)
    copy_items = intrinsic(_copy_items)
    prefetch = intrinsic(_prefetch)
