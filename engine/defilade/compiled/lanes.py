"""Eight single-precision numbers that a kernel works on at once, with the processor's vector instructions.

numba vectorises only long and simple loops. Sight over heights has short, irregular ones, but does the same in each
of eight octants.
"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from defilade.compiled.span import F32, make_window

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_WHOLE_VECTOR = ir.VectorType(cgutils.int32_t, LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, _VECTOR)


register_model(_LanesType)(_Model)
_LANES = _LanesType("Lanes")


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda typing: lambda first, second: _LANES if first == second == _LANES else None)
    lower_builtin(operation, _LANES, _LANES)(lambda context, builder, _, args: getattr(builder, instruction)(*args))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _vector_of(builder: Any, kind: Any, values: list[Any]) -> Any:
    vector = kind(ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, cgutils.int32_t(lane))
    return vector


def _in_each_lane(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _vector_of(builder, _VECTOR, [context.cast(builder, args[0], number, types.float32)] * LANES)

    return _LANES(number), emit


def _lanes_of(typing: Any, numbers: Any, base: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [builder.trunc(value, cgutils.int32_t) for value in cgutils.unpack_tuple(builder, args[0])]
        bases = _vector_of(builder, _WHOLE_VECTOR, [builder.trunc(args[1], cgutils.int32_t)] * LANES)
        return builder.sitofp(builder.sub(_vector_of(builder, _WHOLE_VECTOR, values), bases), _VECTOR)

    return _LANES(types.UniTuple(types.int64, LANES), types.int64), emit


def _row_address(context: Any, builder: Any, kind: Any, span: Any, row: Any) -> Any:
    part = make_window(context, builder, kind, span, builder.mul(row, row.type(LANES)), row.type(LANES))
    return builder.bitcast(builder.extract_value(part, 0), _VECTOR.as_pointer())


def _load_lanes(typing: Any, kind: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_address(context, builder, kind, *args), align=4)

    return _LANES(kind, types.int64), emit


def _store_lanes(typing: Any, kind: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _row_address(context, builder, kind, *args[:2]), align=4)
        return context.get_dummy_value()

    return types.none(kind, types.int64, _LANES), emit


def _extreme(name: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(_VECTOR, [_VECTOR, _VECTOR])
        function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, args, fastmath=("nnan",))  # with no nan to handle, x86 needs one instruction

    return lambda typing, first, second: (_LANES(_LANES, _LANES), emit)


def _lanes_above(typing: Any, first: Any, second: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_LANES, _LANES), emit


class Lanes:
    """The type of eight numbers in a kernel. `+`, `-` and `*` work lane by lane. None may be nan."""

    if TYPE_CHECKING:

        def __add__(self, other: "Lanes") -> "Lanes": ...
        def __sub__(self, other: "Lanes") -> "Lanes": ...
        def __mul__(self, other: "Lanes") -> "Lanes": ...


if TYPE_CHECKING:

    def in_each_lane(number: float) -> Lanes:
        """One number, eight times."""

    def lanes_of(numbers: tuple[int, ...], base: int) -> Lanes:
        """Eight whole numbers less `base`, rounded only after subtracting. The differences must fit in 32 bits."""

    def load_lanes(span: F32, row: int) -> Lanes:
        """A row of an array that is eight wide."""

    def store_lanes(span: F32, row: int, lanes: Lanes) -> None:
        """Write a row of an array that is eight wide."""

    def greater(first: Lanes, second: Lanes) -> Lanes:
        """The greater in each lane."""

    def lesser(first: Lanes, second: Lanes) -> Lanes:
        """The lesser in each lane."""

    def lanes_above(first: Lanes, second: Lanes) -> int:
        """A bit for each lane in which `first` is the greater."""

else:
    in_each_lane, lanes_of, lanes_above = intrinsic(_in_each_lane), intrinsic(_lanes_of), intrinsic(_lanes_above)
    load_lanes, store_lanes = intrinsic(_load_lanes), intrinsic(_store_lanes)
    greater, lesser = intrinsic(_extreme("maxnum")), intrinsic(_extreme("minnum"))
