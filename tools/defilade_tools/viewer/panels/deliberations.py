"""The plans that a team's commander last weighed, as bars."""

from defilade.replay import Deliberation
from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import SMALL
from defilade_tools.viewer.palette import ACCENT, MUTED, TEXT, Livery, faded
from defilade_tools.viewer.pen import Pen

_ROW, _HEADING, _GAP = 15, 28, 4
_MOST_PLANS, _FEWEST_PLANS = 8, 2
_SCORE_WIDTH, _LEAST_BAR = 56, 3


def _with_best(note: Deliberation, count: int) -> Deliberation:
    """The chosen plan is kept, whatever its rank."""
    others = [plan for plan in note.plans if plan[0] != note.chosen][: count - 1]
    plans = tuple(plan for plan in note.plans if plan[0] == note.chosen or plan in others)
    return Deliberation(note.tick, note.team, note.subject, note.units, plans[:count], note.chosen)


def _height(notes: list[Deliberation]) -> int:
    return _HEADING + sum(_ROW * (len(note.plans) + 1) + _GAP for note in notes)


def fitting(notes: list[Deliberation], room: int) -> tuple[list[Deliberation], int]:
    """As much of the newest notes as there is room for, and its height. The worst plans are the first to go."""
    notes = notes[: max(room - _HEADING, 0) // (_ROW * (_FEWEST_PLANS + 1) + _GAP)]
    for count in range(_MOST_PLANS, _FEWEST_PLANS - 1, -1):
        shown = sorted((_with_best(note, count) for note in notes), key=lambda note: note.subject)
        if _height(shown) <= room:
            break
    return shown, _height(shown)


def draw(pen: Pen, box: Box, notes: list[Deliberation], team: str, livery: Livery) -> None:
    pen.heading(f"{team}'s commander", box, box.y + 18)
    y, left = box.y + _HEADING + 10, box.x + box.width // 2
    for note in notes:
        when = f"tick {note.tick}"
        pen.text(note.subject, box.x, y, livery.colour, SMALL, box.width - pen.width(when, SMALL) - 8)
        pen.text(when, box.right, y, MUTED, SMALL, align=1)
        low, high = (pick(score for _, score in note.plans) for pick in (min, max))
        for name, score in note.plans:
            y, is_chosen = y + _ROW, name == note.chosen
            share = (score - low) / (high - low) if high > low else 1
            length = _LEAST_BAR + round(share * max(box.right - _SCORE_WIDTH - left - _LEAST_BAR, 0))
            pen.text(name, box.x + 10, y, ACCENT if is_chosen else TEXT, SMALL, left - box.x - 16)
            pen.box(Box(left, y - 4, length, 8), ACCENT if is_chosen else faded(MUTED, 0.6), 2)
            pen.text(f"{score:.3g}", box.right, y, ACCENT if is_chosen else TEXT, SMALL, align=1)
        y += _ROW + _GAP
