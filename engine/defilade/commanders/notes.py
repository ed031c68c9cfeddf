"""What a commander says that it weighed. Replays store these: change nothing without a new replay format."""

from typing import Annotated

from msgspec import Meta, Struct

from defilade.limits import MAX_TEAMS, MAX_TICKS


class Deliberation(Struct, frozen=True, array_like=True):
    """At a `tick`, the commander of the team numbered `team` weighed `plans`, each a name and a score."""

    tick: Annotated[int, Meta(ge=0, le=2 * MAX_TICKS)]
    team: Annotated[int, Meta(ge=0, lt=MAX_TEAMS)]
    subject: str  # whom the plans were for, in words
    units: tuple[str, ...]  # and by name
    plans: Annotated[tuple[tuple[str, float], ...], Meta(min_length=1)]  # the best first
    chosen: str
