"""What floats over the map: a cell's values, errors, notices and the result."""

import contextlib
import itertools
from typing import Any

import numpy as np

from defilade.errors import DefiladeError
from defilade.grid.angles import FULL_CIRCLE
from defilade.grid.tiles import SMOKE
from defilade.pictures.markers import Marker
from defilade.replay.format import Mark
from defilade.topology.regions import Regions
from defilade_tools.endings import ending, winners_of
from defilade_tools.viewer.board.moment import Flags, Moment
from defilade_tools.viewer.board.overlay import layer_values
from defilade_tools.viewer.board.regions import cell_rows
from defilade_tools.viewer.board.units import are_friends
from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import BODY, SMALL, STRONG, TITLE
from defilade_tools.viewer.palette import ALARM, MUTED, TEXT, Colour
from defilade_tools.viewer.pen import Pen
from defilade_tools.viewer.view import View

_MOST_MARKS, _WIDEST_VALUE = 5, 84


def cell_values(
    view: View, now: Moment, shown: Flags, markers: list[Marker], regions: Regions | None, cell: tuple[int, int]
) -> list[tuple[str, str]]:
    """The rows of the card. A team's belief does not hold other sides' ammunition."""
    (x, y), frame, setting = cell, now.frame, view.replay.setting
    mapped = view.replay.on_known_map(frame, view.team) if view.belief else frame
    rows = [(str(cell), setting.names.tiles[mapped.tiles[y, x]] + ", smoke" * bool(mapped.codes[y, x] >= SMOKE))]
    across, down = x - now.points.real, y - now.points.imag
    is_there = (np.minimum(across, down) >= 0) & (np.maximum(across, down) < now.sizes)
    for row in np.flatnonzero(shown & now.alive & is_there).tolist():
        rows.append((frame.name_of(row), f"{np.ceil(frame.units('health')[row]):g} hp"))
        if setting.types[now.cast[2, row]].fov < FULL_CIRCLE:
            rows.append(("heading", f"{frame.units('heading')[row]}°"))
        if (ammo := frame.units("ammo")[row]) >= 0 and (not view.belief or are_friends(view, now.cast[1])[row]):
            rows.append(("ammunition", str(ammo)))
    rows += [(marker.kind, f"entity {marker.entity}") for marker in markers if marker.covers(x, y)][:_MOST_MARKS]
    rows += [] if regions is None else cell_rows(regions, cell)[:_MOST_MARKS]
    for name in itertools.filterfalse(view.is_regions, view.layers):
        with contextlib.suppress(DefiladeError):  # choosing the layer shows why
            rows.append((name, f"{layer_values(view, frame, name)[y, x]:.3g}"))
    return rows


def cell_card(pen: Pen, box: Box, rows: list[tuple[str, str]], on_the_right: bool) -> None:
    rows, width = rows[: max((box.height - 30) // 15, 1)], 164
    height = 15 * len(rows) + 14
    card = Box(box.right - width - 8 if on_the_right else box.x + 8, box.bottom - height - 8, width, height)
    pen.card(card)
    for number, (name, value) in enumerate(rows):
        y, room = card.y + 14 + 15 * number, width - 26 - pen.width(value, SMALL, _WIDEST_VALUE)
        pen.text(name, card.x + 10, y, MUTED if number else TEXT, SMALL if number else STRONG, room)
        pen.text(value, card.right - 10, y, TEXT, SMALL, _WIDEST_VALUE, align=1)


def marks_card(pen: Pen, box: Box, x: int, tick: int, marks: list[Mark]) -> None:
    lines = [f"{mark.tick}  {mark.text}" for mark in marks[:_MOST_MARKS]] or [f"tick {tick}"]
    lines += [f"and {len(marks) - _MOST_MARKS} more"] * (len(marks) > _MOST_MARKS)
    width, height = max(pen.width(line, SMALL, 260) for line in lines) + 20, 15 * len(lines) + 12
    card = Box(max(min(x - width // 2, box.right - width), 0), box.bottom - height - 2, width, height)
    pen.card(card)
    for number, line in enumerate(lines):
        pen.text(line, card.x + 10, card.y + 13 + 15 * number, TEXT, SMALL, 260)


def error_card(pen: Pen, box: Box, error: str, is_live: bool) -> None:
    width = min(box.width - 16, 680)
    lines = [line for part in error.splitlines()[:20] for line in pen.typesetter.wrap(part, BODY, width - 28)]
    if len(lines) > (most := max((box.height - 60) // 17, 2)):
        lines = [*lines[: most // 2], "…", *lines[len(lines) - (most - 1) // 2 :]]  # the cause comes last
    card = Box(box.x + (box.width - width) // 2, box.y + 8, width, 17 * len(lines) + 40)
    pen.card(card, ALARM)
    heading = "Error: save a fix to reload" if is_live else "The run stopped short"
    pen.text(heading, card.x + 14, card.y + 18, ALARM, STRONG, width - 28)
    for number, line in enumerate(lines):
        pen.text(line, card.x + 14, card.y + 38 + 17 * number)


def result_card(pen: Pen, box: Box, result: dict[str, Any], colour: Colour) -> None:
    words = ending(winners_of(result), str(result.get("reason", "")), capital=True)
    width = pen.width(words, TITLE, box.width - 48) + 32
    card = Box(box.x + (box.width - width) // 2, box.y + 12, width, 38)
    pen.card(card, colour)
    pen.text(words, card.x + 16, card.centre.imag, colour, TITLE, box.width - 48)


def notice_card(pen: Pen, box: Box, notice: str) -> None:
    width = pen.width(notice, BODY, box.width - 40) + 24
    card = Box(box.x + (box.width - width) // 2, box.bottom - 40, width, 28)
    pen.card(card, MUTED)
    pen.text(notice, card.x + 12, card.centre.imag, TEXT, BODY, box.width - 40)
