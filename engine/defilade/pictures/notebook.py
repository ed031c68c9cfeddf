"""How things show themselves in Jupyter. These figures are not pyplot's, so they leave the user's own alone."""

import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from defilade.compiled import I64
from defilade.grid.terrain import Terrain
from defilade.pictures import html
from defilade.pictures.artist import MapArtist, add_legend, figure_size
from defilade.pictures.colours import liveries
from defilade.pictures.regions import Divided
from defilade.pictures.situation import Situation

_DPI = 90
_PATH_MARGIN = 2  # cells


def _figure(inches: tuple[float, float]) -> Figure:
    return Figure(inches, _DPI, layout="compressed")


def _png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the text beside the picture has the names too
        figure.savefig(stream, format="png", dpi=_DPI, bbox_inches="tight")
    return stream.getvalue()


def terrain_png(terrain: Terrain, regions: Divided | None = None) -> bytes:
    figure = _figure(figure_size(terrain.shape))
    artist = MapArtist(figure.subplots(), (0, 0, terrain.width, terrain.height))
    artist.ground(terrain)
    if regions is None:
        artist.tile_key(terrain)
    else:
        artist.regions(regions)
    artist.links(terrain)
    add_legend(figure, artist.entries, artist.inches, loc="outside lower center")
    return _png(figure)


def path_png(cells: I64, title: str) -> bytes:
    """A Path does not know its map, so it lies on plain ground."""
    (x, y), (width, height) = cells.min(axis=0) - _PATH_MARGIN, np.ptp(cells, axis=0) + 1 + 2 * _PATH_MARGIN
    figure = _figure(figure_size((height, width), 5, 3.5))
    artist = MapArtist(figure.subplots(), (x, y, width, height))
    artist.paths([(None, cells.astype(np.float64))])
    artist.ax.set_title(title, size="medium")
    return _png(figure)


def battle_html(
    name: str, facts: Mapping[str, object], moments: Sequence[Situation], figures: Mapping[str, Mapping[str, float]]
) -> str:
    """A heading, a map for each of `moments`, two to a row, and a row of figures for each team."""
    columns = min(len(moments), 2)
    rows, shape = -(-len(moments) // columns), moments[0].terrain.shape
    width, height = figure_size(shape, *((7, 5) if columns == 1 else (4.2, 3.2)))
    figure, entries = _figure((columns * width, rows * height)), dict[str, Artist]()
    for place, now in enumerate(moments, 1):
        artist = MapArtist(figure.add_subplot(rows, columns, place), (0, 0, shape[1], shape[0]))
        artist.ground(now.terrain)
        artist.links(now.terrain)
        artist.battle(now, with_units=True)
        if columns > 1:
            artist.ax.set_title(f"tick {now.tick:,}", size="medium")
        entries |= artist.entries
    add_legend(figure, entries, columns * width, loc="outside lower center")
    picture = html.image(_png(figure), f"The map at tick {', '.join(str(now.tick) for now in moments)}")
    teams = liveries(moments[0].team_names, moments[0].sides)
    return html.block(html.heading(name, facts), picture, html.table(figures, teams))
