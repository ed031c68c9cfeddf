"""What a compiled term, rule or system is given. Names mean what they do in the views that scripts have."""

import math
from collections.abc import Iterator
from typing import Any, Self, TypeVar

from defilade.compiled import inline
from defilade.compiled.views import View
from defilade.ecs.arms import is_pinned
from defilade.ecs.calls import SHOOTER, TARGET
from defilade.ecs.chance import USERS, draw, key_for, mix
from defilade.ecs.components import LEAST_HEALTH, NOBODY, NONE, Contact
from defilade.ecs.events import BY_HAZARD, BY_PLUGIN, BY_SHOT, BY_SPLASH
from defilade.ecs.parts import KnowledgePart
from defilade.ecs.rules import IN_STATE, known_row, row_at
from defilade.ecs.state import State, cell_of, contact_of, danger_to, extent_of, heat_on, team_of, team_part
from defilade.grid.checks import Point
from defilade.grid.footprints import value_on
from defilade.grid.moves import STEPS, point_of
from defilade.systems.weapons import strike

Component = TypeVar("Component")


class StateView(View):
    _state: State
    _state_type = State._numba_type_

    def _height_at(self, x: int, y: int) -> float:
        heights = self._state.model.heights
        return float(heights[y * self._state.grid.width + x]) if len(heights) else 0.0


class Ticking(StateView):
    @property
    def tick(self) -> int:
        """The battle's tick."""
        return self._state.tick


class RowView(StateView):
    """Of components."""

    def _read(self, column: int) -> float:
        return float(row_at(self._state, self._index)[column])

    def _write(self, column: int, value: float) -> None:
        row_at(self._state, self._index)[column] = value


class Dice(StateView):
    def random(self) -> float:
        """A number from 0 up to 1, which follows from the battle's seed. For a hit that is only weighed it is 0.5."""
        state, call = self._state, self._state.work.call
        call.draws += 1
        return draw(key_for(state.seed, USERS, state.tick, self._index), call.draws) if call.knower == NOBODY else 0.5


class UnitTypeView(StateView):
    @property
    def health(self) -> float:
        """The most points that a unit of the type has."""
        return self._state.model.kinds[self._index].health

    @property
    def speed(self) -> float:
        """In cells a tick."""
        return self._state.model.kinds[self._index].speed

    @property
    def sight(self) -> float:
        """In cells."""
        return self._state.model.stats[self._index].sight


class TeamView(StateView):
    @property
    def size(self) -> int:
        """How many of its units are alive."""
        return int(self._state.teams[self._index].alive)


class HealthView(StateView):
    @property
    def points(self) -> float:
        """The damage that the unit can still take."""
        return self._state.health[self._index].points

    @property
    def full(self) -> float:
        """The most points that it can have."""
        return self._state.model.kinds[self._state.identity[self._index].kind].health

    @property
    def suppression(self) -> float:
        """From 0 to 1."""
        return self._state.health[self._index].suppression


class SettableHealth(HealthView):
    def _set_points(self, points: float) -> None:
        health = self._state.health[self._index]
        if math.isnan(points):
            raise ValueError("health cannot be NaN")
        if points > 0:
            health.points = min(max(points, LEAST_HEALTH), self.full)
        elif health.incoming < health.points:
            strike(self._state, self._index, health.points, BY_PLUGIN, NOBODY, 0)

    def _set_suppression(self, suppression: float) -> None:
        self._state.health[self._index].suppression = min(suppression, 1.0) if suppression > 0 else 0.0

    points = property(HealthView._members["points"].fget, _set_points)
    suppression = property(HealthView._members["suppression"].fget, _set_suppression)


class Somebody(Ticking):
    position: Point
    _row: RowView

    @property
    def elevation(self) -> float:
        """The height of the ground under it."""
        return self._height_at(self.position[0], self.position[1])

    def distance_to(self, other: Any) -> float:
        """The straight-line distance in cells to `other`: a unit, an enemy or a candidate."""
        (x, y), (other_x, other_y) = self.position, other.position
        return math.sqrt((x - other_x) * (x - other_x) + (y - other_y) * (y - other_y))

    def component(self, kind: type[Component]) -> Component | None:
        """Its component of the class `kind`, or None. An enemy that is out of view has those of its type."""
        return kind._to_read(self)  # type: ignore[attr-defined,no-any-return]


class InSlot(Somebody):
    @property
    def key(self) -> int:
        """A number that no other unit of the battle has."""
        return self._state.identity[self._index].key

    @property
    def type(self) -> UnitTypeView:
        """Its type's `health`, `speed` and `sight`."""
        return UnitTypeView(self, self._state.identity[self._index].kind)


class UnitView(InSlot):
    """A unit of one's own."""

    @property
    def position(self) -> Point:  # type: ignore[override]
        """Its (x, y)."""
        return point_of(cell_of(self._state, self._index), self._state.grid)

    @property
    def home(self) -> Point:
        """The (x, y) where it began."""
        return point_of(self._state.identity[self._index].home, self._state.grid)

    @property
    def facing(self) -> Point:
        """The nearest of the eight steps to where it faces, such as (1, 0) for east."""
        return STEPS[self._state.position[self._index].facing]

    @property
    def index(self) -> int:
        """Its number within its squad, from 0."""
        return int(self._state.identity[self._index].index)

    @property
    def health(self) -> float:
        """In points."""
        return self._state.health[self._index].points

    @property
    def suppression(self) -> float:
        """From 0 to 1."""
        return self._state.health[self._index].suppression

    @property
    def pinned(self) -> bool:
        """Whether it is too suppressed to step or fire."""
        return is_pinned(self._state, self._index)

    @property
    def sees_enemy(self) -> bool:
        """Whether it sees an enemy with its own eyes."""
        return self._state.senses[self._index].sees_enemy != 0

    @property
    def team(self) -> TeamView:
        """Its team, which has a `size`."""
        return TeamView(self, team_of(self._state, self._index))

    @property
    def enemies(self) -> "Enemies":
        """Those that its team sees or remembers, to loop over."""
        return Enemies(self, team_of(self._state, self._index))

    @property
    def _row(self) -> RowView:  # type: ignore[override]
        return RowView(self, self._index * self._state.component_width << 2 | IN_STATE)

    @property
    def _own_slot(self) -> int:
        return self._index


class ChangingUnit(UnitView):
    """The unit of a system, which may set the fields of its components."""

    @property
    def random(self) -> Dice:
        """Its `random()` gives numbers from the battle's seed."""
        return Dice(self, self._state.identity[self._index].serial)

    def component(self, kind: type[Component]) -> Component | None:
        """Its component of the class `kind`, or None. That may be `Health` too."""
        return kind._to_change(self)  # type: ignore[attr-defined,no-any-return]


@inline
def _contact(state: KnowledgePart, slot: int) -> Contact:
    return contact_of(state, state.work.call.asker, slot)


class EnemyView(InSlot):
    """An enemy as the team last knew it."""

    @property
    def position(self) -> Point:  # type: ignore[override]
        """The (x, y) where it was last seen or heard."""
        return point_of(_contact(self._state, self._index).cell, self._state.grid)

    @property
    def facing(self) -> Point:
        """The step that it was last seen to face."""
        return STEPS[_contact(self._state, self._index).facing]

    @property
    def health(self) -> float:
        """In points, as last seen."""
        return _contact(self._state, self._index).health

    @property
    def visible(self) -> bool:
        """Whether the team sees it now."""
        return bool(_contact(self._state, self._index).seen_at == self._state.tick)

    @property
    def age(self) -> int:
        """The ticks since it was last seen or heard."""
        return int(self._state.tick - _contact(self._state, self._index).noticed_at)

    @property
    def _row(self) -> RowView:  # type: ignore[override]
        return RowView(self, known_row(self._state, self._state.work.call.asker, self._index))


class Enemies(StateView):
    def _after(self, at: int) -> int:
        for slot in range(at + 1, self._state.slot_count):
            if contact_of(self._state, self._index, slot).known:
                return slot
        return NOBODY

    def _item(self, at: int) -> EnemyView:
        return EnemyView(self, at)

    def __iter__(self) -> Iterator[EnemyView]:
        at = self._after(NOBODY)
        while at != NOBODY:
            yield self._item(at)
            at = self._after(at)


class Candidate(Ticking):
    """What a `@term` is given: one cell that a query is considering for a unit. It shows only what the team knows."""

    @property
    def x(self) -> int:
        """The cell's column."""
        return int(self._state.context.candidates[self._index].x)

    @property
    def y(self) -> int:
        """The cell's row."""
        return int(self._state.context.candidates[self._index].y)

    @property
    def position(self) -> Point:
        """The cell's (x, y)."""
        return self.x, self.y

    @property
    def elevation(self) -> float:
        """The height of its ground."""
        return self._height_at(self.x, self.y)

    @property
    def threat(self) -> float:
        """Its heat, as in the layer "threat"."""
        state, context = self._state, self._state.context
        cell = context.candidates[self._index].cell
        if not (state.model.widest | state.has_air_heat):  # the general case takes a quarter longer
            return float(team_part(state, state.heat, state.work.call.asker)[cell])
        return value_on(state.grid, heat_on(state, context.slot), cell, extent_of(state, context.slot))

    @property
    def danger(self) -> float:
        """The damage a tick that known hazards and blasts do there."""
        context = self._state.context
        return float(danger_to(self._state, context.slot)[context.candidates[self._index].cell])

    @property
    def unit(self) -> UnitView:
        """The unit that is choosing."""
        return UnitView(self, self._state.context.slot)

    @property
    def target(self) -> EnemyView | None:
        """TARGET, or None if no enemy is known. A term that then uses it is 0."""
        target = self._state.context.target
        return None if target == NOBODY else EnemyView(self, target)

    def _argument(self, place: int) -> float:
        return float(self._state.work.call.arguments[place])


class PartyView(Somebody):
    """The shooter or the target of a shot. If the shot is only being weighed, it is where it would then be."""

    @property
    def position(self) -> Point:  # type: ignore[override]
        """Its (x, y)."""
        party = self._state.work.call.parties[self._index]
        return party.x, party.y

    @property
    def facing(self) -> Point:
        """The nearest of the eight steps to where it faces, such as (1, 0) for east."""
        return STEPS[self._state.work.call.parties[self._index].facing]

    @property
    def health(self) -> float:
        """In points, before the damage of this tick lands."""
        return self._state.work.call.parties[self._index].health

    @property
    def suppression(self) -> float:
        """From 0 to 1."""
        return self._state.work.call.parties[self._index].suppression

    @property
    def type(self) -> UnitTypeView:
        """Its type's `health`, `speed` and `sight`."""
        return UnitTypeView(self, self._state.work.call.parties[self._index].kind)

    @property
    def _row(self) -> RowView:  # type: ignore[override]
        return RowView(self, self._state.work.call.parties[self._index].components)

    @property
    def _if_there(self) -> Self | None:
        return None if self._state.work.call.parties[self._index].kind == NONE else self


class ChangingParty(PartyView):
    def component(self, kind: type[Component]) -> Component | None:
        """Its component of the class `kind`, or None. Its fields can be set."""
        return kind._to_change(self)  # type: ignore[attr-defined,no-any-return]


class WeaponView(StateView):
    @property
    def range(self) -> float:
        """In cells."""
        return self._state.work.call.weapon_range

    @property
    def damage(self) -> float:
        """Of one hit, before any rule."""
        return self._state.work.call.weapon_damage

    @property
    def accuracy(self) -> float:
        """The chance to hit in the open."""
        return self._state.work.call.weapon_accuracy


class Attack(Ticking):
    @property
    def distance(self) -> float:
        """In cells, from where it comes to where it lands."""
        return self._state.work.call.distance

    @property
    def weapon(self) -> WeaponView | None:
        """Its `range`, `damage` and `accuracy`; None for a hazard, or for a grenade that goes off."""
        return WeaponView(self, 0) if self._state.work.call.weapon_range else None


class Shot(Attack):
    """What a `@hit_rule` is given: a shot that is being fired, or that the AI is weighing."""

    @property
    def chance(self) -> float:
        """To hit: the built-in figure, or what the last rule made of it."""
        return self._state.work.call.value

    @property
    def shooter(self) -> PartyView | None:
        """None for a turret. It has `position`, `facing`, `elevation`, `health`, `type` and `component`."""
        return PartyView(self, SHOOTER)._if_there

    @property
    def target(self) -> PartyView | None:
        """As `shooter`; None if the shot is at an empty cell."""
        return PartyView(self, TARGET)._if_there


class Hit(Attack):
    """What a `@damage_rule` is given: a blow that is about to land, or that the AI is weighing."""

    @property
    def amount(self) -> float:
        """Of damage: the built-in figure, or what the last rule made of it."""
        return self._state.work.call.value

    @property
    def shooter(self) -> ChangingParty | None:
        """None for a turret or a hazard. It has `position`, `facing`, `elevation`, `health`, `type` and `component`."""
        return ChangingParty(self, SHOOTER)._if_there

    @property
    def target(self) -> ChangingParty:
        """As `shooter`, but never None."""
        return ChangingParty(self, TARGET)

    @property
    def is_shot(self) -> bool:
        """Whether it is direct fire."""
        return self._state.work.call.cause == BY_SHOT

    @property
    def is_splash(self) -> bool:
        """Whether it is from a splash, a grenade or indirect fire."""
        return self._state.work.call.cause == BY_SPLASH

    @property
    def is_hazard(self) -> bool:
        """Whether it is from one of the scenario's hazards or blasts."""
        return self._state.work.call.cause == BY_HAZARD

    @property
    def random(self) -> Dice:
        """Its `random()` gives numbers from the battle's seed, and 0.5 if the hit is only being weighed."""
        shooter, target = self._state.work.call.parties[SHOOTER], self._state.work.call.parties[TARGET]
        return Dice(self, mix(mix(mix(shooter.x, shooter.y), target.x), target.y))
