"""What can be done to a battle, as data. Those given from outside are kept, so that they can be given again.

They are stored in replays: change none without a new replay format. Each may come from a file, so `changes.py`
trusts no field beyond what its annotation says.
"""

import ast
import contextlib
import zlib
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from defilade.behaviours.nodes import OrderData, Tree
from defilade.behaviours.roster import Group
from defilade.control.parts import Parts
from defilade.control.saved import Entity, SavedTeam, SavedThreat, SavedUnit, When
from defilade.ecs.events import Blast, Opening, Use
from defilade.ecs.frozen import Frozen
from defilade.ecs.specs import Area, Point, Targeting
from defilade.errors import DefiladeError
from defilade.grid.angles import FULL_CIRCLE
from defilade.grid.links import Changes
from defilade.limits import MAX_TICKS
from defilade.tactics import storing

_BATCH = 256
_LONGEST_LITERAL = 2**20
_NOT_HERE = object()
_NOT_A_LITERAL = ValueError, SyntaxError, TypeError, RecursionError, MemoryError


def literal_of(value: object) -> str | None:
    """Its text, if it is made of Python's literals."""
    with np.printoptions(legacy="1.25"), contextlib.suppress(*_NOT_A_LITERAL):  # numpy's numbers as plain ones
        if len(literal := repr(value)) <= _LONGEST_LITERAL and [ast.literal_eval(literal)] == [value]:
            return literal
    return None


class Held:
    """A Python object in a command. Once that is sealed it gives copies, so that the giver cannot change it later."""

    is_immutable: ClassVar[bool] = True

    def __init__(self, value: Any = _NOT_HERE) -> None:
        self._value = value
        self._frozen: Frozen | None = None
        self.literal: str | None = None  # what a replay stores, if it is made of Python's literals
        self.fault = "a replay cannot hold code, or data other than numbers, text and containers"

    def seal(self, parts: Parts) -> None:
        if self._value is _NOT_HERE:
            return
        try:
            self._frozen = parts.freeze(self._value)
        except DefiladeError as error:
            self.fault = str(error)
        self.literal = literal_of(self._value)

    @classmethod
    def of_literal(cls, literal: str | None) -> "Held":
        held = cls()
        held.literal = literal
        return held

    def release(self) -> None:
        self._value = _NOT_HERE

    @property
    def is_here(self) -> bool:
        return self._value is not _NOT_HERE or self._frozen is not None or self.literal is not None

    def original(self, parts: Parts) -> Any:
        """The very object, the first time that the command is given."""
        return self.get(parts) if self._value is _NOT_HERE else self._value

    def get(self, parts: Parts) -> Any:
        if self._frozen is not None:
            return parts.thaw(self._frozen)
        if self._value is not _NOT_HERE:
            return self._value
        try:
            return ast.literal_eval(self.literal or "")
        except _NOT_A_LITERAL:
            raise DefiladeError(f"a command cannot be given again: {self.fault}") from None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_value"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _value=_NOT_HERE)


class _Command(msgspec.Struct, frozen=True, tag=True, omit_defaults=True):
    tick: Annotated[int, Meta(ge=0, le=2 * MAX_TICKS)]  # the last one run when it was given


class SetTile(_Command, frozen=True):
    area: Area
    tile: str


class EditTerrain(_Command, frozen=True):
    """A change made to the terrain itself, which holds at once."""

    edits: tuple[tuple[Area, str], ...]


class Relink(_Command, frozen=True):
    """Links that are added, changed or removed, which holds at once."""

    changes: Changes


class AddThreat(_Command, frozen=True):
    at: Point
    fields: dict[str, Any]
    known_to: str | None = None


class RemoveThreat(_Command, frozen=True):
    entity: Annotated[int, Meta(ge=0, le=2**62)]
    with_entity: bool = False  # its entity goes at once


class Spawn(_Command, frozen=True):
    unit_type: str
    team: str
    at: Point
    squad: str | None = None
    goal: Point | None = None
    targeting: Targeting | None = None
    components: dict[str, dict[str, Any]] = {}
    heading: Annotated[int, Meta(ge=0, lt=FULL_CIRCLE)] | None = None


class Remove(_Command, frozen=True):
    unit: str


class Move(_Command, frozen=True):
    unit: str
    to: Point


class Revive(_Command, frozen=True):
    unit: str
    health: float | None = None


class Modify(_Command, frozen=True):
    who: Group
    stats: dict[str, float]
    ticks: Annotated[int, Meta(ge=1, le=MAX_TICKS)] | None = None


class Reveal(_Command, frozen=True):
    who: Group
    to: str
    ticks: Annotated[int, Meta(ge=0, le=MAX_TICKS)]


class Hurt(_Command, frozen=True):
    unit: str
    damage: float
    by: str | None = None


class Heal(_Command, frozen=True):
    unit: str
    health: float


class SetCondition(_Command, frozen=True):
    """What a built-in component can set, other than stats and the position."""

    unit: str
    health: float | None = None
    suppression: float | None = None
    facing: Point | None = None


class GiveOrder(_Command, frozen=True):
    who: Group
    order: OrderData


class OrderMove(_Command, frozen=True):
    unit: str
    to: Point


class Assign(_Command, frozen=True):
    """A behaviour that the scenario knows by `name`, unless a `tree` or a `function` is given."""

    who: Group
    name: str
    tree: Tree | None = None
    function: Held | None = None
    params: Held | None = None
    goal: Point | None = None


class Signal(_Command, frozen=True):
    who: Group
    name: str
    data: Held | None = None


class End(_Command, frozen=True):
    winner: str | None
    reason: str


class Measure(_Command, frozen=True):
    name: str
    value: float


class WriteBoard(_Command, frozen=True):
    """Entries that were found changed between ticks: a list of the keys that went, and a dict of the rest."""

    owner: Group
    changes: Held


class Reseed(_Command, frozen=True):
    seed: int


class KeepKnown(_Command, frozen=True):
    """Replace the battle by what one team knows of it."""

    team: str


class TakeOver(_Command, frozen=True):
    """Agents steer the first units of these teams, which get no behaviour and no commander. Only a battle's first."""

    teams: tuple[str, ...]
    needs_heat: bool = True
    are_lone: bool = False  # each may shoot only what it sees itself


class Steer(_Command, frozen=True):
    """What agents do in the next `ticks`: for each slot a byte, which is a verb of `steering.py`."""

    verbs: bytes
    targets: bytes = b""  # if any verb has one: for each slot, its target as a little-endian int32
    ticks: Annotated[int, Meta(ge=1, le=MAX_TICKS)] = 1


Instruction = Assign | GiveOrder | OrderMove


class LoadFrame(_Command, frozen=True):
    """Replace the battle by a saved one, as it was at the end of the tick `at`."""

    at: Annotated[int, Meta(ge=0, le=2 * MAX_TICKS)]
    seed: int
    next_entity: Entity
    codes: bytes
    smoke_until: tuple[When, ...]  # for each cell with smoke
    teams: dict[str, SavedTeam]
    squads: dict[str, str]  # the team of each
    units: tuple[SavedUnit, ...]
    threats: tuple[SavedThreat, ...]
    components: bytes  # as a replay has them
    known_to: str | None = None  # the team, if it is a fork that has only that side's future
    ending: tuple[str | None, str, When] | None = None  # the winner, the reason and the tick
    boards: tuple[WriteBoard, ...] = ()
    systems: dict[str, Held] = {}  # the attributes of plugins' instances
    behaviours: tuple[tuple[Instruction, tuple[str, ...]], ...] = ()  # and the units that begin each afresh
    links: Changes = ()  # from the scenario's
    # What takes effect in the next terrain phase.
    changes: tuple[tuple[Area, str], ...] = ()
    uses: tuple[Use, ...] = ()
    openings: tuple[Opening, ...] = ()
    blasts: tuple[Blast, ...] = ()


Command = (
    SetTile | EditTerrain | Relink | AddThreat | RemoveThreat | Spawn | Remove | Move | Revive | Modify | Hurt | Heal
    | SetCondition | GiveOrder | OrderMove | Assign | Signal | End | WriteBoard | Reseed | KeepKnown | Reveal
    | TakeOver | Steer | LoadFrame | Measure
)  # fmt: skip


def held_in(command: Command) -> list[Held]:
    return [value for value in msgspec.structs.astuple(command) if isinstance(value, Held)]


def to_stored(command: Command) -> Any:
    """As a replay holds it."""
    return msgspec.to_builtins(
        command, enc_hook=lambda value: [value.literal] if isinstance(value, Held) else storing.encode(value)
    )


def from_stored(stored: Any) -> list[Command]:
    def decode(kind: type, value: Any) -> Any:
        if kind in storing.STORED_TYPES:
            return storing.decode(kind, value)
        return Held.of_literal(*msgspec.convert(value, tuple[Annotated[str, Meta(max_length=_LONGEST_LITERAL)] | None]))

    try:
        return msgspec.convert(stored, list[Command], dec_hook=decode)
    except (msgspec.ValidationError, RecursionError) as error:
        raise DefiladeError(f"the replay is damaged: a command: {error}") from None


class History(NamedTuple):
    """The commands given from outside. It never changes, so copies share it, and all but the latest are packed."""

    batches: tuple[tuple[bytes, tuple[object, ...]], ...] = ()
    latest: tuple[Command, ...] = ()

    @property
    def length(self) -> int:
        return _BATCH * len(self.batches) + len(self.latest)

    def add(self, command: Command) -> "History":
        latest = (*self.latest, command)
        if len(latest) < _BATCH:
            return History(self.batches, latest)
        objects: list[object] = []
        packed = msgspec.msgpack.encode(latest, enc_hook=lambda value: objects.append(value) or len(objects) - 1)  # type: ignore[func-returns-value]
        return History((*self.batches, (zlib.compress(packed, 1), tuple(objects))))

    def since(self, first: int = 0) -> Iterator[Command]:
        for number in range(first // _BATCH, len(self.batches)):
            packed, objects = self.batches[number]
            decoder = msgspec.msgpack.Decoder(list[Command], dec_hook=lambda _, place: objects[place])  # noqa: B023
            yield from decoder.decode(zlib.decompress(packed))[max(first - number * _BATCH, 0) :]
        yield from self.latest[max(first - _BATCH * len(self.batches), 0) :]
