"""All the compiled code and tables of components that a battle or a `Tactics` is given, and putting them in a Model."""

import contextlib
from collections.abc import Iterable, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from defilade.compiled import helper
from defilade.ecs.calls import SystemRow
from defilade.ecs.component_tables import is_table, layout_of
from defilade.ecs.components import NOBODY
from defilade.ecs.model import Model
from defilade.ecs.rebuilding import component_from
from defilade.ecs.schedule import PHASES
from defilade.ecs.state import State, team_of
from defilade.errors import DefiladeError
from defilade.usercode.asking import linked_asking, try_weapon
from defilade.usercode.linking import Attempt, Code, capture_of, code_of
from defilade.usercode.terms import OwnMeasure
from defilade.usercode.views import ChangingUnit, Hit, Shot

MARKS = ("component", "term", "hit_rule", "damage_rule", "unit_system")
_ABOUT_PLACE = {"distance", "distance_to", "position", "elevation"}
_EVERY_UNIT = -1  # in place of a column


def _as_rule(attempt: Attempt) -> tuple[Any, Sequence[Any]]:
    return helper(lambda state: attempt(state, 0, state.work.call.value)), [State]


def _system_code(function: FunctionType, book: "Rulebook") -> Code:
    _, each = vars(function)["defilade_unit_system"]
    column = _EVERY_UNIT if each is None else book.layout.column_of(each)

    def over_units(attempt: Attempt) -> tuple[Any, Sequence[Any]]:
        def run(state: State, number: int) -> None:
            call = state.work.call
            call.knower = NOBODY
            for slot in range(state.slot_count):
                has_it = column == _EVERY_UNIT or state.components[slot * state.component_width + column] != 0
                if has_it and state.health[slot].alive:
                    call.asker, call.draws = team_of(state, slot), -(number + 1) << 32
                    attempt(state, slot, 0.0)

        return helper(run), [State, int]

    return code_of("system", function, book.layout, ChangingUnit, over_units, setting=column)


class Rulebook:
    """Made from marked classes and functions, in the order that they are to apply. It passes over any others."""

    def __init__(self, marked: Iterable[Any] = ()) -> None:
        marked = list(dict.fromkeys(marked))
        classes, terms, self.hit_rules, self.damage_rules, systems = (
            [each for each in marked if getattr(each, f"defilade_{mark}", None)] for mark in MARKS
        )
        self.components, self.measures = tuple(filter(is_table, classes)), tuple(map(OwnMeasure, terms))
        self.systems = sorted(systems, key=lambda each: PHASES.index(each.defilade_unit_system[0]))
        self.system_names = [f"{each.defilade_unit_system[0]}/{each.__name__}" for each in self.systems]
        self.layout = layout_of(self.components)
        for function in (*self.hit_rules, *self.damage_rules, *self.systems, *(each.__wrapped__ for each in terms)):
            with contextlib.suppress(DefiladeError):  # it is refused when it is used
                capture_of(function, self.layout)  # now, before any battle has changed a script's globals

    def codes(self) -> list[Code]:
        """The rules and then the systems, as they now are."""
        return [
            *(code_of("hit rule", each, self.layout, Shot, _as_rule) for each in self.hit_rules),
            *(code_of("damage rule", each, self.layout, Hit, _as_rule) for each in self.damage_rules),
            *(_system_code(each, self) for each in self.systems),
        ]

    def install(self, model: Model) -> list[Code]:
        """Into a new Model that was given its `components` and `measures`. Returns the `codes`."""
        self._give_types_components(model)
        codes, hits, rules = self.codes(), len(self.hit_rules), len(self.hit_rules) + len(self.damage_rules)
        addresses = np.array([code.address for code in codes], np.int64)
        model.hit_rules, model.damage_rules = addresses[:hits], addresses[hits:rules]
        model.own_systems = SystemRow.table(len(self.systems))
        model.own_systems["address"] = addresses[rules:]
        model.own_systems["phase"] = [PHASES.index(each.defilade_unit_system[0]) for each in self.systems]
        if rules:
            chance, damage, reach = linked_asking().addresses
            model.ask_chance, model.ask_reach = (chance, reach) if hits else (0, 0)
            model.ask_damage = damage if self.damage_rules else 0
            model.damage_goes_by_place = any(code.words & _ABOUT_PLACE for code in codes[hits:rules])
            state = State(model)
            state.start(0, is_for_layers=True)
            for kind in range(len(model.types)):
                model.rate_weapon(kind, *try_weapon(state, kind, NOBODY))
        return codes

    def _give_types_components(self, model: Model) -> None:
        for row, unit_type in zip(
            model.components.reshape(len(model.types), self.layout.width), model.types, strict=True
        ):
            for kind in self.components:
                if kind.__name__ in unit_type.components:
                    with contextlib.suppress(DefiladeError):  # its squads may give the rest, and are checked whole
                        self.layout.write(row, kind, component_from(unit_type.components[kind.__name__], kind))
