"""The modules that scripts import, directly or not, and digests that show when they change."""

import ast
import contextlib
import copy
import hashlib
import importlib.util
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any
from zipimport import zipimporter

_NOT_FOLLOWED = ("defilade", "defilade_tools", "numpy", "numba", "esper", "__main__")  # the engine, and what it runs on
_STANDARD_LIBRARY = Path(os.__file__).parent
_IMPORTING_CALLS = ("import_module", "__import__")


def imported_modules(scripts: Mapping[str, str]) -> dict[str, str]:
    """The digest of each module that these sources, by path, can import. None of them is run."""
    importlib.invalidate_caches()  # or a file that has just been written may be missed
    digests: dict[str, str] = {}
    waiting = [(name, Path(file).parent) for file, source in scripts.items() for name in _names(source, "")]
    for dotted, folder in waiting:
        for spec in _specs(dotted, folder):
            file = file_of(spec)
            if file is None:
                continue
            if spec.name not in digests:
                digests[spec.name] = module_digest(file)
                if file.suffix == ".py" and not is_installed(file):
                    waiting += [(name, file.parent) for name in _names(_read(file), spec.parent or "")]
            if is_installed(file):
                break
    return dict(sorted(digests.items()))


def file_of(spec: ModuleSpec) -> Path | None:
    """Where a module is, unless it is Python's, the engine's or has no file."""
    top = spec.name.partition(".")[0]
    if not spec.has_location or spec.origin is None or top in _NOT_FOLLOWED:
        return None
    file = Path(spec.origin)
    is_standard = file.is_relative_to(_STANDARD_LIBRARY) or (top in sys.stdlib_module_names and file.suffix != ".py")
    return None if is_standard and not is_installed(file) else file


def is_installed(file: Path) -> bool:
    """Whether a package manager put it there."""
    return not {"site-packages", "dist-packages"}.isdisjoint(file.parts)


def module_digest(file: Path) -> str:
    """An installed package counts as a whole, since following a large library's imports takes many seconds."""
    is_whole = is_installed(file) and file.stem == "__init__"
    files = sorted(file.parent.rglob("*.py"), key=Path.as_posix) if is_whole else [file]
    return hashlib.sha256(b"\0".join(_read(each).replace(b"\r\n", b"\n") for each in files)).hexdigest()


def find_spec(finders: Iterable[Any], name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    """What an import would find now, whatever is in `sys.modules`."""
    specs = (finder.find_spec(name, path) for finder in finders if hasattr(finder, "find_spec"))
    return next(filter(None, specs), None)


def _read(file: Path) -> bytes:
    """The module may be in a zip file. One that cannot be read fails when it is imported."""
    try:
        if file.is_file():
            return file.read_bytes()
        return zipimporter(str(file.parent)).get_data(str(file))
    except (OSError, ImportError):
        return b""


def _specs(dotted: str, folder: Path) -> Iterator[ModuleSpec]:
    """Of `a`, `a.b` and so on, as far as they are modules."""
    name, *rest = dotted.split(".")
    # A script may change `sys.path` only while it imports, or only once a battle has begun.
    spec = (
        find_spec(sys.meta_path, name, None)
        or getattr(sys.modules.get(name), "__spec__", None)
        or PathFinder.find_spec(name, [str(folder)])
    )
    while spec is not None:
        folders = list(spec.submodule_search_locations or ())
        found = copy.copy(spec)
        found.name = name
        yield found
        if not rest:
            return
        # By its last name alone: given a dotted one, the finder needs a namespace package's parent to be imported.
        part = rest.pop(0)
        name, spec = f"{name}.{part}", PathFinder.find_spec(part, folders)


def _names(source: str | bytes, package: str) -> Iterator[str]:
    """Every import, at any depth. In `from a import b`, `a.b` may be a module."""
    try:
        with warnings.catch_warnings(action="ignore"):  # importing it will give them
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        names = []
        match node:
            case ast.Import():
                names = [alias.name for alias in node.names]
            case ast.ImportFrom():
                start = "." * node.level + (f"{node.module}." if node.module else "")
                names = [start + alias.name for alias in node.names]
            case ast.Call(ast.Name(called) | ast.Attribute(attr=called), [ast.Constant(str(name)), *_]):
                names = [name] if called in _IMPORTING_CALLS else []
        for name in names:
            with contextlib.suppress(ImportError):  # a relative import with no package to be in
                yield importlib.util.resolve_name(name, package)
