"""Marking functions as rules."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from defilade.errors import DefiladeError
from defilade.usercode.views import Hit, Shot

HitRule = TypeVar("HitRule", bound=Callable[[Shot], float])
DamageRule = TypeVar("DamageRule", bound=Callable[[Hit], float])


def require_function(function: Any, role: str, more_arguments: int = 0) -> list[inspect.Parameter]:
    """Returns its parameters."""
    if not inspect.isfunction(function) or inspect.isgeneratorfunction(function):
        raise DefiladeError(f"a {role} must be a plain function, not {function!r}")
    parameters = list(inspect.signature(function).parameters.values())
    if not 1 <= len(parameters) <= 1 + more_arguments or function.__code__.co_argcount != len(parameters):
        others = f", and up to {more_arguments} numbers" if more_arguments else ""
        raise DefiladeError(f"the {role} {function.__name__} must take one argument{others}")
    return parameters


def hit_rule(function: HitRule) -> HitRule:
    """Mark `function`, from a `Shot` to its chance to hit, to be compiled into every shot and into the AI's weighing.

    Put it in one of a scenario's `scripts`, or pass it in `using`. Each rule gets the last one's figure, and its own is
    kept from 0 to 1. A unit does not fire a shot that a rule gives no chance. Where the rule uses something that is
    None, such as a component that the target lacks, it does not apply.

    >>> @hit_rule
    ... def short_sighted(shot: Shot) -> float:
    ...     return shot.chance if shot.distance <= 4 else 0.0
    """
    require_function(function, "hit rule")
    vars(function)["defilade_hit_rule"] = True
    return function


def damage_rule(function: DamageRule) -> DamageRule:
    """Mark `function`, from a `Hit` to its damage, to be compiled into every blow and into the AI's weighing.

    It is as a `hit_rule`, for shots, splashes, grenades and hazards, but not for `hurt`. Less than 0 counts as 0. It
    may set the fields of components; when the AI is only weighing a hit, that changes copies.

    >>> @damage_rule
    ... def glancing(hit: Hit) -> float:
    ...     return hit.amount / 2 if hit.distance > 6 else hit.amount
    """
    require_function(function, "damage rule")
    vars(function)["defilade_damage_rule"] = True
    return function
