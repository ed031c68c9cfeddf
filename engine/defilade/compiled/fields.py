"""How a kernel sees a Struct, or a row of a Table: as a pointer to named fields."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, lower_getattr_generic, lower_setattr_generic, models, register_model, unbox

from defilade.compiled.internals import type_attributes, widened
from defilade.compiled.span import SpanType, keep_apart, make_span

Layout = dict[str, tuple[int, Any]]  # each field's offset in bytes, and its numba type
_LAYOUTS: dict[str, Layout] = {}  # by name, so that a cached kernel's types are plain data


class _FieldsType(types.Type):  # type: ignore[misc]
    @property
    def layout(self) -> Layout:
        return _LAYOUTS[self.name]


def fields_type(cls: type, layout: Layout) -> Any:
    name = f"{cls.__module__}.{cls.__name__}"
    _LAYOUTS[name] = layout
    return _FieldsType(name)


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _FieldsType) -> None:
        super().__init__(manager, kind, cgutils.voidptr_t)


def _type_of(kind: _FieldsType, name: str) -> Any:
    return widened(kind.layout[name][1]) if name in kind.layout else None


def _address(builder: Any, fields: Any, offset: int, value_type: Any) -> Any:
    return builder.bitcast(builder.gep(fields, [cgutils.intp_t(offset)], inbounds=True), value_type.as_pointer())


def _get(context: Any, builder: Any, kind: _FieldsType, fields: Any, name: str) -> Any:
    def load_fixed(offset: int, value_type: Any) -> Any:
        value = builder.load(_address(builder, fields, offset, value_type))
        # No kernel replaces an array, so this load can be lifted out of loops.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    offset, field = kind.layout[name]
    if isinstance(field, SpanType):
        return make_span(builder, load_fixed(offset, cgutils.voidptr_t), load_fixed(offset + 8, cgutils.intp_t))
    if isinstance(field, _FieldsType):
        return load_fixed(offset, cgutils.voidptr_t)
    value = keep_apart(builder, builder.load(_address(builder, fields, offset, context.get_value_type(field))), name)
    return context.cast(builder, value, field, widened(field))


def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    offset, field = signature.args[0].layout[name]
    if not isinstance(field, types.Number):
        raise TypeError(f"a kernel cannot replace {name}")
    value = context.cast(builder, args[1], signature.args[1], field)
    keep_apart(builder, builder.store(value, _address(builder, args[0], offset, value.type)), name)


def _unbox(kind: _FieldsType, struct: Any, call: Any) -> Any:
    address = call.pyapi.object_getattr_string(struct, "_address")
    pointer = call.pyapi.long_as_voidptr(address)
    call.pyapi.decref(address)
    return NativeValue(pointer)


register_model(_FieldsType)(_Model)
type_attributes(_FieldsType, _type_of)
lower_getattr_generic(_FieldsType)(_get)
lower_setattr_generic(_FieldsType)(_set)
unbox(_FieldsType)(_unbox)
