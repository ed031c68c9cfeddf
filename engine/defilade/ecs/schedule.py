"""The phases of a tick, in order."""

from typing import Literal, get_args

Phase = Literal[
    "terrain", "threats", "perception", "influence", "decisions", "navigation", "movement", "combat", "outcome"
]
PHASES: tuple[Phase, ...] = get_args(Phase)
