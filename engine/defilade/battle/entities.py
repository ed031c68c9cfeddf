"""The engine's components as esper sees them: live views of the state's tables.

Setting a field checks the value and keeps all that follows from it true. Between ticks it is a recorded command.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from defilade.behaviours.roster import Roster
from defilade.behaviours.views import Unit
from defilade.control import commands
from defilade.control.controls import Controls, controls_of
from defilade.ecs.component_tables import Binding, view_of
from defilade.ecs.components import ABSENT, NOBODY, PRESENT
from defilade.ecs.world import Components, World
from defilade.errors import DefiladeError
from defilade.grid.checks import Point, PointLike, as_number
from defilade.grid.moves import STEPS


class _OfUnit:
    __slots__ = ("unit",)

    def __init__(self, unit: Unit) -> None:
        if not isinstance(unit, Unit):
            raise DefiladeError(f"{type(self).__name__} is built in; a unit gets it when it is spawned")
        self.unit = unit

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.unit.name}>"

    def as_data(self) -> str:
        """Internal: what stands for it in hashes and replays."""
        return repr(self)

    @property
    def _battle(self) -> Controls:
        return controls_of(self.unit._roster)

    def _read(self, table: str, field: str) -> Any:
        return getattr(getattr(self.unit._roster.state.columns, table), field)[self.unit.slot]

    def _set(self, **fields: Any) -> None:
        self._battle.command(commands.SetCondition(self.unit.tick, self.unit.name, **fields))


def _stat(table: str, field: str, stat: str, doc: str) -> Any:
    def write(self: _OfUnit, value: float) -> None:
        self._battle.modify(self.unit, **{stat: as_number(value, stat)})  # type: ignore[arg-type]

    return property(lambda self: self._read(table, field), write, doc=doc)


class Position(_OfUnit):
    """The built-in component for where its `unit` is. Get it from esper, or with `unit.component(Position)`."""

    __slots__ = ()

    @property
    def at(self) -> Point:
        """Its (x, y). Setting it puts the unit on the nearest free cell, as `Battle.move` does."""
        return self.unit.position

    @at.setter
    def at(self, point: PointLike) -> None:
        self._battle.move(self.unit, point)

    @property
    def facing(self) -> Point:
        """One of the eight steps, such as (1, 0) for east."""
        return self.unit.facing

    @facing.setter
    def facing(self, step: Point) -> None:
        if not isinstance(step, tuple | list) or tuple(step) not in STEPS:
            raise DefiladeError(f"facing must be one of the eight steps, such as (1, 0), not {step!r}")
        self._set(facing=STEPS[STEPS.index(tuple(step))])


class Health(_OfUnit):
    """The built-in component for its `unit`'s health. Get it from esper, or with `unit.component(Health)`."""

    __slots__ = ()

    @property
    def alive(self) -> bool:
        """Whether the unit is alive. The dead keep their entities until they are removed."""
        return self.unit.alive

    @property
    def full(self) -> float:
        """The most points that it can have: its type's health."""
        return self.unit.type.health

    @property
    def points(self) -> float:
        """The damage that it can still take. It can be set, up to `full`; at 0 it dies in the next outcome phase."""
        return self.unit.health

    @points.setter
    def points(self, points: float) -> None:
        if as_number(points, "health", -np.inf) > 0:
            self._set(health=as_number(points, "health"))
        else:
            self._battle.hurt(self.unit, self.points)

    @property
    def suppression(self) -> float:
        """How pinned down it is, from 0 to 1. It can be set."""
        return self.unit.suppression

    @suppression.setter
    def suppression(self, suppression: float) -> None:
        self._set(suppression=as_number(suppression, "suppression"))


class Movement(_OfUnit):
    """The built-in component for its `unit`'s speed. Setting that changes it for good, as `Battle.modify` does."""

    __slots__ = ()
    speed: float = _stat("movement", "speed", "speed", "Its speed in cells a tick. It can be set.")


class Senses(_OfUnit):
    """The built-in component for its `unit`'s sight. Setting that changes it for good, as `Battle.modify` does."""

    __slots__ = ()
    sight: float = _stat("senses", "radius", "sight", "How far it sees, in cells. It can be set.")


class Weapon(_OfUnit):
    """The built-in component for its `unit`'s main weapon. Only an armed unit has one.

    Setting `accuracy` or `damage` changes it for good, as `Battle.modify` does.
    """

    __slots__ = ()
    accuracy: float = _stat("weapon", "accuracy", "accuracy", "The chance to hit in the open, from 0 to 1.")
    damage: float = _stat("weapon", "damage", "damage", "Health lost to one hit.")

    @property
    def range(self) -> float:
        """How far it shoots, in cells."""
        return float(self._read("weapon", "range"))

    @property
    def ready_at(self) -> int:
        """The first tick in which it can fire."""
        return int(self._read("weapon", "ready_at"))

    @property
    def target(self) -> Unit | None:
        """The unit that it shot at when it was last ready, or None."""
        roster, slot = self.unit._roster, self._read("weapon", "target")
        identity = roster.state.columns.identity
        return None if slot == NOBODY or identity.status[slot] != PRESENT else Unit(roster, identity.key[slot])


class Hazard:
    """The built-in component of a hazard, a blast or a turret. It is read-only; delete its `entity` to end it."""

    __slots__ = ("_roster", "_slot", "entity")

    def __init__(self, roster: Roster, slot: int, entity: int) -> None:
        self._roster, self._slot, self.entity = roster, slot, entity

    def __repr__(self) -> str:
        return f"<Hazard threat-{self.entity}>"

    def __reduce__(self) -> tuple[Callable[..., "Hazard"], tuple[Roster, int, int]]:
        return Hazard, (self._roster, self._slot, self.entity)

    def as_data(self) -> str:
        """Internal: what stands for it in hashes and replays."""
        return f"threat-{self.entity}"

    @property
    def at(self) -> Point:
        """Its (x, y)."""
        return self._roster.point_at(self._read("cell"))

    @property
    def damage(self) -> float:
        """The damage that it does at its centre: each tick, or once for a blast."""
        return float(self._read("damage"))

    @property
    def is_present(self) -> bool:
        """False before it appears and after it ends."""
        return bool(self._read("stage") != ABSENT)

    def _read(self, field: str) -> Any:
        state = self._roster.state
        if self._slot >= state.threat_count or state.columns.threats.entity[self._slot] != self.entity:
            raise DefiladeError(f"threat-{self.entity} is no longer in the battle")
        return getattr(state.columns.threats, field)[self._slot]


BUILT_IN = frozenset((Unit, Position, Health, Movement, Senses, Weapon, Hazard))


def add_unit_entity(world: World, unit: Unit) -> None:
    kinds = (Position, Health, Movement, Senses, Weapon)[: 5 if unit.type.main_weapon else 4]
    views: Components = {Unit: unit, **{kind: kind(unit) for kind in kinds}}
    roster = unit._roster
    for kind in roster.model.vocabulary.layout.columns:
        place = _place_of(views, kind)
        if place is not None and roster.state.columns.components[place.start]:
            views[kind] = view_of(kind, place)
    world.show(unit.entity, views)


def _place_of(components: Components, kind: type) -> Binding | None:
    unit = components.get(Unit)
    if unit is None or kind not in (layout := unit._roster.model.vocabulary.layout).columns:
        return None
    return Binding(unit._roster.state, unit._roster.slots, unit.key, layout.columns[kind], layout.width)


def add_threat_entity(world: World, roster: Roster, slot: int, entity: int) -> None:
    world.show(entity, {Hazard: Hazard(roster, slot, entity)})


def fill_world(world: World, roster: Roster) -> None:
    """Give it an entity for each unit and threat, and no other."""
    world.empty()
    world.protect(BUILT_IN, _place_of)
    for key, _ in roster.members():
        add_unit_entity(world, Unit(roster, key))
    for slot, entity in enumerate(roster.state.in_use("threats")["entity"].tolist()):
        if entity:
            add_threat_entity(world, roster, slot, entity)


def own_components(world: World) -> dict[int, dict[type, Any]]:
    """Plugins' components, by entity and class. An entity that is only theirs is listed even if it has none."""
    entities = {entity for kind, owners in world.owners.items() if kind not in BUILT_IN for entity in owners}
    entities.update(entity for entity, components in world.entities.items() if not components)
    return {
        entity: {kind: each for kind, each in world.entities[entity].items() if kind not in BUILT_IN}
        for entity in sorted(entities)
    }
