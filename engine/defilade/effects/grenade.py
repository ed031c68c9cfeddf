"""A grenade, which lies where it lands as a threat until its fuse burns down, and ends in a "blast" event."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Meta

from defilade.ecs.weapon_effects import Payload, WeaponEffect
from defilade.limits import MAX_TICKS
from defilade.spec import about

_HEAT = 2.0  # a weak source has a gentle curve, so that its damage falls off over the whole splash


def _make_action() -> Callable[..., int]:
    from defilade.compiled import inline
    from defilade.ecs.components import NEVER
    from defilade.ecs.model import decay_for
    from defilade.ecs.schedule import NEEDS_TERRAIN
    from defilade.ecs.state import State, report_from_here
    from defilade.ecs.tables import EventRow
    from defilade.systems.threats import has_room_for_threat, new_threat

    decay_of = inline(decay_for)

    def land(state: State, grenade: Payload, use: EventRow) -> int:
        if not has_room_for_threat(state):
            state.work.edits.wants_threat = True
            return NEEDS_TERRAIN
        report_from_here(state)
        slot = new_threat(state)
        threat = state.threats[slot]
        threat.cell, threat.known_to, threat.thrower, threat.thrower_slot = use.cell, use.known_to, use.unit, use.slot
        threat.strength, threat.decay = _HEAT, decay_of(_HEAT, grenade.radius + 1, state.grid.neighbours)
        threat.starts_at, threat.harms_at = state.tick, min(use.tick + int(grenade.value), NEVER)
        threat.ends_at = min(threat.harms_at + 1, NEVER)
        threat.blast_reach = threat.harm_reach = max(grenade.reach, 1)
        threat.damage, state.turrets[slot].suppression = grenade.damage, grenade.suppression
        return 0

    return land


EFFECT = WeaponEffect(
    "fuse",
    Annotated[
        Annotated[int, Meta(ge=2, le=MAX_TICKS)] | None,
        about("Makes it a grenade: a blast, this many ticks later, that harms friends too."),
    ],
    _make_action,
    default_radius=2.0,
    is_thrown=True,
)
