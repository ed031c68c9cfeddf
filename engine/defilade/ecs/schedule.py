"""The phases of a tick, in order, and what a compiled system can ask of Python."""

from typing import Literal, get_args

Phase = Literal[
    "terrain", "roster", "threats", "perception", "influence", "decisions", "navigation", "movement", "combat",
    "outcome",
]  # fmt: skip
PHASES: tuple[Phase, ...] = get_args(Phase)

# `State.phase` is the number of the next phase to run, or one of these.
CLOSING = len(PHASES)  # all have run, and the referee is yet to judge
BETWEEN_TICKS = CLOSING + 1
DECISIONS = PHASES.index("decisions")

# A system returns 0, or a request. The first three pause it at `State.cursor`; after the others it has finished.
# They are below 0, so that none can be taken for the outcome of an order.
# NEEDS_TERRAIN asks for the code, or the room, that changing the terrain takes.
NEEDS_ROOM, NEEDS_LAYERS, NEEDS_TERRAIN, UPDATE_ROSTER, WAKE_SCRIPTS = range(-1, -6, -1)
