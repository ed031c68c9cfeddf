"""Finding what is drawn under the pointer."""

from typing import NamedTuple

import numpy as np

from defilade.compiled import I64
from defilade.errors import DefiladeError
from defilade.replay.format import REMEMBERED
from defilade_tools.viewer.board.moment import Flags, Moment, Points
from defilade_tools.viewer.board.units import body_radius, noticed_at
from defilade_tools.viewer.camera import Lens


class Picker(NamedTuple):
    """Where one drawing put each row's unit."""

    now: Moment
    pixels: Points
    shown: Flags
    lens: Lens
    believer: int | None  # the team whose belief it is

    def unit_at(self, pixel: complex) -> str | None:
        """The name of the nearest unit that is drawn there, the living before the dead."""
        for among in (self.shown & self.now.alive, self.shown):
            if (row := self._nearest(self.pixels, among, pixel)) is not None:
                return self.now.frame.name_of(row)
        return None

    def contact_at(self, pixel: complex, among: Flags) -> int | None:
        """The row of the nearest of these that is drawn there, alive or as a ghost."""
        is_drawn = self.shown & self.now.alive
        if self.believer is not None:
            is_drawn = is_drawn | (self.now.frame.contacts(self.believer, "known") == REMEMBERED)
        return self._nearest(self.believed_pixels(), among & is_drawn, pixel)

    def rows_within(self, corner: complex, opposite: complex) -> I64:
        """Of the living units that are drawn in a box."""
        offsets, half = self.pixels - (corner + opposite) / 2, (opposite - corner) / 2
        is_inside = (abs(offsets.real) <= abs(half.real)) & (abs(offsets.imag) <= abs(half.imag))
        return np.flatnonzero(is_inside & self.shown & self.now.alive)

    def cell_at(self, pixel: complex | None) -> tuple[int, int]:
        """Refuse a point that is off the map."""
        cell = self.lens.cell_at(pixel)
        if cell is None:
            raise DefiladeError("Point at a cell of the map first.")
        return cell

    def believed_pixels(self) -> Points:
        """Where each unit is drawn; for one that is hidden, where it was last noticed."""
        if self.believer is None:
            return self.pixels
        noticed = self.lens.pixels(noticed_at(self.now, self.believer))
        return np.where(self.shown, self.pixels, noticed)

    def _nearest(self, pixels: Points, among: Flags, pixel: complex) -> int | None:
        """By the distance to the middle of any of its cells."""
        offsets, half = pixels - pixel, (self.now.sizes - 1) * self.lens.cell / 2
        across, down = (np.maximum(abs(part) - half, 0) for part in (offsets.real, offsets.imag))
        gaps = np.where(among, np.hypot(across, down), np.inf)
        return int(gaps.argmin()) if gaps.min(initial=np.inf) <= 1.3 * body_radius(self.lens) + 3 else None
