"""What a query or a tree must know of a scenario to be written as numbers."""

from typing import Any, NamedTuple

from defilade.ecs.component_tables import RowLayout, layout_of
from defilade.errors import DefiladeError, unknown


def _number(what: str, name: str, names: tuple[str, ...]) -> int:
    if name not in names:
        raise DefiladeError(unknown(what, name, names))
    return names.index(name)


class Vocabulary(NamedTuple):
    """Scenarios that agree in it share the rows of their queries and trees."""

    width: int
    height: int
    layers: tuple[str, ...]
    weapons: tuple[str, ...]
    components: tuple[type, ...] = ()  # those that are tables of the state
    measures: tuple[Any, ...] = ()  # of the terms in the scenario's own code

    @property
    def layout(self) -> RowLayout:
        return layout_of(self.components)

    def layer_number(self, name: str) -> int:
        return _number("layer", name, self.layers)

    def weapon_number(self, name: str) -> int:
        return _number("weapon", name, self.weapons)
