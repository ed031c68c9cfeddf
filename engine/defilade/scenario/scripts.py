"""Running a scenario's Python files, and finding what they offer."""

import dataclasses
import importlib
import inspect
import linecache
import sys
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from defilade.behaviours import stock
from defilade.behaviours.script import Behaviour
from defilade.commanders import stock as stock_commanders
from defilade.commanders.script import Commander
from defilade.ecs.frozen import SCRIPT_MODULE
from defilade.ecs.rebuilding import component_from
from defilade.ecs.script_globals import BattleGlobals, ScriptFiles
from defilade.errors import DefiladeError, ScriptError, blame, unknown
from defilade.mistakes import Mistake, at, convert
from defilade.scenario.letter_case import spelling
from defilade.usercode.rulebook import MARKS, Rulebook


def _run_file(file: str, source: str, earlier: dict[str, ModuleType], imported: list[ModuleType]) -> ModuleType:
    """It adds to `imported` the other modules that the file names."""
    module = ModuleType(SCRIPT_MODULE)
    module.__dict__.update(__file__=file, __defilade_script__=True)
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    # Only for now, so that scenarios do not see each other's files. Dataclasses look their own module up.
    lent = {name: each for name, each in earlier.items() if name not in sys.modules} | {module.__name__: module}
    sys.modules.update(lent)
    try:
        exec(code := compile(source, file, "exec", dont_inherit=True), module.__dict__)
        imported += [sys.modules[name] for name in code.co_names if sys.modules.get(name) and name not in lent]
        for value in list(vars(module).values()):
            if isinstance(value, type) and getattr(value, "defilade_component", False):
                value.__annotations__ = typing.get_type_hints(value, include_extras=True)
    except SyntaxError as error:
        raise ScriptError(f"{error.filename or file} line {error.lineno}: SyntaxError: {error.msg}") from error
    except (Exception, SystemExit) as error:
        raise blame("while loading", error) from error
    finally:
        for name in lent:
            sys.modules.pop(name, None)
    return module


def _files_of(sources: Mapping[str, str], using: Sequence[Any], mechanics: Sequence[str]) -> ScriptFiles:
    files = Library(sources, using, mechanics).files
    assert files is not None
    return files


class Library:
    """The behaviours, commanders, components, systems, layers and compiled code that a scenario has."""

    def __init__(self, sources: Mapping[str, str], using: Sequence[Any] = (), mechanics: Sequence[str] = ()) -> None:
        self.behaviours: dict[str, Behaviour] = {name: getattr(stock, name) for name in stock.__all__}
        self.commanders: dict[str, Commander] = {
            name: getattr(stock_commanders, name) for name in stock_commanders.__all__
        }
        self.components: dict[str, type] = {}
        self.systems: dict[str, Any] = {}
        self.layers: dict[str, Any] = {}
        self._unmarked: set[str] = set()
        registries: dict[str, dict[str, Any]] = {
            "behaviour": self.behaviours,
            "commander": self.commanders,
            "component": self.components,
            "system": self.systems,
            "layer": self.layers,
            **{mark: {} for mark in MARKS if mark != "component"},
        }
        owners: dict[tuple[str, str], str] = {}
        modules = self.modules = dict[str, ModuleType]()
        imported: list[ModuleType] = []
        ready_made = [vars(importlib.import_module(f"defilade.mechanics.{name}")) for name in dict.fromkeys(mechanics)]
        stock_marked = [
            value
            for names in ready_made
            for value in names.values()
            if any(hasattr(value, f"defilade_{kind}") for kind in registries)
        ]
        for value in (*stock_marked, *(each for each in using if not any(each is other for other in stock_marked))):
            kinds = [kind for kind in registries if getattr(value, f"defilade_{kind}", None) and callable(value)]
            if not kinds:
                raise DefiladeError(
                    f"using={value!r}: mark it with @dl.behaviour, @dl.component, @dl.system or @dl.team_layer, "
                    "or as a @dl.commander, a @dl.term, a @dl.hit_rule or a @dl.damage_rule"
                )
            if (kinds[0], value.__name__) in owners:
                counting = "" if owners[kinds[0], value.__name__] == "using=" else ", counting that of mechanics"
                raise DefiladeError(f"using= has two of the {kinds[0]} {value.__name__!r}{counting}")
            registries[kinds[0]][value.__name__] = value
            owners[kinds[0], value.__name__] = "mechanics" if any(value is each for each in stock_marked) else "using="
        for file, source in sources.items():
            known = [each for registry in registries.values() for each in registry.values()]
            modules[Path(file).stem] = module = _run_file(file, source, modules, imported)
            for name, value in vars(module).items():
                if any(value is each for each in known):  # imported, not defined here
                    continue
                if inspect.isgeneratorfunction(value):
                    self._unmarked.add(name)
                for kind, registry in registries.items():
                    if getattr(value, f"defilade_{kind}", None) and callable(value):
                        if (kind, name) in owners:
                            raise DefiladeError(f"the {kind} {name!r} is in both {owners[kind, name]} and {file}")
                        registry[name], owners[kind, name] = value, file
        self.rulebook = Rulebook(each for mark in MARKS for each in registries[mark].values())
        self.files = ScriptFiles(modules, imported, lambda: _files_of(sources, using, mechanics)) if modules else None

    def globals_for_battle(self) -> BattleGlobals:
        return BattleGlobals(self.files)

    def behaviour(self, name: str) -> Behaviour:
        name = spelling(name, self.behaviours)
        if name in self.behaviours:
            return self.behaviours[name]
        if name in self._unmarked:
            raise DefiladeError(f"{name!r} is in a script but is not a behaviour: put @dl.behaviour above it")
        raise DefiladeError(unknown("behaviour", name, self.behaviours))

    def commander(self, name: str) -> Commander:
        name = spelling(name, self.commanders)
        if name in self.commanders:
            return self.commanders[name]
        if any(inspect.isfunction(vars(module).get(name)) for module in self.modules.values()):
            raise DefiladeError(f"{name!r} is in a script but is not a commander: put @dl.commander above it")
        raise DefiladeError(unknown("commander", name, self.commanders))

    def arguments(self, name: str, params: dict[str, Any], kind: str = "behaviour") -> dict[str, Any]:
        """`params` as the types that the annotations of a behaviour, or of a commander, ask for."""
        is_behaviour = kind == "behaviour"
        function, table = (
            (self.behaviour(name), "params") if is_behaviour else (self.commander(name), "commander_params")
        )
        parameters = list(inspect.signature(function).parameters.values())[1:]
        named = {each.name: each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}
        for parameter in named.values():
            if parameter.default is parameter.empty and parameter.name not in params:
                raise Mistake((), f"{kind} {name!r} needs {table} = {{ {parameter.name} = ... }}")
        try:
            hints = typing.get_type_hints(function, include_extras=True) if params else {}
        except Exception as error:
            raise blame(f"the annotations of {name}", error) from error
        arguments = {}
        for key, value in params.items():
            with at(key):
                if key not in named and not any(each.kind is each.VAR_KEYWORD for each in parameters):
                    raise DefiladeError(unknown(f"parameter of {name}", key, named))
                arguments[key] = convert(value, hints.get(key, Any))
        return arguments

    def make_components(self, tables: dict[str, dict[str, Any]]) -> list[Any]:
        made: list[Any] = []
        for name, fields in tables.items():
            with at(name):
                if name not in self.components:
                    raise DefiladeError(unknown("component", name, self.components))
                known = [field.name for field in dataclasses.fields(self.components[name])]
                for stray in fields.keys() - known:
                    raise Mistake((stray,), unknown("field", stray, known))
                made.append(component_from(fields, self.components[name]))
        return made
