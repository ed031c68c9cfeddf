"""A shorter compilation for helpers.

numba optimises every function and turns it into machine code, and then does both again for each caller. A helper
only ever runs as part of a kernel, so that is done once, for the kernel. This halves the first start.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _NoEngine:
    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: object) -> None:
        """There is no machine code to hand an environment to."""


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class HelperCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkOnlyLibrary(_NoEngine(self.state.targetctx.codegen()), function.__name__)
        return super().compile_extra(function)
