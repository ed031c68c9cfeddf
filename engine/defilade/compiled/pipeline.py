"""A shorter compilation for helpers.

numba optimises every function and turns it into machine code, and then does both again for each caller. A helper
only ever runs as part of a kernel, so that is done once, for the kernel. This halves the first start.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# They serve closures, array expressions and inlined overloads, which a helper does not have.
_UNUSED_PASSES = ("inline_closure_likes", "nopython_rewrites", "inline_overloads", "inline_inlinables")


class _NoEngine:
    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: object) -> None:
        """There is no machine code to hand an environment to."""


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    _linked: Any = None

    def finalize(self) -> None:
        """numba would link in all that it calls, again at each level of calls. That is left for the kernel."""
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        if self._linked is None:
            self._linked, libraries = self._own_module().clone(), list(dict.fromkeys(self._linking_libraries))
            for library in libraries:
                if isinstance(library, _LinkOnlyLibrary):
                    libraries.extend(
                        each for each in dict.fromkeys(library._linking_libraries) if each not in libraries
                    )
                    self._linked.link_in(library._own_module(), preserve=True)
                else:
                    self._linked.link_in(library._get_module_for_linking(), preserve=True)
        return self._linked

    def _own_module(self) -> Any:
        return super()._get_module_for_linking()

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class HelperCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes[:] = [each for each in pipeline.passes if each[0].name() not in _UNUSED_PASSES]
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkOnlyLibrary(_NoEngine(self.state.targetctx.codegen()), function.__name__)
        return super().compile_extra(function)
