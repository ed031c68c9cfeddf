"""An esper world that belongs to one battle.

esper keeps its worlds in module globals, with no way to list, copy or watch one. So the battle owns the
containers, and lends them to esper while it is visited. This file is all that knows esper's insides.
"""

import itertools
import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from types import MethodType
from typing import Any, NoReturn, TypeVar

import esper

from defilade.ecs.state import State
from defilade.errors import DefiladeError

Answer = TypeVar("Answer")
Components = dict[type, Any]  # by class, or by the alias that it was added under
_LOCK = threading.RLock()  # only one world can be current in a process
_NUMBERS = itertools.count()
_IS_DIRTY = 8  # the place of that flag in esper's record of a world


class _InOrder(set[int]):
    """A set's order depends on its history, which a copy does not share."""

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(super().__iter__()))


class _Owners(dict[type, set[int]]):
    def __setitem__(self, kind: type, entities: set[int]) -> None:
        super().__setitem__(kind, _InOrder(entities))

    def clear(self) -> NoReturn:
        raise DefiladeError("a battle's world cannot be cleared; delete the entities that you mean")


class _Entities(dict[int, Components]):
    on_delete: Callable[[int, Components], None]

    def __delitem__(self, entity: int) -> None:
        self.on_delete(entity, self.pop(entity))


class _Doomed(set[int]):
    """Entities to delete at the start of the next tick. One that has gone meanwhile is passed over."""

    entities: _Entities
    on_add: Callable[[int], None]

    def add(self, entity: int) -> None:
        super().add(entity)
        self.on_add(entity)

    def __iter__(self) -> Iterator[int]:
        return (entity for entity in sorted(super().__iter__()) if entity in self.entities)


class _Guarded(Components):
    """The components of a unit or a threat. The engine's own stay for as long as the entity."""

    __slots__ = ("entity", "fixed", "owners")
    entity: int
    fixed: Iterable[type]
    owners: _Owners

    def __setitem__(self, kind: type, component: Any) -> None:
        self._refuse_fixed(kind)
        super().__setitem__(kind, component)

    def pop(self, kind: type, *default: Any) -> Any:  # type: ignore[override]
        self._refuse_fixed(kind)
        return super().pop(kind, *default)

    def _refuse_fixed(self, kind: type) -> None:
        if kind in self.fixed:
            self.owners[kind] = {*self.owners.get(kind, ()), self.entity}  # esper has struck it off already
            raise DefiladeError(f"{kind.__name__} is built in: change its fields, or delete the whole entity")


class _Ids:
    """Entities are numbered by the state, so a battle has the same ids whether or not it has a world."""

    def __init__(self, state: State) -> None:
        self._next = state.watch("next_entity")

    def __next__(self) -> int:
        self._next[0] += 1
        return self._next[0] - 1


class World:
    """`on_delete` hears of each entity that esper deletes, and `on_doom` of each that it is to delete later."""

    def __init__(
        self, state: State, on_delete: Callable[[int, Components], None], on_doom: Callable[[int], None]
    ) -> None:
        self._name = f"defilade-{next(_NUMBERS)}"
        self.entities, self.owners, self.doomed = _Entities(), _Owners(), _Doomed()
        self.entities.on_delete, self.doomed.on_add, self.doomed.entities = on_delete, on_doom, self.entities
        self.processors: list[esper.Processor] = []
        self._by_class: dict[type, esper.Processor] = {}
        self._caches: tuple[dict[Any, Any], dict[Any, Any]] = {}, {}
        self._registry: dict[str, set[Any]] = {}
        self._kept: list[Any] = []
        self._record = (
            _Ids(state), self.owners, self.entities, self.doomed, *self._caches, self.processors, self._by_class,
            False, {}, self._registry,
        )  # fmt: skip

    def call(self, function: Callable[..., Answer], *args: Any) -> Answer:
        """Call a function with this as esper's current world."""
        with _LOCK:  # taken and given back by the interpreter, so that Ctrl-C cannot come between
            earlier, is_outermost = esper.current_world, self._name not in esper._context_map
            try:
                self._enter()
                return function(*args)
            finally:
                self._leave(earlier, is_outermost)

    def visit(self) -> Generator[None, None, None]:
        """It is esper's current world from the generator's first step until that is closed or dropped."""
        with _LOCK:
            earlier, is_outermost = esper.current_world, self._name not in esper._context_map
            try:
                self._enter()
                yield
            finally:
                self._leave(earlier, is_outermost)

    def _enter(self) -> None:
        esper._context_map.setdefault(self._name, self._record)  # type: ignore[arg-type]
        esper.switch_world(self._name)

    def _leave(self, earlier: str, is_outermost: bool) -> None:
        esper.switch_world(earlier)
        if is_outermost and esper._context_map.pop(self._name, self._record)[_IS_DIRTY]:
            self._forget_queries()

    def add(self, entity: int, components: Components, fixed: Iterable[type] = ()) -> None:
        """Add an entity, or more components to one. Those of the classes in `fixed` cannot be taken off again."""
        if fixed:
            guarded = self.entities[entity] = _Guarded()
            guarded.entity, guarded.fixed, guarded.owners = entity, fixed, self.owners
        dict.update(self.entities.setdefault(entity, {}), components)
        for kind in components:
            if kind not in self.owners:
                self.owners[kind] = set()
            self.owners[kind].add(entity)
        self._forget_queries()

    def discard(self, entity: int) -> None:
        """Delete an entity, if it is there, and tell nobody."""
        for kind in self.entities.pop(entity, ()):
            self.owners[kind].discard(entity)
            if not self.owners[kind]:
                del self.owners[kind]
        self._forget_queries()

    def empty(self) -> None:
        """Drop every entity."""
        self.entities.clear()
        dict.clear(self.owners)
        self.doomed.clear()
        self._forget_queries()

    def set_processors(self, processors: Iterable[esper.Processor]) -> None:
        self.processors[:] = sorted(processors, key=lambda processor: -processor.priority)
        self._by_class.clear()
        self._by_class.update({type(processor): processor for processor in self.processors})

    def handlers(self) -> dict[str, list[Any]]:
        """The living handlers of each of esper's events."""
        alive = {name: [ref() for ref in refs if ref() is not None] for name, refs in sorted(self._registry.items())}
        return {name: each for name, each in alive.items() if each}

    def set_handlers(self, handlers: dict[str, list[Any]]) -> None:
        """esper holds handlers weakly, and nobody else has these copies, so the world keeps them alive."""
        self._kept = list(handlers.values())
        self._registry.clear()
        for name, functions in handlers.items():
            self._registry[name] = {
                weakref.WeakMethod(each) if isinstance(each, MethodType) else weakref.ref(each) for each in functions
            }

    def _forget_queries(self) -> None:
        self._caches[0].clear()
        self._caches[1].clear()


class Visit:
    """Inside `with`, esper's functions act on one battle's world. Other threads wait to visit theirs meanwhile."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._visits: list[Generator[None, None, None]] = []

    def __enter__(self) -> None:
        # A generator holds the lock, so it is given back even if Ctrl-C keeps `__exit__` from running.
        self._visits.append(self._world.visit())
        next(self._visits[-1])

    def __exit__(self, *exception: object) -> None:
        self._visits.pop().close()
