"""Pictures of a sweep."""

import contextlib
import math
import os
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from defilade.errors import DefiladeError
from defilade.grid.relief import hillshade
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import Tile, TileType
from defilade.output import replacing
from defilade_tools.figures import check_figure_name, new_figure
from defilade_tools.sweep.intervals import Estimate
from defilade_tools.sweep.plan import Plan
from defilade_tools.sweep.summary import Summary, SweepResult
from defilade_tools.terminal import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PANELS = 200
_MOST_MEASURES = 12
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's
_COLOURS_BY_NAME = dict(zip(("blue", "red", "green"), _COLOURS, strict=False))
_MARKERS = "osD^v<>PX"
_GREYS = {Tile.OPEN: 1, Tile.SLOW: 0.93, Tile.WATER: 0.82, Tile.COVER: 0.65, Tile.DOOR: 0.55, Tile.WALL: 0.4}


def check_picture(file: str | Path, plan: Plan) -> None:
    """Refuse a picture that could not be made, so that a caller can know before the battles."""
    path = Path(os.path.realpath(file))
    check_figure_name(path)
    if not os.path.isdir(path.parent):  # noqa: PTH112  Path.is_dir raises on names that are too long
        raise DefiladeError(f"{file}: cannot be written: there is no such folder")
    if any(path == source.resolve() for arm in plan.arms.values() for source in arm.scenario.files):
        raise DefiladeError(f"{file}: the scenario reads this file; choose another name for the picture")
    if len(plan.arms) * len(plan.teams) > MAX_PANELS:
        raise DefiladeError(f"{file}: too much for one picture: settings × sides × teams may be {MAX_PANELS}")


@contextlib.contextmanager
def _drawing(file: str | Path, plan: Plan, width: float, height: float) -> Iterator["Figure"]:
    check_picture(file, plan)
    with new_figure(width, height) as figure:
        yield figure
        with replacing(file) as scratch:
            figure.savefig(scratch, format=Path(file).suffix[1:] or None)


def _label(text: str, width: int = 36) -> str:
    return textwrap.fill(plain(text), width, max_lines=3, placeholder="…")


def _failures(summary: Summary, treatment: str) -> str:
    return f"\n({summary.failures:,} of {summary.battles:,} failed: {treatment})" if summary.failures else ""


def _colours(teams: list[str]) -> list[str]:
    """A team called red is never drawn in blue."""
    spare = [colour for colour in _COLOURS if colour not in map(_COLOURS_BY_NAME.get, map(str.lower, teams))]
    return [_COLOURS_BY_NAME.get(team.lower(), spare[number % len(spare)]) for number, team in enumerate(teams)]


def plot_rates(result: SweepResult, file: str | Path) -> None:
    """For each setting: each team's win rate, its paired difference and its losses, and the first twelve measures."""
    plan, summaries = result.plan, result.summaries
    panels = [("win_rate", "Win rate, %", 100), ("lost", "Units lost a battle", 1)]
    if len(summaries) > 1:
        panels.insert(1, ("win_rate_difference", "Win rate less the first setting's, points", 100))
    height = 2 + len(summaries) * (0.3 + 0.15 * len(plan.teams))
    measures = result.measures[:_MOST_MEASURES]
    with _drawing(file, plan, 2 + 3.3 * (len(panels) + len(measures)), height) as figure:
        row = figure.subplots(1, len(panels) + len(measures), sharey=True)
        for axes, (name, title, scale) in zip(row, panels, strict=False):
            _draw_teams(axes, result, name, scale)
            axes.set_xlabel(title)
        for axes, name in zip(row[len(panels) :], measures, strict=True):
            means = [each.measures[name].mean if name in each.measures else None for each in summaries]
            _draw_estimates(axes, means, 1, 0, "o", "0.2")
            axes.set_xlabel(_label(name))
        row[0].set_xlim(-3, 103)
        row[0].set_yticks(
            range(len(summaries)), [_label(each.label) + _failures(each, "counted as lost") for each in summaries]
        )
        row[0].set_ylim(len(summaries) - 0.5, -0.5)
        row[0].set_ylabel("\n".join(map(_label, plan.keys)))
        name = _label(plan.arms[0, False].scenario.name)
        figure.suptitle(f"{name}: {summaries[0].battles:,} battles a setting, with 95% confidence intervals")
        labels = [_label(team) for team in plan.teams]
        figure.legend(row[0].containers, labels, loc="outside lower center", ncols=6, frameon=False)


def _draw_teams(axes: "Axes", result: SweepResult, name: str, scale: int) -> None:
    teams = result.plan.teams
    for number, (team, colour) in enumerate(zip(teams, _colours(teams), strict=True)):
        estimates = [getattr(summary.teams.get(team), name, None) for summary in result.summaries]
        shift = 0.5 * (number + 0.5) / len(teams) - 0.25
        _draw_estimates(axes, estimates, scale, shift, _MARKERS[number % len(_MARKERS)], colour)
    if name.endswith("difference"):
        axes.axvline(0, color="0.3", linewidth=1)


def _draw_estimates(
    axes: "Axes", estimates: list[Estimate | None], scale: int, shift: float, marker: str, colour: str
) -> None:
    value, low, high = scale * np.transpose([each or [math.nan] * 3 for each in estimates])
    reach = np.nan_to_num([value - low, high - value], posinf=0)
    axes.errorbar(value, np.arange(len(estimates)) + shift, xerr=reach, fmt=marker, color=colour, capsize=3)
    axes.grid(axis="x", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)


def plot_deaths(result: SweepResult, file: str | Path) -> None:
    """Where each team's units died: a row of maps for each setting, all on one scale."""
    import matplotlib
    from matplotlib.colors import ListedColormap, PowerNorm

    plan = result.plan
    columns = [(swapped, team) for setting, swapped in plan.arms if setting == 0 for team in plan.teams]
    rates = _death_rates(result)
    scale = PowerNorm(0.5, 0, max((float(rate.max()) for rate in rates.values()), default=0) or 1)
    colours = ListedColormap(matplotlib.colormaps["plasma_r"](np.linspace(0.05, 1, 256)))
    first = plan.arms[0, False].scenario.terrain
    row_height = 0.6 + 3.6 * min(max(first.height / first.width, 0.3), 1.5)
    with _drawing(file, plan, 1.2 + 3.8 * len(columns), 0.6 + row_height * len(result.summaries)) as figure:
        grid = figure.subplots(len(result.summaries), len(columns), squeeze=False)
        for (setting, column), axes in np.ndenumerate(grid):
            swapped, team = columns[column]
            arm = plan.arms[setting, swapped]
            axes.imshow(_backdrop(arm.scenario.terrain), cmap="gray", vmin=0, vmax=1, interpolation="nearest")
            rate = rates.get((setting, swapped, team), np.zeros(arm.scenario.terrain.shape))
            image = axes.imshow(np.ma.masked_equal(rate, 0), cmap=colours, norm=scale, interpolation="nearest")
            title = _label(f"{arm.label}: {team}{', sides swapped' * swapped}")
            axes.set_title(title + _failures(result.summaries[setting], "deaths unknown"), fontsize=10)
            axes.tick_params(labelsize=7)
        figure.colorbar(image, ax=grid, label="Deaths a battle in the cell", aspect=15 * len(grid), shrink=0.8)
        title = "Where units died" + ", on all the maps" * plan.new_maps
        figure.suptitle(_label(", by ".join(filter(None, [title, ", ".join(plan.keys)])), 80))


def _backdrop(terrain: Terrain) -> np.ndarray:
    """The map in greys, which leave colour to the deaths."""
    greys = np.array([_GREYS[_plain_kind(tile)] for tile in terrain.tileset.types])[terrain.tiles]
    return np.asarray(greys if terrain.heights is None else greys * (0.5 + 0.5 * hillshade(terrain.heights)))


def _plain_kind(tile: TileType) -> Tile:
    if tile.like != Tile.OPEN:
        return tile.like
    return (
        Tile.WALL if tile.cost == math.inf else Tile.SLOW if tile.cost > 1 or tile.sight_depth < math.inf else Tile.OPEN
    )


def _death_rates(result: SweepResult) -> dict[tuple[int, bool, str], np.ndarray]:
    """Deaths a battle in each cell, by setting, sides and team."""
    battles: dict[tuple[int, bool, str], list[list[tuple[int, int]]]] = {}
    for row in result.rows:
        for team, deaths in row.outcome.deaths.items():
            battles.setdefault((row.setting, row.swapped, team), []).append(deaths)
    rates = {}
    for key, each in battles.items():
        rate = rates[key] = np.zeros(result.plan.arms[key[:2]].scenario.terrain.shape)
        for deaths in each:
            for x, y in deaths:
                rate[y, x] += 1 / len(each)
    return rates
