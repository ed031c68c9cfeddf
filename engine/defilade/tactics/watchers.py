"""The enemies and turrets that a team knows could see it. A source is a unit's slot, or a threat's after those."""

from defilade.compiled import helper, inline
from defilade.ecs.components import ABSENT
from defilade.ecs.parts import SightParts
from defilade.ecs.state import contact_of


@inline
def count_of_sources(state: SightParts) -> int:
    return state.slot_count + state.threat_count


@helper
def watcher(state: SightParts, team: int, source: int) -> tuple[int, int]:
    """Where the team believes it to be, and the reach of its sight or its fire. That is 0 if it knows of none."""
    if source < state.slot_count:
        contact = contact_of(state, team, source)
        return int(contact.cell), int(contact.known * state.model.weapon[state.identity[source].kind].view_reach)
    threat, turret = state.threats[source - state.slot_count], state.turrets[source - state.slot_count]
    counts = threat.stage != ABSENT and (threat.known_to >> team) & 1 != 0 and turret.uses != 0
    return int(threat.cell), int(counts * turret.reach)
