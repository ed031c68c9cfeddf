"""Copying a battle.

The state is copied as bytes, and users' Python objects are frozen beside it. A running generator cannot be copied,
so a battle that has one is run again from its seed and commands instead, and checked against the original.
"""

import io
import pickle
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from defilade.battle.boards import note_board_changes, watch_boards
from defilade.battle.core import BattleCore
from defilade.battle.digest import digests
from defilade.battle.entities import fill_world, own_components
from defilade.battle.knowledge import is_of_side
from defilade.battle.outcome import Result
from defilade.battle.runner import Runner, require_between_ticks
from defilade.behaviours.registry import RegistryContents
from defilade.behaviours.roster import commander_board
from defilade.behaviours.script import Running
from defilade.behaviours.views import Unit
from defilade.compiled import Contents
from defilade.control.commands import Command, History, Reseed, Steer, TakeOver
from defilade.ecs.components import TEAM_MASK
from defilade.ecs.frozen import Frozen
from defilade.errors import DefiladeError
from defilade.scenario.scenario import Scenario


@dataclass(frozen=True, slots=True, eq=False)
class Snapshot:
    """A battle at one `tick`, from `Simulation.snapshot`. It can be restored any number of times, and pickled."""

    is_immutable: ClassVar[bool] = True

    scenario: Scenario
    tick: int
    seeds: tuple[int, int] = field(repr=False)  # the first, and the present one
    history: History = field(repr=False)
    result: Result | None = field(repr=False)
    reason: str = field(repr=False)
    registered: RegistryContents = field(repr=False)
    contents: Contents | None = field(repr=False)
    objects: Frozen | None = field(repr=False)
    expected: dict[str, bytes] | None = field(repr=False)  # if it must be run again: what that must give

    def __reduce__(self) -> tuple[Any, ...]:
        stream = io.BytesIO()
        try:
            _Pickler(stream, self.scenario).dump([getattr(self, name) for name in self.__slots__[1:]])
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise DefiladeError(f"the battle cannot be pickled, though it can be forked: {error}") from None
        return _unpickle, (self.scenario, stream.getvalue())

    def __deepcopy__(self, memo: object) -> "Snapshot":
        return self


def _script_names(scenario: Scenario) -> dict[tuple[str, str], object]:
    """What a scenario's scripts define. No import finds these, but an unpickled scenario makes them again."""
    modules, files = scenario.library.modules.items(), scenario.library.files
    names = {(stem, name): value for stem, module in modules for name, value in vars(module).items() if callable(value)}
    holders = {("", str(number)): each for number, each in enumerate(files.holders if files else ())}
    return names | holders | {("", ""): scenario}


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, scenario: Scenario) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._names = {id(value): name for name, value in _script_names(scenario).items()}

    def persistent_id(self, value: object) -> tuple[str, str] | None:
        return self._names.get(id(value))


class _Unpickler(pickle.Unpickler):
    names: dict[tuple[str, str], object]

    def persistent_load(self, name: tuple[str, str]) -> object:
        return self.names[name]


def _unpickle(scenario: Scenario, data: bytes) -> Snapshot:
    unpickler = _Unpickler(io.BytesIO(data))
    unpickler.names = _script_names(scenario)
    return Snapshot(scenario, *unpickler.load())


def has_objects(battle: BattleCore, counts_scripts: bool = True) -> bool:
    roster = battle.roster
    return bool(
        battle.has_world
        or battle.plugins
        or roster.boards
        or roster.randoms
        or roster.outbox
        or roster.messages
        or roster.registry.inboxes
        or (counts_scripts and battle.scheduler.scripts)
        or battle.commanders.due
        or battle.globals.values()
    )


def _objects_of(battle: BattleCore) -> dict[str, Any]:
    roster, world = battle.roster, battle.world if battle.has_world else None
    objects = {
        "boards": {owner: dict(board) for owner, board in roster.boards.items() if board},
        "randoms": roster.randoms,
        "commanders": battle.commanders.due,
        "outbox": roster.outbox,
        "globals": battle.globals.values(),
        "messages": roster.messages,
        "inboxes": roster.registry.inboxes,
        "scripts": {key: (each.name, each.function, each.params) for key, each in battle.scheduler.scripts.items()},
        "systems": {plugin.reader: plugin.instance for plugin in battle.plugins if plugin.instance is not None},
    }
    if world is not None:
        objects |= {
            "components": own_components(world),
            "doomed": list(world.doomed),
            "handlers": world.handlers(),
            "processors": battle.added_processors(),
        }
    return {name: each for name, each in objects.items() if each}


def _set_objects(battle: BattleCore, objects: dict[str, Any]) -> None:
    roster, boards = battle.roster, objects.get("boards", {})
    # First, because a script that is dropped runs its `finally` blocks.
    battle.scheduler.scripts.clear()
    battle.globals.replace(objects.get("globals"))
    for key, (name, function, params) in objects.get("scripts", {}).items():
        battle.scheduler.scripts[key] = Running(Unit(roster, key), name, function, params)
    battle.scheduler.may_have_pilots = bool(battle.scheduler.scripts)
    for board in roster.boards.values():
        board.clear()
    for owner, entries in boards.items():
        roster.board(owner).update(entries)
    roster.randoms, roster.outbox = objects.get("randoms", {}), objects.get("outbox", [])
    battle.commanders.due = objects.get("commanders", {})
    roster.messages, roster.registry.inboxes = objects.get("messages", {}), objects.get("inboxes", {})
    for reader, instance in objects.get("systems", {}).items():
        battle.plugins[reader].instance = instance
    if battle.has_world:
        fill_world(battle.world, roster)
    elif not objects.keys() & {"components", "doomed", "handlers", "processors"}:
        return
    for entity, components in objects.get("components", {}).items():
        battle.world.add(entity, components)
    battle.world.doomed.update(objects.get("doomed", ()))
    handlers = objects.pop("handlers", {})
    battle.world.set_handlers(handlers, battle.parts.ids_in(objects) if handlers else ())
    battle.set_added_processors(objects.get("processors", []))


def lend_objects(battle: BattleCore, twin: BattleCore, team: int) -> None:
    """Give a twin that has a copy of the state what `keep_known` would keep for a team, but no commander or generator.

    Unlike a snapshot, this can be done in the middle of a tick.
    """
    roster, allies, objects = battle.roster, battle.state.model.allies_of(team), _objects_of(battle)
    roster.registry.registered.is_shared = True
    twin.roster.registry.adopt(roster.registry.registered)
    kept = {"components": objects["components"]} if "components" in objects else {}
    for name in ("randoms", "messages", "inboxes"):
        kept[name] = {key: each for key, each in objects.get(name, {}).items() if key > 0 and key & TEAM_MASK in allies}
    kept["outbox"] = [letter for letter in roster.outbox if is_of_side(roster, letter[1], allies)]
    kept["boards"] = {
        owner: board
        for owner, board in objects.get("boards", {}).items()
        if owner != commander_board(owner[1]) and is_of_side(roster, owner, allies)
    }
    if any(kept.values()):
        _set_objects(twin, twin.parts.thaw(battle.parts.freeze(kept)))


def take(battle: BattleCore, with_contents: bool = True) -> Snapshot:
    if battle.state.runner is not None or battle.state.in_tick:
        require_between_ticks(battle)
    if battle.watched:
        note_board_changes(battle)
    frozen = None
    if has_objects(battle):
        obstacle = "a generator is running" if any(each.generator for each in battle.scheduler.scripts.values()) else ""
        try:
            if not obstacle and (objects := _objects_of(battle)):
                frozen = battle.parts.freeze(objects)
        except DefiladeError as error:
            battle.globals.require_copyable(battle.parts.freeze)
            obstacle = str(error)
        if obstacle:
            require_repeatable(battle, obstacle)
            return to_run_again(battle)
    return _snapshot(battle, battle.state.save() if with_contents else None, frozen, None)


def to_run_again(battle: BattleCore) -> Snapshot:
    return _snapshot(battle, None, None, fingerprint(battle))


def _snapshot(
    battle: BattleCore, contents: Contents | None, objects: Frozen | None, expected: dict[str, bytes] | None
) -> Snapshot:
    registered, seeds = battle.roster.registry.registered, (battle.first_seed, battle.seed)
    registered.is_shared = True
    return Snapshot(
        battle.scenario, battle.tick, seeds, battle.history, battle.result, battle.reason, registered, contents,
        objects, expected,
    )  # fmt: skip


def for_scenario(snapshot: Snapshot, scenario: Scenario) -> Snapshot:
    """A snapshot of another copy of `scenario`, such as an unpickled one, with its scripts' classes made this one's."""
    theirs = snapshot.scenario
    is_same = (theirs.spec, theirs.sources, theirs.using) == (scenario.spec, scenario.sources, scenario.using)
    if not (is_same and np.array_equal(theirs.terrain.tiles, scenario.terrain.tiles)):
        raise DefiladeError(f"that snapshot is of another scenario, {theirs.name!r}")
    return _unpickle(scenario, snapshot.__reduce__()[1][1])


def given_before(commands: Iterable[Command], tick: int) -> list[Command]:
    """Those that lead up to the end of a tick. Any given at tick 0, or where a fork took new dice, are its start.

    Agents' actions never are: they belong to the ticks that follow.
    """
    given = [command for command in commands if command.tick <= tick]
    is_a_start = tick == 0 or any(type(command) is Reseed and command.tick == tick for command in given)
    return [command for command in given if command.tick < tick or (is_a_start and type(command) is not Steer)]


def put(battle: BattleCore, snapshot: Snapshot) -> None:
    """Make a battle what a snapshot was. Without `contents`, its state must be that already."""
    battle.first_seed, battle.seed = snapshot.seeds
    if snapshot.expected is not None:
        run_again(battle, snapshot.history.since(), snapshot.tick)
        require_same(fingerprint(battle), snapshot.expected, snapshot.tick)
        return
    if snapshot.contents is not None:
        battle.scheduler.scripts.clear()
        battle.state.load(snapshot.contents)
        battle.state_was_replaced()
    battle.roster.registry.adopt(snapshot.registered)
    battle.history, battle.result, battle.reason = snapshot.history, snapshot.result, snapshot.reason
    if snapshot.objects is not None or has_objects(battle):
        _set_objects(battle, {} if snapshot.objects is None else battle.parts.thaw(snapshot.objects))
    if battle.watched:
        watch_boards(battle)


def run_again(battle: BattleCore, commands: Iterable[Command], tick: int) -> None:
    """From the first seed, give these commands at their ticks, and go on to `tick`."""
    given = list(commands)
    agents = given[0] if given and isinstance(given[0], TakeOver) else None
    battle.start(battle.first_seed, agents)
    for command in (*given[agents is not None :], None):
        until = tick if command is None else command.tick
        while battle.tick < until:
            Runner(battle).run(until - battle.tick)
        if command is not None:
            battle.command(command)


def require_repeatable(battle: BattleCore, obstacle: str) -> None:
    if battle.has_world and battle.added_processors():
        raise DefiladeError(
            f"the battle must be run again, because {obstacle}, but a processor was added through esper; use @dl.system"
        )


def fingerprint(battle: BattleCore) -> dict[str, bytes]:
    """The parts of the state hash, and the events that esper has handlers for."""
    handlers = battle.world.handlers() if battle.has_world else {}
    counts = (
        {"esper's handlers": repr({name: len(each) for name, each in handlers.items()}).encode()} if handlers else {}
    )
    return counts | digests(battle)


def require_same(found: dict[str, bytes], expected: dict[str, bytes], tick: int) -> None:
    if differing := [name for name in expected | found if found.get(name) != expected.get(name)]:
        raise DefiladeError(
            f"the battle did not repeat itself up to tick {tick}, so it cannot be copied or restored: its "
            f"{'; '.join(differing)} differ. Scripts must draw only from unit.random and keep no state in other "
            "modules' globals, and a change from outside must be a command or a blackboard's entry"
        )
