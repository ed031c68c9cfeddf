"""Smoke, which lies for a time on the cells round where it lands. Its edits make "smoke" events."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Meta

from defilade.ecs.weapon_effects import Payload, WeaponEffect
from defilade.limits import MAX_TICKS
from defilade.spec import about


def _make_action() -> Callable[..., int]:
    from defilade.ecs.components import NEVER
    from defilade.ecs.edit_queue import add_cell, has_room_for
    from defilade.ecs.schedule import NEEDS_TERRAIN
    from defilade.ecs.state import State
    from defilade.ecs.tables import EventRow
    from defilade.grid.edits import ADD_SMOKE
    from defilade.grid.sight import in_view, is_opaque, view_from

    def lay_smoke(state: State, smoke: Payload, use: EventRow) -> int:
        walls, edits = state.work.walls, state.work.edits.pending
        view, first = view_from(walls, use.cell, smoke.reach), edits.count
        width, height = view.right - view.left + 1, view.bottom - view.top + 1
        if not has_room_for(edits, width * height) or state.cloud_count == len(state.clouds):
            return NEEDS_TERRAIN
        cloud = state.clouds[state.cloud_count]
        state.cloud_count += 1
        cloud.left, cloud.top, cloud.width, cloud.height = view.left, view.top, width, height
        cloud.ends_at = min(state.tick + int(smoke.value), NEVER)
        for y in range(view.top, view.bottom + 1):
            for x in range(view.left, view.right + 1):
                cell = y * state.grid.width + x
                if in_view(walls, view, x, y) and not is_opaque(walls, cell):
                    if state.smoke_until[cell] == 0:
                        add_cell(edits, first, x, y, ADD_SMOKE, use.known_to)
                    state.smoke_until[cell] = max(state.smoke_until[cell], cloud.ends_at)
        return 0

    return lay_smoke


EFFECT = WeaponEffect(
    "smoke",
    Annotated[
        Annotated[int, Meta(ge=1, le=MAX_TICKS)] | None, about("In place of damage, it lays smoke for this many ticks.")
    ],
    _make_action,
    default_radius=2.0,
    is_thrown=True,
    is_harmless=True,
    lays_smoke=True,
)
