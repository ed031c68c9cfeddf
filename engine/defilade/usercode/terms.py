"""A user's own term."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Concatenate, ParamSpec

from defilade.compiled import F64, helper
from defilade.ecs.calls import MOST_ARGUMENTS
from defilade.ecs.state import State, team_of
from defilade.ecs.vocabulary import Vocabulary
from defilade.errors import DefiladeError
from defilade.tactics.declaring import VALUES, Parameters
from defilade.tactics.measuring import NEAREST_TARGET
from defilade.tactics.terms import Term, bounded
from defilade.usercode.linking import Attempt, code_of
from defilade.usercode.marks import require_function
from defilade.usercode.views import Candidate

Given = ParamSpec("Given")
_PLACES = ("first", "second", "third", "fourth")
_KINDS = {int: int, "int": int, bool: bool, "bool": bool}  # by annotation; any other parameter is a float


class _Numbers(Parameters):
    first: float
    second: float
    third: float
    fourth: float


def _over_candidates(attempt: Attempt) -> tuple[Any, Sequence[Any]]:
    def measure(state: State, given: _Numbers, values: F64) -> None:
        context, call = state.context, state.work.call
        call.knower = call.asker = team_of(state, context.slot)
        call.arguments[0], call.arguments[1] = given.first, given.second
        call.arguments[2], call.arguments[3] = given.third, given.fourth
        for index in range(context.passing_count):
            which = context.passing[index]
            values[which] = attempt(state, which, 0.0)

    return helper(measure), [State, _Numbers, VALUES]


class OwnMeasure:
    """Of what `term` made of a function."""

    is_immutable: ClassVar[bool] = True

    def __init__(self, maker: Any) -> None:
        self._maker, self.name = maker, f"own:{maker.__name__}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OwnMeasure) and self._maker is other._maker

    def __hash__(self) -> int:
        return hash(self.name)

    def row(self, term: Term, siblings: Sequence[Term], vocabulary: Vocabulary) -> dict[str, Any]:
        numbers = dict.fromkeys(_PLACES, 0.0) | dict(zip(_PLACES, term.arguments.values(), strict=False))
        row = _Numbers.row(Term(term.name, self, numbers), vocabulary)
        return row | {"target_use": NEAREST_TARGET, "link": functools.partial(self._address, vocabulary)}

    def layers(self, term: Term) -> list[str]:
        return []

    def _address(self, vocabulary: Vocabulary) -> int:
        function, kinds = self._maker.__wrapped__, self._maker.defilade_term[1:]
        return code_of("term", function, vocabulary.layout, Candidate, _over_candidates, kinds).address


def term(function: Callable[Concatenate[Candidate, Given], float]) -> Callable[Given, Term]:
    """Compile `function`, from a `Candidate` to a number, into a term for queries and trees. Call the result for one.

    It may take up to 4 more arguments, which are numbers. It sees only what the unit's team knows. Where it uses
    something that is None, such as `at.target` when no enemy is known, the term is 0.

    >>> import defilade as dl
    >>> @dl.term
    ... def off_row(at: dl.Candidate, row: int) -> float:
    ...     return abs(at.y - row)
    >>> tactics = dl.Tactics(dl.Terrain([[1] * 5] * 5))
    >>> tactics.update(friends={"ann": (0, 0)})
    >>> tactics.best(dl.Query(dl.reachable(3), -off_row(2), -0.1 * dl.walk_cost()), "ann")
    (0, 2)
    """
    _, *parameters = require_function(function, "term", MOST_ARGUMENTS)
    signature = inspect.Signature(parameters)

    @functools.wraps(function)
    def make(*args: Any, **named: Any) -> Term:
        try:
            given = signature.bind(*args, **named)
        except TypeError as error:
            raise DefiladeError(f"{function.__name__}{signature}: {error}") from None
        shown = ", ".join(map(str, given.arguments.values()))
        given.apply_defaults()
        numbers = {
            name: bounded(value + 0 if type(value) is bool else value, name) for name, value in given.arguments.items()
        }
        return Term(f"{function.__name__}({shown})", OwnMeasure(make), numbers)

    kinds = [
        _KINDS.get(type(each.default) if each.annotation is each.empty else each.annotation, float)
        for each in parameters
    ]
    vars(make).update(defilade_term=(Candidate, *kinds), __signature__=signature)
    return make
