"""Noticing what a program writes to blackboards between ticks, so that it can be written again in a rerun."""

import itertools
from collections.abc import Iterable
from typing import Any

from defilade.battle.core import BattleCore
from defilade.behaviours.roster import Group
from defilade.control.commands import Held, WriteBoard
from defilade.errors import DefiladeError


def watch_boards(battle: BattleCore, owners: Iterable[Group] | None = None) -> None:
    """Note how these boards are now; by default, all that are already watched."""
    parts = battle.parts
    for owner in list(battle.watched if owners is None else owners):
        try:
            battle.watched[owner] = parts.freeze(dict(battle.roster.board(owner)))
        except DefiladeError:
            battle.watched.pop(owner, None)  # a battle that is run again without it is found to differ


def _still_in_order(old: Iterable[Any], new: Iterable[Any]) -> set[Any]:
    """The keys that need not be taken out and put back, to give a dict the order of `new`."""
    remaining = iter(old)
    return set(itertools.takewhile(lambda key: key in remaining, new))


def note_board_changes(battle: BattleCore) -> None:
    """Keep, as commands, the entries that have changed since the boards were last noted."""
    before, parts = dict(battle.watched), battle.parts
    watch_boards(battle)
    for owner, frozen in battle.watched.items():
        if frozen.is_like(before[owner]):
            continue
        old, new = parts.thaw(before[owner]), battle.roster.board(owner)
        kept = _still_in_order(old, new)
        # Both sides are copies, so that they differ only where what they hold does, in a closure too.
        copies = dict(zip(new, parts.thaw(frozen).values(), strict=True))
        written = {
            key: value
            for key, value in new.items()
            if key not in kept or not parts.freeze(copies[key]).is_like(parts.freeze(old[key]))
        }
        changes = Held(([key for key in old if key not in kept], written))
        changes.seal(parts)
        changes.release()
        battle.history = battle.history.add(WriteBoard(battle.tick, owner, changes))
