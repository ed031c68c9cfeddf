"""Going on with a recorded battle: by running it again if that gives the recording, and else from its frame."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from defilade.battle.runtime import Runtime
from defilade.battle.saving import save_of
from defilade.behaviours.roster import Group
from defilade.behaviours.script import wants_goal
from defilade.control import commands
from defilade.control.commands import Assign, Command, GiveOrder, Held, Instruction, LoadFrame, literal_of
from defilade.control.saved import SavedUnit
from defilade.errors import DefiladeError, ResumeWarning
from defilade.grid.checks import Point
from defilade.replay.container import damaged
from defilade.replay.release import release
from defilade.replay.replay import Replay
from defilade.replay.rerun import commands_round, rerun
from defilade.replay.rolling import Roller
from defilade.scenario.scenario import Scenario

_YET_TO_LAND = commands.SetTile, commands.Hurt, commands.Signal  # when the tick that they were given in is saved
_FOR_WANT_OF_BETTER = "assault"


def resume(battle: Runtime, replay: Replay, tick: int | None) -> None:
    if tick is not None:
        replay.frame(tick)  # refuses one that is not there
    if replay.header.release == release():
        if difference := rerun(battle, replay, tick):
            raise DefiladeError(
                f"the battle cannot be resumed, because it does not go as it was recorded: at {difference}. It needs "
                "the same scripts"
            )
        return
    try:
        is_same = rerun(battle, replay, tick) is None
    except DefiladeError:  # under other rules, a command may be for a unit that is dead
        is_same = False
    if not is_same:
        resume_from_frame(battle, replay, tick)
        words = (
            f"{replay.header.name} was saved by another release, whose rules differ, so it goes on from the frame "
            f"recorded at tick {battle.tick}, with behaviours begun afresh"
        )
        warnings.warn(words, ResumeWarning, stacklevel=3)


def resume_from_frame(battle: Runtime, replay: Replay, tick: int | None) -> None:
    index, at = replay.index, replay.last_tick if tick is None else tick
    before, during = commands_round(replay, tick)
    # A frame does not show the commands that were given after it, but the last save does.
    is_saved = index.last_save is not None and at == replay.last_tick and len(before + during) == len(index.commands)
    afterwards = [] if is_saved else [command for command in during if command.tick == at]
    given, goals = (before + during)[: len(before + during) - len(afterwards)], {}
    battle.start(replay.header.seed)
    if is_saved:
        save = _stored(replay, index.last_save)
    else:
        first = save_of(battle) if index.first_save is None else _stored(replay, index.first_save)
        roller = Roller(replay, battle.scenario, first, given if index.first_save is None else given[len(before) :], at)
        save, goals = roller.save(), roller.goals
        if any(type(command) is commands.End for command in afterwards):
            save = msgspec.structs.replace(save, ending=None)
    behaviours = _behaviours(battle.scenario, save.units, given, goals)
    battle.command(msgspec.structs.replace(save, behaviours=behaviours))
    for command in [each for each in given if each.tick == at and isinstance(each, _YET_TO_LAND)] + afterwards:
        if type(command) is not commands.Steer:
            battle.command(command)


def _stored(replay: Replay, data: object) -> LoadFrame:
    (save,) = replay.reader.commands([data])
    if not isinstance(save, LoadFrame):
        raise damaged("its save is not one")
    return save


def _instructions(scenario: Scenario, given: Sequence[Command]) -> Iterator[tuple[Group, Instruction]]:
    """All that the scenario and the program have told units to do, oldest first."""
    for plan in scenario.blueprint.squads:
        params = Held.of_literal(literal_of(plan.spec.params)) if plan.spec.params else None
        yield ("squad", plan.name), Assign(0, ("squad", plan.name), plan.spec.behaviour, params=params)
    for command in given:
        if isinstance(command, LoadFrame):
            yield from ((("unit", name), each) for each, names in command.behaviours for name in names)
        elif isinstance(command, Instruction):
            yield ("unit", command.unit) if isinstance(command, commands.OrderMove) else command.who, command


def _name_of(instruction: Instruction) -> str | None:
    return instruction.name if isinstance(instruction, Assign) else None if type(instruction) is GiveOrder else "move"


def _behaviours(
    scenario: Scenario, units: Sequence[SavedUnit], given: Sequence[Command], goals: Mapping[str, Point]
) -> tuple[tuple[Instruction, tuple[str, ...]], ...]:
    """What each unit was last told. A plugin or a commander leaves no command, so there only the name is known."""
    told, library = defaultdict[Group, list[tuple[int, Instruction]]](list), scenario.library
    for order, (group, instruction) in enumerate(_instructions(scenario, given)):
        told[group].append((order, instruction))
    chosen: dict[object, tuple[Instruction, list[str]]] = {}
    for unit in units:
        groups = unit.groups
        latest_first = sorted((each for group in groups for each in told[group]), key=lambda each: -each[0])
        name, goal = (unit.doing or "").partition(" > ")[0], goals.get(unit.name)
        choices: list[tuple[object, Instruction]] = [each for each in latest_first if _name_of(each[1]) == name]
        if name in library.behaviours and _can_begin(scenario, name, goal or unit.goal):
            choices.append(((name, goal), Assign(0, groups[0], name, goal=goal)))
        key, instruction = [*choices, *latest_first, (None, Assign(0, groups[0], _FOR_WANT_OF_BETTER))][0]
        if type(instruction) is not GiveOrder or unit.doing != "":  # an order that is over is not given again
            chosen.setdefault(key, (instruction, []))[1].append(unit.name)
    return tuple((instruction, tuple(names)) for instruction, names in chosen.values())


def _can_begin(scenario: Scenario, name: str, goal: Point | None) -> bool:
    try:
        scenario.library.arguments(name, {})
    except DefiladeError:
        return False
    return goal is not None or not wants_goal(scenario.library.behaviour(name), {})
