"""The top bar: the battle's name, and how each team stands."""

import itertools
from collections import Counter
from typing import NamedTuple

from defilade.ecs.components import NOBODY
from defilade.replay.format import Header
from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import HEADING, SMALL, STRONG, TITLE
from defilade_tools.viewer.palette import MUTED, PANEL, RAISED, RULE, TEXT, Livery, faded
from defilade_tools.viewer.panels.layout import PADDING
from defilade_tools.viewer.pen import Pen
from defilade_tools.viewer.sprites import Shape

_WIDEST, _NARROWEST, _MORE = 220, 96, 40


class Standing(NamedTuple):
    """One team's. `side` is shared by allies, and is -1 for a neutral."""

    number: int
    side: int
    name: str
    livery: Livery
    alive: int
    size: int
    score: int


def title(pen: Pen, box: Box, header: Header, is_live: bool) -> None:
    pen.text(header.name, box.x + PADDING, box.y + 16, TEXT, TITLE, box.width - PADDING - 6)
    words = f"seed {header.seed}" + " · live" * is_live
    pen.text(words, box.x + PADDING, box.y + 34, MUTED, SMALL, box.width - PADDING - 6)


def score_line(pen: Pen, box: Box, standings: list[Standing], chosen: int, score_to_win: int | None) -> None:
    """Allies share a frame, and neutrals come last. With more teams than fit, it shows the chosen one's page."""
    standings = sorted(standings, key=lambda team: (team.side == NOBODY, team.side))
    numbers, side_scores = [team.number for team in standings], Counter[int]()
    for team in standings:
        side_scores[team.side] += team.score  # allies' points count together
    room = box.width - PADDING + 6
    count = len(standings) if room >= _NARROWEST * len(standings) else max((room - _MORE) // _NARROWEST, 1)
    first, rest = min(numbers.index(chosen) // count * count, len(standings) - count), len(standings) - count
    room -= _MORE * bool(rest)
    width = min(room // count, _WIDEST)
    page = standings[first : first + count]
    chips = [Box(box.x + room - left * width, box.y + 6, width - 6, box.height - 12) for left in range(count, 0, -1)]
    for chip, team in zip(chips, page, strict=True):
        if team.number == chosen:
            pen.box(chip, RAISED, 5)
        pen.buttons.append((chip, ("team", team.number)))
        pen.badge(complex(chip.x + 14, chip.y + 13), team.livery)
        figures, share = f"{team.alive}/{team.size}", team.alive / max(team.size, 1)
        has_points = score_to_win is not None and team.side != NOBODY
        if score_to_win is not None and has_points:
            figures, share = f"{team.alive} · {team.score} pts", min(side_scores[team.side] / max(score_to_win, 1), 1)
        if width < 60 + pen.width(figures) + 24:
            figures = str(team.score if has_points else team.alive)
        pen.text(figures, chip.right - 8, chip.y + 13, TEXT if team.alive else MUTED, align=1)
        pen.text(team.name, chip.x + 26, chip.y + 13, team.livery.colour, STRONG, chip.width - 38 - pen.width(figures))
        gauge = Box(chip.x + 8, chip.bottom - 9, chip.width - 16, 4)
        pen.box(gauge, RULE, 2)
        pen.box(gauge._replace(width=round(gauge.width * share)), team.livery.colour, 2)
    _frame_sides(pen, chips, page)
    if rest:
        pen.text(f"+{rest}", box.right - PADDING, box.centre.imag, MUTED, align=1)
        pen.buttons.append(
            (Box(box.x + room, box.y, _MORE, box.height), ("team", numbers[(first + count) % len(numbers)]))
        )


def _frame_sides(pen: Pen, chips: list[Box], page: list[Standing]) -> None:
    for side, group in itertools.groupby(zip(chips, page, strict=True), lambda pair: pair[1].side):
        own = [chip for chip, _ in group]
        if side == NOBODY or len(own) > 1:
            label, frame = "NEUTRAL" if side == NOBODY else "ALLIES", own[0]._replace(width=own[-1].right - own[0].x)
            pen.box(frame.inset(-1, 0), faded(MUTED, 0.6), 6, 1)
            pen.shape(Shape.BOX, complex(frame.centre.real, frame.y), pen.width(label, HEADING) / 2 + 5 + 5j, PANEL)
            pen.text(label, frame.centre.real, frame.y, MUTED, HEADING, align=0.5)
