"""The numba type that an annotation stands for."""

from typing import Any, get_args, get_origin

from numba import types

from defilade.compiled.struct import array_types

_PLAIN = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}


def type_of(hint: Any) -> Any:
    """Of a number, an array, a tuple, a Struct or a part of one, a Record's row, or a numba type."""
    if isinstance(hint, types.Type):
        return hint
    if hint in _PLAIN:
        return _PLAIN[hint]
    if get_origin(hint) is tuple:
        return types.Tuple([type_of(each) for each in get_args(hint)])
    if get_origin(hint) is not None:
        return array_types(hint)[1]
    if issubclass(hint, tuple):
        return types.NamedUniTuple(types.int64, len(hint.__annotations__), hint)
    return getattr(hint, "row_type", None) or getattr(hint, "_numba_type_", None) or type_of(hint.__subclasses__()[0])
