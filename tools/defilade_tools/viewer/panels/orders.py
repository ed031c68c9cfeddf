"""The strip of a live window that has the squads of the team in view, and the orders."""

from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import BODY, SMALL
from defilade_tools.viewer.palette import ACCENT, BLACK, MUTED, RAISED, RULE, TEXT, Livery
from defilade_tools.viewer.panels.layout import PADDING
from defilade_tools.viewer.pen import Action, Pen

_ORDERS = {"move": "M", "advance": "A", "attack": "", "hold": "K", "hand back": "Y"}
_WIDEST_SQUAD, _GAP = 110, 4


def orders_bar(
    pen: Pen, box: Box, team: str, livery: Livery, squads: list[str], selected: int, aiming: str | None
) -> None:
    """Squads that do not fit are left to Tab."""
    pen.box(Box(box.x, box.y, box.width, 1), RULE)
    y, right = box.centre.imag, box.right - PADDING

    def width_of(key: str, label: str) -> int:
        return pen.width(label, BODY, _WIDEST_SQUAD) + (pen.width(key, SMALL) + 5) * bool(key) + 14

    def button(x: int, key: str, label: str, action: Action, is_ready: bool = True) -> None:
        face, is_lit = Box(x, int(y) - 11, width_of(key, label), 22), action == ("order", aiming)
        pen.box(face, ACCENT if is_lit else RAISED, 4)
        x = pen.text(key, x + 7, y, BLACK if is_lit else MUTED, SMALL) + 5 if key else x + 7
        pen.text(label, x, y, BLACK if is_lit else TEXT if is_ready else MUTED, BODY, _WIDEST_SQUAD)
        pen.buttons.append((face, action))

    for verb, key in reversed(_ORDERS.items()):
        right -= width_of(key, verb) + _GAP
        button(right + _GAP, key, verb, ("order", verb), bool(selected))
    words = f"click where to {aiming}" if aiming else f"{selected:,} selected" if selected else ""
    right -= pen.width(words, SMALL) + 2 * _GAP
    pen.text(words, right + _GAP, y, ACCENT if aiming else MUTED, SMALL)
    pen.badge(complex(box.x + PADDING + 6, y), livery)
    x = pen.text("Ctrl", box.x + PADDING + 20, y, MUTED, SMALL) + 6
    for place, squad in enumerate(squads):
        key, label = str(place + 1) * (place < 9), squad.removeprefix(f"{team}-")
        if x + width_of(key, label) > right - _GAP:
            break
        button(x, key, label, ("squad", place))
        x += width_of(key, label) + _GAP
