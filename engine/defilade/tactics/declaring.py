"""Declaring what a term measures. A file in `measures/` does so once, beside the term's public function."""

import importlib
from collections.abc import Callable, Sequence
from typing import Annotated, Any, ClassVar, get_args, get_type_hints

from defilade.compiled import F64, helper
from defilade.compiled.fields import fields_type
from defilade.compiled.linking import Files
from defilade.ecs.components import NONE
from defilade.ecs.parts import QueryPart
from defilade.ecs.state import State
from defilade.ecs.tables import PlanTerm
from defilade.ecs.vocabulary import Vocabulary
from defilade.errors import DefiladeError
from defilade.grid.checks import PointLike, as_number
from defilade.grid.moves import NOWHERE
from defilade.tactics.candidates import place_code
from defilade.tactics.measuring import ANY_TARGET, NEAREST_TARGET
from defilade.tactics.terms import HUGE, MEASURES, TARGET, Anchor, Argument, Term, as_place

# Beside `float` and `int`, a parameter can be one of these. A term is given a place or a name, and its kernel a number.
Cell = Annotated[int, "place"]  # NOWHERE if there is no such place
WeaponNumber = Annotated[int, "weapon"]  # NONE for the main one
LayerNumber = Annotated[int, "layer"]
SignalBit = Annotated[int, "signal"]
Column = Annotated[int, "column"]  # of a unit's row of components
OfParts = Annotated[int, "parts"]

Sharing = Callable[[Term, Sequence[Term]], dict[str, Argument]]
VALUES = State._layout["heat"][1]  # the type of an F64 in a kernel
FILES = Files("terms")
_FIELDS = {"place": ("cell0", "cell1"), "real": ("real0", "real1", "real2", "real3")}
_WHOLES = ("whole0", "whole1", "whole2")
_OF_EVERY_TERM = ("curve", "weight", "low", "high")


class Parameters:
    """Subclass it to name a term's arguments. Its kernel is given its row of the table, with these fields."""

    curve: int
    weight: float
    low: float
    high: float

    kinds: ClassVar[dict[str, tuple[str, str]]] = {}  # by name: what it is, and the field of the row that holds it
    row_type: ClassVar[Any] = PlanTerm.row_type

    def __init_subclass__(cls) -> None:
        free, cls.kinds = {kind: iter(fields) for kind, fields in _FIELDS.items()}, {}
        wholes, layout = iter(_WHOLES), PlanTerm.row_type.layout
        for name, hint in cls.__annotations__.items():
            kind = "real" if hint is float else "whole" if hint is int else get_args(hint)[1]
            if (field := next(free.get(kind, wholes), None)) is None:
                raise DefiladeError("a term can take up to 4 numbers and 2 places")
            cls.kinds[name] = kind, field
        named = {name: layout[field] for name, (_, field) in cls.kinds.items()}
        cls.row_type = fields_type(cls, {name: layout[name] for name in _OF_EVERY_TERM} | named)

    @classmethod
    def row(cls, term: Term, vocabulary: Vocabulary) -> dict[str, Any]:
        """The term may come from a replay, so each argument is checked."""
        row: dict[str, Any] = dict.fromkeys(("place0", "place1", "cell0", "cell1"), NOWHERE)
        for name, (kind, field) in cls.kinds.items():
            value: Any = term.arguments.get(name)
            if kind == "place":
                place = None if value is None else as_place(value)
                row[field] = row[field.replace("cell", "place")] = place_code(vocabulary, place)
            elif kind in ("real", "whole"):
                row[field] = as_number(value, name, *((-HUGE, HUGE) if kind == "real" else (0, 2**31 - 1)))
            elif kind == "weapon":
                row[field] = NONE if value is None else vocabulary.weapon_number(value)
            elif kind == "column":
                row[field] = vocabulary.layout.column_named(str(value))
            elif kind == "layer":
                row[field] = vocabulary.layer_number(value)
            else:
                row[kind] = field, str(value)  # only a battle can say which number
        return row


class AboutPlace(Parameters):
    place: Cell


class Declared:
    """A Measure of the engine's own. Calling it gives a term that `explain` shows as `name`."""

    is_immutable: ClassVar[bool] = True

    def __init__(self, name: str, kernel: Any, target_use: int, arguments_among: Sharing | None) -> None:
        hints = get_type_hints(kernel)
        self._module, self._is_about_unit = kernel.__module__, hints.pop("return") is float
        self.kernel = kernel
        self.name, self._target_use, self._arguments_among = name, target_use, arguments_among
        self._parameters: type[Parameters] = list(hints.values())[1]
        kinds = [State, self._parameters, *([] if self._is_about_unit else [VALUES])]
        self._address = FILES.add(kernel.__code__.co_filename, lambda: (helper(kernel), kinds))
        FILES.piece(kernel)

    def __reduce__(self) -> tuple[Any, ...]:
        return _declared_in, (self._module, self.name)

    def __call__(self, name: str, /, **arguments: Argument) -> Term:
        return Term(name, self, arguments)

    def about(self, place: Anchor | PointLike, **others: Argument) -> Term:
        """A term that is shown by its place."""
        return self(f"{self.name}({as_place(place)})", place=as_place(place), **others)

    def layers(self, term: Term) -> list[str]:
        return [str(term.arguments.get(name)) for name, (kind, _) in self._parameters.kinds.items() if kind == "layer"]

    def row(self, term: Term, siblings: Sequence[Term], vocabulary: Vocabulary) -> dict[str, Any]:
        if self._arguments_among is not None:
            term = self(term.name, **self._arguments_among(term, siblings))
        is_about_target = TARGET in term.arguments.values()
        target_use = max(self._target_use, NEAREST_TARGET) if is_about_target else self._target_use & NEAREST_TARGET
        fields = {"address": self._address(), "is_about_unit": self._is_about_unit, "target_use": target_use}
        return self._parameters.row(term, vocabulary) | fields


def _declared_in(module: str, name: str) -> Any:
    importlib.import_module(module)
    return MEASURES[name]


def measure(
    name: str, *, target_use: int = ANY_TARGET, arguments_among: Sharing | None = None
) -> Callable[[Callable[..., Any]], Declared]:
    """Declare the kernel of the measure that replays know as `name`. Never change what a name means.

    It is `(state, given, values) -> None`, and sets `values[which]` for each `which` of the candidates that still pass.
    Or it is `(state, given) -> float`, if it is about the unit and so the same for all. `given` is its Parameters.

    `target_use` must be NEAREST_TARGET if it reads the context's target itself, and it matters which enemy that is.
    `arguments_among` gives the arguments of a term that shares work with the others of its query.
    """

    def declare(kernel: Callable[..., Any]) -> Declared:
        assert name not in MEASURES, name
        declared = MEASURES[name] = Declared(name, kernel, target_use, arguments_among)
        return declared

    return declare


def at_most(value: float, name: str, most: float = HUGE) -> float:
    """A checked argument, from 0 up."""
    return as_number(value, name, most=most)


@helper
def look_up(state: QueryPart, cells: F64, values: F64) -> None:
    """Measure each candidate by a map."""
    context = state.context
    for index in range(context.passing_count):
        which = context.passing[index]
        values[which] = cells[context.candidates[which].cell]
