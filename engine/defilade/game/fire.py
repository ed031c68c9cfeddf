"""What a game asks about fire: where next turn's could come, and where to throw."""

import reprlib

import numpy as np

from defilade.compiled import F64, I32, kernel
from defilade.ecs.arms import NO_WEAPON, place_of, weapon_at
from defilade.ecs.components import NOBODY
from defilade.ecs.parts import AimingParts, TacticalParts
from defilade.ecs.state import State, can_stand, nav_of
from defilade.errors import DefiladeError, unknown
from defilade.game.setting import OURS
from defilade.grid.checks import as_number
from defilade.grid.moves import NOWHERE, point_of
from defilade.tactics.measures.threatened import MOST_MOVE, count_threats
from defilade.tactics.throws import best_cell

_NO_SPLASH = -2


@kernel
def _count_everywhere(state: TacticalParts, slot: int, move: float, counts: I32) -> None:
    nav, bits, grid = (
        state.work.navs[0] if slot == NOBODY else nav_of(state, slot),
        state.context.candidate_bits,
        state.grid,
    )
    for word in range(len(bits)):
        bits[word] = 0
    for cell in range(state.cells):
        x, y = point_of(cell, grid)
        bits[y * state.views.row_words + (x >> 6)] |= int(can_stand(nav, cell)) << (x & 63)
    count_threats(state, OURS, slot, move, (0, 0, grid.width - 1, grid.height - 1), counts)


def threatened_layer(state: State, slot: int, move: float | None) -> F64:
    if move is None:
        raise DefiladeError("the layer 'threatened' needs to know how far enemies walk, as in move=5")
    counts = np.zeros(state.model.terrain.shape, np.int32)
    _count_everywhere(state, slot, as_number(move, "move", most=MOST_MOVE), counts)
    layer = counts.astype(np.float64)
    layer.flags.writeable = False
    return layer


@kernel
def _aim(state: AimingParts, slot: int, name: int) -> int:
    place = place_of(state, slot, name)
    if place == NO_WEAPON:
        return NOWHERE
    weapon = weapon_at(state, slot, place)
    if weapon.is_harmless or not (weapon.is_thrown or weapon.splash_reach):
        return _NO_SPLASH
    return best_cell(state, slot, weapon)


def aim_for(state: State, slot: int, weapon: object) -> int:
    names = state.model.weapon_names
    if not isinstance(weapon, str):
        raise DefiladeError(f"a weapon's name must be text, not {reprlib.repr(weapon)}")
    if weapon not in names:
        raise DefiladeError(unknown("weapon", weapon, names))
    if (cell := _aim(state, slot, names.index(weapon))) == _NO_SPLASH:
        raise DefiladeError(f"the weapon {weapon!r} is no grenade: it needs damage, and a splash or a fuse")
    return cell
