"""What kernels need of numba beyond its documented ways of being extended.

tests/compiled/test_internals.py names each such thing, so try a new release of numba there first.

Most of it shortens the first run. numba optimises every function and turns it into machine code, and then does both
again for each caller. A helper only ever runs as part of a kernel, so here that is done once, for the kernel.
"""

import contextlib
import functools
import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from llvmlite import binding
from numba import config, types
from numba.core import caching, cgutils, event, ir, lowering, serialize, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr
from numba.np.numpy_support import as_dtype

from defilade.errors import DefiladeError

LOADING = "defilade:load"  # the kind of numba event that spans a look in the cache
dumps = serialize.dumps

# Without numba's runtime a kernel cannot allocate, and pays for no reference counts.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# In numba's record of an array, which ends with a shape and strides of up to 64 dimensions.
_SIZE_WORD, _DATA_WORD, _ARRAY_WORDS = 2, 4, 5 + 2 * 64
_MANY_OBJECTS = 10_000
_FIRST_PASSES = "sroa simplify_cfg instruction_combine jump_threading new_gvn simplify_cfg loop_rotate"
# They serve what no kernel has: closures, `with`, array expressions, inlined overloads, branches on types, variables
# that change their type, and references to release.
_UNUSED_PASSES = (
    "inline_closure_likes",
    "nopython_rewrites",
    "inline_overloads",
    "inline_inlinables",
    "ir_legalization",
    "with_lifting",
    "rewrite_semantic_constants",
    "dead_branch_prune",
    "make_function_op_code_to_jit_function",
    "find_literally",
    "literal_unroll",
    "LiteralPropagation",
    "strip_phis",
    "nopython_supported_feature_validation",
)


def widened(kind: Any) -> Any:
    """Kernels work in int64 and float64 alone, whatever width a number is stored in."""
    kind = types.unliteral(kind)
    if isinstance(kind, types.Integer):
        return types.int64
    return types.float64 if isinstance(kind, types.Float) else kind


def item_size(kind: Any) -> int:
    return int(as_dtype(kind).itemsize)


def type_attributes(kind: type, resolve: Callable[[Any, str], Any]) -> None:
    """Let `resolve` give the type of any attribute. numba's documented way needs each name beforehand."""
    members = {"key": kind, "generic_resolve": staticmethod(resolve)}
    infer_getattr(type("Attributes", (AttributeTemplate,), members))


def name_address(symbol: str, address: int) -> None:
    """Let machine code that is loaded from now on find an address of this process by name."""
    binding.add_symbol(symbol, address)


def raise_in_kernel(context: Any, builder: Any, error: type[BaseException], message: str) -> None:
    context.call_conv.return_user_exc(builder, error, (message,))


def call_address(context: Any, builder: Any, address: Any, signature: Any, values: list[Any]) -> Any:
    """Emit a call of the kernel at `Kernel.address`. If it raises, so does the caller."""
    convention, result = context.call_conv, signature.return_type
    function = builder.inttoptr(address, convention.get_function_type(result, signature.args).as_pointer())
    status, value = convention.call_function(builder, function, result, signature.args, values)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return value


def address_of_helper(context: Any, builder: Any, helper: Any, kinds: tuple[Any, ...]) -> Any:
    """Emit the address of a helper that has been compiled for these types, which links it into the kernel."""
    compiled = helper.overloads[kinds]
    context.add_linking_libs([compiled.library])
    return builder.ptrtoint(context.declare_function(builder.module, compiled.fndesc), cgutils.intp_t)


class _NoEngine:
    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: object) -> None:
        """There is no machine code to hand an environment to."""


def _defined(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


def _joined(helpers: list[Any]) -> Any:
    """One module of them all. It goes by halves, because linking takes time for all that is already there."""
    if len(helpers) == 1:
        return helpers[0]._final_module.clone()
    module = _joined(helpers[::2])
    module.link_in(_joined(helpers[1::2]))
    return module


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """numba would run all its passes, on declarations too. With none at all, a tick takes 4% longer."""
        for function in _defined(module):
            passes = binding.create_new_function_pass_manager()
            for name in _FIRST_PASSES.split():
                getattr(passes, f"add_{name}_pass")()
            passes.run(function, self._codegen._pass_builder())

    def _link_callees(self, module: Any) -> None:
        """Add all that this library calls, directly or not. numba would do so again at each level of calls."""
        libraries = list(dict.fromkeys(self._linking_libraries))
        for library in libraries:
            if isinstance(library, _HelperLibrary):
                libraries.extend(each for each in library._linking_libraries if each not in libraries)
        if helpers := [each for each in libraries if isinstance(each, _HelperLibrary)]:
            module.link_in(_joined(helpers))
        for library in libraries:
            if library not in helpers:
                module.link_in(library._get_module_for_linking(), preserve=True)


class _HelperLibrary(_Library):
    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def _get_module_for_linking(self) -> Any:
        """For a caller that numba compiles in its own way."""
        module = self._final_module.clone()
        self._link_callees(module)
        for function in _defined(module):
            function.linkage = "linkonce_odr"
        return module


class _KernelLibrary(_Library):
    def finalize(self) -> None:
        module = self._final_module
        entries = {function.name for function in _defined(module)}
        self._link_callees(module)

        def callees() -> list[Any]:
            return [function for function in _defined(module) if function.name not in entries]

        # Knowing every caller, LLVM drops the check for an exception after each call that cannot raise one.
        for function in callees():
            function.linkage = "internal"
        self._run("ipsccp", "simplify_cfg", "dead_arg_elimination", "argument_promotion", "sroa")
        # It would also inline whatever has one caller, however large, which takes twice as long for no gain.
        for function in callees():
            if b"alwaysinline" not in b" ".join(function.attributes):
                function.linkage = "external"
        builder = self._codegen._pass_builder()
        builder.getModulePassManager().run(module, builder)
        # These copies now suit this kernel alone, and LLVM's loader gives even internal ones to other code by name.
        for function in callees():
            function.linkage, function.name = "internal", f"{function.name}.own"
        # Each function has one, and every start would set them all, though hardly any is read.
        for each in module.global_variables:
            if "NumbaEnv" in each.name:
                each.linkage = "linkonce_odr"
        self._run("global_dead_code_eliminate")
        module.verify()
        self._finalize_final_module()

    def _run(self, *names: str) -> None:
        passes = binding.create_new_module_pass_manager()
        for name in names:
            getattr(passes, f"add_{name}_pass")()
        passes.run(self._final_module, self._codegen._pass_builder())

    def _get_module_for_linking(self) -> Any:
        """The cache keeps this beside the machine code, and reads it all at each start, only to list its names."""
        entries = [each.name for each in _defined(self._final_module) if each.linkage != binding.Linkage.internal]
        names = [*entries, *(each.name for each in self._final_module.global_variables if "NumbaEnv" in each.name)]
        return binding.parse_assembly("\n".join(f'@"{name}" = global i8 0' for name in names))


class _Lower(lowering.Lower):  # type: ignore[misc]
    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        """Without releasing the old value, or describing the variable to a debugger."""
        if name in self._singly_assigned_vars:
            self._blk_local_varmap[name] = value
        else:
            self.builder.store(value, self.getvar(name))

    def alloca_lltype(self, name: str, lltype: Any, datamodel: Any = None) -> Any:
        return cgutils.alloca_once(self.builder, lltype)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "defilade_lowering"
    lowering_class = _Lower


@register_pass(mutates_CFG=False, analysis_only=False)
class _NumbersAsConstants(FunctionPass):  # type: ignore[misc]
    """numba fixes the type of a variable that is given a global, and mends that by a far slower pass."""

    _name = "defilade_constants"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                value = assignment.value
                if isinstance(value, ir.Global | ir.FreeVar) and type(value.value) in (int, float):
                    assignment.value = ir.Const(value.value, value.loc)
        return True


_OWN_PASSES = {untyped_passes.ReconstructSSA: _NumbersAsConstants, typed_passes.NativeLowering: _Lowering}


def helper_library(compiling: Any) -> Any:
    return _HelperLibrary(_NoEngine(compiling.targetctx.codegen()), compiling.func_id.func_qualname)


class _Compiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        if self.state.flags.no_cpython_wrapper:
            self.state.library = helper_library(self.state)
        else:
            self.state.library = _KernelLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
            self.state.library.enable_object_caching()
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes[:] = [
            (_OWN_PASSES.get(step, step), description)
            for step, description in pipeline.passes
            if step.name() not in _UNUSED_PASSES
        ]
        pipeline.finalize()
        return [pipeline]


@contextlib.contextmanager
def _remembering_call_types() -> Iterator[None]:
    """numba tries dozens of templates for every `+`, each time that it meets one. Hold the compiler's lock."""
    resolve = types.Function.get_call_type
    known: dict[tuple[Any, ...], Any] = {}

    def remembered(function: Any, context: Any, args: Any, kws: Any) -> Any:
        if kws:
            return resolve(function, context, args, kws)
        key = function, *args
        if key not in known:
            known[key] = resolve(function, context, args, kws)
        return known[key]

    types.Function.get_call_type = remembered
    try:
        yield
    finally:
        types.Function.get_call_type = resolve


@contextlib.contextmanager
def _not_collecting() -> Iterator[None]:
    """Compiling makes millions of objects and frees few, so collecting meanwhile would add a tenth to its time."""
    was_collecting = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
            gc.freeze()  # with the next line, this makes them all old without a search
            gc.unfreeze()
        if was_collecting:
            gc.enable()


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


# Python maps and unmaps memory whenever calls cross the edge of a small chunk of frames, and the compiler's go deep.
# A huge frame brings a huge chunk.
_call.__code__ = _call.__code__.replace(co_stacksize=2**17)


class _Locator:
    """Code is saved in the first folder that can be written, and is also looked for in those before it.

    A frozen program may be unpacked to a new folder at each start, so its cache goes by where the executable is.
    """

    def __init__(self, function: Any, source: str) -> None:
        is_frozen = getattr(sys, "frozen", False)
        kinds = [caching.UserProvidedCacheLocator] * bool(config.CACHE_DIR)
        kinds += [*[caching.InTreeCacheLocator] * (not is_frozen), caching.UserWideCacheLocator]
        self.folders: list[Path] = []
        self.can_save = False
        for kind in kinds:
            self._last = kind(function, sys.executable if is_frozen else source)
            self.folders.append(Path(self._last.get_cache_path()))
            with contextlib.suppress(OSError):
                self._last.ensure_cache_path()
                self.can_save = True
                break

    @classmethod
    def from_function(cls, function: Any, source: str) -> "_Locator | None":
        return cls(function, source) if getattr(sys, "frozen", False) or Path(source).exists() else None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._last, name)


class _CacheImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = [_Locator]


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImpl

    def __init__(self, function: Any, files: Callable[[Any, Sequence[Path]], Any]) -> None:
        super().__init__(function)
        locator = self._impl.locator
        self.can_save = getattr(locator, "can_save", True)  # numba's settings may name a locator of the user's own
        self._cache_file = files(function, getattr(locator, "folders", [Path(self.cache_path)]))

    def has(self, signature: Any, context: Any) -> bool:
        return bool(self._cache_file.has(self._index_key(signature, context.codegen())))

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that it can compile, which is a quarter of a short run."""
        with event.trigger_event(LOADING):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs only the next start's time
            super().save_overload(signature, compiled)


def _suits(given: Any, wanted: Any) -> bool:
    if isinstance(given, types.Array):
        return bool(given.layout == "C" and given.dtype == getattr(wanted, "stored", None))
    if isinstance(given, types.Integer | types.Boolean):
        return isinstance(wanted, types.Number | types.Boolean)
    return bool(widened(given) == wanted)


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """It has one version, for the types that `kinds` gives.

    `files(function, folders)` keeps its code, with `has(key)`, `load(key)` and `save(key, code)`.
    """

    def __init__(
        self,
        function: Any,
        kinds: Callable[[], tuple[Any, ...]],
        files: Callable[[Any, Sequence[Path]], Any],
        nogil: bool,
    ) -> None:
        super().__init__(function, targetoptions=_OPTIONS | {"nogil": nogil}, pipeline_class=_Compiler)
        self._kinds, self._accepted = kinds, list[Any]()
        with contextlib.suppress(RuntimeError, OSError):  # with no source, nothing is kept
            self._cache = _Cache(function, files)

    @functools.cached_property
    def kinds(self) -> tuple[Any, ...]:
        """Not before they are wanted, as a part of a Struct may be declared before the whole."""
        return self._kinds()

    @property
    def can_save(self) -> bool:
        return isinstance(self._cache, _Cache) and self._cache.can_save

    @property
    def is_saved(self) -> bool:
        return isinstance(self._cache, _Cache) and self._cache.has(self.kinds, self.targetctx)

    @functools.cached_property
    def entry(self) -> Any:
        """What Python calls. Nothing checks the types of its arguments."""
        return self.compile(self.kinds)

    @functools.cached_property
    def address(self) -> int:
        """Where its code is, in this process only."""
        _ = self.entry
        code = self.overloads[self.kinds]
        return int(code.library.get_pointer_to_function(code.fndesc.llvm_func_name))

    def compile(self, signature: Any) -> Any:
        if config.DISABLE_JIT:
            raise DefiladeError("NUMBA_DISABLE_JIT is set, but Defilade's kernels run only when compiled; unset it")
        if self.overloads:
            return self.overloads[self.kinds].entry_point
        with global_compiler_lock, _not_collecting(), _remembering_call_types():
            return super().compile(self.kinds) if self.is_saved else _call(super().compile, self.kinds)

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """To another kernel it is a helper."""
        self._as_helper = Helper(self.py_func, forceinline=False)
        return self._as_helper._numba_type_

    def _compile_for_args(self, *args: Any) -> Any:
        """numba calls this the first time that it meets arguments of some types."""
        given = tuple(map(self.typeof_pyval, args))
        if len(given) != len(self.kinds) or not all(map(_suits, given, self.kinds)):
            raise TypeError(f"{self.py_func.__name__} takes {self.kinds}, not {given}")
        if given != self.kinds:
            self._accepted.append(given)  # a type keeps its code only while it lives
            self._insert([each._code for each in given], self.entry, False)
        return self.entry


def unbox_array(call: Any, array: Any) -> tuple[Any, Any]:
    """Emit the address and the size of a numpy array of any shape."""
    builder = call.builder
    words = cgutils.alloca_once(builder, cgutils.intp_t, _ARRAY_WORDS)
    call.pyapi.numba_array_adaptor(array, builder.bitcast(words, cgutils.voidptr_t))
    data, size = (builder.load(builder.gep(words, [cgutils.intp_t(word)])) for word in (_DATA_WORD, _SIZE_WORD))
    return builder.inttoptr(data, cgutils.voidptr_t), size


class Helper(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Any, forceinline: bool, compiler: type = _Compiler, **others: Any) -> None:
        options = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": forceinline} | others
        super().__init__(function, targetoptions=options, pipeline_class=compiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Left alone, numba compiles a copy for each literal and each width of number.
        return super().get_call_template(tuple(map(widened, args)), kws)

    def add_overload(self, compiled: Any) -> None:
        # numba would also offer it to calls from Python, which would jump to code that is not there.
        self.overloads[tuple(compiled.signature.args)] = compiled

    def _compile_for_args(self, *args: Any, **kws: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} can be called only from a kernel")
