"""How far east a unit has come, which the tasks that are a crossing pay for."""

from dataclasses import dataclass

import defilade as dl


@dl.component
@dataclass
class Progress:
    """In cells, from where it began."""

    east: float = 0


@dl.system("outcome", each=Progress)
def note_progress(unit: dl.Unit) -> None:
    """Keep it up to date."""
    progress = unit.component(Progress)
    if progress is not None:
        progress.east = unit.position[0] - unit.home[0]
