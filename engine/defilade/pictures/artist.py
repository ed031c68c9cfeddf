"""Drawing a map, and what is on it, on one matplotlib Axes. Its data coordinates are cells' (x, y)."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, PowerNorm
from matplotlib.figure import FigureBase
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.grid.checks import points_at
from defilade.grid.relief import hillshade
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import Tile
from defilade.pictures.arguments import Named
from defilade.pictures.colours import (
    ACCENT,
    BLACK,
    DISTINCT,
    LINK,
    MUTED,
    SMOKE,
    TILE_COLOURS,
    WHITE,
    Livery,
    Look,
    liveries,
    look_of,
    tile_colours,
)
from defilade.pictures.html import readable
from defilade.pictures.markers import Marker, MarkerReader
from defilade.pictures.regions import CHOKE, PAINTS, SHUT_DOOR, Divided, paint
from defilade.pictures.situation import Situation

GROUND = tuple(part / 255 for part in TILE_COLOURS[Tile.OPEN])
_LEVELS = np.linspace(0, 1, 256)
# Magma is even in lightness. Its black end is left out, and the ground shows through in its place.
_HEAT = ListedColormap(np.c_[colormaps["magma"](0.25 + 0.7 * _LEVELS)[:, :3], np.minimum(3.5 * _LEVELS, 0.85)], "heat")
_WASH = ListedColormap([(0, 0, 0, 0), (*ACCENT[:3], 0.35)], "wash")
_PATH_COLOURS = WHITE, *DISTINCT[2:5], *DISTINCT[:2]
_EMBLEMS = "osDPvph8"
_HILL_LIGHT = 90  # added at the brightest slope; the tiles' colours are too dark to show shade
_LONGEST_LABEL, _MOST_LABELS = 40, 24
_MOST_NUMBERS, _MOST_LINK_LINES = 50, 200  # more would hide the map
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def set_plain(text: Text, words: str) -> None:
    """matplotlib would typeset what lies between dollar signs, or hand it all to TeX."""
    text.set(text=readable(words, _LONGEST_LABEL), parse_math=False, usetex=False)


def add_legend(place: Axes | FigureBase, entries: dict[str, Artist], inches: float, **where: Any) -> None:
    """Its labels are set afterwards, as matplotlib leaves out any that begins with an underscore."""
    labels = list(entries)[:_MOST_LABELS]
    if labels:
        columns = max(int(inches / (0.6 + 0.07 * min(max(map(len, labels)), _LONGEST_LABEL))), 1)
        legend = place.legend(
            [entries[label] for label in labels], ["-"] * len(labels), ncols=columns, fontsize="small",
            facecolor=GROUND, edgecolor="none", framealpha=1, labelcolor=WHITE, **where,
        )  # fmt: skip
        for text, label in zip(legend.get_texts(), labels, strict=True):
            set_plain(text, label)


class MapArtist:
    """`entries` gathers what a legend would list."""

    def __init__(self, ax: Axes, box: tuple[float, float, float, float]) -> None:
        """`box` is the (x, y, width, height) of the cells in view."""
        self.ax, (x, y, width, height) = ax, box
        self.entries: dict[str, Artist] = {}
        ax.set(xlim=(x - 0.5, x + width - 0.5), ylim=(y + height - 0.5, y - 0.5), aspect="equal", facecolor=GROUND)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        room = ax.get_window_extent()
        cell = min(room.width / width, room.height / height) / ax.figure.dpi
        self.inches = float(cell * width)
        self._mark_area = float(np.clip(0.95 * 72 * cell, 4, 11) ** 2)  # in square points

    def ground(self, terrain: Terrain) -> None:
        pixels = tile_colours(terrain.tileset)[terrain.tiles]
        if terrain.heights is not None and np.ptp(terrain.heights):
            light = (hillshade(terrain.heights) - 0.5).astype(np.float32) * (2 * _HILL_LIGHT) * terrain.walkable
            pixels = (pixels + light[..., None]).clip(0, 255).astype(np.uint8)
        smoke = terrain.smoke
        pixels[smoke] = 0.3 * pixels[smoke] + 0.7 * 255 * np.array(SMOKE[:3])
        self._image(pixels)

    def tile_key(self, terrain: Terrain) -> None:
        """List each tile that the map has."""
        colours = tile_colours(terrain.tileset) / 255
        for tile in np.flatnonzero(np.bincount(terrain.tiles.ravel())).tolist():
            self._list(terrain.tileset.names[tile], Patch(facecolor=colours[tile], edgecolor=MUTED, linewidth=0.5))

    def layer(self, terrain: Terrain, values: NDArray[Any], label: str | None, style: dict[str, Any]) -> None:
        """Obstacles stay in view, but for water, where boats go."""
        is_water = np.array([look_of(tile) == Look.WATER for tile in terrain.tileset.types])
        shown = np.ma.masked_array(values, ~((terrain.walkable | is_water[terrain.tiles]) & np.isfinite(values)))
        if values.dtype == bool:
            self._image(shown.astype(np.uint8), **{"cmap": _WASH, "vmin": 0, "vmax": 1} | style)
            return
        if not style.keys() & {"norm", "vmin", "vmax"} and shown.count() and (level := shown.min()) == shown.max():
            # matplotlib would put it in the middle of the scale, so that no heat at all looked warm.
            style = style | {"vmin": min(level, 0), "vmax": max(level, 0) or 1}
        if "norm" not in style:  # the square root, as in the viewer: heat is mostly faint
            style = dict(style)
            style["norm"] = PowerNorm(0.5, style.pop("vmin", None), style.pop("vmax", None))
        image = self._image(shown, **{"cmap": _HEAT} | style)
        strip = self.ax.inset_axes((1 + 0.1 / self.inches, 0, 0.14 / self.inches, 1), facecolor=GROUND)
        self.ax.figure.colorbar(image, cax=strip)
        if label is not None:
            set_plain(strip.yaxis.label, label)

    def regions(self, regions: Divided) -> None:
        """If they are few, each region has its label, and each choke that is wider than a cell its width."""
        painted = paint(regions)
        self._image(np.round(255 * PAINTS).astype(np.uint8)[painted])
        for label, row in (("choke", CHOKE), ("shut door", SHUT_DOOR)):
            self._list(label if (painted == row).any() else None, Patch(facecolor=PAINTS[row]))
        style: dict[str, Any] = {"ha": "center", "va": "center", "clip_on": True, "in_layout": False, "zorder": 2.8}
        if len(regions) <= _MOST_NUMBERS:
            for region in regions:
                x, y = region.centre
                self.ax.text(x, y, str(region.label), color=WHITE, size="small", **style)
        if len(wide := [choke for choke in regions.chokes if choke.width > 1]) <= _MOST_NUMBERS:
            tag = {"boxstyle": "round,pad=0.12", "facecolor": WHITE, "linewidth": 0}
            for choke in wide:
                x, y = np.mean(choke.cells, axis=0)
                self.ax.text(x, y, str(choke.width), color=BLACK, size=6, bbox=tag, **style)

    def links(self, terrain: Terrain) -> None:
        """A square where one can be entered, and a dot where one only ends."""
        if not (links := terrain.links):
            return
        ends, one_way = np.array([(link.start, link.end) for link in links]), np.array([link.one_way for link in links])
        if len(links) <= _MOST_LINK_LINES:
            lines = LineCollection(list(ends), colors=[LINK], linewidths=0.9, linestyles=":", alpha=0.8, zorder=1.8)
            self.ax.add_collection(lines, autolim=False)
        entrances = np.concatenate([ends[:, 0], ends[~one_way, 1]])
        self._scatter("link", entrances, marker="s", facecolors="none", edgecolors=[LINK], linewidths=1.2)
        if one_way.any():
            self._scatter("end of a one-way link", ends[one_way, 1], 0.3, color=LINK)

    def battle(self, now: Situation, with_units: bool) -> None:
        terrain, teams = now.terrain, liveries(now.team_names, now.sides)
        if with_units:
            sizes = now.sizes[:, None]
            points = points_at(now.cells, terrain.width) + (sizes - 1) / 2
            colours = np.array([livery.colour for livery in teams])[now.teams]
            if (wide := now.alive & (sizes[:, 0] > 1)).any():
                self._boxes(np.c_[points, sizes, sizes][wide], list(colours[wide]), "-", opacity=0.6)
            for team, (name, livery) in enumerate(zip(now.team_names, teams, strict=True)):
                self._units(name, points[(now.teams == team) & now.alive], livery)
            if (dead := ~now.alive).any():
                self._scatter(None, points[dead], 0.6, c=colours[dead], marker="x", linewidths=1, alpha=0.7, zorder=2)
        if len(now.threats):
            self._scatter("threat", points_at(now.threats, terrain.width), marker="^", color=ACCENT, edgecolors=[BLACK])
        if now.objectives:
            boxes = np.array(now.objectives, np.float64)
            boxes[:, :2] += (boxes[:, 2:] - 1) / 2
            self._list("objective", self._boxes(boxes, [MUTED], "--"))
        markers = MarkerReader(terrain.shape, now.team_names, teams).read(now.components, set(now.entities.tolist()))
        for kind, group in itertools.groupby(markers, lambda marker: marker.kind):
            self._markers(kind, list(group))

    def units(self, groups: Named) -> None:
        for (name, points), livery in zip(groups, liveries([name or "" for name, _ in groups]), strict=True):
            self._units(name, points, livery)

    def paths(self, paths: Named) -> None:
        """Each has a dot where it begins. One with no cells still takes its colour, and its place in the legend."""
        outline = [withStroke(linewidth=3.2, foreground=BLACK)]
        for (name, points), colour in zip(paths, itertools.cycle(_PATH_COLOURS)):
            (line,) = self.ax.plot(
                *points.T, color=colour, linewidth=1.7, marker="o", markersize=4, markevery=[0][: len(points)],
                path_effects=outline, zorder=3, scalex=False, scaley=False,
            )  # fmt: skip
            self._list(name and name + " (no path)" * (not len(points)), line)

    def _list(self, label: str | None, artist: Artist) -> None:
        if label is not None:
            while label in self.entries:  # a path may be named after its unit's team
                label += " "
            self.entries[label] = artist

    def _image(self, values: NDArray[Any], **style: Any) -> Any:
        style = {"origin": "upper", "interpolation": "antialiased", "aspect": "equal"} | style
        try:
            return self.ax.imshow(values, **style)
        except (AttributeError, TypeError, ValueError) as error:
            raise DefiladeError(f"the layer's style: {error}") from None

    def _scatter(self, label: str | None, points: NDArray[Any], size: float = 1, **style: Any) -> None:
        style = {"zorder": 2.5, "linewidths": 0.6} | style
        self._list(label, self.ax.scatter(points[:, 0], points[:, 1], size * self._mark_area, **style))

    def _units(self, name: str | None, points: NDArray[Any], livery: Livery) -> None:
        self._scatter(name, points, color=livery.colour, marker=_EMBLEMS[livery.emblem], edgecolors=[BLACK], zorder=4)

    def _boxes(self, boxes: NDArray[Any], colours: Sequence[Any], line: str, opacity: float = 0.13) -> Artist:
        """Each is its middle and its size."""
        corners, tints = boxes[:, None, :2] + _CORNERS * boxes[:, None, 2:], np.array(colours) * (1, 1, 1, opacity)
        drawn = PolyCollection(list(corners), edgecolors=colours, facecolors=tints, linestyles=line, zorder=1.5)
        return self.ax.add_collection(drawn, autolim=False)

    def _markers(self, kind: str, markers: list[Marker]) -> None:
        shapes = np.array([(each.x, each.y, each.width, each.height, each.radius) for each in markers])
        colours = np.array([each.colour for each in markers])
        is_area, is_ringed = shapes[:, 2] > 0, shapes[:, 4] > 0
        if is_area.any():
            self._list(kind if is_area.all() else None, self._boxes(shapes[is_area, :4], list(colours[is_area]), "-"))
        if not is_area.all():
            style = {"marker": "D", "facecolors": "none", "edgecolors": colours[~is_area], "linewidths": 1}
            self._scatter(kind, shapes[~is_area, :2], 0.4, zorder=2.2, **style)
        if is_ringed.any():
            across = 2 * shapes[is_ringed, 4]
            rings = EllipseCollection(
                across, across, 0, units="xy", offsets=shapes[is_ringed, :2], offset_transform=self.ax.transData,
                facecolors="none", edgecolors=colours[is_ringed], linewidths=0.8, zorder=1.5,
            )  # fmt: skip
            self.ax.add_collection(rings, autolim=False)


def figure_size(shape: tuple[float, float], widest: float = 7, tallest: float = 5) -> tuple[float, float]:
    """In inches, for a map of this (height, width), with room for its ticks and its legend."""
    cell = min(widest / shape[1], tallest / shape[0], 0.4)
    return max(cell * shape[1], 2.5) + 0.6, max(cell * shape[0], 1) + 0.8
