"""Noticing what a program writes to blackboards between ticks, so that it can be written again in a rerun."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from defilade.battle.commands import Held, WriteBoard
from defilade.behaviours.roster import Group
from defilade.ecs.plain import outline
from defilade.errors import DefiladeError

if TYPE_CHECKING:
    from defilade.battle.battle import Battle


def watch_boards(battle: "Battle", owners: Iterable[Group] | None = None) -> None:
    """Note how these boards are now; by default, all that are already watched."""
    parts = battle.parts
    for owner in list(battle.watched if owners is None else owners):
        try:
            battle.watched[owner] = parts.freeze(dict(battle.roster.board(owner)))
        except DefiladeError:
            battle.watched.pop(owner, None)  # a battle that is run again without it is found to differ


def note_board_changes(battle: "Battle") -> None:
    """Keep, as commands, the entries that have changed since the boards were last noted."""
    before, parts = dict(battle.watched), battle.parts
    watch_boards(battle)
    for owner, frozen in battle.watched.items():
        if frozen.is_like(before[owner]):
            continue
        old, new = parts.thaw(before[owner]), battle.roster.board(owner)
        written = {key: value for key, value in new.items() if key not in old or outline(value) != outline(old[key])}
        changes = Held(([key for key in old if key not in new], written))
        changes.seal(parts)
        changes.release()
        battle.history = battle.history.add(WriteBoard(battle.tick, owner, changes))
