"""What never changes in a battle. Every battle on a scenario shares one Model."""

import itertools
import math
import statistics
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from defilade.compiled import F64, I32, I64, Int8, Int32, Record, Struct, Table, inline
from defilade.ecs import specs
from defilade.ecs.calls import SystemRow
from defilade.ecs.components import (
    ABSENT,
    IN_AIR,
    NEVER,
    NOBODY,
    NONE,
    PRESENT,
    UNLIMITED,
    UNSEEN,
    Alerts,
    Brain,
    Claim,
    Contact,
    HealthRow,
    MovementRow,
    OrderRow,
    Post,
    Pursuit,
    Route,
    Script,
    SensesRow,
    Stats,
    ThreatRow,
    WeaponRow,
)
from defilade.ecs.deployments import Berth, Deployment
from defilade.ecs.doctrine import DOCTRINE, Doctrine
from defilade.ecs.edit_queue import EditRow
from defilade.ecs.navgrid import Footing, distinct_mobilities
from defilade.ecs.orders import WAIT, WAIT_TRAITS, OrderEntry
from defilade.ecs.sides import Relations, relations_of
from defilade.ecs.vocabulary import Vocabulary
from defilade.ecs.weapon_effects import Payload, WeaponEffect
from defilade.ecs.workspace import Needs, Workspace
from defilade.grid.angles import FULL_CIRCLE
from defilade.grid.mobility import ON_FOOT
from defilade.grid.moves import NOWHERE
from defilade.grid.sight import reach_of
from defilade.grid.terrain import Terrain

LONGEST_STEP = 10_000
_UNARMED = specs.Weapon(range=0, damage=0, accuracy=0)
_HEAT_FOR_DAMAGE = 1.5
_HEAT_BEYOND_RANGE = 2


class Kind(Record):
    """A unit type, as far as its enemies at one altitude know it."""

    health: float
    speed: float
    sight: float
    detection: float
    detection_falloff: float
    hearing: float
    noise: Int32
    fov: Int32
    turn: Int32
    nav: Int32
    extent: Int8
    altitude: Int8
    has_splash: Int8  # some weapon of its hurts more than one
    range: float  # of its main weapon, as far as users' rules let it hit
    firepower: float  # damage a tick, if every shot were at point-blank range in the open
    heat_strength: float
    heat_decay: float
    heat_reach: int  # of the lines of fire that its heat follows; negative for indirect fire


class ObjectiveRow(Record):
    left: Int32
    top: Int32
    width: Int32
    height: Int32
    points: Int32
    open_to: int  # the teams that can score here


def heat_of(
    unit_type: specs.UnitType, weapon: specs.Weapon | None, range_: float = math.inf, share: float = 1
) -> tuple[float, float]:
    """Strength and radius. Strength is the root of damage a tick, as the curve grows sharper with strength.

    Users' rules may leave the `weapon` that it would use only some of its range, and a `share` of its damage.
    """
    if unit_type.heat is not None and (weapon is not None or unit_type.main_weapon is None):
        return unit_type.heat.strength, unit_type.heat.radius
    weapon = weapon or _UNARMED
    return min(_HEAT_FOR_DAMAGE * math.sqrt(weapon.firepower * share), 10), min(
        weapon.range, range_
    ) + _HEAT_BEYOND_RANGE


def firepower_for(strength: float) -> float:
    """The damage a tick of a weapon whose heat has this strength."""
    return (strength / _HEAT_FOR_DAMAGE) ** 2


def decay_for(strength: float, radius: float, neighbours: int) -> float:
    return strength / (neighbours * radius) or 1.0


def weapon_row(weapon: specs.Weapon | None, sight: float, name: int = NONE, automatic: bool = True) -> tuple[Any, ...]:
    weapon = weapon or _UNARMED
    effect = weapon.effect
    copied = ("range", "accuracy", "cooldown", "falloff", "suppression", "reload", "indirect", "noise")
    return WeaponRow.row(
        **{field: getattr(weapon, field) for field in copied},
        **{field: getattr(effect, field) for field in ("is_thrown", "is_harmless", "is_for_friends") if effect},
        aim=weapon.aim,
        moving_accuracy=weapon.moving_accuracy,
        ammo=weapon.ammo or 0,
        has_effect=effect is not None,
        name=name,
        automatic=automatic,
        cannot_hit=specs.HITS.index(weapon.hits),
        damage=0 if weapon.is_harmless else weapon.damage,
        least_reach=math.ceil(weapon.min_range**2 - 1e-9),
        reach=reach_of(weapon.range),
        view_reach=reach_of(max(sight, weapon.range)),
        splash_reach=reach_of(weapon.splash_radius),
        target=NOBODY,
        fired_at=-1,
        loaded=weapon.ammo or 0,
        uses=weapon.uses or UNLIMITED,
    )


def _weapon_rows(unit_type: specs.UnitType, names: Sequence[str]) -> list[tuple[Any, ...]]:
    """Its main weapon, which is a blank if it is unarmed, and then its others."""
    rows = [
        weapon_row(weapon, unit_type.sight, names.index(name), unit_type.fires_unasked(name))
        for name, weapon in unit_type.arsenal.items()
    ]
    return rows if unit_type.main_weapon else [weapon_row(None, unit_type.sight), *rows]


def _payload_row(weapon: specs.Weapon, effect: WeaponEffect) -> tuple[Any, ...]:
    return Payload.row(
        is_thrown=effect.is_thrown,
        value=getattr(weapon, effect.key),
        radius=weapon.splash_radius,
        reach=reach_of(weapon.splash_radius),
        damage=weapon.damage,
        suppression=weapon.suppression,
    )


def _kind_row(
    unit_type: specs.UnitType, at_fliers: bool, neighbours: int, nav: int, range_: float = math.inf, share: float = 1
) -> tuple[Any, ...]:
    able = unit_type.weapon_against(at_fliers)
    (strength, radius), weapon = heat_of(unit_type, able, range_, share), able or unit_type.main_weapon or _UNARMED
    range_ = min(weapon.range, range_)
    return Kind.row(
        **{
            field: getattr(unit_type, field)
            for field in (
                "health",
                "speed",
                "sight",
                "detection",
                "detection_falloff",
                "hearing",
                "noise",
                "fov",
                "turn",
            )
        },
        nav=nav,
        extent=unit_type.size - 1,
        altitude=unit_type.flies,
        has_splash=any(each.splash_radius and not each.is_harmless for each in unit_type.arsenal.values()),
        range=range_,
        firepower=weapon.firepower if able else 0,
        heat_strength=strength,
        heat_decay=decay_for(strength, radius, neighbours),
        heat_reach=reach_of(range_) * (-1 if weapon.indirect else 1),
    )


def _stats_row(unit_type: specs.UnitType) -> tuple[Any, ...]:
    weapon = unit_type.main_weapon or _UNARMED
    return Stats.row(speed=unit_type.speed, sight=unit_type.sight, accuracy=weapon.accuracy, damage=weapon.damage)


def weapon_names_of(types: Iterable[specs.UnitType]) -> list[str]:
    return list(dict.fromkeys([specs.MAIN, *(name for each in types for name in each.weapons)]))


class Model(Struct):
    memory: int
    recovery: float
    pinning_suppression: float
    suppression_in_cover: float
    corner_cover: float
    has_moving_penalty: int  # some weapon has
    bodies: int
    path_budget: int  # 0 to let it grow with the map and the team
    decision_budget: int  # likewise
    elimination: int
    max_ticks: int
    score_to_win: int
    objectives: Table[ObjectiveRow]
    relations: Table[Relations]
    doctrines: Table[Doctrine]  # by team, so that a tuner can set one against another
    side_count: int  # neutrals apart
    has_allies: int
    has_detection: int  # a team may not know of an enemy that its side has in view
    has_reports: int  # and that is so as allies' word may be late, or lost
    report_delay: int
    report_every: int
    report_loss: float
    blast_noise: int
    best_hearing: float
    longest_range: float  # of main weapons
    longest_view: float  # a whole number of cells that no unit type sees or shoots beyond
    furthest_heat: int  # cells from a unit
    fastest: float
    cheapest: float  # no step of any unit costs less
    cover: F64  # by code
    toughness: F64  # by code; inf for what cannot be destroyed
    destroyed_to: I64  # by code
    opens_to: I64
    heights: F64  # empty on level ground
    has_doors: int  # some unit type opens them
    decisions: int  # the address of that phase's kernel, which the loop sets
    order_kinds: Table[OrderEntry]  # set with it
    replace_behaviour: int  # and so is this address
    # The addresses of kernels that only some battles need, or 0.
    edit_terrain: int
    follow_codes: int
    follow_map: int
    reinforce: int

    # Users' compiled code. The first three are 0 if there is no such rule.
    ask_chance: int
    ask_damage: int
    ask_reach: int
    damage_goes_by_place: int
    hit_rules: I64
    damage_rules: I64
    own_systems: Table[SystemRow]  # in the order that they run

    # The scenario's schedule
    changes: Table[EditRow]  # in order of tick
    change_ticks: I32  # of each of those
    starters: Table[Deployment]  # in the order that their cells are drawn
    arrivals: Table[Deployment]  # in order of tick
    berths: Table[Berth]
    sure_starts: I32  # by slot, for a seed whose draw leaves a squad short

    kinds: Table[Kind]  # as those on the ground know them
    air_kinds: Table[Kind]  # and as fliers do
    weapon_against: Table[WeaponRow]  # for each kind, for each altitude
    widest: int  # the greatest extent
    weapon_name_count: int
    payloads: Table[Payload]  # for each kind, for each name of a weapon
    # A new unit's components: a row for each kind,
    health: Table[HealthRow]
    weapon: Table[WeaponRow]
    spares: Table[WeaponRow]  # `spare_count` to a kind
    stats: Table[Stats]
    components: F64
    # or one row for all.
    senses: Table[SensesRow]
    movement: Table[MovementRow]
    order: Table[OrderRow]
    pursuit: Table[Pursuit]
    post: Table[Post]
    alerts: Table[Alerts]
    brain: Table[Brain]
    script: Table[Script]
    claim: Table[Claim]
    route: Table[Route]
    contact: Table[Contact]
    # A new threat's.
    threat: Table[ThreatRow]
    turret: Table[WeaponRow]

    def __init__(
        self,
        terrain: Terrain,
        rules: specs.Rules,
        types: Mapping[str, specs.UnitType],
        heat_weights: Mapping[str, float],
        sides: Sequence[int],
        layer_names: Sequence[str],
        components: tuple[type, ...] = (),
        measures: tuple[Any, ...] = (),
    ) -> None:
        """`heat_weights` and `sides` are by team. The caller fills in the objectives, the endings and the schedule."""
        self.terrain, self.rules = terrain.copy(), rules
        self.type_names, self.types = list(types), list(types.values())
        self.team_names, self.heat_weights = list(heat_weights), list(heat_weights.values())
        self.layer_names = list(layer_names)
        self.memory, self.recovery, self.blast_noise = rules.memory, rules.recovery, rules.blast_noise
        self.pinning_suppression, self.corner_cover = rules.pinning_suppression, rules.corner_cover
        self.suppression_in_cover = rules.suppression_in_cover
        self.bodies, self.path_budget, self.elimination = rules.bodies, rules.path_budget or 0, rules.elimination
        self.decision_budget = rules.decision_budget or 0
        self.objectives, self.arrivals = ObjectiveRow.table(0), Deployment.table(0)
        self.changes_terrain = self.has_threats = self.is_linked = False
        self.sides, self.relations, self.side_count = list(sides), relations_of(sides), len(set(sides) - {NOBODY})
        self.side_numbers: list[int] = self.relations["side"].tolist()  # a neutral's is its own number
        self.has_allies = any(side not in (team, NOBODY) for team, side in enumerate(sides))
        self.report_delay, self.report_every, self.report_loss = (
            rules.report_delay,
            rules.report_every,
            rules.report_loss,
        )
        self.has_reports = self.has_allies and bool(rules.report_delay or rules.report_loss or rules.report_every > 1)
        may_overlook = any(each.detection < 1 or each.detection_falloff for each in self.types)
        self.has_detection = self.has_reports or may_overlook
        self.doctrines = Doctrine.table_of([Doctrine.row(**DOCTRINE)] * len(sides))
        self._arm()
        self.vocabulary = Vocabulary(
            terrain.width, terrain.height, tuple(layer_names), tuple(self.weapon_names), components, measures
        )
        self.components = np.zeros(len(self.types) * self.vocabulary.layout.width)
        self._survey()
        self.health = HealthRow.table_of([HealthRow.row(alive=True, points=each.health) for each in self.types])
        self.stats = Stats.table_of([_stats_row(each) for each in self.types])
        self.senses, self.movement, self.alerts = (
            SensesRow.table(1),
            MovementRow.table_of([MovementRow.row(pace=1)]),
            Alerts.table(1),
        )
        self.order = OrderRow.table_of(
            [OrderRow.row(goal=NOWHERE, aim=NOWHERE, quarry=NOBODY, plan=NONE, ticks=-1, ends_at=NEVER, think_at=NEVER)]
        )
        self.order["kind"], self.order["traits"] = WAIT, WAIT_TRAITS
        self.pursuit = Pursuit.table_of([Pursuit.row(place=NOWHERE, lead=NOWHERE, lookout=NOWHERE)])
        self.post = Post.table(1)
        self.brain = Brain.table_of([Brain.row(root=NONE, node=NONE, look_at=NEVER, turn=NEVER)])
        self.script = Script.table_of([Script.row(check_at=NEVER)])
        self.claim = Claim.table_of([Claim.row(cell=NOWHERE, gathers_at=NOWHERE)])
        self.route = Route.table_of([Route.row(destination=NOWHERE)])
        self.contact = Contact.table_of([Contact.row(seen_at=UNSEEN)])
        self.threat = ThreatRow.table_of(
            [ThreatRow.row(status=PRESENT, team=NOBODY, thrower_slot=NOBODY, stage=ABSENT)]
        )
        self.turret = WeaponRow.table_of([weapon_row(None, 0)])
        self._threads = threading.local()

    def _arm(self) -> None:
        self.weapon_names = weapon_names_of(self.types)
        rows, blank = [_weapon_rows(each, self.weapon_names) for each in self.types], weapon_row(None, 0)
        self.spare_count = max(map(len, rows), default=1) - 1
        self.weapon = WeaponRow.table_of([main for main, *_ in rows])
        padded = [[*others, *[blank] * (self.spare_count - len(others))] for _, *others in rows]
        self.spares = WeaponRow.table_of([row for others in padded for row in others])
        against = [(each.weapon_against(flies), each.sight) for each in self.types for flies in (False, True)]
        self.weapon_against = WeaponRow.table_of([weapon_row(weapon, sight) for weapon, sight in against])
        self.has_moving_penalty = any(one.moving_accuracy < 1 for each in self.types for one in each.arsenal.values())
        self.weapon_name_count = len(self.weapon_names)
        self.payloads = Payload.table(len(self.types) * self.weapon_name_count)
        self.effects: dict[int, WeaponEffect] = {}  # by row of `payloads`
        for number, (each, name) in enumerate(itertools.product(self.types, self.weapon_names)):
            weapon = each.weapons.get(name, each.weapon if name == specs.MAIN else None)
            if weapon is not None and (effect := weapon.effect) is not None:
                self.effects[number], self.payloads[number] = effect, _payload_row(weapon, effect)
        self.has_smoke = any(effect.lays_smoke for effect in self.effects.values())

    def _survey(self) -> None:
        """Work out what the unit types make of the terrain."""
        terrain, tileset = self.terrain, self.terrain.tileset
        mobilities, navs = distinct_mobilities(self.types, terrain, len(self.team_names))
        self.footings = [Footing.of(each, terrain) for each in mobilities]
        self.cheapest = min(footing.cheapest for footing in self.footings)
        self.kinds, self.air_kinds = (
            Kind.table_of(
                [_kind_row(each, flies, self.rules.neighbours, nav) for each, nav in zip(self.types, navs, strict=True)]
            )
            for flies in (False, True)
        )
        self.widest, self.has_fliers = int(self.kinds["extent"].max(initial=0)), any(each.flies for each in self.types)
        self.longest_range = float(self.weapon_against["range"].max(initial=0))
        on_foot = self.kinds["heat_strength"] / self.kinds["heat_decay"] / 2  # a corridor's cells have two neighbours
        furthest = np.maximum(on_foot, np.sqrt(abs(self.kinds["heat_reach"]))).max(initial=0)
        self.furthest_heat = int(min(furthest, 2**15)) + 2 + self.widest
        self.longest_view = float(np.ceil(np.sqrt(self.weapon["view_reach"].max(initial=0))))
        self.fastest = max((each.speed for each in self.types), default=0)
        self.best_hearing = max((each.hearing for each in self.types), default=0)
        self.has_cones = any(each.fov < FULL_CIRCLE for each in self.types)
        self.has_doors = any(each.opens for each in self.types)
        self.cover, self.heights = tileset.column("cover"), np.zeros(0) if terrain.heights is None else terrain.heights
        self.destroyed_to = tileset.column("destroyed_to").astype(np.int64)
        self.opens_to = tileset.column("opens_to").astype(np.int64)
        self.toughness = np.where(self.destroyed_to >= 0, tileset.column("toughness"), math.inf)
        climber = max((each for each in self.types if not each.flies), key=lambda each: each.climb, default=ON_FOOT)
        self._needs = Needs(
            self.footings,
            climber.cliffs(terrain.heights),
            self.has_smoke,
            self.best_hearing > 0,
            self.widest > 0,
            statistics.mode([each.sight for each in self.types] or [0]),
            len(self.team_names),
            self.vocabulary.layout.width,
        )

    def rate_weapon(self, kind: int, range_: float, share: float) -> None:
        """Give a type the heat of a weapon that hits only so far, for a `share` of its damage."""
        for flies, kinds in ((False, self.kinds), (True, self.air_kinds)):
            kinds[kind] = _kind_row(self.types[kind], flies, self.rules.neighbours, kinds["nav"][kind], range_, share)

    def allies_of(self, team: int) -> list[int]:
        """The teams of its side, itself among them."""
        return [other for other in range(len(self.sides)) if self.relations["allies"][team] >> other & 1]

    def workspace(self) -> Workspace:
        """The calling thread's."""
        try:
            work: Workspace = self._threads.work
        except AttributeError:
            work = self._threads.work = Workspace(self.terrain, self.rules, self._needs)
        return work


@inline
def kind_against(model: Model, kind: int, altitude: int) -> Kind:
    return model.air_kinds[kind] if altitude == IN_AIR else model.kinds[kind]


@inline
def weapon_against(model: Model, kind: int, altitude: int) -> WeaponRow:
    """A blank one if it has none that can hit at that altitude."""
    return model.weapon_against[2 * kind + altitude]


@inline
def payload_of(model: Model, kind: int, name: int) -> Payload:
    return model.payloads[kind * model.weapon_name_count + name]
