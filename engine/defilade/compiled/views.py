"""Classes whose properties and methods work in compiled code and in Python alike, for users' functions to be given.

Like `internals.py`, it uses numba's private parts.
"""

import functools
import itertools
from collections.abc import Callable
from types import FunctionType
from typing import Any, ClassVar

from numba import typeof, types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl, lower_constant
from numba.core.typing.templates import AbstractTemplate, signature
from numba.extending import (
    NativeValue,
    box,
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
    type_callable,
    unbox,
)

from defilade.compiled.cache import Entries
from defilade.compiled.decorators import inline
from defilade.compiled.internals import Kernel, type_attributes, widened

_CLASSES: dict[
    str, "type[View]"
] = {}  # by the name of their numba type, so that a cached kernel's types are plain data
_SERIALS = itertools.count()
_inlined = functools.cache(inline)


class _ViewType(types.IterableType):  # type: ignore[misc]
    @property
    def cls(self) -> "type[View]":
        return _CLASSES[self.name]

    @property
    def iterator_type(self) -> Any:
        return _IteratorType(self, _compiled(self.cls._members["_item"], (self, types.int64)).signature.return_type)


class _IteratorType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, view: _ViewType, item: Any) -> None:
        self.view = view
        super().__init__(f"iterator of {view}", item)


class _ViewModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _ViewType) -> None:
        super().__init__(manager, kind, [("state", types.voidptr), ("index", types.int64)])


class _IteratorModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _IteratorType) -> None:
        super().__init__(manager, kind, [("view", kind.view), ("at", types.EphemeralPointer(types.int64))])


class View:
    """An `_index` into a `_state`, which is a Struct. Make one from that, or from another view of it.

    A subclass's properties and methods are compiled into their callers. In Python, one that reads `_state` is a kernel.
    One that is iterated over has `_after(at)`, which is negative at the end, and `_item(at)`.
    """

    __slots__ = ("_address", "_index")
    _state: Any
    _members: ClassVar[dict[str, Any]] = {}  # as they were written
    _numba_type_: ClassVar[Any]

    def __init__(self, source: Any, index: int) -> None:
        self._address, self._index = source._address, index

    def __init_subclass__(cls, is_made_at_run_time: bool = False) -> None:
        own = {name: each for name, each in vars(cls).items() if isinstance(each, property | FunctionType)}
        cls._members = cls._members | {name: each for name, each in own.items() if not name.startswith("__")}
        name = f"{cls.__name__} #{next(_SERIALS)}" if is_made_at_run_time else cls.__name__
        _CLASSES[name], cls._numba_type_ = cls, _ViewType(name)
        for name, member in own.items():
            if isinstance(member, property):
                setattr(cls, name, property(_for_python(member.fget), _for_python(member.fset), doc=member.__doc__))
            else:
                setattr(cls, name, _for_python(member))
                lower_builtin(member, _ViewType, types.VarArg(types.Any))(functools.partial(_emit_method, member))
        type_callable(cls)(lambda typing: lambda source, index: cls._numba_type_)
        lower_builtin(cls, types.Any, types.Integer)(_emit_new)


@functools.cache
def _as_kernel(function: Any, kinds: tuple[Any, ...]) -> Any:
    return Kernel(function, lambda: kinds, Entries.of_kernel, nogil=False).entry


def _for_python(function: Any) -> Any:
    if function is None or "_state" not in function.__code__.co_names:
        return function
    return functools.wraps(function)(
        lambda *args: _as_kernel(function, tuple(widened(typeof(each)) for each in args))(*args)
    )


def _compiled(function: Any, kinds: tuple[Any, ...]) -> Any:
    helper, kinds = _inlined(function), tuple(map(widened, kinds))
    helper.compile(kinds)
    return helper.overloads[kinds]


def _emit_call(context: Any, builder: Any, function: Any, kinds: tuple[Any, ...], values: Any) -> Any:
    code = _compiled(function, kinds)
    context.add_linking_libs([code.library])
    values = [context.cast(builder, *each) for each in zip(values, kinds, code.signature.args, strict=True)]
    return context.call_internal(builder, code.fndesc, code.signature, values)


def _emit_method(function: Any, context: Any, builder: Any, called: Any, args: Any) -> Any:
    return _emit_call(context, builder, function, called.args, args)


def _view_of(context: Any, builder: Any, kind: _ViewType, state: Any, index: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [state, index], context.get_value_type(kind))


def _emit_new(context: Any, builder: Any, called: Any, args: Any) -> Any:
    state = builder.extract_value(args[0], 0) if isinstance(called.args[0], _ViewType) else args[0]
    index = context.cast(builder, args[1], called.args[1], types.int64)
    return _view_of(context, builder, called.return_type, state, index)


@functools.cache
def _template_of(method: FunctionType) -> type:
    def generic(template: Any, args: Any, kws: Any) -> Any:
        if kws or len(args) + 1 != method.__code__.co_argcount:
            return None
        code = _compiled(method, (template.this, *args))
        return signature(code.signature.return_type, *code.signature.args[1:], recvr=template.this)

    return type(method.__name__, (AbstractTemplate,), {"key": staticmethod(method), "generic": generic})


def _type_of(kind: _ViewType, name: str) -> Any:
    if name in ("_state", "_index"):
        return types.int64 if name == "_index" else kind.cls._state_type  # type: ignore[attr-defined]
    member = kind.cls._members.get(name)
    if isinstance(member, property):
        return _compiled(member.fget, (kind,)).signature.return_type
    return None if member is None else types.BoundFunction(_template_of(member), kind)


def _get(context: Any, builder: Any, kind: _ViewType, view: Any, name: str) -> Any:
    if name in ("_state", "_index"):
        return builder.extract_value(view, int(name == "_index"))
    return _emit_call(context, builder, kind.cls._members[name].fget, (kind,), [view])


def _set(context: Any, builder: Any, called: Any, args: Any, name: str) -> None:
    setter = getattr(called.args[0].cls._members.get(name), "fset", None)
    if setter is None:
        raise AttributeError(f"{name} cannot be set here")
    _emit_call(context, builder, setter, called.args, args)


def _unwrap(context: Any, builder: Any, optional: Any, kind: _ViewType, value: Any) -> Any:
    """Using a view that is None ends the function in a way of its own, which `try_call` tells from an error."""
    either = context.make_helper(builder, optional, value)
    with cgutils.if_unlikely(builder, builder.not_(cgutils.as_bool_bit(builder, either.valid))):
        context.call_conv.return_stop_iteration(builder)
    return either.data


def _emit_iterator(context: Any, builder: Any, called: Any, args: Any) -> Any:
    iterator = context.make_helper(builder, called.return_type)
    iterator.view, iterator.at = args[0], cgutils.alloca_once_value(builder, cgutils.intp_t(-1))
    return iterator._getvalue()


def _emit_next(context: Any, builder: Any, called: Any, args: Any, result: Any) -> None:
    iterator, kinds = context.make_helper(builder, called.args[0], args[0]), (called.args[0].view, types.int64)
    members = kinds[0].cls._members
    at = _emit_call(context, builder, members["_after"], kinds, [iterator.view, builder.load(iterator.at)])
    result.set_valid(is_valid := builder.icmp_signed(">=", at, at.type(0)))
    with builder.if_then(is_valid):
        builder.store(at, iterator.at)
        result.yield_(_emit_call(context, builder, members["_item"], kinds, [iterator.view, at]))


def view_at(name: str, address: int, index: int) -> View:
    """Of the class whose numba type has this `name`, into the Struct at `address`."""
    view = object.__new__(_CLASSES[name])
    view._address, view._index = address, index
    return view


def _box(kind: _ViewType, view: Any, call: Any) -> Any:
    api, builder = call.pyapi, call.builder
    maker, name = (api.unserialize(api.serialize_object(each)) for each in (view_at, kind.name))
    address = api.long_from_longlong(builder.ptrtoint(builder.extract_value(view, 0), cgutils.intp_t))
    parts = [name, address, api.long_from_longlong(builder.extract_value(view, 1))]
    made = api.call_function_objargs(maker, parts)
    for each in (maker, *parts):
        api.decref(each)
    return made


def _unbox(kind: _ViewType, view: Any, call: Any) -> Any:
    address, index = (call.pyapi.object_getattr_string(view, name) for name in View.__slots__)
    parts = call.pyapi.long_as_voidptr(address), call.pyapi.long_as_longlong(index)
    for each in (address, index):
        call.pyapi.decref(each)
    return NativeValue(_view_of(call.context, call.builder, kind, *parts))


def _constant(context: Any, builder: Any, kind: _ViewType, view: View) -> Any:
    """A global of a compiled function is in no state."""
    return _view_of(context, builder, kind, cgutils.voidptr_t(None), cgutils.intp_t(view._index))


def _truth(view: Any) -> Callable[[Any], bool] | None:
    return (lambda view: view is not None) if isinstance(getattr(view, "type", view), _ViewType) else None


register_model(_ViewType)(_ViewModel)
register_model(_IteratorType)(_IteratorModel)
type_attributes(_ViewType, _type_of)
lower_getattr_generic(_ViewType)(_get)
lower_setattr_generic(_ViewType)(_set)
lower_cast(types.Optional, _ViewType)(_unwrap)
lower_builtin("getiter", _ViewType)(_emit_iterator)
lower_builtin("iternext", _IteratorType)(iternext_impl(RefType.BORROWED)(_emit_next))
lower_constant(_ViewType)(_constant)
box(_ViewType)(_box)
unbox(_ViewType)(_unbox)
overload(bool, jit_options={"_nrt": False})(_truth)
