"""Putting a shot to users' rules. Only a battle that has some compiles this; `ecs/rules.py` calls it by address."""

import math
from pathlib import Path
from typing import Any

from defilade.compiled import I64, copy_items, helper, inline, kernel, window
from defilade.compiled.cache import sources_digest
from defilade.compiled.indirect import measure_at
from defilade.compiled.linking import Linked, linked
from defilade.ecs.calls import SHOOTER, TARGET, PartyRow
from defilade.ecs.components import NOBODY, NONE, WeaponRow
from defilade.ecs.events import BY_SHOT
from defilade.ecs.parts import AimingParts, Basics, KnowledgePart, UnitPart
from defilade.ecs.rules import IN_CALL, IN_MODEL, is_in_view, known_row, row_at
from defilade.ecs.state import State, cell_of, contact_of, is_friend, team_of
from defilade.grid.moves import STEPS, point_of

_MOST_DAMAGE = 1e12
_EAST, _WEST = STEPS.index((1, 0)), STEPS.index((-1, 0))
_A_TEAM = 0  # as the knower of a shot between types


@inline
def _describe(state: KnowledgePart, party: PartyRow, slot: int, cell: int) -> None:
    knower = state.work.call.knower
    party.x, party.y = point_of(cell_of(state, slot) if knower == NOBODY and slot >= 0 else cell, state.grid)
    if slot < 0:
        party.kind = NONE
        return
    party.kind, party.components = state.identity[slot].kind, known_row(state, knower, slot)
    is_own = knower == NOBODY or is_friend(state, knower, slot)
    party.suppression = state.health[slot].suppression if is_own else 0.0
    if is_in_view(state, knower, slot):
        party.facing, party.health = state.position[slot].facing, state.health[slot].points
    else:
        party.facing, party.health = contact_of(state, knower, slot).facing, contact_of(state, knower, slot).health


@inline
def _describe_type(state: UnitPart, party: PartyRow, kind: int, facing: int) -> None:
    party.kind, party.components, party.facing = kind, kind * state.component_width << 2 | IN_MODEL, facing
    party.health, party.suppression = state.model.kinds[kind].health, 0.0


@inline
def _take_up(state: Basics, weapon: WeaponRow) -> None:
    call = state.work.call
    call.weapon_range, call.weapon_damage, call.weapon_accuracy = weapon.range, weapon.damage, weapon.accuracy


@inline
def _pose(
    state: KnowledgePart, knower: int, shooter: int, origin: int, weapon: WeaponRow, target: int, cell: int
) -> None:
    """A shot that is only weighed is taken to be from 1 cell off at least, and from within range."""
    call, (x, y), (other_x, other_y) = state.work.call, point_of(origin, state.grid), point_of(cell, state.grid)
    call.knower, distance = knower, math.sqrt((x - other_x) * (x - other_x) + (y - other_y) * (y - other_y))
    call.distance = max(min(distance, weapon.range), 1.0) if knower != NOBODY and weapon.range else distance
    _describe(state, call.parties[SHOOTER], shooter, origin)
    _describe(state, call.parties[TARGET], target, cell)
    _take_up(state, weapon)


@inline
def _apply(state: Basics, rules: I64, value: float, most: float) -> float:
    call = state.work.call
    for number in range(len(rules)):
        call.value, call.draws = value, number << 32
        value = min(max(measure_at(rules[number], (state,)), 0.0), most)
    return value


@helper
def _apply_to_damage(state: UnitPart, amount: float, cause: int) -> float:
    call, width = state.work.call, state.component_width
    call.cause = cause
    for which in range(2 if call.knower != NOBODY else 0):
        party = call.parties[which]
        if party.kind != NONE and party.components & 3 != IN_CALL:
            copy_items(window(call.rows, which * width, width), row_at(state, party.components))
            party.components = which * width << 2 | IN_CALL
    return _apply(state, state.model.damage_rules, amount, _MOST_DAMAGE)


@helper
def _chance(
    state: KnowledgePart,
    knower: int,
    shooter: int,
    origin: int,
    weapon: WeaponRow,
    target: int,
    cell: int,
    chance: float,
) -> float:
    _pose(state, knower, shooter, origin, weapon, target, cell)
    return _apply(state, state.model.hit_rules, chance, 1.0)


@helper
def _damage(
    state: KnowledgePart,
    knower: int,
    shooter: int,
    origin: int,
    weapon: WeaponRow,
    target: int,
    cell: int,
    amount: float,
    cause: int,
) -> float:
    _pose(state, knower, shooter, origin, weapon, target, cell)
    return _apply_to_damage(state, amount, cause)


@helper
def _furthest_hit(state: Basics, weapon: WeaponRow) -> float:
    """The shooter is tried at its range and then at each whole distance, on the line between the two. 0 for none."""
    call, grid = state.work.call, state.grid
    shooter, target = call.parties[SHOOTER], call.parties[TARGET]
    dx, dy = shooter.x - target.x, shooter.y - target.y
    apart, call.distance = max(math.sqrt(dx * dx + dy * dy), 1.0), weapon.range
    while call.distance >= 1:
        shooter.x = min(max(target.x + int(dx * call.distance / apart), 0), grid.width - 1)
        shooter.y = min(max(target.y + int(dy * call.distance / apart), 0), grid.height - 1)
        if _apply(state, state.model.hit_rules, weapon.accuracy, 1.0) > 0:
            return call.distance
        call.distance = math.ceil(call.distance) - 1.0
    return 0.0


@helper
def _reach(state: AimingParts, slot: int, enemy: int) -> int:
    weapon, team = state.weapon[slot], team_of(state, slot)
    _pose(state, team, slot, cell_of(state, slot), weapon, enemy, contact_of(state, team, enemy).cell)
    furthest = _furthest_hit(state, weapon)
    return min(int(furthest * furthest), weapon.reach) if 0 < furthest < weapon.range else weapon.reach


@kernel
def try_weapon(state: KnowledgePart, kind: int, slot: int) -> tuple[float, float]:
    """How far a type's main weapon can hit some type, and the best share of its damage that it does from there.

    With a `slot` it is that unit's. Under rules that allow no shot, or no damage, the answer is as without them.
    """
    call, weapon = state.work.call, state.model.weapon[kind]
    shooter, target, furthest, best = call.parties[SHOOTER], call.parties[TARGET], 0.0, 0.0
    for other in range(len(state.model.kinds) if weapon.accuracy * weapon.damage else 0):
        call.knower, shooter.x, shooter.y, target.x, target.y = _A_TEAM, 1, 0, 0, 0
        _describe_type(state, shooter, kind, _WEST)
        _describe_type(state, target, other, _EAST)
        _take_up(state, weapon)
        if slot != NOBODY:
            shooter.components = known_row(state, NOBODY, slot)
        distance = _furthest_hit(state, weapon)
        if distance:
            chance = _apply(state, state.model.hit_rules, weapon.accuracy, 1.0)
            share = chance * _apply_to_damage(state, weapon.damage, BY_SHOT) / (weapon.accuracy * weapon.damage)
            furthest, best = max(furthest, distance), max(best, share)
    return furthest or weapon.range, best or 1.0


@linked
def linked_asking() -> Linked:
    """The addresses for a Model's `ask_chance`, `ask_damage` and `ask_reach`."""
    shot: list[Any] = [State, int, int, int, WeaponRow, int, int, float]
    helpers = [(_chance, shot), (_damage, [*shot, int]), (_reach, [State, int, int])]
    return Linked("asking", sources_digest(Path(__file__)), lambda: helpers)
