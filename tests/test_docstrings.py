"""`help()` and an editor's hover are enough to use every public name, and the examples in docstrings run."""

import ast
import doctest
import enum
import functools
import importlib
import inspect
import itertools
import re
import typing
from pathlib import Path

import pytest

import defilade as dl

PACKAGE = Path(dl.__file__).parent
SOURCES = {file: file.read_text("utf-8") for file in sorted(PACKAGE.rglob("*.py"))}
# Programs are handed these and never call them, so their constructors' parameters are not public.
MADE_BY_THE_ENGINE = {
    "Battle", "Condition", "Forecast", "Hazard", "Headquarters", "Order", "Scenario", "Snapshot", "Squad", "Team",
    "Term", "Tree", "Unit", "Candidate", "Hit", "Shot",
}  # fmt: skip


def parameters_of(function):
    """With the keys of `**keywords: Unpack[...]` in its place."""
    for name, parameter in inspect.signature(function).parameters.items():
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            yield from typing.get_args(parameter.annotation)[0].__annotations__
        elif name != "self":
            yield name


def faults_in(name, docstring, parameters=(), constants=()):
    if not docstring:
        return [f"{name} has no docstring"]
    missing = [each for each in parameters if not re.search(rf"`{each}[`=]", docstring)]
    missing += [each for each in constants if not re.search(rf"\b{each}\b", docstring)]
    return [f"{name} omits {', '.join(missing)}"] if missing else []


def written_docstring(cls):
    """Not one that it inherits, or that `dataclass` or `NamedTuple` made up."""
    return ast.get_docstring(ast.parse(inspect.getsource(cls)).body[0])


def faults_in_class(name, cls):
    if issubclass(cls, enum.Enum):
        faults = faults_in(name, written_docstring(cls), constants=cls.__members__)
    elif issubclass(cls, Exception) or name in MADE_BY_THE_ENGINE:
        faults = faults_in(name, written_docstring(cls))
    else:
        faults = faults_in(name, written_docstring(cls), parameters_of(cls))
    ours = [base for base in reversed(cls.__mro__) if base.__module__.partition(".")[0] == cls.__module__.split(".")[0]]
    for key, member in {key: member for base in ours for key, member in vars(base).items() if key[0] != "_"}.items():
        if isinstance(member, property | functools.cached_property):
            faults += faults_in(f"{name}.{key}", member.__doc__)
        elif inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
            faults += faults_in(f"{name}.{key}", member.__doc__, parameters_of(getattr(cls, key)))
    return faults


def docstring_of_constant(name):
    """The string that follows its assignment, which is what editors show."""
    for source in SOURCES.values():
        if f"\n{name} = " in source:
            for statement, following in itertools.pairwise(ast.parse(source).body):
                if ast.unparse(statement).startswith(f"{name} = ") and isinstance(following, ast.Expr):
                    return ast.literal_eval(following.value)
    return None


def faults_in_name(name, value):
    if inspect.ismodule(value):
        inner = (faults_in_name(f"{name}.{each}", getattr(value, each)) for each in value.__all__)
        return [*faults_in(name, value.__doc__), *itertools.chain(*inner)]
    if inspect.isclass(value):
        return faults_in_class(name, value)
    if inspect.isfunction(value):
        return faults_in(name, value.__doc__, parameters_of(value))
    return faults_in(name, docstring_of_constant(name))


@pytest.mark.parametrize("name", dl.__all__)
def test_a_public_name_and_its_members_explain_each_parameter(name):
    """A parameter counts as explained when it is named in backticks."""
    faults = faults_in_name(name, getattr(dl, name))
    assert not faults, "\n".join(faults)


class Limits(typing.TypedDict):
    until: int
    ticks: int


class Sloppy(typing.NamedTuple):
    size: int

    @property
    def area(self):
        return self.size**2

    def go(self, to, speed, **limits: typing.Unpack[Limits]):
        """Walk to a place at `speed`, for `ticks=3`."""


def test_the_check_finds_each_kind_of_gap():
    assert faults_in_name("Sloppy", Sloppy) == [
        "Sloppy has no docstring",
        "Sloppy.area has no docstring",
        "Sloppy.go omits to, until",
    ]
    assert faults_in_name("MAX_SIDE", 16384) == ["MAX_SIDE has no docstring"]


@pytest.mark.parametrize(
    "module",
    [
        ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        for file, source in SOURCES.items()
        if re.search(r"^ *>>> ", source, re.MULTILINE)
    ],
)
def test_the_examples_in_docstrings(module):
    failed, tried = doctest.testmod(importlib.import_module(module))
    assert tried and not failed
