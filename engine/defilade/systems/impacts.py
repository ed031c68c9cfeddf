"""What the last tick's deeds do to the map: doors open, blasts destroy, smoke spreads and grenades land."""

import math

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import U8, flat, kernel
from defilade.ecs import specs
from defilade.ecs.components import ABSENT, NEVER
from defilade.ecs.events import BLAST, OPENING, USED
from defilade.ecs.state import State
from defilade.ecs.tables import Cloud
from defilade.grid.areas import cells_of, runs_of
from defilade.grid.checks import Area
from defilade.grid.edits import ADD_SMOKE, CLEAR_SMOKE, Edit, edits_between
from defilade.grid.sight import in_view, reach_of, view_from
from defilade.grid.tiles import SMOKE
from defilade.systems.terrain import ToldEdit
from defilade.systems.threats import add_threat

_IS_IMPACT = np.isin(np.arange(128), (OPENING, BLAST, USED))  # by kind of event
_GRENADE_HEAT = 2  # a weak source has a gentle curve, so that its damage falls off over the whole splash


@kernel
def _mark_reached(state: State, cell: int, reach: int, left: int, top: int, width: int, reached: U8) -> None:
    view, marks = view_from(state.work.walls, cell, reach), flat(reached)
    for index in range(len(marks)):
        marks[index] = in_view(state.work.walls, view, left + index % width, top + index // width)


def _reached(state: State, cell: int, reach: int) -> tuple[Area, NDArray[np.bool_]]:
    """The box round a burst, and the cells of it that no wall keeps it from."""
    terrain, radius = state.model.terrain, math.isqrt(reach)
    y, x = divmod(cell, terrain.width)
    left, top = max(x - radius, 0), max(y - radius, 0)
    width, height = min(x + radius + 1, terrain.width) - left, min(y + radius + 1, terrain.height) - top
    reached = np.zeros((height, width), np.uint8)
    _mark_reached(state, cell, reach, left, top, width, reached)
    return (left, top, width, height), reached.view(np.bool_)


def _codes(state: State, area: Area) -> U8:
    return state.tiles.reshape(state.model.terrain.shape)[cells_of(area)]


def _smoke_until(state: State, area: Area) -> NDArray[np.int32]:
    return state.smoke_until.reshape(state.model.terrain.shape)[cells_of(area)]


def _destroy(state: State, cell: int, reach: int, damage: float) -> list[Edit]:
    (area, reached), model = _reached(state, cell, reach), state.model
    codes = _codes(state, area)
    falls = reached & (model.toughness[codes] <= damage)
    return edits_between(
        codes, np.where(falls, model.destroyed_to[codes] | codes & SMOKE, codes).astype(np.uint8), *area[:2]
    )


def _lay_smoke(state: State, cell: int, reach: int, ticks: int) -> list[Edit]:
    (area, reached), ends_at = _reached(state, cell, reach), min(state.tick + ticks, NEVER)
    (left, top, width, height), until = area, _smoke_until(state, area)
    reached &= ~state.model.terrain.tileset.blocks_shots[_codes(state, area)]
    is_new = reached & (until == 0)
    until[reached] = until[reached].clip(min=ends_at)
    state.append("clouds", Cloud.row(left=left, top=top, width=width, height=height, ends_at=ends_at))
    return [(run, ADD_SMOKE) for run in runs_of(is_new, left, top)]


def _clear_smoke(state: State) -> list[Edit]:
    clouds, edits = state.in_use("clouds"), []
    is_over = clouds["ends_at"] <= state.tick
    for left, top, width, height, *_ in clouds[is_over].tolist():
        until = _smoke_until(state, (left, top, width, height))
        clears = (until > 0) & (until <= state.tick)
        until[clears] = 0
        edits += [(run, CLEAR_SMOKE) for run in runs_of(clears, left, top)]
    kept = clouds[~is_over]
    clouds[: len(kept)], state.cloud_count = kept, len(kept)
    return edits


def _land_grenade(state: State, cell: int, weapon: specs.Weapon, thrower: int, thrower_slot: int, seen_by: int) -> int:
    assert weapon.fuse is not None
    radius = weapon.splash_radius + 1
    blast = specs.Threat((0, 0), _GRENADE_HEAT, radius, weapon.damage, fuse=weapon.fuse - 1)
    slot = add_threat(state, blast, cell, seen_by, is_initial=True)
    threats = state.columns.threats
    threats.thrower[slot], threats.thrower_slot[slot], threats.stage[slot] = thrower, thrower_slot, ABSENT
    threats.blast_reach[slot] = threats.harm_reach[slot] = max(reach_of(weapon.splash_radius), 1)
    state.columns.turrets.suppression[slot] = weapon.suppression
    return slot


def take_impacts(state: State) -> tuple[list[ToldEdit], list[int]]:
    """The edits that are due, which are yet to be made, and the slots of the grenades that were added as threats."""
    model, edits, grenades = state.attached().model, list[ToldEdit](), []
    events, has_impacts, state.has_impacts = state.in_use("events"), state.has_impacts, False
    for event in events[(events["tick"] == state.tick - 1) & _IS_IMPACT[events["kind"]]] if has_impacts else ():
        cell, slot, seen_by = int(event["cell"]), int(event["slot"]), int(event["known_to"])
        if event["kind"] == BLAST:
            edits += [(*edit, 0) for edit in _destroy(state, cell, int(event["origin"]), float(event["amount"]))]
        elif event["kind"] == USED:
            weapon = model.types[int(event["amount"])].arsenal[model.weapon_names[event["weapon"] - 1]]
            if weapon.smoke:
                edits += [
                    (*edit, seen_by) for edit in _lay_smoke(state, cell, reach_of(weapon.splash_radius), weapon.smoke)
                ]
            else:
                grenades.append(_land_grenade(state, cell, weapon, int(event["unit"]), slot, seen_by))
        elif state.tiles[cell] & (SMOKE - 1) == event["detail"]:
            tileset, (y, x) = model.terrain.tileset, divmod(cell, model.terrain.width)
            edits.append(((x, y, 1, 1), tileset.number(tileset[int(event["detail"])].opens_to), seen_by))
    return edits + [(*edit, 0) for edit in (_clear_smoke(state) if state.cloud_count else ())], grenades
