"""An esper world that belongs to one battle."""

import copy
import itertools
import threading
import weakref
from typing import Any

import esper

# esper's state is module globals, so only one world can be current in a process.
_LOCK = threading.RLock()
_NUMBERS = itertools.count()
_dropped: list[str] = []


def _delete_dropped() -> None:
    while _dropped:
        esper.delete_world(_dropped.pop())


def _drop(name: str) -> None:
    _dropped.append(name)
    # The collector may call this in any thread, so it must not wait; the next world made will tidy up.
    if _LOCK.acquire(blocking=False):
        try:
            _delete_dropped()
        finally:
            _LOCK.release()


class World:
    """Inside `with world:`, esper's functions act on this world. It is deleted when it is dropped.

    Nothing stored in the world may refer back to this object, or it never would be.
    """

    def __init__(self) -> None:
        self.name = f"defilade-{next(_NUMBERS)}"
        self._earlier: list[str] = []
        with self:
            _delete_dropped()
        weakref.finalize(self, _drop, self.name).atexit = False

    def __enter__(self) -> None:
        _LOCK.acquire()
        self._earlier.append(esper.current_world)
        esper.switch_world(self.name)

    def __exit__(self, *exception: object) -> None:
        esper.switch_world(self._earlier.pop())
        _LOCK.release()

    def entities(self) -> dict[int, tuple[Any, ...]]:
        """Each entity's components, in order of id."""
        with self:
            return living_entities()

    def processors(self) -> list[esper.Processor]:
        with self:
            return list(esper._processors)  # esper has no public way to list them

    def __deepcopy__(self, memo: dict[int, Any]) -> "World":
        """The same entities under the same ids, and the same processors."""
        with self:
            # esper has no public way to read the next id without using it up.
            next_id = int(repr(esper._entity_count).strip("count()"))
            entities, processors = copy.deepcopy((living_entities(), self.processors()), memo)
        twin = World()
        with twin:
            for entity in range(1, next_id):
                esper.create_entity(*entities.get(entity, ()))
                if entity not in entities:
                    esper.delete_entity(entity, immediate=True)
            for processor in processors:
                esper.add_processor(processor, processor.priority)
        return twin


def living_entities() -> dict[int, tuple[Any, ...]]:
    """The components of each entity of the current world, in order of id."""
    entities = sorted(filter(esper.entity_exists, esper.get_entities()))
    return {entity: esper.components_for_entity(entity) for entity in entities}
