"""What a scenario says about units, threats and rules. The JSON Schema and the reference page come from these."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from defilade.errors import DefiladeError, unknown
from defilade.limits import MAX_SIGHT, MAX_TICKS
from defilade.spec import Spec, about

_LARGE = 1e9


Point = tuple[int, int]
Area = tuple[int, int, int, int]
Tick = Annotated[int, Meta(ge=0, le=MAX_TICKS)]
Strength = Annotated[float, Meta(ge=0.001, le=10_000)]
Radius = Annotated[float, Meta(ge=0.001, le=10_000)]
Targeting = Literal["nearest", "weakest", "random", "focus"]
Components = Annotated[dict[str, dict[str, Any]], about("Plugin components by class name, each a table of fields.")]


class Weapon(Spec, frozen=True):
    range: Annotated[float, about("Cells, in a straight line. 1.5 reaches all eight neighbours.", 1, MAX_SIGHT)] = 8
    damage: Annotated[float, about("Health lost to one hit.", 0, _LARGE)] = 20
    accuracy: Annotated[float, about("The chance to hit in the open.", 0, 1)] = 0.6
    cooldown: Annotated[int, about("Ticks from one shot to the next; 1 fires every tick.", 1, MAX_TICKS)] = 5
    falloff: Annotated[float, about("The share of accuracy that is lost at full range.", 0, 1)] = 0
    suppression: Annotated[float, about("Added to the target's suppression by each shot, hit or miss.", 0, 1)] = 0
    splash: Annotated[float, about("A hit also strikes enemies this near the target, in or out of cover.", 0, 100)] = 0


class Heat(Spec, frozen=True):
    strength: Annotated[float, about("The heat at the unit's own cell, before the curve.", 0, 10_000)]
    radius: Annotated[Radius, about("Its reach in open ground.")]


class UnitType(Spec, frozen=True):
    health: Annotated[float, about("Damage that it takes to kill.", 0.001, _LARGE)] = 100
    speed: Annotated[float, about("Cells a tick.", 0, 100)] = 0.25
    sight: Annotated[float, about("Cells, in a straight line.", 0, MAX_SIGHT)] = 12
    weapon: Annotated[Weapon | None, about("Without one it is unarmed.")] = None
    heat: Annotated[Heat | None, about("What its enemies feel. By default it follows from the weapon.")] = None
    components: Components = {}


class Threat(Spec, frozen=True):
    at: Annotated[Point | str, about("`[x, y]`, or a map rule such as `objects:fire` for one at each object.")]
    strength: Annotated[Strength | None, about("Of its heat. By default 6, or what a turret's weapon gives.")] = None
    radius: Annotated[Radius | None, about("Of its heat. By default 5, or what a turret's weapon gives.")] = None
    damage: Annotated[float, about("A tick, where its heat peaks; less as its heat falls.", 0, _LARGE)] = 0
    starts: Annotated[Tick, about("The tick at which it appears.")] = 0
    ends: Annotated[Tick | None, about("The first tick without it. By default it stays.")] = None
    fuse: Annotated[Tick | None, about("Makes it a blast: heat for this many ticks, then `damage` once.")] = None
    weapon: Annotated[Weapon | None, about("Makes it a turret, which shoots the nearest unit that it sees.")] = None
    team: Annotated[str | None, about("The team that a turret spares.")] = None

    def check(self, teams: list[str]) -> None:
        """Refuse keys that do not go together."""
        if self.team is not None and self.team not in teams:
            raise DefiladeError(unknown("team", self.team, teams))
        if self.team is not None and self.weapon is None:
            raise DefiladeError(f"only a turret spares a team: give it a weapon, or drop team = {self.team!r}")
        if self.weapon is not None and (self.damage or self.fuse is not None):
            raise DefiladeError("a turret has no damage or fuse of its own; set weapon.damage")
        if self.ends is not None and self.ends <= (acts_at := self.starts + (self.fuse or 0)):
            raise DefiladeError(f"ends = {self.ends} is before it can act; give more than {acts_at}")


class Rules(Spec, frozen=True):
    neighbours: Annotated[Literal[4, 8], about("Moves out of a cell.")] = 8
    slow_cost: Annotated[float, about("The cost, and time, of slow ground against open ground.", 1, 1000)] = 2
    cover: Annotated[float, about("The share of hits that low cover stops.", 0, 1)] = 0.6
    memory: Annotated[Tick, about("Ticks until a team forgets an enemy that it no longer sees.")] = 120
    recovery: Annotated[float, about("Suppression that wears off each tick.", 0, 1)] = 0.02
    elimination: Annotated[bool, about("Whether the battle ends when at most one team is left.")] = True
    bodies: Annotated[Tick, about("Ticks that the dead can surely be revived. After that a spawn clears them.")] = 300
    path_budget: Annotated[
        Annotated[int, Meta(ge=1, le=10**12)] | None,
        about("Cells that a team's searches may expand a tick. By default it grows with the map and the team."),
    ] = None
