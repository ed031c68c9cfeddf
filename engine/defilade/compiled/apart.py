"""Helpers that are compiled apart from their callers, each file's as one.

A kernel has its own copy of every plain helper that it calls. That is wasted on a large one that many kernels share,
and on one that most battles never reach. A helper that is apart is compiled once, and only if it is wanted.
"""

import ctypes
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from defilade.compiled.decorators import helper
from defilade.compiled.hints import type_of
from defilade.compiled.internals import call_address, name_address, raise_in_kernel
from defilade.compiled.linking import Files

Function = TypeVar("Function", bound=Callable[..., Any])
_FILES = Files("apart")
_INTERRUPTED, _FAILED = 1, 0  # in place of an address
_Loader = ctypes.CFUNCTYPE(ctypes.c_int64)
_DECLARED: dict[str, list["_Apart"]] = {}  # by file


class _Apart:
    """Kernels find two words under its symbol: its address, or 0 until it is loaded; and a way to load it."""

    def __init__(self, function: Any) -> None:
        self._hints = list(function.__annotations__.values())
        self.file, self.symbol = function.__code__.co_filename, f"{function.__module__}.{function.__name__}.apart"
        self.address = _FILES.add(self.file, lambda: (helper(function), self._hints[:-1]))
        self._loader = _Loader(self._load_for_kernel)
        self.words = (ctypes.c_int64 * 2)(0, ctypes.cast(self._loader, ctypes.c_void_p).value or 0)
        name_address(self.symbol, ctypes.addressof(self.words))
        _DECLARED.setdefault(self.file, []).append(self)

    @functools.cached_property
    def signature(self) -> Any:
        """Not before it is wanted, as a part of a Struct may be declared before the whole."""
        *arguments, result = map(type_of, self._hints)
        return result(*arguments)

    def _load_for_kernel(self) -> int:
        try:
            _load_file(self.file)
        except KeyboardInterrupt:
            return _INTERRUPTED
        return int(self.words[0])

    def emit(self, context: Any, builder: Any, signature: Any, args: Any) -> Any:
        module, word = builder.module, cgutils.intp_t
        words = module.globals.get(self.symbol) or ir.GlobalVariable(module, word, self.symbol)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(words))):
            loader = builder.load(builder.gep(words, [word(1)]))
            loaded = builder.call(builder.inttoptr(loader, ir.FunctionType(word, []).as_pointer()), [])
            for answer, error in ((_INTERRUPTED, KeyboardInterrupt), (_FAILED, RuntimeError)):
                with cgutils.if_unlikely(builder, builder.icmp_signed("==", loaded, word(answer))):
                    raise_in_kernel(context, builder, error, f"{self.symbol} was not compiled")
        given = zip(cgutils.unpack_tuple(builder, args[0]), signature.args[0], self.signature.args, strict=True)
        values = [context.cast(builder, *each) for each in given]
        value = call_address(context, builder, builder.load(words), self.signature, values)
        return context.get_dummy_value() if self.signature.return_type is types.none else value


def apart(function: Function) -> Function:
    """As `helper`. It must return just what it is annotated with: None, an int, a float or a bool.

    Its first call loads it. So that no tick waits for that, `load` it beforehand where it is known to be wanted.
    """
    declared = _Apart(function)

    def call(typing: Any, *kinds: Any) -> Any:
        return declared.signature.return_type(types.StarArgTuple.from_types(kinds)), declared.emit

    caller = intrinsic(call)
    caller.py_func, caller.piece = function, _FILES.piece(function, _load_file)
    return cast(Function, caller)


@functools.cache
def _load_file(file: str) -> None:
    """Load whatever is apart in a file, and compile it if need be."""
    for declared in _DECLARED.get(file, ()):
        declared.words[0] = declared.address()


def load(*helpers: Any) -> None:
    """Load whatever is apart in the files of these helpers."""
    for each in helpers:
        each.piece.load()
