"""Asking users' rules about a shot. Combat, targeting and terms all do so here, which is how the AI follows them.

A `knower` is the team that is weighing a shot, and the rules are told only what it knows. For a real one it is NOBODY.
"""

from defilade.compiled import F64, helper, inline, window
from defilade.compiled.indirect import ask_at, measure_at
from defilade.ecs.arms import can_hit
from defilade.ecs.components import NOBODY, WeaponRow
from defilade.ecs.events import BY_SHOT, BY_SPLASH
from defilade.ecs.parts import ArmsPart, Basics, KnowledgePart, UnitPart
from defilade.ecs.state import contact_of, is_friend

IN_STATE, IN_MODEL, IN_CALL = range(3)  # where a row of components lies, in the low two bits of its number


@inline
def is_in_view(state: KnowledgePart, knower: int, slot: int) -> bool:
    if knower == NOBODY or is_friend(state, knower, slot):
        return True
    return contact_of(state, knower, slot).seen_at == state.tick


@inline
def known_row(state: KnowledgePart, knower: int, slot: int) -> int:
    """The number of a unit's row of components, or for an enemy that is out of view, of its type's."""
    if is_in_view(state, knower, slot):
        return slot * state.component_width << 2 | IN_STATE
    return state.identity[slot].kind * state.component_width << 2 | IN_MODEL


@inline
def row_at(state: UnitPart, row: int) -> F64:
    if row & 3 == IN_STATE:
        return window(state.components, row >> 2, state.component_width)
    return window(
        state.model.components if row & 3 == IN_MODEL else state.work.call.rows, row >> 2, state.component_width
    )


@inline
def ruled_chance(
    state: Basics, knower: int, shooter: int, origin: int, weapon: WeaponRow, target: int, cell: int, chance: float
) -> float:
    """To hit, given the built-in `chance`. A `shooter` or a `target` below 0 is no unit."""
    if not state.model.ask_chance:
        return chance
    return measure_at(state.model.ask_chance, (state, knower, shooter, origin, weapon, target, cell, chance))


@inline
def ruled_damage(
    state: Basics,
    knower: int,
    shooter: int,
    origin: int,
    weapon: WeaponRow,
    target: int,
    cell: int,
    amount: float,
    cause: int,
) -> float:
    """Of a hit, given the built-in `amount`. Only a real one changes components."""
    if not state.model.ask_damage:
        return amount
    return measure_at(state.model.ask_damage, (state, knower, shooter, origin, weapon, target, cell, amount, cause))


@inline
def cause_of(weapon: WeaponRow) -> int:
    return BY_SPLASH if weapon.indirect or weapon.is_thrown else BY_SHOT


@inline
def expected_damage(
    state: Basics, knower: int, shooter: int, origin: int, weapon: WeaponRow, target: int, cell: int
) -> float:
    """Of one hit by a weapon."""
    return ruled_damage(state, knower, shooter, origin, weapon, target, cell, weapon.damage, cause_of(weapon))


@inline
def may_be_forbidden(state: Basics, weapon: WeaponRow) -> bool:
    return state.model.ask_chance != 0 or weapon.cannot_hit != 0


@helper
def is_forbidden(
    state: UnitPart, knower: int, shooter: int, origin: int, weapon: WeaponRow, target: int, cell: int
) -> bool:
    """Whether the target's altitude, or the hit rules, give no chance to a shot that would have one in the open."""
    if target >= 0 and not can_hit(state, weapon, target):
        return True
    if not (state.model.ask_chance and weapon.accuracy):
        return False
    return ruled_chance(state, knower, shooter, origin, weapon, target, cell, weapon.accuracy) == 0


@inline
def useful_reach(state: ArmsPart, slot: int, enemy: int) -> int:
    """How far off the hit rules let a unit's main weapon hit a known enemy."""
    if not state.model.ask_reach:
        return state.weapon[slot].reach
    return ask_at(state.model.ask_reach, (state, slot, enemy))
