"""One call that draws a map on matplotlib axes."""

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain
from defilade.pictures.arguments import as_layer, as_paths, as_units
from defilade.pictures.regions import Divided
from defilade.pictures.situation import Plottable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(
    source: Terrain | Divided | Plottable,
    *,
    layer: ArrayLike | str | None = None,
    paths: Any = None,
    units: Any = None,
    team: str | None = None,
    tick: int | None = None,
    ax: "Axes | None" = None,
    legend: bool = True,
    **style: Any,
) -> "Axes":
    """Draw `source`, a Terrain, Regions, a Simulation or a replay, and return the matplotlib axes, in cells' (x, y).

    - `layer` is an array [y, x], left clear on obstacles and where it is not finite. For a battle it can be a name,
      such as "threat": that layer of `team`, by default the first. Colour follows the square root of its value. `style`
      goes to its `imshow`: `cmap`, `vmax` or `norm="linear"`, for example.
    - `paths` is a Path or a list of (x, y); a list of those; or a dict of them by label.
    - `units` is a list of (x, y), or a dict of such lists by team. By default they are a battle's own.
    - `tick` is the tick of a replay to draw, by default its last.
    - `ax` is the axes to draw on, by default those of a new pyplot figure. `legend=False` leaves out the key.

    Links are dotted lines. A battle shows its bodies, threats, objectives and plugins' entities too. Drawing never
    changes it. To save the picture, call `plot(...).figure.savefig("map.png")`.
    """
    if not isinstance(source, Terrain | Divided | Plottable):
        hint = "pass its .terrain" if hasattr(source, "terrain") else "wrap an array in Terrain(...)"
        raise DefiladeError(
            f"plot takes a Terrain, Regions, a Simulation or a replay, not {type(source).__name__}; {hint}"
        )
    if team is not None and not isinstance(layer, str):
        raise DefiladeError('team says whose layer to draw; name one too, as in layer="threat"')
    if style and layer is None:
        raise DefiladeError(f"plot has no option {next(iter(style))!r}, and there is no layer for it to style")
    now, label = None, None
    if isinstance(source, Terrain | Divided):
        if tick is not None:
            raise DefiladeError("a Terrain has no ticks; plot a replay")
        terrain = source if isinstance(source, Terrain) else source.terrain
    else:
        now = source._situation(tick)
        terrain = now.terrain
        if isinstance(layer, str):
            team = now.team_names[0] if team is None else team
            layer, label = now.layer(team, layer), f"{layer}, for {team}"
    values = None if layer is None else as_layer(layer, terrain)
    lines, groups = as_paths(paths, terrain), as_units(units, terrain)

    # Only now, as matplotlib is slow to import.
    from matplotlib.axes import Axes

    from defilade.pictures.artist import MapArtist, add_legend, figure_size

    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=figure_size(terrain.shape), layout="compressed")
    if not isinstance(ax, Axes):
        raise DefiladeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    artist = MapArtist(ax, (0, 0, terrain.width, terrain.height))
    artist.ground(terrain)
    if isinstance(source, Divided):
        artist.regions(source)
    if values is not None:
        artist.layer(terrain, values, label, style)
    artist.links(terrain)
    if now is not None:
        artist.battle(now, with_units=units is None)
    artist.units(groups)
    artist.paths(lines)
    if legend:
        add_legend(ax, artist.entries, artist.inches, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=2.4)
    return ax
