"""What a replay holds. Change nothing here without a new VERSION and a way to read the old one.

A battle's visible state is one vector of numbers, whose layout the header names. A chunk lists the entries that
changed at each tick, starting from all zeros, so any chunk can be read alone.

Nothing stored depends on the engine's own numbering: commands hold names, and the header's Legend names the numbers
in events and in agents' actions. The earlier formats are described in `older/`.
"""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from defilade.commanders.notes import Deliberation
from defilade.grid.links import Changes
from defilade.limits import MAX_SIDE, MAX_SIGHT, MAX_TEAMS, MAX_TICKS, MAX_UNITS

VERSION = 8

BATTLE_FIELDS = ("threats", "movement progress", "timers", "units")
TEAM_FIELDS = ("score",)
OBJECTIVE_FIELDS = ("holder",)
UNIT_FIELDS = (
    "cell", "alive", "health", "facing", "suppression", "target", "quarry", "destination", "waiting",
    "route_index", "route_length", "planned_at", "ordered_at", "chose_at",
    "number",  # 0 in an empty row
    "team", "type", "entity", "speed", "sight", "heading",
    "ammo",  # of its main weapon; -1 if that has no magazine
    "role",  # its place in ROLES, plus 1; or 0, and then the rest do not count
    "leader",  # the row of the first of its squad, or -1. That row has the rest:
    "course", "odds",  # in a hundred
    "to_wait", "to_hold", "to_close", "to_concentrate",  # each course's score in tenths, or UNWEIGHED
)  # fmt: skip
CONTACT_FIELDS = ("known", "cell", "noticed_at", "error")
THREAT_FIELDS = (
    "cell", "strength", "decay", "damage", "stage", "harms_at", "ends_at", "is_turret", "known_low", "known_high",
    "weapon_reach", "harm_reach",
    "hits",  # of a turret: 0 for all, 1 for the air alone, 2 for the ground alone
)  # fmt: skip
# The fields are those of `ecs/tables.py`.
EVENT = np.dtype(
    [
        *((name, "<i8") for name in ("unit", "source")),
        ("amount", "<f8"),
        *((name, "<i8") for name in ("known_to", "source_known_to")),
        *((name, "<i4") for name in ("tick", "slot", "source_slot", "cell", "origin")),
        *((name, "i1") for name in ("kind", "detail", "weapon", "_spare0")),
    ]
)
ROLES = ("fire", "close", "watch", "withdraw", "reserve", "flank")
COURSES = ("wait", "hold", "close", "concentrate")
UNWEIGHED = -(2**31 - 1)
SHOT_FIELDS = ("origin", "impact", "shooter", "splash_reach", "hit")
UNKNOWN, REMEMBERED, IN_VIEW = range(3)  # a contact's `known`
FOR_A_ROUTE, BEHIND_SOMEONE, FOR_SAFETY, FOR_A_DECISION = 1, 2, 3, 4  # a unit's `waiting`

Tick = Annotated[int, Meta(ge=0, le=2 * MAX_TICKS)]
Count = Annotated[int, Meta(ge=0, le=2**30)]
Side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]
Box = tuple[Count, Count, Side, Side]


class TeamInfo(Struct):
    name: str
    heat_weight: Amount


class TypeInfo(Struct):
    name: str
    health: Annotated[float, Meta(gt=0, le=1e9)]
    speed: Amount
    sight: Amount
    range: Amount  # 0 if unarmed
    splash: Amount
    heat_strength: Amount
    heat_decay: Annotated[float, Meta(gt=0, le=1e12)]
    heat_reach: Annotated[int, Meta(ge=-(MAX_SIGHT**2), le=MAX_SIGHT**2)] | None = None  # by default, its weapon's


class SquadInfo(Struct):
    team: Count
    type: Count
    count: Annotated[int, Meta(ge=1, le=MAX_UNITS)]
    behaviour: str


class ObjectiveInfo(Struct):
    name: str
    area: Box


_Names = Annotated[tuple[str, ...], Meta(max_length=127)]


class Legend(Struct, frozen=True):
    """What a replay's numbers stand for. Each is a place in one of these, but for an order's, which is its id."""

    events: _Names = ()  # an event's kind
    causes: _Names = ()  # the detail of damage or a death
    sounds: _Names = ()  # the detail of a noise
    orders: _Names = ()  # the amount of an order's event
    verbs: _Names = ()  # the bytes of a Steer command


class Header(Struct):
    name: str
    seed: int
    first_tick: Tick
    width: Side
    height: Side
    tiles: bytes  # as codes
    neighbours: int
    slow_cost: Annotated[float, Meta(ge=1, le=1e6)]
    memory: Tick
    max_ticks: Tick
    score_to_win: int
    teams: Annotated[list[TeamInfo], Meta(min_length=1, max_length=MAX_TEAMS)]
    types: list[TypeInfo]
    squads: list[SquadInfo]
    objectives: list[ObjectiveInfo]
    scenario: Any  # tiles, unit types and rules are read from it
    # The next four are read only to run the battle again.
    first_tiles: bytes
    marks: dict[str, list[list[Count]]]
    commands_before: Count = 0  # that had been given when the recording began
    using: list[str] = []  # the names of the code that a program gave its scenario
    version: Annotated[int, Meta(ge=1, le=VERSION)] = 1
    heights: bytes = b""  # int32, in 65,536ths of a cell width
    release: str = ""  # of the engine that fought it
    legend: Legend = Legend()
    first_links: Changes = ()  # the scenario's
    links: Changes = ()  # how they differ at the first tick


class OrderNote(Struct, array_like=True):
    tick: Tick
    row: Count
    doing: str
    doing_since: Tick
    order: str
    after: str  # how the order before it ended
    refusals: list[str] = []  # why its tree passed over other branches


class Chunk(Struct):
    """Arrays are little-endian. `ends` has, for each tick, how far into the four tapes it reaches."""

    ends: Any  # int32 (ticks, 4)
    indices: Any  # int32
    values: Any  # float64
    routes: Any  # int32: a row, a length, the first cell, then the difference to each next cell
    queries: Any  # float32, as in tactics/scoring.py
    wordings: list[tuple[Tick, list[tuple[str, list[str], Count]]]]  # from a tick on: by plan, name, terms, filters
    orders: list[OrderNote]
    components: list[tuple[Tick, bytes]]  # from a tick on: MessagePack of {class: [[entity, fields]]}
    events: Any = b""  # rows of EVENT


class Mark(Struct, array_like=True):
    """Something for the timeline. `kind` is "death", "spawn", "blast", "terrain", "command" or "end"."""

    tick: Tick
    kind: str
    team: int  # -1 for none
    text: str


class Index(Struct):
    chunk_ends: list[Tick] = []  # the last tick of each
    terrain: list[tuple[Tick, Box, bytes]] = []  # a tile for each cell of the box, or one edit for all
    marks: list[Mark] = []
    commands: list[Any] = []
    result: dict[str, Any] | None = None
    hash: str = ""  # at the last tick, if that ran to its end
    error: str = ""  # why the run stopped short
    deliberations: list[Deliberation] = []  # in order of tick
    known_terrain: list[tuple[Tick, Box, bytes, int]] = []  # as `terrain`, for the teams that have a bit
    links: list[tuple[Tick, Changes]] = []
    # As LoadFrame commands: the battle at the first tick, unless that is its start, and as the recording left it.
    first_save: Any = None
    last_save: Any = None
