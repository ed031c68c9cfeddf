"""Adding one source's heat to a map, and noting where costs must follow."""

from defilade.compiled import F64, helper, inline
from defilade.ecs.model import Kind
from defilade.ecs.parts import Basics
from defilade.grid.cache import Entry
from defilade.grid.footprints import corner_of
from defilade.influence.spread import add_heat, fetch_footprint


@helper
def mark_changed(state: Basics, left: int, top: int, right: int, bottom: int) -> None:
    """Note cells, edges included, whose cost `update_cost` must work out again, for units of any size."""
    changed_from, changed_to = state.work.changed_from, state.work.changed_to
    left, top = max(left - state.model.widest, 0), max(top - state.model.widest, 0)
    for y in range(top, bottom + 1):
        changed_from[y], changed_to[y] = min(changed_from[y], left), max(changed_to[y], right + 1)


@inline
def note_heated(state: Basics, box: Entry) -> None:
    mark_changed(state, box.left, box.top, box.right, box.bottom)
    state.work.heat_sources += 1


@inline
def fetch_kind_heat(state: Basics, kind: Kind, cell: int) -> None:
    fetch_footprint(state.spread, cell, kind.heat_strength, kind.heat_decay, kind.heat_reach)


@helper
def add_kind_heat(state: Basics, heat: F64, kind: Kind, cell: int, scale: float, is_costed: bool) -> None:
    """A wide unit's heat comes from its four corners, a quarter from each."""
    corners = 4 if kind.extent else 1
    for corner in range(corners if scale != 0 and kind.heat_strength != 0 else 0):
        source = corner_of(state.grid, cell, kind.extent, corner) if corner else cell
        box = add_heat(
            state.spread, heat, source, kind.heat_strength, kind.heat_decay, kind.heat_reach, scale / corners
        )
        if is_costed:
            note_heated(state, box)
