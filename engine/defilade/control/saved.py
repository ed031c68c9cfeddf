"""A battle by names, as any release can take it up. Replays store these: change none without a new format."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from defilade.behaviours.roster import Group
from defilade.ecs import specs
from defilade.ecs.components import NEVER, UNLIMITED
from defilade.ecs.events import team_in
from defilade.ecs.specs import Point, Targeting
from defilade.grid.angles import FULL_CIRCLE
from defilade.limits import MAX_SIGHT

When = Annotated[int, Meta(ge=-1, le=NEVER)]
Entity = Annotated[int, Meta(ge=1, le=2**53)]
Stat = Literal["speed", "sight", "accuracy", "damage"]
_Amount = Annotated[float, Meta(ge=0, le=1e300)]
_Count = Annotated[int, Meta(ge=0, le=2**53)]
_Reach = Annotated[int, Meta(ge=0, le=MAX_SIGHT**2)]


class SavedWeapon(Struct, frozen=True, array_like=True):
    uses: Annotated[int, Meta(ge=UNLIMITED, le=NEVER)]
    loaded: Annotated[int, Meta(ge=0, le=NEVER)]  # 0 from a magazine's last shot until the first of the next
    fired_at: When


class SavedAim(Struct, frozen=True, array_like=True):
    """The target of a unit or a turret that takes time to aim."""

    target: str
    since: When


class SavedContact(Struct, frozen=True, array_like=True):
    """Where a team believes a unit to be."""

    team: str
    at: Point
    noticed_at: When
    error: Annotated[int, Meta(ge=0, le=127)]
    health: _Amount
    revealed_until: When = 0


class SavedUnit(Struct, frozen=True, omit_defaults=True):
    name: str
    type: str
    entity: Entity
    squad: str
    at: Point
    home: Point
    weapons: dict[str, SavedWeapon]
    health: _Amount = 0.0
    died_at: When | None = None
    heading: Annotated[int, Meta(ge=0, lt=FULL_CIRCLE)] = 0
    suppression: Annotated[float, Meta(ge=0, le=1)] = 0.0
    ready_at: When = 0
    goal: Point | None = None
    targeting: Targeting | None = None
    doing: str | None = None  # as `why` says it, if that is known
    stats: dict[Stat, float] = {}  # those that are not its type's
    effects: tuple[tuple[Stat, float, When], ...] = ()  # and the tick in which each wears off
    contacts: tuple[SavedContact, ...] = ()
    aim: SavedAim | None = None
    walked_at: When = 0

    @property
    def groups(self) -> tuple[Group, Group, Group]:
        """Those that a command for it may name: itself, its squad and its team."""
        return ("unit", self.name), ("squad", self.squad), ("team", team_in(self.name))


class SavedThreat(Struct, frozen=True, omit_defaults=True):
    entity: Entity
    at: Point
    strength: Annotated[float, Meta(ge=0, le=10_000)]
    decay: Annotated[float, Meta(gt=0, le=1e12)]
    damage: _Amount
    starts_at: When
    harms_at: When
    ends_at: When
    known_to: tuple[str, ...]
    blast_reach: _Reach = 0
    # A grenade
    harm_reach: _Reach = 0
    thrower: str | None = None
    suppression: Annotated[float, Meta(ge=0, le=1)] = 0.0
    # A turret
    weapon: specs.Weapon | None = None
    shots: SavedWeapon | None = None
    team: str | None = None
    aim: SavedAim | None = None


# What a SavedThreat has just as the state's row does, but for its entity.
THREAT_FIGURES = ("strength", "decay", "damage", "starts_at", "harms_at", "ends_at", "blast_reach", "harm_reach")


class SavedTeam(Struct, frozen=True, omit_defaults=True):
    spawned: _Count
    score: _Count
    lost: _Count
    shots: _Count
    hits: _Count
    damage_dealt: _Amount
    damage_taken: _Amount
    known_codes: bytes = b""  # if they are not the true ones


TEAM_FIGURES = SavedTeam.__struct_fields__[:-1]  # as the state's row has them
