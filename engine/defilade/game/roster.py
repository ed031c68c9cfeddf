"""Which slot each of the game's ids has."""

import itertools
from typing import Any

import numpy as np

from defilade.ecs.state import State
from defilade.game.frames import lift_for_new_type, put_down
from defilade.game.setting import OURS
from defilade.game.troops import Roll, require_id
from defilade.grid.moves import NOWHERE
from defilade.systems.roster import add_units

_KEPT_THROUGH_A_CHANGE_OF_TYPE = ("identity", "position", "claim")


class Side:
    """The units of the last update, and the enemies that are still remembered."""

    def __init__(self, team: int) -> None:
        self.team = team
        self.slots: dict[Any, int] = {}
        self.ids: dict[int, Any] = {}
        # The last roll. Most frames have the same one.
        self._called: tuple[list[Any], list[int]] = [], []
        self._called_slots = np.zeros(0, np.int64)

    def find(self, unit: Any) -> int | None:
        require_id(unit)
        return self.slots.get(unit)

    def enrol(self, state: State, roll: Roll) -> None:
        """Give slots to the newcomers, in order, and new types to those whose type has changed."""
        if (roll.ids, roll.kinds) == self._called:
            return
        newcomers = [index for index, unit in enumerate(roll.ids) if unit not in self.slots]
        state.make_room("slot_count", len(newcomers))
        for kind, run in itertools.groupby(newcomers, roll.kinds.__getitem__):
            indices = list(run)
            cells = roll.cells[indices]
            add_units(state, kind, self.team, cells, NOWHERE, False)
            for index, slot in zip(indices, cells.tolist(), strict=True):
                self.slots[roll.ids[index]], self.ids[slot] = slot, roll.ids[index]
        slots = np.array([self.slots[unit] for unit in roll.ids], np.int64)
        for index in np.flatnonzero(state.identity["kind"][slots] != roll.kinds).tolist():
            self._change_type(state, int(slots[index]), roll.kinds[index])
        self._called, self._called_slots = (roll.ids, roll.kinds), slots

    def place(self, state: State, roll: Roll, is_revealed: bool) -> None:
        """The roll must be the one that was last enrolled."""
        put_down(state, self._called_slots, roll.cells, roll.headings, roll.health, is_revealed)
        if roll.components.size:
            state.components.reshape(-1, state.component_width)[self._called_slots] = roll.components

    def drop(self, slot: int) -> None:
        del self.slots[self.ids.pop(slot)]

    def _change_type(self, state: State, slot: int, kind: int) -> None:
        """Fill its slot afresh, and put back who and where it is, and what is known of it."""
        lift_for_new_type(state, slot, kind)
        rows = dict.fromkeys(_KEPT_THROUGH_A_CHANGE_OF_TYPE, slot) | {"contacts": slot * state.team_count + OURS}
        kept = {name: getattr(state, name)[row].copy() for name, row in rows.items()}
        heading, serial = state.vision["heading"][slot : slot + 1].copy(), state.next_serial
        state.identity["next_free"][slot], state.first_free = state.first_free, slot
        add_units(state, kind, self.team, np.array([state.position["cell"][slot]], np.int64), NOWHERE, False)
        for name, row in rows.items():
            getattr(state, name)[row] = kept[name]
        state.identity["kind"][slot], state.vision["heading"][slot : slot + 1] = kind, heading
        state.next_serial = serial
