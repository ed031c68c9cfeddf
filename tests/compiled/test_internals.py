"""What Defilade uses of numba's insides. With a new release, the first test names whatever has moved."""

import ast
import gc
import inspect
import pkgutil
from pathlib import Path

import numba
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
DOCUMENTED = {"numba", "numba.extending", "numba.core.cgutils", "numba.core.event", "llvmlite.ir"}

# Each name, with the arguments that we pass to it or override it with.
PRIVATE = {
    "llvmlite.binding:ModulePassManager.add_argument_promotion_pass": "self",
    "llvmlite.binding:ModulePassManager.add_dead_arg_elimination_pass": "self",
    "llvmlite.binding:ModulePassManager.add_global_dead_code_eliminate_pass": "self",
    "llvmlite.binding:ModulePassManager.add_ipsccp_pass": "self",
    "llvmlite.binding:ModulePassManager.add_simplify_cfg_pass": "self",
    "llvmlite.binding:ModulePassManager.add_sroa_pass": "self",
    "numba.core.caching:FunctionCache._load_overload": "self sig target_context",
    "numba.core.caching:FunctionCache.load_overload": "self sig target_context",
    "numba.core.caching:FunctionCache.save_overload": "self sig data",
    "numba.core.caching:IndexDataCacheFile.load": "self key",
    "numba.core.caching:IndexDataCacheFile.save": "self key data",
    "numba.core.caching:FunctionCache._index_key": "self sig codegen",
    "numba.core.caching:InTreeCacheLocator": "py_func py_file",
    "numba.core.caching:UserProvidedCacheLocator": "py_func py_file",
    "numba.core.caching:UserWideCacheLocator": "py_func py_file",
    "numba.core.caching:UserWideCacheLocator.ensure_cache_path": "self",
    "numba.core.pythonapi:PythonAPI.numba_array_adaptor": "self ary ptr",
    "numba.core.untyped_passes:ReconstructSSA.run_pass": "self state",
    "numba.core.callconv:CPUCallConv.call_function": "self builder callee resty argtys args",
    "numba.core.callconv:CPUCallConv.get_function_type": "self restype argtypes",
    "numba.core.callconv:CPUCallConv.return_status_propagate": "self builder status",
    "numba.core.callconv:CPUCallConv.return_stop_iteration": "self builder",
    "numba.core.base:BaseContext.call_internal": "self builder fndesc sig args",
    "numba.core.base:BaseContext.call_internal_no_propagate": "self builder fndesc sig args",
    "numba.core.imputils:iternext_impl": "",
    "numba.core.typing.templates:signature": "return_type",
    "numba.core.callconv:CPUCallConv.return_user_exc": "self builder exc",
    "numba.core.codegen:JITCPUCodegen._pass_builder": "self",
    "numba.core.codegen:JITCPUCodegen.set_env": "self env_name env",
    "numba.core.codegen:JITCodeLibrary._finalize_final_module": "self",
    "numba.core.codegen:JITCodeLibrary._get_module_for_linking": "self",
    "numba.core.codegen:JITCodeLibrary._optimize_functions": "self ll_module",
    "numba.core.codegen:JITCodeLibrary.enable_object_caching": "self",
    "numba.core.codegen:JITCodeLibrary.finalize": "self",
    "numba.core.codegen:JITCodeLibrary.get_pointer_to_function": "self name",
    "numba.core.compiler_lock:global_compiler_lock.__enter__": "",
    "numba.core.lowering:Lower.alloca_lltype": "self name lltype",
    "numba.core.lowering:Lower.getvar": "self name",
    "numba.core.lowering:Lower.storevar": "self value name",
    "numba.core.registry:CPUDispatcher._compile_for_args": "self",
    "numba.core.registry:CPUDispatcher.add_overload": "self cres",
    "numba.core.registry:CPUDispatcher.compile": "self sig",
    "numba.core.registry:CPUDispatcher.get_call_template": "self args kws",
    "numba.core.registry:CPUDispatcher.typeof_pyval": "self val",
    "numba.core.serialize:dumps": "obj",
    "numba.core.types:Function.get_call_type": "self context args kws",
    "numba.np.numpy_support:as_dtype": "nbtype",
}

# Attributes that we read or replace, by the method that sets or consults them.
ATTRIBUTES = {
    "numba.core.caching:CompileResultCacheImpl.__init__": "_locator_classes",
    "numba.core.caching:FunctionCache.__init__": "_cache_file _impl_class",
    "numba.core.codegen:JITCodeLibrary.__init__": "_final_module _linking_libraries",
    "numba.core.codegen:JITCodeLibrary._ensure_finalized": "_finalized",
    "numba.core.lowering:Lower.storevar": "_blk_local_varmap _singly_assigned_vars",
    "numba.core.registry:CPUDispatcher.add_overload": "_insert",
    "numba.core.registry:CPUDispatcher.enable_caching": "_cache",
    "numba.core.typed_passes:NativeLowering.run_pass": "library lowering_class",
    "numba.core.typing.templates:AttributeTemplate._resolve": "generic_resolve",
    "numba.core.typing.typeof:typeof_impl": "_numba_type_",
}


@pytest.mark.parametrize("name", PRIVATE)
def test_a_private_function_is_there_with_the_same_arguments(name):
    parameters = inspect.signature(pkgutil.resolve_name(name)).parameters.values()
    required = [
        each.name for each in parameters if each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD
    ]
    assert required == PRIVATE[name].split()


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_a_private_attribute_is_still_used(name):
    code = inspect.unwrap(pkgutil.resolve_name(name)).__code__
    assert set(ATTRIBUTES[name].split()) <= {*code.co_names, *code.co_consts}


def test_no_other_file_imports_anything_undocumented():
    found = set()
    for file in [*ROOT.glob("engine/**/*.py"), *ROOT.glob("tools/**/*.py")]:
        if "numba" in (source := file.read_text("utf-8")):
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    module = getattr(node, "module", None) or ""
                    names = {f"{module}.{each.name}".lstrip(".") for each in node.names}
                    foreign = {name for name in names if name.startswith(("numba", "llvmlite"))}
                    if module not in DOCUMENTED and foreign - DOCUMENTED - {"numba.core.types"}:
                        found.add(file.name)
    assert found == {"internals.py", "guarded.py", "views.py"}


@pytest.fixture
def compiled(monkeypatch, tmp_path):
    """Imported late, so that the tests above run even if it cannot be."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return pkgutil.resolve_name("defilade.compiled")


def typed(compiled, function, *hints):
    function.__annotations__ = dict(zip(function.__code__.co_varnames, hints, strict=False))
    return compiled.kernel(function)


def test_a_kernel_has_one_version_for_any_shape_of_array_and_refuses_other_types(compiled):
    last = typed(compiled, lambda values, scale: values[len(values) - 1] * scale, compiled.I64, float)
    frozen = np.arange(24).reshape(2, 3, 4)
    frozen.flags.writeable = False
    assert [last(np.arange(5), 0.5), last(frozen, 2), last(np.arange(6).reshape(2, 3), True)] == [2, 46, 5]
    for values, scale in ((np.arange(5.0), 1), (np.arange(6)[::2], 1), (frozen.T, 1), ([1], 1), (np.arange(5), "1")):
        with pytest.raises(TypeError):
            last(values, scale)
    assert len(last.overloads) == 1


def test_each_pass_that_is_left_out_exists(compiled):
    steps = numba.njit(lambda: 0)
    steps()
    ran = {name.split("_", 1)[1] for name in steps.get_metadata(())["pipeline_times"]["nopython"]}
    assert set(compiled.internals._UNUSED_PASSES) <= ran


def test_a_helper_is_compiled_once_for_all_widths_and_has_no_machine_code(compiled):
    double = compiled.helper(lambda number: 2 * number)

    @compiled.kernel
    def total(small: int, wide: compiled.I8):
        return double(small) + double(wide[0]) + double(100)

    assert total(np.int8(100), np.ones(1, np.int8)) == 402
    (code,) = double.overloads.values()
    assert code.library.get_pointer_to_function(code.fndesc.llvm_func_name) == 0
    with pytest.raises(TypeError, match="only from a kernel"):
        double(1)


def test_a_kernel_counts_no_references_and_its_copy_of_a_helper_is_used_by_nothing_else(compiled):
    def add_up(values, step):
        total = 0
        for index in range(0, len(values), step):
            total += values[index] % (index + 7) + values[index // 2] // (index + 3) + values[index // 3] % (index + 5)
            total += values[index // 4] % (index + 9) + values[index // 5] // (index + 2) + total % (index + 4)
            total += values[index // 6] % (index + 8) + values[index // 7] // (index + 6) + total // (index + 11)
        return total

    shared, values = compiled.helper(add_up), np.arange(50) ** 2

    @compiled.kernel
    def by_two(values: compiled.I64):
        return shared(values, 2) + shared(compiled.window(values, 1, len(values) - 1), 2)

    by_three = typed(compiled, lambda values: shared(values, 3), compiled.I64)
    assert [by_two(values), by_three(values)] == [add_up(values, 2) + add_up(values[1:], 2), add_up(values, 3)]
    assert numba.njit(lambda values, step: shared(values, step), _nrt=False)(values, 5) == add_up(values, 5)
    (text,) = by_two.inspect_llvm().values()
    assert "call void @NRT_incref" not in text
    assert any(line.startswith("define internal") and "add_up" in line for line in text.splitlines())


def test_helpers_that_share_a_helper_link_into_a_kernel_and_into_plain_numba(compiled):
    base = compiled.helper(lambda number: max(number, 3))
    left, right = compiled.inline(lambda number: base(number) + 1), compiled.helper(lambda number: base(number) * 10)
    top = compiled.helper(lambda number: left(number) + right(number))
    assert typed(compiled, lambda number: top(number) + base(number), int)(1) == 37
    assert numba.njit(lambda number: top(number) + left(number))(5) == 62


def test_variables_keep_their_values_across_branches_and_loops(compiled):
    def steps(number):
        count, peak, last = 0, number, (0, 0.5)
        while number != 1:
            number = number // 2 if number % 2 == 0 else 3 * number + 1
            count, peak, last = count + 1, max(peak, number), (last[0] + number, last[1] + count)
        return count, peak, last

    fast = typed(compiled, steps, int)
    assert all(fast(number) == steps(number) for number in range(1, 200))


def test_an_exception_comes_up_through_helpers_and_a_call_by_address(compiled):
    from defilade.compiled.indirect import address_of, call_at

    @compiled.helper
    def mark(values, index):
        values[index] = 7

    far, values = typed(compiled, lambda values, index: mark(values, index), compiled.I64, int), np.zeros(3, np.int64)
    near = typed(compiled, lambda address, values, index: call_at(address, (values, index)), int, compiled.I64, int)
    near(address_of(far), values, 1)
    assert values.tolist() == [0, 7, 0]
    with pytest.raises(IndexError):
        near(address_of(far), values, 3)


def test_a_struct_is_typed_and_its_entry_skips_the_check(compiled):
    class Counter(compiled.Struct):
        count: int
        steps: compiled.I8

    @compiled.kernel
    def advance(counter: Counter):
        counter.count += counter.steps[len(counter.steps) - 1]

    counter = Counter()
    counter.steps = np.array([1, -5], np.int8)
    compiled.direct(advance)(counter)
    assert compiled.direct(advance) is not advance
    advance(counter)
    assert counter.count == -10


def test_compiling_leaves_numba_and_the_collector_as_they_were_even_when_it_fails(compiled):
    before = numba.types.Function.get_call_type
    with pytest.raises(numba.TypingError):
        typed(compiled, lambda number: number.missing, int)(1)
    assert (numba.types.Function.get_call_type, gc.isenabled()) == (before, True)
