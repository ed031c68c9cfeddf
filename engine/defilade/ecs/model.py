"""What never changes in a battle. Every battle on a scenario shares one Model."""

import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from defilade.compiled import Int32, Record, Struct, Table
from defilade.ecs import specs
from defilade.ecs.components import (
    NEVER,
    NOBODY,
    NONE,
    UNSEEN,
    Alerts,
    Brain,
    Claim,
    Contact,
    Health,
    Movement,
    Order,
    Route,
    Script,
    Senses,
    Stats,
    Weapon,
)
from defilade.ecs.workspace import Workspace
from defilade.grid.moves import NOWHERE
from defilade.grid.sight import reach_of
from defilade.grid.terrain import Terrain

LONGEST_STEP = 10_000
_UNARMED = specs.Weapon(range=0, damage=0, accuracy=0)
_HEAT_FOR_DAMAGE = 1.5
_HEAT_BEYOND_RANGE = 2


class Kind(Record):
    """A unit type, as far as its enemies know it."""

    health: float
    speed: float
    weapon_reach: int
    heat_strength: float
    heat_decay: float
    heat_reach: int  # of the lines of fire that its heat follows


class Objective(Record):
    left: Int32
    top: Int32
    width: Int32
    height: Int32
    points: Int32
    open_to: int  # the teams that can score here


def heat_of(unit_type: specs.UnitType) -> tuple[float, float]:
    """Strength and radius. Strength is the root of damage a tick, as the curve grows sharper with strength."""
    if unit_type.heat is not None:
        return unit_type.heat.strength, unit_type.heat.radius
    weapon = unit_type.weapon or _UNARMED
    damage_a_tick = weapon.damage * weapon.accuracy / weapon.cooldown
    return min(_HEAT_FOR_DAMAGE * math.sqrt(damage_a_tick), 10), weapon.range + _HEAT_BEYOND_RANGE


def decay_for(strength: float, radius: float, neighbours: int) -> float:
    return strength / (neighbours * radius) or 1.0


def weapon_row(weapon: specs.Weapon | None, sight: float) -> tuple[Any, ...]:
    weapon = weapon or _UNARMED
    return Weapon.row(
        reach=reach_of(weapon.range),
        view_reach=reach_of(max(sight, weapon.range)),
        splash_reach=reach_of(weapon.splash),
        target=NOBODY,
        **{
            name: getattr(weapon, name)
            for name in ("range", "damage", "accuracy", "cooldown", "falloff", "suppression")
        },
    )


def _kind_row(unit_type: specs.UnitType, neighbours: int) -> tuple[Any, ...]:
    (strength, radius), reach = heat_of(unit_type), reach_of((unit_type.weapon or _UNARMED).range)
    return Kind.row(
        health=unit_type.health,
        speed=unit_type.speed,
        weapon_reach=reach,
        heat_strength=strength,
        heat_decay=decay_for(strength, radius, neighbours),
        heat_reach=reach,
    )


def _stats_row(unit_type: specs.UnitType) -> tuple[Any, ...]:
    weapon = unit_type.weapon or _UNARMED
    return Stats.row(speed=unit_type.speed, sight=unit_type.sight, accuracy=weapon.accuracy, damage=weapon.damage)


class Model(Struct):
    cover: float
    memory: int
    recovery: float
    bodies: int
    path_budget: int  # 0 to let it grow with the map and the team
    elimination: int
    max_ticks: int
    score_to_win: int
    objectives: Table[Objective]

    kinds: Table[Kind]
    # A new unit's components: a row for each kind,
    health: Table[Health]
    weapon: Table[Weapon]
    stats: Table[Stats]
    # or one row for all.
    senses: Table[Senses]
    movement: Table[Movement]
    order: Table[Order]
    alerts: Table[Alerts]
    brain: Table[Brain]
    script: Table[Script]
    claim: Table[Claim]
    route: Table[Route]
    contact: Table[Contact]

    def __init__(
        self,
        terrain: Terrain,
        rules: specs.Rules,
        types: Mapping[str, specs.UnitType],
        heat_weights: Mapping[str, float],
        layer_names: Sequence[str],
        *,
        sealed_corners: bool = True,
    ) -> None:
        """`heat_weights` are by team. The caller fills in the objectives and the endings."""
        self.terrain, self.rules, self._sealed_corners = terrain.copy(), rules, sealed_corners
        self.type_names, self.types = list(types), list(types.values())
        self.team_names, self.heat_weights = list(heat_weights), list(heat_weights.values())
        self.layer_names = list(layer_names)
        self.cover, self.memory, self.recovery = rules.cover, rules.memory, rules.recovery
        self.bodies, self.path_budget, self.elimination = rules.bodies, rules.path_budget or 0, rules.elimination
        self.objectives = Objective.table(0)
        self.kinds = Kind.table_of([_kind_row(each, rules.neighbours) for each in self.types])
        self.health = Health.table_of([Health.row(alive=True, points=each.health) for each in self.types])
        self.weapon = Weapon.table_of([weapon_row(each.weapon, each.sight) for each in self.types])
        self.stats = Stats.table_of([_stats_row(each) for each in self.types])
        self.senses, self.movement, self.alerts = Senses.table(1), Movement.table(1), Alerts.table(1)
        self.order = Order.table_of(
            [Order.row(goal=NOWHERE, aim=NOWHERE, quarry=NOBODY, plan=NONE, ticks=-1, ends_at=NEVER, think_at=NEVER)]
        )
        self.brain = Brain.table_of([Brain.row(root=NONE, node=NONE, look_at=NEVER, turn=NEVER)])
        self.script = Script.table_of([Script.row(check_at=NEVER)])
        self.claim = Claim.table_of([Claim.row(cell=NOWHERE, gathers_at=NOWHERE)])
        self.route = Route.table_of([Route.row(destination=NOWHERE)])
        self.contact = Contact.table_of([Contact.row(seen_at=UNSEEN)])
        self._threads = threading.local()

    def workspace(self) -> Workspace:
        """The calling thread's."""
        try:
            work: Workspace = self._threads.work
        except AttributeError:
            work = self._threads.work = Workspace(self.terrain, self.rules, self._sealed_corners)
        return work
