"""What happened in a tick: one ordered table that systems write, and the objects that its rows are read as."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

from numpy.typing import NDArray

from defilade.compiled import copy_items, helper, inline, window
from defilade.ecs.components import NOBODY, TEAM_BITS, TEAM_MASK
from defilade.ecs.orders import order_id
from defilade.ecs.parts import EventPart, KnowledgePart, SightParts
from defilade.ecs.specs import MAIN
from defilade.ecs.state import cell_of, contact_of, now, team_of, team_sees
from defilade.ecs.tables import EventRow
from defilade.grid.checks import Area, Point
from defilade.grid.moves import NOWHERE, point_of

(
    SHOT, DAMAGE, DEATH, SPAWN, REVIVAL, REMOVAL, TERRAIN, SCORE, ORDER, USED, HEAL, BLAST, OPENING, HEARD, SMOKING,
    # A side has found out about a change. It reads these as TERRAIN and SMOKING, and nobody else reads them.
    TERRAIN_NOTICED, SMOKE_NOTICED,
) = range(17)  # fmt: skip
OF_SHOT, OF_BLAST, OF_STEPS = range(3)
Sound = Literal["shot", "blast", "steps"]
SOUNDS: tuple[Sound, ...] = ("shot", "blast", "steps")
BY_SHOT, BY_SPLASH, BY_HAZARD, BY_PLUGIN = range(4)
Cause = Literal["shot", "splash", "hazard", "plugin"]
CAUSES: tuple[Cause, ...] = ("shot", "splash", "hazard", "plugin")


@inline
def has_room(state: EventPart, events: int) -> bool:
    """A kernel cannot allocate, so a system asks this first, and pauses with NEEDS_ROOM if the answer is no."""
    return state.event_count + events <= len(state.events)


@helper
def witnesses(state: KnowledgePart, slot: int) -> int:
    """A unit's own side, and the teams that have it in view."""
    teams = state.model.relations[team_of(state, slot)].allies
    for team in range(state.team_count):
        teams |= (contact_of(state, team, slot).seen_at == state.tick) << team
    return teams


@helper
def emit(state: EventPart, kind: int, slot: int, detail: int, amount: float) -> EventRow:
    """Add an event about a unit, or NOBODY, that only its own team knows of. The caller fills in the rest."""
    event = state.events[state.event_count]
    state.event_count += 1
    event.tick, event.kind, event.detail, event.amount, event.slot = now(state), kind, detail, amount, slot
    event.source_slot, event.source, event.origin, event.source_known_to = NOBODY, 0, NOWHERE, 0
    event.weapon = 0
    if slot == NOBODY:
        event.unit, event.cell, event.known_to = 0, NOWHERE, -1
    else:
        event.unit, event.cell = state.identity[slot].key, cell_of(state, slot)
        event.known_to = 1 << team_of(state, slot)
    return event


@helper
def emit_blow(
    state: SightParts, kind: int, slot: int, cause: int, amount: float, source_slot: int, source: int
) -> None:
    """Damage or a death. A team learns the source if it sees that, or is the one shot at."""
    event = emit(state, kind, slot, cause, amount)
    event.known_to, event.source_slot, event.source = witnesses(state, slot), source_slot, source
    event.source_known_to = (cause == BY_SHOT) << team_of(state, slot)
    if source_slot != NOBODY:
        event.source_known_to |= witnesses(state, source_slot)


@helper
def emit_deed(state: SightParts, kind: int, slot: int, cell: int) -> EventRow:
    """Something that a unit has done to a cell, which its witnesses know of and the next terrain phase carries out."""
    event = emit(state, kind, slot, 0, 0.0)
    event.origin, event.cell, event.known_to = event.cell, cell, witnesses(state, slot)
    state.has_impacts = True
    return event


@helper
def emit_blast(state: SightParts, cell: int, reach: int, damage: float, source_slot: int, source: int) -> None:
    """A team knows of it if it sees the cell or the source."""
    event = emit(state, BLAST, NOBODY, 0, damage)
    event.cell, event.origin, event.source_slot, event.source = cell, reach, source_slot, source
    event.known_to = event.source_known_to = 0 if source_slot == NOBODY else witnesses(state, source_slot)
    for team in range(state.team_count):
        event.known_to |= team_sees(state, team, cell) << team
    (x, y), radius = point_of(cell, state.grid), int(math.sqrt(reach))
    for near_y in range(max(y - radius, 0), min(y + radius + 1, state.grid.height)):
        for near_x in range(max(x - radius, 0), min(x + radius + 1, state.grid.width)):
            state.has_impacts |= damage >= state.model.toughness[state.tiles[near_y * state.grid.width + near_x]]


@helper
def drop_old_events(state: EventPart) -> None:
    """Keep the last tick's, which a plugin that runs early in this one has yet to read."""
    old = 0
    while old < state.event_count and state.events[old].tick < state.tick - 1:
        old += 1
    for index in range(state.event_count - old if old else 0):
        copy_items(window(state.events, index, 1), window(state.events, old + index, 1))
    state.event_count -= old
    state.events_dropped += old


@dataclass(frozen=True, slots=True)
class Shot:
    """`shooter`, at `origin`, fired at `target`, or at an empty cell. A turret is named "threat-ENTITY"."""

    kind: ClassVar[Literal["shot"]] = "shot"
    tick: int
    shooter: str | None
    target: str | None
    origin: Point
    at: Point
    hit: bool
    weapon: str = MAIN


@dataclass(frozen=True, slots=True)
class Damage:
    """`unit` was struck for `amount`, overkill included. `source` is a unit, "threat-ENTITY", or None if unknown."""

    kind: ClassVar[Literal["damage"]] = "damage"
    tick: int
    unit: str
    source: str | None
    cause: Cause
    amount: float
    at: Point


@dataclass(frozen=True, slots=True)
class Death:
    """`unit` died. `killer` and `cause` are those of the heaviest blow of the tick; a tie goes by lot."""

    kind: ClassVar[Literal["death"]] = "death"
    tick: int
    unit: str
    killer: str | None
    cause: Cause | None
    at: Point


@dataclass(frozen=True, slots=True)
class Spawn:
    """`unit` joined the battle. Those that are there from the start have no such event."""

    kind: ClassVar[Literal["spawn"]] = "spawn"
    tick: int
    unit: str
    type: str
    at: Point


@dataclass(frozen=True, slots=True)
class Revival:
    """`unit` came back to life."""

    kind: ClassVar[Literal["revival"]] = "revival"
    tick: int
    unit: str
    at: Point


@dataclass(frozen=True, slots=True)
class Removal:
    """`unit`, or its body, left the battle for good."""

    kind: ClassVar[Literal["removal"]] = "removal"
    tick: int
    unit: str
    at: Point


@dataclass(frozen=True, slots=True)
class TerrainChange:
    """Every cell of `area`, an (x, y, width, height), is now `tile`."""

    kind: ClassVar[Literal["terrain"]] = "terrain"
    tick: int
    area: Area
    tile: str


@dataclass(frozen=True, slots=True)
class Score:
    """`team` scored at an objective, which is known by its place in the scenario's list."""

    kind: ClassVar[Literal["score"]] = "score"
    tick: int
    team: str
    objective: int
    points: int


@dataclass(frozen=True, slots=True)
class OrderGiven:
    """`unit` began an order, such as "advance"."""

    kind: ClassVar[Literal["order"]] = "order"
    tick: int
    unit: str
    order: str
    goal: Point | None
    target: str | None


@dataclass(frozen=True, slots=True)
class Use:
    """`unit`, at `origin`, threw a grenade or smoke, which lands `at` this cell."""

    kind: ClassVar[Literal["use"]] = "use"
    tick: int
    unit: str
    weapon: str
    origin: Point
    at: Point


@dataclass(frozen=True, slots=True)
class Heal:
    """`unit` got `amount` of health back from a weapon of `source`: 0 if it was whole by then."""

    kind: ClassVar[Literal["heal"]] = "heal"
    tick: int
    unit: str
    source: str | None
    amount: float
    at: Point


@dataclass(frozen=True, slots=True)
class Blast:
    """A blast went off, or a splash landed. Within `radius` it destroys the tiles that `damage` is enough for."""

    kind: ClassVar[Literal["blast"]] = "blast"
    tick: int
    source: str | None
    at: Point
    radius: float
    damage: float


@dataclass(frozen=True, slots=True)
class Opening:
    """`unit` opened the door `at` this cell. The tile changes at the start of the next tick."""

    kind: ClassVar[Literal["opening"]] = "opening"
    tick: int
    unit: str
    at: Point


@dataclass(frozen=True, slots=True)
class Noise:
    """`unit` heard something, which seemed to come from `at`. Of a tick's noises it is the loudest."""

    kind: ClassVar[Literal["noise"]] = "noise"
    tick: int
    unit: str
    cause: Sound
    at: Point


@dataclass(frozen=True, slots=True)
class Smoke:
    """Smoke came to `area`, an (x, y, width, height), or `cleared` from it."""

    kind: ClassVar[Literal["smoke"]] = "smoke"
    tick: int
    area: Area
    cleared: bool


BattleEvent = (
    Shot | Damage | Death | Spawn | Revival | Removal | TerrainChange | Score | OrderGiven | Use | Heal | Blast
    | Opening | Noise | Smoke
)  # fmt: skip
"""Something that happened in a tick, as listed by `sim.events`. Each has a `tick`, a `kind`, and that kind's fields.

The kinds are "shot", "damage", "death", "use", "heal", "opening", "blast", "noise", "spawn", "revival", "removal",
"order", "terrain", "smoke" and "score". Units are given by name.
"""


class Names(NamedTuple):
    """What the numbers in events stand for."""

    teams: Sequence[str]
    types: Sequence[str]
    weapons: Sequence[str]
    tiles: Sequence[str]
    orders: Sequence[str]  # an event's amount is the `order_id` of one


def unit_name(key: int, team_names: Sequence[str]) -> str:
    return f"{team_names[key & TEAM_MASK]}-{key >> TEAM_BITS}"


def team_in(name: str) -> str:
    """Of a unit's name."""
    return name.rpartition("-")[0]


def area_between(first: int, last: int, width: int) -> Area:
    """From the cells at its top left and bottom right, as an event of terrain has them."""
    (top, left), (bottom, right) = divmod(first, width), divmod(last, width)
    return left, top, right + 1 - left, bottom + 1 - top


_READ = operator.itemgetter(
    *map(
        (EventRow.dtype.names or ()).index,
        ("kind", "tick", "unit", "source", "cell", "origin", "detail", "amount", "weapon"),
    )
)


class EventReader:
    """Turns rows of the table, from a battle or a replay, into events."""

    def __init__(self, names: Names, width: int) -> None:
        (self._teams, self._types, weapons, self._tiles, orders), self._width = names, width
        self._weapons, self._orders = [MAIN, *weapons], {order_id(name): name for name in orders}

    def read(self, rows: NDArray[Any], team: int | None = None) -> list[BattleEvent]:
        """With a `team`, only what that team could know."""
        if team is None:
            rows = rows[rows["kind"] < TERRAIN_NOTICED]
        else:
            rows = rows[(rows["known_to"] >> team) & 1 != 0]
            rows["source"] *= (rows["source_known_to"] >> team) & 1
        return [self._event(*_READ(row)) for row in rows.tolist()]

    def _point(self, cell: int) -> Point:
        return cell % self._width, cell // self._width

    def _name(self, key: int) -> str | None:
        return unit_name(key, self._teams) if key > 0 else f"threat-{-key}" if key else None

    def _event(
        self,
        kind: int,
        tick: int,
        key: int,
        source: int,
        cell: int,
        origin: int,
        detail: int,
        amount: float,
        weapon: int,
    ) -> BattleEvent:
        unit, other, at = self._name(key) or "", self._name(source), self._point(cell)
        if kind == SHOT:
            return Shot(tick, other, unit or None, self._point(origin), at, bool(detail), self._weapons[weapon])
        if kind == DAMAGE:
            return Damage(tick, unit, other, CAUSES[detail], amount, at)
        if kind == DEATH:
            return Death(tick, unit, other, CAUSES[detail] if detail >= 0 else None, at)
        if kind == ORDER:
            return OrderGiven(
                tick, unit, self._orders[int(amount)], None if origin == NOWHERE else self._point(origin), other
            )
        if kind == SPAWN:
            return Spawn(tick, unit, self._types[int(amount)], at)
        if kind == SCORE:
            return Score(tick, self._teams[detail], origin, int(amount))
        if kind in (TERRAIN, TERRAIN_NOTICED):
            return TerrainChange(tick, area_between(origin, cell, self._width), self._tiles[detail])
        if kind in (SMOKING, SMOKE_NOTICED):
            return Smoke(tick, area_between(origin, cell, self._width), bool(detail))
        if kind == USED:
            return Use(tick, unit, self._weapons[weapon], self._point(origin), at)
        if kind == HEAL:
            return Heal(tick, unit, other, amount, at)
        if kind == BLAST:
            return Blast(tick, other, at, math.sqrt(origin), amount)
        if kind == OPENING:
            return Opening(tick, unit, at)
        if kind == HEARD:
            return Noise(tick, unit, SOUNDS[detail], at)
        return Revival(tick, unit, at) if kind == REVIVAL else Removal(tick, unit, at)
