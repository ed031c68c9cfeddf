"""What to show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Literal, cast, get_args

import numpy as np

from defilade.compiled import F64, I64
from defilade.ecs.components import TEAM_BITS
from defilade.ecs.events import team_in
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import PointLike, as_cell, as_number
from defilade.replay import Replay
from defilade.tactics.layers import BUILT_IN_LAYERS
from defilade_tools.viewer.camera import Camera

if TYPE_CHECKING:
    from defilade_tools.viewer.player_input import PlayerInput

AUTO, NO_LAYER, REGIONS = "auto", "none", "regions"
Panels = Literal["all", "bars", "none"]


@dataclass(frozen=True)
class Timings:
    systems: tuple[tuple[str, float], ...]  # mean microseconds a tick
    budget: float


@dataclass
class View:
    replay: Replay
    tick: int
    layer: str = AUTO
    team: int = 0
    belief: bool = False
    unit: str | None = None  # the name of the one under inspection, which may not be there at every tick
    cones: bool = True
    panels: Panels = "all"
    camera: Camera = Camera()  # noqa: RUF009  it is immutable
    phase: float = 1  # how much of the tick has been shown
    glide: float = 0  # 0 draws units in their cells, and 1 on their way there
    error: str = ""
    # Only a live battle has these. `own_layer` takes a team and a name, and works at the latest tick alone.
    own_layers: tuple[str, ...] = ()
    own_layer: Callable[[int, str], F64] | None = None
    timings: Timings | None = None
    is_live: bool = False
    player_input: "PlayerInput | None" = None
    # Only a window has these.
    speed: float | None = None  # ticks a second
    is_paused: bool = False
    pointer: complex | None = None
    brush: int | None = None  # the tile that the sandbox lays, once one is chosen
    scroll: int = 0  # lines of the inspector
    shows_help: bool = False
    notice: str = ""
    selection: tuple[str, ...] = ()  # names, all of one team
    band: tuple[complex, complex] | None = None  # the corners of the box that is being dragged
    aiming: str | None = None  # the order that the next click on the map gives

    @property
    def layers(self) -> tuple[str, ...]:
        """A plugin's layer named as the viewer's own takes its place."""
        return tuple(dict.fromkeys((*BUILT_IN_LAYERS, REGIONS, *self.own_layers)))

    def is_regions(self, layer: str) -> bool:
        """Whether it is the one layer that is the viewer's own, and not a team's array."""
        return layer == REGIONS and layer not in self.own_layers

    def choose(self, layer: str, team: str | None, belief: bool, unit: str | None) -> None:
        """Set these by name. The team is by default the unit's, or else the first."""
        if layer not in (AUTO, NO_LAYER, *self.layers):
            raise DefiladeError(unknown("layer", layer, (AUTO, NO_LAYER, *self.layers)))
        self.layer = layer
        if unit is not None:
            self.inspect(self._known_unit(unit))
        if team is not None:
            self.team = self.replay.team_number(team)
        self.belief = belief

    def frame_up(self, panels: str, zoom: float, centre: PointLike | None) -> None:
        if panels not in get_args(Panels):
            raise DefiladeError(unknown("choice of panels", panels, get_args(Panels)))
        if as_number(zoom, "zoom") < 1:
            raise DefiladeError(f"zoom must be at least 1, which shows the whole map, not {zoom!r}")
        width, middle = self.replay.header.width, None
        if centre is not None:
            y, x = divmod(as_cell(centre, width, self.replay.header.height, "centre"), width)
            middle = complex(x + 0.5, y + 0.5)
        self.panels, self.camera = cast(Panels, panels), Camera(zoom, middle)

    def inspect(self, unit: str | None) -> None:
        self.select([] if unit is None else [unit])

    def select(self, units: Sequence[str]) -> None:
        """A unit that is selected alone is inspected too."""
        self.selection, self.unit = tuple(units), units[0] if len(units) == 1 else None
        self.scroll, self.aiming = 0, None
        if self.selection_team is not None and not self.belief:
            self.team = self.selection_team

    def selected_keys(self) -> I64:
        """As the battle knows its units."""
        numbers = np.array([int(name.rpartition("-")[2]) for name in self.selection], np.int64)
        return numbers << TEAM_BITS | (self.selection_team or 0)

    @property
    def unit_team(self) -> int | None:
        """That of the unit under inspection, if the battle has such a team."""
        return self._team_of(self.unit or "")

    @property
    def selection_team(self) -> int | None:
        return self._team_of(self.selection[0]) if self.selection else None

    def _team_of(self, unit: str) -> int | None:
        teams, team = self.replay.layout.team_names, team_in(unit)
        return teams.index(team) if team in teams else None

    def _known_unit(self, unit: str) -> str:
        """Refuse a name that no unit has at any tick so far."""
        replay, frame = self.replay, self.replay.frame(self.tick)
        try:
            return frame.name_of(frame.row_of(unit))
        except DefiladeError:
            arrivals = replay.table_parts("spawns") if "spawns" in replay.table_names else ()
            if (
                isinstance(unit, str)
                and unit
                and unit in chain(replay.unit_names, *(each["unit"] for each in arrivals))
            ):
                return unit
            raise
