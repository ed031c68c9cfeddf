"""What a picture of a battle is drawn from. A Simulation and a Replay each make one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from defilade.grid.checks import Area
from defilade.grid.terrain import Terrain
from defilade.pictures.markers import Owners


class Situation(NamedTuple):
    """The truth at the end of one tick. The arrays have an entry for each unit, living or dead."""

    tick: int
    terrain: Terrain
    team_names: Sequence[str]
    sides: Sequence[int]
    cells: NDArray[Any]
    teams: NDArray[Any]
    alive: NDArray[np.bool_]
    entities: NDArray[Any]
    threats: NDArray[Any]  # the cells of hazards, charges and turrets
    objectives: Sequence[Area]
    components: Mapping[str, Owners]
    layer: Callable[[str, str], NDArray[Any]]  # from a team's name and a layer's
    sizes: NDArray[Any]  # of the units, whose `cells` are their top left ones


@runtime_checkable
class Plottable(Protocol):
    """A Simulation or a Replay."""

    def _situation(self, tick: int | None) -> Situation: ...


def outcome_facts(result: Mapping[str, Any]) -> dict[str, object]:
    """From a Result's fields, or a replay's copy of them, which before format 3 has no `winners`."""
    winners = result.get("winners")
    if isinstance(winners, list | tuple) and len(winners) > 1:
        facts: dict[str, object] = {"winners": ", ".join(map(str, winners))}
    else:
        facts = {"winner": result.get("winner") or "nobody"}
    return facts | {"reason": result.get("reason"), "decided at tick": result.get("ticks")}
