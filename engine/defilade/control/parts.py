"""Freezing users' objects so that what they hold of one battle becomes, when thawed, the same part of another."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

from defilade.behaviours.roster import Board, Roster
from defilade.ecs.frozen import Frozen, freeze, ids_in


class Parts:
    """Stores a battle's boards, roster, terrains and Simulation by name, so that they are looked up and not copied."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster

    def freeze(self, value: object) -> Frozen:
        return freeze(value, self._name_of)

    def thaw(self, frozen: Frozen) -> Any:
        return frozen.thaw(self._named)

    def ids_in(self, value: object) -> set[int]:
        return ids_in(value, self._name_of)

    def copier(self, params: dict[str, Any]) -> Callable[[], dict[str, Any]]:
        """Makes copies of a behaviour's arguments, so that units do not share them."""
        if not params:
            return dict
        frozen = self.freeze(params)
        return lambda: self.thaw(frozen)

    @functools.cached_property
    def _names(self) -> dict[int, Hashable]:
        return {id(part): name for name, part in self._roster.battle.shared_parts().items()}

    def _name_of(self, value: object) -> Hashable | None:
        if type(value) is Board:
            return value.owner if self._roster.boards.get(value.owner) is value else None
        return self._names.get(id(value))

    def _named(self, name: Any) -> object:
        roster, battle = self._roster, self._roster.battle
        if isinstance(name, tuple):
            return roster.board(name)
        if isinstance(name, int):
            return battle.terrain_known_to(name)
        if name == "simulation":
            return battle.simulation()
        return battle if name == "battle" else roster if name == "roster" else battle.terrain
