"""Dividing the screen. A small one does without the panels that would crowd out the map."""

from typing import NamedTuple

from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.view import View

PADDING = 14


class Layout(NamedTuple):
    """A panel that is not shown has no height."""

    map: Box
    score: Box
    legend: Box
    orders: Box
    timeline: Box
    hints: Box
    side: Box
    timings: Box


def lay_out(view: View, width: int, height: int) -> Layout:
    has_bars = view.panels != "none" and width >= 300 and height >= 220
    score, legend, timeline = (46, 34, 38) if has_bars else (0, 0, 0)
    hints = 24 if has_bars and view.speed is not None and height >= 400 else 0
    has_side = view.panels == "all" and width >= (760 if view.unit is None else 560) and height >= 320
    side = min(max(width // 4 + 20, 250), 420) if has_side else 0
    orders = 32 if hints and view.is_live and width >= 640 else 0
    middle = height - score - orders - timeline - hints
    timings = 0
    if has_side and view.timings is not None and middle >= 380:
        timings = 66 + 16 * min(-(-len(view.timings.systems) // 2), 8) * (middle >= 600 and view.unit is None)
    return Layout(
        map=Box(0, score, width - side, middle - legend),
        score=Box(0, 0, width, score),
        legend=Box(0, score + middle - legend, width - side, legend),
        orders=Box(0, score + middle, width, orders),
        timeline=Box(0, score + middle + orders, width, timeline),
        hints=Box(0, height - hints, width, hints),
        side=Box(width - side, score, side, (middle - timings) * has_side),
        timings=Box(width - side, score + middle - timings, side, timings),
    )
