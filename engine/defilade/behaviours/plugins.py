"""How a user's file adds components, systems and layers."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

from defilade.behaviours.views import Team, Unit
from defilade.ecs.component_tables import make_table_if_numbers, require_table
from defilade.ecs.schedule import PHASES, Phase
from defilade.errors import DefiladeError, ScriptError, blame, unknown
from defilade.tactics.layers import BUILT_IN_LAYERS
from defilade.usercode.marks import require_function

Marked = TypeVar("Marked")


def _mark(marked: Marked, name: str, value: object) -> Marked:
    setattr(marked, name, value)
    return marked


def component(cls: type[Marked]) -> type[Marked]:
    """Mark the dataclass `cls` as a component, which scenarios can set on units by its name.

    It is part of copies, replays and the state hash. A class that is not a dataclass raises DefiladeError.

    If its fields are all `int`, `float` or `bool`, then on units it is a table of the state, which `field` and compiled
    terms, rules and systems can read.

    On an entity that is not a unit, the viewer and plots draw it if it has a field `at`, `position` or `area`. Fields
    called `radius`, `colour`, `team` and `known_to` say how it looks, and which teams' views show it.

    >>> import dataclasses
    >>> @component
    ... @dataclasses.dataclass
    ... class Shield:  # in TOML: components = { Shield = { charge = 300 } }
    ...     charge: float = 100
    """
    if not dataclasses.is_dataclass(cls):
        raise DefiladeError(f"component {cls.__name__} must be a dataclass: put @dataclass below @component")
    make_table_if_numbers(cls)
    return _mark(cls, "defilade_component", True)


def system(phase: Phase, *, each: type | None = None) -> Callable[[Marked], Marked]:
    """Mark a function of a `Battle`, or an `esper.Processor` class, to run each tick after the engine's own `phase`.

    In order, the phases are "terrain", "roster", "threats", "perception", "influence", "decisions", "navigation",
    "movement", "combat" and "outcome". Put it in one of a scenario's `scripts`, or pass it in `using`.

    With `each`, a component of numbers, it is a function of a `Unit`, and is compiled. It runs for each living unit
    that has that component, or with `each=Unit` for all, and may set the fields of that unit's components.

    >>> @system("outcome")
    ... def regenerate(battle):
    ...     for unit in battle.units:
    ...         battle.heal(unit, 0.5)
    """
    if phase not in PHASES:
        raise DefiladeError(unknown("phase", getattr(phase, "__name__", phase), PHASES))

    if each not in (None, Unit):
        require_table(each)

    def mark(marked: Any) -> Any:
        if each is None:
            return _mark(marked, "defilade_system", phase)
        require_function(marked, "system")
        return _mark(marked, "defilade_unit_system", (phase, None if each is Unit else each))

    return mark


def team_layer(function: Callable[[Team], Marked]) -> Callable[[Team], Marked]:
    """Mark `function`, from a `Team` to an array [y, x], as a layer that queries and scripts can read by its name.

    It is called only when the layer is needed, and at most once a tick for each team. The name of a built-in layer
    raises DefiladeError.
    """
    if function.__name__ in BUILT_IN_LAYERS:
        raise DefiladeError(f"there is already a layer called {function.__name__!r}")
    return _mark(function, "defilade_layer", True)


def make_layer(function: Callable[[Team], object], team: Team) -> object:
    try:
        return function(team)
    except ScriptError:
        raise
    except (Exception, SystemExit) as error:
        raise blame(f"layer {function.__name__}", error) from error
