"""A system that is one compiled call."""

from collections.abc import Callable
from typing import Any

import esper

from defilade.compiled import Struct, direct


class CompiledSystem(esper.Processor):
    def __init__(self, kernel: Callable[[Any], object], struct: Struct) -> None:
        self._kernel, self._struct = direct(kernel, struct), struct

    def process(self, battle: object) -> None:
        self._kernel(self._struct)
