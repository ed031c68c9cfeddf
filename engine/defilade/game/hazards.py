"""A game's hazards, by its own ids. Changes take effect at the next `refresh`."""

from collections.abc import Mapping
from typing import Any

from defilade.ecs import specs
from defilade.ecs.components import ABSENT, EVERY_TEAM
from defilade.ecs.state import State
from defilade.game.setting import checked
from defilade.game.troops import require_id
from defilade.mistakes import at
from defilade.systems.threats import add_threat

_LONG_AGO = -1


class Hazards:
    def __init__(self) -> None:
        self._places: dict[Any, tuple[int, int]] = {}  # the slot and the entity
        self._ids: dict[int, Any] = {}  # by entity
        self.ended = 0  # since the last refresh; their slots are not yet free

    def __len__(self) -> int:
        return len(self._places)

    def set(self, state: State, hazard: Any, cell: int, fields: Mapping[str, Any]) -> None:
        require_id(hazard)
        with at(f"hazard {hazard!r}"):
            threat = checked({**fields, "at": (0, 0)}, specs.Threat, state.model.rules.preset)
            threat.check([])
        entity, slot = state.next_entity, add_threat(state, threat, cell, EVERY_TEAM, is_initial=True)
        state.threats["stage"][slot] = ABSENT  # so that its coming is noticed
        self.remove(state, hazard)
        self._places[hazard], self._ids[entity] = (slot, entity), hazard

    def remove(self, state: State, hazard: Any) -> None:
        require_id(hazard)
        if hazard in self._places:
            slot, entity = self._places.pop(hazard)
            del self._ids[entity]
            state.threats["ends_at"][slot] = _LONG_AGO
            self.ended += 1

    def drop_expired(self, state: State) -> None:
        """After a refresh."""
        self.ended = 0
        for entity in state.columns.expired[: state.expired_count]:
            if entity in self._ids:
                del self._places[self._ids.pop(entity)]
