"""The top bar: the battle's name, and how each team stands."""

from typing import NamedTuple

from defilade.replay.format import Header
from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import SMALL, STRONG, TITLE
from defilade_tools.viewer.palette import MUTED, RAISED, RULE, TEXT, Livery
from defilade_tools.viewer.panels.layout import PADDING
from defilade_tools.viewer.pen import Pen

_WIDEST, _NARROWEST, _MORE = 220, 96, 40


class Standing(NamedTuple):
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
    """With more teams than fit, it shows the page that holds the chosen one."""
    room = box.width - PADDING + 6
    count = len(standings) if room >= _NARROWEST * len(standings) else max((room - _MORE) // _NARROWEST, 1)
    first, rest = min(chosen // count * count, len(standings) - count), len(standings) - count
    room -= _MORE * bool(rest)
    width = min(room // count, _WIDEST)
    for place, team in enumerate(standings[first : first + count]):
        chip = Box(box.x + room - (count - place) * width, box.y + 6, width - 6, box.height - 12)
        if first + place == chosen:
            pen.box(chip, RAISED, 5)
        pen.buttons.append((chip, ("team", first + place)))
        pen.badge(complex(chip.x + 14, chip.y + 13), team.livery)
        figures, share = f"{team.alive}/{team.size}", team.alive / max(team.size, 1)
        if score_to_win is not None:
            figures, share = f"{team.alive} · {team.score} pts", min(team.score / max(score_to_win, 1), 1)
        if width < 60 + pen.width(figures) + 24:
            figures = str(team.alive if score_to_win is None else team.score)
        pen.text(figures, chip.right - 8, chip.y + 13, TEXT if team.alive else MUTED, align=1)
        pen.text(team.name, chip.x + 26, chip.y + 13, team.livery.colour, STRONG, chip.width - 38 - pen.width(figures))
        gauge = Box(chip.x + 8, chip.bottom - 9, chip.width - 16, 4)
        pen.box(gauge, RULE, 2)
        pen.box(gauge._replace(width=round(gauge.width * share)), team.livery.colour, 2)
    if rest:
        pen.text(f"+{rest}", box.right - PADDING, box.centre.imag, MUTED, align=1)
        pen.buttons.append((Box(box.x + room, box.y, _MORE, box.height), ("team", (first + count) % len(standings))))
