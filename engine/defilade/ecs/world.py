"""An esper world that belongs to one battle.

esper keeps its worlds in module globals, with no way to list, copy or watch one. So the battle owns the
containers, and lends them to esper while it is visited. This file is all that knows esper's insides.
"""

import itertools
import weakref
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from types import MethodType
from typing import Any, NoReturn, TypeVar, cast

import esper

from defilade.ecs.component_tables import Binding, tied, untie
from defilade.ecs.script_globals import LOCK, BattleGlobals
from defilade.ecs.state import State
from defilade.errors import DefiladeError

Answer = TypeVar("Answer")
Components = dict[type, Any]  # by class, or by the alias that it was added under
Handler = Callable[..., object]
_Ref = Callable[[], Handler | None]
_NUMBERS = itertools.count()
_IS_DIRTY = 8  # the place of that flag in esper's record of a world


class _InOrder(set[int]):
    """A set's order depends on its history, which a copy does not share."""

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(super().__iter__()))


class _Owners(dict[type, set[int]]):
    """esper changes this first and an entity's components after, so what those refuse must be undone here."""

    built_in: Collection[type] = ()
    place_of: Callable[[Components, type], Binding | None]  # in the state, for a class of numbers on a unit
    ids: "_Ids"

    def __setitem__(self, kind: type, entities: set[int]) -> None:
        super().__setitem__(kind, _InOrder(entities))

    def enter(self, entity: int, kinds: Iterable[type]) -> None:
        for kind in kinds:
            if kind not in self:
                self[kind] = set()
            self[kind].add(entity)

    def strike_off(self, entity: int, kinds: Iterable[type]) -> None:
        for kind in kinds:
            self[kind].discard(entity)
            if not self[kind]:
                del self[kind]

    def clear(self) -> NoReturn:
        vars(esper)["_entity_count"] = self.ids  # it has begun to count afresh
        raise DefiladeError("a battle's world cannot be cleared; delete the entities that you mean")


def _built_in(kind: type) -> DefiladeError:
    return DefiladeError(
        f"{kind.__name__} is built in, and cannot be added or taken off: change its fields, or delete the whole entity"
    )


class _Guarded(Components):
    """One entity's components. The engine's own come with the entity, and stay for as long as it does."""

    __slots__ = ("entity", "owners")
    entity: int
    owners: _Owners

    def __setitem__(self, kind: type, component: Any) -> None:
        if kind in self.owners.built_in:
            self.owners.strike_off(self.entity, {kind} - self.keys())
            raise _built_in(kind)
        self.put(kind, component)

    def put(self, kind: type, component: Any) -> None:
        """Unchecked. A component of numbers moves into the state."""
        if kind not in self.owners.built_in and (place := self.owners.place_of(self, kind)) is not None:
            earlier = self.get(kind)
            if earlier is not component:
                untie(earlier, clears_row=type(component) is not kind)
            if type(component) is kind:
                component = tied(component, place)
        super().__setitem__(kind, component)

    def pop(self, kind: type, *default: Any) -> Any:
        if kind in self.owners.built_in and kind in self:
            self.owners.enter(self.entity, [kind])
            raise _built_in(kind)
        untie(self.get(kind), clears_row=True)
        return super().pop(kind, *default)


class _NoSuchEntityError(DefiladeError, KeyError):
    """esper promises a KeyError."""

    __str__ = DefiladeError.__str__


class _Entities(dict[int, Components]):
    owners: _Owners
    on_delete: Callable[[int, Components], None]

    def open(self, entity: int) -> _Guarded:
        """An entity's components, which are none if it is new."""
        if entity not in self:
            guarded = _Guarded()
            guarded.entity, guarded.owners = entity, self.owners
            super().__setitem__(entity, guarded)
        return cast(_Guarded, self[entity])

    def release(self, entity: int) -> Components:
        """Take an entity out, if it is there. Its components keep their values."""
        components = self.pop(entity, {})
        for component in components.values():
            untie(component)
        return components

    def __setitem__(self, entity: int, components: Components) -> None:
        for kind in components:
            if kind in self.owners.built_in:
                self.owners.strike_off(entity, components)
                raise _built_in(kind)
        self.open(entity).update(components)

    def __missing__(self, entity: int) -> NoReturn:
        self.owners.strike_off(entity, list(self.owners))
        raise _NoSuchEntityError(f"entity {entity!r} is not in the battle")

    def __delitem__(self, entity: int) -> None:
        self.on_delete(entity, self.release(entity))


class _Doomed(set[int]):
    """Entities to delete at the start of the next tick. One that has gone meanwhile is passed over."""

    entities: _Entities
    on_add: Callable[[int], None]

    def add(self, entity: int) -> None:
        super().add(entity)
        self.on_add(entity)

    def __iter__(self) -> Iterator[int]:
        return (entity for entity in sorted(super().__iter__()) if entity in self.entities)


class _Handlers:
    """In place of esper's set of weak references, whose order a copy would not share.

    esper's references take themselves off whichever world is current when they die, so these are new ones.
    """

    def __init__(self) -> None:
        self._refs: list[_Ref] = []

    def add(self, ref: _Ref) -> None:
        if ref not in self and (function := ref()) is not None:
            self._refs = [*self, _weakly(function)]

    def remove(self, ref: _Ref) -> None:
        self._refs = [each for each in self if each != ref]

    def __iter__(self) -> Iterator[_Ref]:
        return (ref for ref in self._refs if ref() is not None)

    def __bool__(self) -> bool:
        return any(self)


def _weakly(function: Handler) -> _Ref:
    return weakref.WeakMethod(function) if isinstance(function, MethodType) else weakref.ref(function)


class _Registry(dict[str, _Handlers]):
    def __setitem__(self, name: str, empty: object) -> None:
        super().__setitem__(name, _Handlers())


class _Ids:
    """Entities are numbered by the state, so a battle has the same ids whether or not it has a world."""

    def __init__(self, state: State) -> None:
        self._next = state.watch("next_entity")

    def __next__(self) -> int:
        self._next[0] += 1
        return self._next[0] - 1


class World:
    """`on_delete` hears of each entity that esper deletes, and `on_doom` of each that it is to delete later.

    While it is current, scripts have the battle's own `globals`.
    """

    def __init__(
        self,
        state: State,
        globals: BattleGlobals,
        on_delete: Callable[[int, Components], None],
        on_doom: Callable[[int], None],
    ) -> None:
        self._name, self._globals = f"defilade-{next(_NUMBERS)}", globals
        self.entities, self.owners, self.doomed = _Entities(), _Owners(), _Doomed()
        self.entities.on_delete, self.doomed.on_add, self.doomed.entities = on_delete, on_doom, self.entities
        self.entities.owners, self.owners.ids = self.owners, _Ids(state)
        self.processors: list[esper.Processor] = []
        self._by_class: dict[type, esper.Processor] = {}
        self._caches: tuple[dict[Any, Any], dict[Any, Any]] = {}, {}
        self._registry = _Registry()
        self._kept: list[Handler] = []
        self._record: tuple[Any, ...] = (
            self.owners.ids, self.owners, self.entities, self.doomed, *self._caches, self.processors, self._by_class,
            False, {}, self._registry,
        )  # fmt: skip

    @property
    def is_current(self) -> bool:
        return esper.current_world == self._name

    def call(self, function: Callable[..., Answer], *args: Any) -> Answer:
        """Call a function with this as esper's current world."""
        with LOCK:  # taken and given back by the interpreter, so that Ctrl-C cannot come between
            before = esper.current_world, self._name not in esper._context_map, self._globals.running
            try:
                self._enter()
                return function(*args)
            finally:
                self._leave(*before)

    def visit(self) -> Generator[None, None, None]:
        """It is esper's current world from the generator's first step until that is closed or dropped."""
        with LOCK:
            before = esper.current_world, self._name not in esper._context_map, self._globals.running
            try:
                self._enter()
                yield
            finally:
                self._leave(*before)

    def _enter(self) -> None:
        esper._context_map.setdefault(self._name, self._record)
        esper.switch_world(self._name)
        self._globals.enter()

    def _leave(self, earlier: str, is_outermost: bool, running: BattleGlobals | None) -> None:
        self._globals.leave(running)
        esper.switch_world(earlier)
        if is_outermost and esper._context_map.pop(self._name, self._record)[_IS_DIRTY]:
            self._forget_queries()

    def protect(self, built_in: Collection[type], place_of: Callable[[Components, type], Binding | None]) -> None:
        """Components of these classes cannot be added or taken off through esper."""
        self.owners.built_in, self.owners.place_of = built_in, place_of

    def add(self, entity: int, components: Components) -> None:
        """Add an entity, or more components to one."""
        held = self.entities.open(entity)
        for kind, component in components.items():
            held.put(kind, component)
        self.owners.enter(entity, components)
        self._forget_queries()

    def show(self, entity: int, components: Components) -> None:
        """As `add`, for views of what the state already holds."""
        self.entities.open(entity).update(components)
        self.owners.enter(entity, components)
        self._forget_queries()

    def discard(self, entity: int) -> None:
        """Delete an entity, if it is there, and tell nobody."""
        self.owners.strike_off(entity, self.entities.release(entity))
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
        """The living handlers of each of esper's events, in the order that they were set and are called."""
        return {name: [ref() for ref in refs] for name, refs in sorted(self._registry.items()) if refs}

    def set_handlers(self, handlers: dict[str, list[Handler]], held: Collection[int]) -> None:
        """esper holds handlers weakly, so the world keeps these alive, but for those of objects whose id is `held`."""
        self._kept = [
            each for some in handlers.values() for each in some if id(getattr(each, "__self__", each)) not in held
        ]
        self._registry.clear()
        for name, functions in handlers.items():
            for function in functions:
                self._registry.setdefault(name, _Handlers()).add(_weakly(function))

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
