"""What a script can see and touch: its unit, its squad, its team, and the enemies that the team knows of.

A view knows its subject by name, so it shows the battle as it now is, after a restore too.
"""

import builtins
import functools
import math
import random
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from defilade.behaviours.roster import Group, Roster
from defilade.compiled import F64, direct, kernel
from defilade.ecs.components import NOBODY, NONE, TARGETINGS, TEAM_BITS, TEAM_MASK
from defilade.ecs.contacts import bystanders_of
from defilade.ecs.events import SOUNDS, BattleEvent, Sound
from defilade.ecs.parts import ArmsPart
from defilade.ecs.planning import ROLES, Role
from defilade.ecs.schedule import BETWEEN_TICKS
from defilade.ecs.specs import Targeting, UnitType
from defilade.errors import DefiladeError
from defilade.grid.angles import FULL_CIRCLE, HEADINGS
from defilade.grid.checks import Point, PointLike
from defilade.grid.moves import NOWHERE, STEPS
from defilade.grid.terrain import Terrain
from defilade.tactics.asking import account_of, ask, nearest_known
from defilade.tactics.assigning import assign_cells, require_assignable
from defilade.tactics.candidates import place_code
from defilade.tactics.measures.layers import layer as layer_term
from defilade.tactics.measures.weapons import ENDLESS, shots_left, ticks_to_fire, uses_of
from defilade.tactics.outcome import ExpectedOutcome, expected_outcome
from defilade.tactics.query import Explanation, Query
from defilade.tactics.scoring import FINALISTS
from defilade.usercode.asking import try_weapon

if TYPE_CHECKING:
    from typing import Self

Component = TypeVar("Component")


@kernel
def _about_weapon(state: ArmsPart, slot: int, name: int) -> tuple[float, float, float]:
    return shots_left(state, slot, name), uses_of(state, slot, name), ticks_to_fire(state, slot, name)


class WeaponState(NamedTuple):
    """One of a unit's weapons as it now is. Each is `math.inf` if there is no limit, or no end to the wait."""

    ammo: float  # shots before it must reload; 0 while it does
    uses: float  # shots left in the whole battle
    cooldown: float  # ticks until it can fire


class Noise(NamedTuple):
    """The last thing that a unit heard."""

    position: Point  # where it seemed to come from
    cause: Sound
    age: int  # ticks since


class Enemy(NamedTuple):
    """An enemy as the team last knew it. It is a snapshot: ask again after a `yield`.

    - `team`, `type_name` and `type` say what it is, and `key` is a number that no other unit of the battle has.
    - `position` is an (x, y), `facing` is a step such as (1, 0) for east, and `health` is in points.
    - `visible` is whether the team sees it now, and `age` is the ticks since it was last seen or heard.
    - `uncertainty` is the most cells by which `position` was then wrong, if it was only heard.
    """

    key: int
    team: str
    type_name: str
    type: UnitType
    position: Point
    facing: Point
    health: float
    visible: bool
    age: int
    uncertainty: int = 0

    @property
    def name(self) -> str:
        """Its team and number, such as "red-3"."""
        return f"{self.team}-{self.key >> TEAM_BITS}"

    def as_data(self) -> list[Any]:
        """Internal: what stands for it in hashes and replays."""
        return [self.name, *self[4:]]


def _enemy(roster: Roster, team: int, slot: int) -> Enemy:
    model, columns, tick = roster.model, roster.state.columns, roster.state.tick
    key, kind, contact = columns.identity.key[slot], columns.identity.kind[slot], columns.contacts
    index = slot * len(model.team_names) + team
    return Enemy(
        key,
        model.team_names[key & TEAM_MASK],
        model.type_names[kind],
        model.types[kind],
        roster.point_at(contact.cell[index]),
        STEPS[contact.facing[index]],
        contact.health[index],
        contact.seen_at[index] == tick,
        tick - contact.noticed_at[index],
        contact.error[index],
    )


class _Group:
    __slots__ = ("_roster", "name")
    _kind: str

    def __init__(self, roster: Roster, name: str) -> None:
        self._roster, self.name = roster, name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Group) and (self._roster, self.group) == (other._roster, other.group)

    def __hash__(self) -> int:
        return _hash_of(self.name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    def __reduce__(self) -> tuple[Callable[..., "Self"], tuple[Roster, str]]:
        return type(self), (self._roster, self.name)

    def as_data(self) -> str:
        """Internal: what stands for it in hashes and replays."""
        return self.name

    @property
    def _number(self) -> int:
        return (self._roster.team_number if self._kind == "team" else self._roster.squad_number)(self.name)

    @property
    def group(self) -> Group:
        """Internal: how commands refer to it."""
        return self._kind, self.name

    @property
    def board(self) -> dict[Any, Any]:
        """Its blackboard: a dict that all its units share. It is part of copies and of the state hash."""
        roster = self._roster
        if not (roster.state.in_tick or roster.is_orphan):
            roster.battle.watch_board(self.group)
        return roster.board(self.group)

    @property
    def size(self) -> int:
        """How many of its units are alive."""
        return int(np.count_nonzero(self._living()))

    @property
    def types(self) -> dict[str, UnitType]:
        """The types of its living units, by name."""
        model, kinds = self._roster.model, self._roster.state.in_use("identity")["kind"][self._living()]
        return {model.type_names[kind]: model.types[kind] for kind in np.bincount(kinds).nonzero()[0].tolist()}

    def _living(self) -> NDArray[np.bool_]:
        state = self._roster.state
        return np.asarray(
            (state.in_use("identity")[self._kind] == self._number) & (state.in_use("health")["alive"] != 0)
        )

    @property
    def units(self) -> list["Unit"]:
        """Its living units, in the order that they joined the battle."""
        return [Unit(self._roster, key) for key, _ in self._roster.living(self.group)]

    def assign_positions(
        self,
        query: Query,
        units: "Iterable[Unit] | None" = None,
        *,
        target: Enemy | None = None,
        goal: PointLike | None = None,
    ) -> "dict[Unit, Point | None]":
        """Share the cells of `query` among `units`, by default all of its own, so that their scores add up to most.

        No two get one cell, and one gets None only if there are too few. A cell that a friend is in or has claimed is
        open only to that friend. It claims nothing. `target` and `goal` are as for `Unit.best`.
        """
        group = self._own(units)
        require_assignable(self._roster.state, [unit.slot for unit in group])
        questions = [functools.partial(unit._question, query, target, goal) for unit in group]
        cells = assign_cells(self._roster.state, questions)
        return {
            unit: None if cell == NOWHERE else self._roster.point_at(cell)
            for unit, cell in zip(group, cells, strict=True)
        }

    def expected_outcome(
        self, units: "Iterable[Unit] | None" = None, enemies: Iterable[Enemy] | None = None
    ) -> ExpectedOutcome:
        """What to expect if `units`, by default all of its own, fight it out with `enemies`, by default all known.

        It counts health, each weapon's range and falloff, cover where each now stands, and the scenario's own rules.
        """
        roster, own = self._roster, [unit.slot for unit in self._own(units)]
        team = self._number if self._kind == "team" else int(roster.state.columns.squads.team[self._number])
        known = {each.key: each for each in Team(roster, roster.model.team_names[team]).enemies}
        keys = known if enemies is None else dict.fromkeys(getattr(each, "key", None) for each in enemies)
        if not keys.keys() <= known.keys():
            raise DefiladeError("enemies must be among those that the team now knows of, from `team.enemies`")
        return expected_outcome(roster.state.attached(), team, own, [roster.slots[key] for key in known if key in keys])

    def _own(self, units: "Iterable[Unit] | None") -> "list[Unit]":
        living = self.units
        chosen = living if units is None else list(dict.fromkeys(units))
        if strays := set(chosen).difference(living):
            raise DefiladeError(f"{strays.pop()!r} is not a living unit of {self.name}")
        return chosen


def _hash_of(name: str) -> int:
    """The same in every process, unlike a string's, so that a set of views has the same order."""
    return hash(tuple(map(ord, name)))


class Team(_Group):
    """A live view of one team and of what it knows, from `unit.team` or `sim.team(name)`.

    Its `name` is the scenario's. Two views of one team are equal.
    """

    __slots__ = ()
    _kind = "team"

    @property
    def terrain(self) -> Terrain:
        """The map as its side knows it: a live view of the scenario's, with the changes that it saw or made."""
        roster = self._roster
        if roster.is_orphan:
            return roster.model.terrain.with_codes(roster.state.known_tiles_of(self._number), roster.state.link_steps)
        return roster.battle.terrain_known_to(self._number)

    @property
    def squads(self) -> list["Squad"]:
        """Every squad that it has had, in order, even those with no unit left."""
        roster = self._roster
        numbers = np.flatnonzero(roster.state.in_use("squads")["team"] == self._number)
        return [Squad(roster, roster.registry.registered.squad_names[number]) for number in numbers]

    @property
    def enemies(self) -> list[Enemy]:
        """The enemies that the team sees or remembers."""
        roster, team = self._roster, self._number
        known = roster.state.in_use("contacts")["known"][team :: len(roster.model.team_names)]
        return [_enemy(roster, team, slot) for slot in known.nonzero()[0].tolist()]

    @property
    def allies(self) -> list["Team"]:
        """The other teams of its side. They share their sight with it."""
        roster = self._roster
        names = [roster.model.team_names[team] for team in roster.model.allies_of(self._number)]
        return [Team(roster, name) for name in names if name != self.name]

    @property
    def size(self) -> int:
        """How many of its units are alive."""
        return int(self._roster.state.columns.teams.alive[self._number])

    @property
    def rivals(self) -> list[str]:
        """The names of the teams that it fights."""
        model = self._roster.model
        foes = int(model.relations["foes"][self._number])
        return [name for number, name in enumerate(model.team_names) if foes >> number & 1]

    @property
    def is_neutral(self) -> bool:
        """Whether it is nobody's target. Its `enemies` are then all the fighters that it knows of."""
        return self._roster.model.sides[self._number] == NOBODY

    @property
    def bystanders(self) -> dict[str, Point]:
        """The neutral units of other teams that it sees: the position of each, by name."""
        roster = self._roster
        slots, columns = bystanders_of(roster.state, self._number), roster.state.columns
        return {
            roster.name_of(columns.identity.key[slot]): roster.point_at(columns.position.cell[slot]) for slot in slots
        }

    @property
    def events(self) -> list[BattleEvent]:
        """The events of the last whole tick that the team could know of. A source that it could not know is None."""
        return self._roster.events(team=self._number)

    def layer(self, name: str) -> F64:
        """The layer called `name`, as a read-only array [y, x] made from what the team knows, at most once a tick.

        The built-in ones are "threat", "air_threat", "danger", "terrain", "elevation", "dead_ground", "friendly",
        "front", "exposure", "cover", "lost" and "visible"; `defilade.layer` describes them. An unknown name raises
        DefiladeError.
        """
        return self._roster.layers.get(self._number, name)


class Squad(_Group):
    """A live view of one squad, from `unit.squad` or `sim.squad(name)`. It has a `name`; two views of one are equal."""

    __slots__ = ()
    _kind = "squad"

    def signal(self, name: str, data: Any = None) -> None:
        """Send the signal `name`, with any `data`, to the whole squad, the sender too.

        It arrives next tick: `Unit.heard(name)` is then true, and `Unit.message(name)` gives the data.
        """
        self._roster.battle.signal(self, name, data)


class Unit:
    """A live view of one unit: what a behaviour is given, and what `sim.unit(name)` returns.

    It shows only what the unit's team knows. Two views of one unit are equal. Once the unit is removed, `alive` is
    false and `name` still answers; anything else raises a DefiladeError.

    >>> import defilade as dl, defilade_scenarios
    >>> sim = dl.Simulation(dl.load_scenario(defilade_scenarios.find("flank")))
    >>> unit = sim.unit("blue-1")
    >>> unit.type_name, unit.health, unit.goal, unit.enemies
    ('rifleman', 100.0, (47, 20), [])
    """

    __slots__ = ("_roster", "key")

    def __init__(self, roster: Roster, key: int) -> None:
        self._roster, self.key = roster, key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unit) and self.key == other.key and self._roster is other._roster

    def __hash__(self) -> int:
        return self.key

    def __repr__(self) -> str:
        return f"<Unit {self.name}>"

    def __reduce__(self) -> tuple[Callable[..., "Unit"], tuple[Roster, int]]:
        return Unit, (self._roster, self.key)

    def as_data(self) -> str:
        """Internal: what stands for it in hashes and replays."""
        return self.name

    @property
    def slot(self) -> int:
        """Its row in the battle's tables and in a replay's frames. Another unit may have it after this one has gone."""
        return self._roster.slots[self.key]

    @property
    def name(self) -> str:
        """Its team and number, such as "blue-3". No other unit of the battle ever has this name."""
        return self._roster.name_of(self.key)

    @property
    def entity(self) -> int:
        """Its id in the esper world."""
        return int(self._roster.state.columns.identity.entity[self.slot])

    @property
    def team(self) -> Team:
        """The team that it fights for."""
        roster = self._roster
        return Team(roster, roster.model.team_names[self.key & TEAM_MASK])

    @property
    def squad(self) -> Squad:
        """The squad that it belongs to."""
        roster = self._roster
        return Squad(roster, roster.registry.registered.squad_names[roster.state.columns.identity.squad[self.slot]])

    @property
    def index(self) -> int:
        """Its number within its squad, from 0."""
        return int(self._roster.state.columns.identity.index[self.slot])

    @property
    def type(self) -> UnitType:
        """Its type, before any `modify`. This has the keys of a scenario's unit, such as `speed` and `weapon`."""
        roster = self._roster
        kind: int = roster.state.columns.identity.kind[roster.slots[self.key]]
        return roster.model.types[kind]

    @property
    def type_name(self) -> str:
        """The name of its type."""
        return self._roster.model.type_names[int(self._roster.state.columns.identity.kind[self.slot])]

    @property
    def home(self) -> Point:
        """The (x, y) where it began."""
        return self._roster.point_at(self._roster.state.columns.identity.home[self.slot])

    @property
    def goal(self) -> Point | None:
        """The (x, y) that the scenario gives its squad as a goal, or that `spawn` or `assign` gave it; or None."""
        goal = self._roster.state.columns.identity.goal[self.slot]
        return None if goal == NOWHERE else self._roster.point_at(goal)

    @property
    def tick(self) -> int:
        """The battle's tick."""
        return self._roster.state.tick

    @property
    def random(self) -> random.Random:
        """Its own random number generator, seeded from the battle's seed. Scripts should use no other."""
        self.slot  # noqa: B018  one that is gone must not get a new generator
        return self._roster.random_for(self.key)

    @property
    def position(self) -> Point:
        """Its (x, y), or where it died."""
        roster = self._roster
        cell = roster.state.columns.position.cell[roster.slots[self.key]]
        return cell % roster.width, cell // roster.width

    @property
    def facing(self) -> Point:
        """The nearest of the eight steps to where it faces, such as (1, 0) for east."""
        return STEPS[int(self._roster.state.columns.position.facing[self.slot])]

    @property
    def heading(self) -> int:
        """Where it faces, in degrees clockwise from east: 90 is south."""
        if self.type.fov == FULL_CIRCLE:
            return HEADINGS[STEPS.index(self.facing)]
        return int(self._roster.state.columns.vision.heading[self.slot])

    @property
    def targeting(self) -> Targeting | None:
        """The way of picking targets that its squad or its spawn gave it, or None if they left it open."""
        usual = self._roster.state.columns.weapon.usual_targeting[self.slot]
        return next((cast(Targeting, name) for name, number in TARGETINGS.items() if number == usual), None)

    @property
    def weapons(self) -> dict[str, WeaponState]:
        """The `ammo`, `uses` and `cooldown` of each of its weapons, spent ones too, by the weapon's name."""
        return {name: self._weapon(self._roster.model.vocabulary.weapon_number(name)) for name in self.type.arsenal}

    @property
    def effective_range(self) -> float:
        """How far its type's main weapon can hit, in cells: that weapon's `range`, or less under a `hit_rule`."""
        state, slot = self._roster.state, self.slot
        kind: int = state.columns.identity.kind[slot]
        if state.model.ask_chance:
            return try_weapon(state.attached(), kind, slot)[0]
        return float(state.model.kinds["range"][kind])

    @property
    def ammo(self) -> float:
        """The shots that its main weapon has before it must reload: `math.inf` if it never must."""
        return self._weapon(NONE).ammo

    @property
    def cooldown(self) -> float:
        """The ticks until its main weapon can fire, reloading included: 0 if it is ready."""
        return self._weapon(NONE).cooldown

    @property
    def noise(self) -> Noise | None:
        """The `position`, `cause` and `age` of the last noise that it heard, or None. Its type needs `hearing`."""
        roster, slot = self._roster, self.slot
        hearing = roster.state.columns.hearing
        if not (roster.state.has_hearing and hearing.heard_at[slot]):
            return None
        return Noise(
            roster.point_at(hearing.cell[slot]), SOUNDS[hearing.cause[slot]], self.tick - hearing.heard_at[slot]
        )

    @property
    def alive(self) -> bool:
        """False if it is dead or has been removed."""
        slot = self._roster.slots.find(self.key)
        return slot is not None and bool(self._roster.state.columns.health.alive[slot])

    @property
    def health(self) -> float:
        """Its health in points: the damage that it can still take. `type.health` is the most."""
        roster = self._roster
        points: float = roster.state.columns.health.points[roster.slots[self.key]]
        return points

    @property
    def suppression(self) -> float:
        """From 0 to 1. It costs that share of the unit's accuracy, and half that share of its speed."""
        return float(self._roster.state.columns.health.suppression[self.slot])

    @property
    def pinned(self) -> bool:
        """Whether its suppression has reached the rules' `pin_at`, so that it cannot step or fire."""
        return self.suppression >= self._roster.model.pinning_suppression

    @property
    def role(self) -> Role | None:
        """Its role in its squad's plan, as for the term `has_role`; or None."""
        role = self._roster.state.columns.post.role[self.slot]
        return ROLES[role - 1] if role and self.alive else None

    @property
    def sees_enemy(self) -> bool:
        """Whether it sees an enemy with its own eyes."""
        roster = self._roster
        return bool(roster.state.columns.senses.sees_enemy[roster.slots[self.key]])

    @property
    def enemies(self) -> list[Enemy]:
        """The enemies that its team sees or remembers, nearest first."""
        here = self.position
        return sorted(self.team.enemies, key=lambda enemy: math.dist(here, enemy.position))

    @property
    def nearest_enemy(self) -> Enemy | None:
        """The nearest known enemy, or None. One in view counts as half as far as one remembered."""
        state = self._roster.state
        slot = direct(nearest_known)(state, self.slot)
        return None if slot == NOBODY else _enemy(self._roster, self.key & TEAM_MASK, slot)

    def distance_to(self, other: "PointLike | Enemy | Unit") -> float:
        """The straight-line distance in cells to `other`: an (x, y), an Enemy or a Unit."""
        (x, y), (other_x, other_y) = self.position, getattr(other, "position", other)  # type: ignore[misc]
        return math.sqrt((x - other_x) * (x - other_x) + (y - other_y) * (y - other_y))

    def heard(self, signal: str) -> bool:
        """Whether the signal named `signal` has come since the unit last asked. Asking clears it."""
        registry = self._roster.registry
        if signal in registry.registered.signals:
            heard, bit = self._roster.state.columns.alerts.heard, 1 << registry.registered.signals.index(signal)
            came = bool(heard[self.slot] & bit)
            heard[self.slot] &= ~bit
            return came
        inbox = registry.inboxes.get(self.key, set())
        came = signal in inbox
        inbox.discard(signal)
        return came

    def message(self, signal: str) -> Any:
        """The data that last came with the signal named `signal`, or None."""
        return self._roster.messages.get(self.key, {}).get(signal)

    def layer(self, name: str, *, without_self: bool = False) -> F64:
        """The team's layer called `name`, as `Team.layer`. `without_self` leaves this unit out of "friendly"."""
        layer = self.team.layer(name)
        layer_term(name, without_self=without_self)  # refuses a layer that the unit has no share in
        if without_self and self.alive:
            return self._roster.layers.friendly_without(self.slot)
        return layer

    def best(self, query: Query, *, target: Enemy | None = None, goal: PointLike | None = None) -> Point | None:
        """The (x, y) that `query` would choose, or None. It claims nothing; the orders `take` and `hold` do.

        In the query, TARGET stands for `target`, one of `enemies`, and GOAL for `goal`. By default they are the nearest
        known enemy and the unit's goal.
        """
        roster, question = self._roster, self._question(query, target, goal)
        cell = direct(ask)(roster.state, *question, FINALISTS)
        return None if cell == NOWHERE else (cell % roster.width, cell // roster.width)

    def explain(self, query: Query, *, target: Enemy | None = None, goal: PointLike | None = None) -> Explanation:
        """What `best` would choose for `query`, `target` and `goal`, and why. Print it for a summary.

        It has each candidate's score, term by term, or the filter that rejected it.
        """
        return account_of(self._roster.state, query, *self._question(query, target, goal))

    def component(self, kind: builtins.type[Component]) -> Component | None:
        """Its component of the class `kind`, which is a plugin's or a built-in one such as `Health`; or None."""
        roster = self._roster
        components = roster.battle.world.entities.get(roster.state.columns.identity.entity[roster.slots[self.key]])
        return components.get(kind) if components else None

    def _weapon(self, name: int) -> WeaponState:
        values = _about_weapon(self._roster.state, self.slot, name)
        return WeaponState(*(math.inf if value == ENDLESS else int(value) for value in values))

    def _question(self, query: Query, target: Enemy | None, goal: PointLike | None) -> tuple[int, int, int, int]:
        """A slot, a plan, a target and a goal, with the state ready to be asked."""
        roster, state = self._roster, self._roster.state
        if target is not None and not isinstance(target, Enemy):
            raise DefiladeError(f"a target must be one of unit.enemies, not {target!r}")
        for name in getattr(query, "layers", ()):
            self.team.layer(name)  # first, because a user's layer may run queries of its own
        slot, in_tick = roster.slots[self.key], state.attached().phase != BETWEEN_TICKS
        plan = roster.registry.plan(query) if in_tick else roster.registry.trial_plan(query, self.key)
        if query.layers:
            roster.layers.lend(self.key & TEAM_MASK, state.columns.plans.layers[plan])
        enemy = None if target is None else roster.slots.find(target.key)
        cell = state.columns.identity.goal[slot] if goal is None else place_code(roster.model.vocabulary, goal, "goal")  # type: ignore[arg-type]
        return slot, plan, NOBODY if enemy is None else enemy, cell
