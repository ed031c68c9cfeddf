"""Freezing users' objects so that what they hold of one battle becomes, when thawed, the same part of another."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from defilade.behaviours.roster import Board
from defilade.ecs.frozen import Frozen, freeze, ids_in

if TYPE_CHECKING:
    from defilade.battle.battle import Battle


class Parts:
    """Stores a battle's boards, roster, terrains and Simulation by name, so that they are looked up and not copied."""

    def __init__(self, battle: "Battle") -> None:
        self._battle = battle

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

    def _name_of(self, value: object) -> Hashable | None:
        battle = self._battle
        if type(value) is Board:
            return value.owner if battle.roster.boards.get(value.owner) is value else None
        if value is battle.roster:
            return "roster"
        if value is battle:
            return "battle"
        if value is vars(battle).get("terrain"):
            return "terrain"
        for side, terrain in battle.known_terrains.items():
            if value is terrain:
                return side
        return "simulation" if battle.owner is not None and value is battle.owner() else None

    def _named(self, name: Any) -> object:
        if isinstance(name, tuple):
            return self._battle.roster.board(name)
        if isinstance(name, int):
            return self._battle.terrain_known_to(name)
        if name == "simulation":
            return self._battle.simulation()
        return self._battle if name == "battle" else getattr(self._battle, name)
