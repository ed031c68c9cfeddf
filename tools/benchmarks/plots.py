"""A section's rows as a picture: panels of bars, with every figure written on its bar or under it."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from benchmarks.harness import Bar, Section

_BLUE, _VERMILION, _GREY = "#0072B2", "#D55E00", "#555555"  # the colours are of Okabe and Ito's palette
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "benchmarks", "font.size": 9}
_WIDTH, _LINE, _NOTE_LINE, _MARGINS = 9.5, 0.24, 0.13, 0.9  # inches
_ROOM = 1.3  # of the longest bar, so that its label fits
_RATIO_TICKS = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)


def _draw_bar(axes: Axes, bar: Bar, y: int, base: float, thickness: float) -> None:
    colour = _VERMILION if bar.value < base else _BLUE
    axes.barh(y, bar.value - base, thickness, left=base, color=colour)
    if bar.interval:
        axes.plot(bar.interval, (y, y), color="black", linewidth=1.2)
    end = max(bar.value, base, *bar.interval)
    axes.annotate(bar.label, (end, y), (3, 0), textcoords="offset points", va="center", weight="bold")
    below = base, y + thickness / 2
    axes.annotate(bar.note, below, (2, -2), textcoords="offset points", va="top", size=8, color=_GREY)


def _figure(section: Section) -> Figure:
    plot = section.plot
    assert plot is not None
    bars = [bar for row in section.rows for bar in plot.bars(*map(str, row))]
    lines, panels = list(dict.fromkeys(bar.line for bar in bars)), list(dict.fromkeys(bar.panel for bar in bars))
    pitch = _LINE + _NOTE_LINE * max(len(bar.note.splitlines()) for bar in bars)
    values = [value for bar in bars for value in (bar.value, *bar.interval)]
    base = int(plot.is_ratio)
    figure = Figure((_WIDTH, _MARGINS + pitch * len(lines)), layout="constrained")
    figure.supxlabel(plot.axis, size=9)
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, panel in zip(row, panels, strict=True):
        axes.set_title(panel, loc="left", size=10)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False)
        axes.axvline(base, color=_GREY, linewidth=0.8)
        if plot.is_ratio:
            axes.set_xscale("log")
            axes.set_xticks(_RATIO_TICKS, [f"{tick:g}×" for tick in _RATIO_TICKS])
            axes.xaxis.set_minor_locator(NullLocator())
            axes.set_xlim(min(*values, 1), max(*values, 2) ** _ROOM)
        else:
            axes.set_xlim(0, max(values) * _ROOM)
        for bar in bars:
            if bar.panel == panel:
                _draw_bar(axes, bar, lines.index(bar.line), base, 0.12 / pitch)
    row[0].set_yticks(range(len(lines)), [line.replace("`", "") for line in lines])
    row[0].set_ylim(len(lines) - 0.2, -0.4)
    return figure


def save(section: Section, file: Path) -> None:
    """The same rows give the same bytes."""
    with matplotlib.rc_context(_STYLE):
        _figure(section).savefig(file, metadata={"Date": None})
