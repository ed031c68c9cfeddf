"""What a scenario says about units, threats and rules. The JSON Schema and the reference page come from these."""

import math
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from msgspec import Meta, defstruct

from defilade.ecs.weapon_effects import WeaponEffect, weapon_effects
from defilade.errors import DefiladeError, unknown
from defilade.grid.mobility import Mobility
from defilade.grid.moves import MOST_DIAGONAL, SQRT2
from defilade.grid.sight import DEFAULT_EYE
from defilade.limits import MAX_SIGHT, MAX_TICKS, MAX_UNIT_SIZE
from defilade.mistakes import Mistake, at
from defilade.spec import Spec, about

_LARGE = 1e9
MAIN = "main"  # the name of a unit type's `weapon`
MOST_WEAPONS = 16
Hits = Literal["all", "air", "ground"]
HITS: tuple[Hits, ...] = get_args(Hits)  # in the order of a weapon's `cannot_hit`


Point = tuple[int, int]
Area = tuple[int, int, int, int]
Tick = Annotated[int, Meta(ge=0, le=MAX_TICKS)]
Strength = Annotated[float, Meta(ge=0.001, le=10_000)]
Radius = Annotated[float, Meta(ge=0.001, le=10_000)]
_Count = Annotated[int, Meta(ge=1, le=MAX_TICKS)]
Name = Annotated[str, Meta(min_length=1, max_length=100)]
Targeting = Literal["nearest", "weakest", "random", "focus", "deadliest"]
PresetName = Literal["none", "infantry"]
Components = Annotated[dict[str, dict[str, Any]], about("Plugin components by class name, each a table of fields.")]


if TYPE_CHECKING:

    class _EffectKeys(Spec, frozen=True):
        def __getattr__(self, key: str) -> Any: ...

else:
    _keys = [(key, effect.hint, effect.default) for key, effect in weapon_effects().items()]
    _EffectKeys = defstruct("_EffectKeys", _keys, bases=(Spec,), module=__name__, frozen=True, kw_only=True)


class Weapon(_EffectKeys, frozen=True):
    range: Annotated[float, about("Cells, in a straight line. 1.5 reaches all eight neighbours.", 1, MAX_SIGHT)] = 8.0
    damage: Annotated[float, about("Health lost to one hit.", 0, _LARGE)] = 20.0
    accuracy: Annotated[float, about("The chance to hit in the open.", 0, 1)] = 0.6
    cooldown: Annotated[int, about("Ticks until its owner can fire again; 1 fires every tick.", 1, MAX_TICKS)] = 5
    falloff: Annotated[float, about("The share of accuracy that is lost at full range.", 0, 1)] = 0.0
    aim: Annotated[Tick, about("Ticks on a new target before its first shot.")] = 0
    moving_accuracy: Annotated[float, about("Multiplies its accuracy and suppression on the move.", 0, 1)] = 1.0
    suppression: Annotated[float, about("Added to the target's suppression by each shot, hit or miss.", 0, 1)] = 0.0
    splash: Annotated[float, about("A hit also strikes enemies this near the target, in or out of cover.", 0, 100)] = (
        0.0
    )
    ammo: Annotated[_Count | None, about("Shots in a magazine. By default it never needs reloading.")] = None
    reload: Annotated[Tick, about("Ticks from a magazine's last shot to the first of the next.")] = 30
    uses: Annotated[_Count | None, about("Shots in the whole battle. By default there is no limit.")] = None
    min_range: Annotated[float, about("It cannot fire at anything nearer.", 0, MAX_SIGHT)] = 0.0
    indirect: Annotated[bool, about("It fires over walls, crests and smoke, at what its team sees.")] = False
    hits: Annotated[Hits, about("Units that fly are in the air, and the rest are not.")] = "all"
    noise: Annotated[int, about("Cells that the sound of a shot carries.", 0, MAX_SIGHT)] = 20
    automatic: Annotated[
        bool | None, about("It fires unasked. By default one of `weapons` does, unless it has `uses` or an effect.")
    ] = None

    @property
    def effects(self) -> list[str]:
        """The keys of effects that it has, such as `fuse`, `heal` or `smoke`."""
        return [key for key in weapon_effects() if getattr(self, key)]

    @property
    def effect(self) -> WeaponEffect | None:
        """Internal: what it does in place of shooting."""
        return next((effect for key, effect in weapon_effects().items() if getattr(self, key)), None)

    @property
    def is_harmless(self) -> bool:
        """Whether it has an effect, such as `heal` or `smoke`, in place of damage."""
        return (effect := self.effect) is not None and effect.is_harmless

    def can_hit(self, flies: bool) -> bool:
        """Whether it can hit a unit that `flies`, or one that does not."""
        return self.hits != ("ground" if flies else "air")

    @property
    def firepower(self) -> float:
        """Damage a tick, misses and reloading included, at point-blank range in the open."""
        reloading = max(self.reload - self.cooldown, 0) / self.ammo if self.ammo else 0
        return self.damage * self.accuracy / (self.cooldown + reloading)

    @property
    def splash_radius(self) -> float:
        """`splash`; but a grenade or smoke that gives none has 2."""
        return self.splash or (0.0 if (effect := self.effect) is None else effect.default_radius)

    def check(self) -> None:
        """Refuse keys that do not go together."""
        if len(self.effects) > 1:
            raise Mistake((self.effects[1],), f"a weapon has one effect, not {' and '.join(self.effects)}")
        if self.effects and self.hits != "all":
            raise Mistake(("hits",), f"a weapon with {self.effects[0]} acts on all that are near; drop this key")
        if self.min_range > self.range:
            raise Mistake(("min_range",), f"{self.min_range:g} is beyond its range, which is {self.range:g}")
        if self.automatic and self.is_harmless:
            raise Mistake(("automatic",), f"{self.effects[0]} is never automatic; a behaviour orders it with use()")


class Heat(Spec, frozen=True):
    strength: Annotated[float, about("The heat at the unit's own cell, before the curve.", 0, 10_000)]
    radius: Annotated[Radius, about("Its reach in open ground.")]


class UnitType(Mobility, frozen=True):
    health: Annotated[float, about("Damage that it takes to kill.", 0.001, _LARGE)] = 100.0
    speed: Annotated[float, about("Cells a tick.", 0, 100)] = 0.25
    size: Annotated[
        int, about("It fills this many cells each way, and is placed by the top left.", 1, MAX_UNIT_SIZE)
    ] = 1
    sight: Annotated[float, about("Cells, in a straight line.", 0, MAX_SIGHT)] = 12.0
    detection: Annotated[
        float, about("The chance each tick that it notices an enemy in view, from close by.", 0, 1)
    ] = 1.0
    detection_falloff: Annotated[
        float, about("The share of that chance that is lost at the edge of its sight.", 0, 1)
    ] = 0.0
    weapon: Annotated[Weapon | None, about("Its main one, which `use` knows as `main`.")] = None
    weapons: Annotated[
        dict[Name, Weapon], Meta(max_length=MOST_WEAPONS), about("Others, by name, each with the keys of `weapon`.")
    ] = {}
    fov: Annotated[int, about("Degrees that it sees and fires in, round its heading.", 1, 360)] = 360
    turn: Annotated[int, about("Degrees that it turns a tick. With all-round sight it turns at once.", 0, 180)] = 15
    hearing: Annotated[float, about("It hears noises at this share of their range: 0 is deaf.", 0, 10)] = 0.0
    noise: Annotated[int, about("Cells that the sound of its running carries.", 0, MAX_SIGHT)] = 5
    heat: Annotated[Heat | None, about("What its enemies feel. By default it follows from the weapon.")] = None
    components: Components = {}

    @property
    def arsenal(self) -> dict[str, Weapon]:
        """All its weapons by name: those that fire unasked, in order of preference, and then the rest."""
        weapons = self.weapons if self.weapon is None else {MAIN: self.weapon, **self.weapons}
        return dict(sorted(weapons.items(), key=lambda pair: not self.fires_unasked(pair[0])))

    @property
    def main_weapon(self) -> Weapon | None:
        """The first that fires unasked, which its heat and its firing positions go by."""
        return next((weapon for name, weapon in self.arsenal.items() if self.fires_unasked(name)), None)

    @property
    def longest_aim(self) -> int:
        """The most ticks that any of its weapons takes to aim."""
        return max((weapon.aim for weapon in self.arsenal.values()), default=0)

    def weapon_against(self, flies: bool) -> Weapon | None:
        """The first that fires unasked and can hit a unit that `flies`, or one that does not."""
        able = (weapon for name, weapon in self.arsenal.items() if self.fires_unasked(name) and weapon.can_hit(flies))
        return next(able, None)

    def fires_unasked(self, name: str) -> bool:
        """Whether the weapon of this name is automatic."""
        weapon = self.weapons.get(name)
        if weapon is None:
            return self.weapon is not None and self.weapon.automatic is not False
        return not (weapon.uses or weapon.effects) if weapon.automatic is None else weapon.automatic

    def check(self) -> None:
        """Refuse keys that do not go together."""
        if self.weapon is not None:
            with at("weapon"):
                self.weapon.check()
            if self.weapon.is_harmless:
                effect = self.weapon.effects[0]
                raise Mistake(
                    ("weapon", effect), f"give it a name to be used by, as in weapons.NAME = {{ {effect} = ... }}"
                )
            if MAIN in self.weapons:
                raise Mistake(("weapons", MAIN), f"{MAIN!r} is the name of its `weapon`; call this one something else")
        for name, weapon in self.weapons.items():
            with at("weapons", name):
                weapon.check()


class Threat(Spec, frozen=True):
    at: Annotated[Point | str, about("`[x, y]`, or a map rule such as `objects:fire` for one at each object.")]
    strength: Annotated[Strength | None, about("Of its heat. By default 6, or what a turret's weapon gives.")] = None
    radius: Annotated[Radius | None, about("Of its heat. By default 5, or what a turret's weapon gives.")] = None
    damage: Annotated[float, about("A tick, where its heat peaks; less as its heat falls.", 0, _LARGE)] = 0.0
    starts: Annotated[Tick, about("The tick at which it appears.")] = 0
    ends: Annotated[Tick | None, about("The first tick without it. By default it stays.")] = None
    fuse: Annotated[Tick | None, about("Makes it a blast: heat for this many ticks, then `damage` once.")] = None
    weapon: Annotated[Weapon | None, about("Makes it a turret, which shoots the nearest unit that it sees.")] = None
    team: Annotated[str | None, about("The team that a turret spares, with its allies.")] = None

    def check(self, teams: list[str]) -> None:
        """Refuse keys that do not go together."""
        if self.team is not None and self.team not in teams:
            raise DefiladeError(unknown("team", self.team, teams))
        if self.team is not None and self.weapon is None:
            raise DefiladeError(f"only a turret spares a team: give it a weapon, or drop team = {self.team!r}")
        if self.weapon is not None and (self.damage or self.fuse is not None):
            raise DefiladeError("a turret has no damage or fuse of its own; set weapon.damage")
        if self.weapon is not None:
            with at("weapon"):
                self.weapon.check()
                for key in (*self.weapon.effects, *["automatic"] * (self.weapon.automatic is False)):
                    raise Mistake((key,), "a turret's weapon only shoots, and needs no order; drop this key")
        if self.ends is not None and self.ends <= (acts_at := self.starts + (self.fuse or 0)):
            raise DefiladeError(f"ends = {self.ends} is before it can act; give more than {acts_at}")


class Rules(Spec, frozen=True):
    preset: Annotated[
        PresetName, about("A [ready set](rules.md#the-infantry-preset) of defaults for these keys and for weapons.")
    ] = "none"
    neighbours: Annotated[Literal[4, 8], about("Moves out of a cell. Cells are square; there are no hexagons.")] = 8
    diagonal_cost: Annotated[float, about("The length of a diagonal step.", 1, MOST_DIAGONAL)] = SQRT2
    cut_corners: Annotated[bool, about("A diagonal step needs only the cell that it enters to be open.")] = False
    slow_cost: Annotated[float, about("The cost, and time, of slow ground against open ground.", 1, 1000)] = 2.0
    cover: Annotated[float, about("The share of hits that low cover stops.", 0, 1)] = 0.6
    corner_cover: Annotated[float, about("The share of hits that the corner of a wall stops.", 0, 1)] = 0.0
    eye: Annotated[float, about("The height of eyes and weapons above the ground, in cell widths.", 0, 1000)] = (
        DEFAULT_EYE
    )
    blast_noise: Annotated[int, about("Cells that the sound of a blast or a splash carries.", 0, MAX_SIGHT)] = 30
    memory: Annotated[Tick, about("Ticks until a team forgets an enemy that it no longer sees.")] = 120
    report_delay: Annotated[
        int, about("Ticks that a team's report of what it sees takes to reach its allies.", 0, 1000)
    ] = 0
    report_every: Annotated[int, about("Ticks between a team's reports.", 1, MAX_TICKS)] = 1
    report_loss: Annotated[float, about("The chance that a report never reaches an ally.", 0, 1)] = 0.0
    recovery: Annotated[float, about("Suppression that wears off each tick.", 0, 1)] = 0.02
    suppression_in_cover: Annotated[float, about("Multiplies the suppression of a shot that cover shields.", 0, 1)] = (
        1.0
    )
    pin_at: Annotated[float, about("Suppression from which a unit cannot step or fire; 0 for never.", 0, 1)] = 0.0
    elimination: Annotated[bool, about("Whether the battle ends when at most one side is left.")] = True
    bodies: Annotated[Tick, about("Ticks that the dead can surely be revived. After that a spawn clears them.")] = 300
    path_budget: Annotated[
        Annotated[int, Meta(ge=1, le=10**12)] | None,
        about("Cells that a team's searches may expand a tick. By default it grows with the map and the team."),
    ] = None
    decision_budget: Annotated[
        Annotated[int, Meta(ge=1, le=10**12)] | None,
        about("Work that a team's queries and plans may do a tick, in cells. By default it grows likewise."),
    ] = None

    @property
    def pinning_suppression(self) -> float:
        """The least at which a unit is pinned, allowing for rounding; inf if none is."""
        return self.pin_at * (1 - 1e-9) or math.inf
