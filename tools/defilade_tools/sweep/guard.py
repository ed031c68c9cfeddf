"""Making sure that a worker runs the engine and the modules that the sweep began with."""

import functools
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType

from defilade.errors import DefiladeError
from defilade_tools.sweep.fingerprint import engine_digest
from defilade_tools.sweep.imports import file_of, find_spec, is_installed, module_digest


class _SourceLoader(SourceFileLoader):
    """Python's bytecode cache misses an edit that keeps a file's size and the second of its time stamp."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class ImportCheck:
    """A finder for `sys.meta_path`. It looks at each module as it is imported, since scripts may change `sys.path`."""

    def __init__(self, digests: Mapping[str, str]) -> None:
        self._digests = digests
        self._faults: dict[str, str] = {}
        self.unforeseen: set[str] = set()  # the user's own modules that are not among the digests

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """What the other finders find."""
        spec = find_spec((finder for finder in sys.meta_path if finder is not self), name, path)
        file = file_of(spec) if spec else None
        if name in self._digests:
            if file is None:
                self._faults[name] = f"it cannot import the module {name}, which must be on every worker's sys.path"
            elif module_digest(file) != self._digests[name]:
                self._faults[name] = f"its {file} differs from the module {name} that the battles began with"
            else:
                self._faults.pop(name, None)
        if spec and file and not is_installed(file):
            if name not in self._digests:
                self.unforeseen.add(name)
            if type(spec.loader) is SourceFileLoader:
                spec.loader = _SourceLoader(name, str(file))
        return spec

    def require_same_modules(self) -> None:
        """Raised here and not in the import, where a script might catch it."""
        for fault in self._faults.values():
            raise DefiladeError(fault)


@functools.cache
def _import_check(modules: tuple[tuple[str, str], ...]) -> ImportCheck:
    """Made once, as a process serves one sweep or tournament."""
    imports = ImportCheck(dict(modules))
    sys.meta_path.insert(0, imports)
    return imports


@dataclass(frozen=True)
class SameCode:
    """The digests of the engine and of each module. With `modules`, it is only for a process of the sweep's own."""

    engine: str
    modules: tuple[tuple[str, str], ...] | None

    @classmethod
    def as_here(cls, modules: Mapping[str, str] | None) -> "SameCode":
        return cls(engine_digest(), None if modules is None else tuple(modules.items()))

    def check(self) -> frozenset[str]:
        if self.engine != engine_digest():
            raise DefiladeError("its Defilade differs from the one that sent the battles")
        if self.modules is None:
            return frozenset()
        imports = _import_check(self.modules)
        imports.require_same_modules()
        return frozenset(
            f"A script imported {name} in a way that a sweep cannot foresee, so resuming will not notice if it "
            "changes. Name it in an import statement at the top of the script."
            for name in imports.unforeseen
        )
