"""The side panel while no unit is inspected: the layers, a key to the map, and the latest events."""

from defilade.replay.format import Header, Mark
from defilade_tools.viewer.board.units import FORMS
from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import BODY, SMALL
from defilade_tools.viewer.palette import ACCENT, BLACK, MUTED, RAISED, TEXT, Livery
from defilade_tools.viewer.panels.symbols import Symbol
from defilade_tools.viewer.panels.timeline import mark_colour
from defilade_tools.viewer.pen import Pen
from defilade_tools.viewer.sprites import ROUND, Shape

ROW = 19
_HEADING = 34
_MOST_LAYERS, _MOST_TYPES = 18, 7


def split(box: Box, layers: int, symbols: int, types: int) -> list[Box]:
    """Boxes for the three parts. One that does not fit has no height."""
    entries = symbols + min(types, _MOST_TYPES)
    boxes, y = [], box.y
    for wanted in (26 * -(-min(layers, _MOST_LAYERS) // 3), ROW * -(-entries // _key_columns(box))):
        height = wanted + _HEADING if y + wanted + _HEADING <= box.bottom else 0
        boxes.append(Box(box.x, y, box.width, height))
        y += height
    return [*boxes, Box(box.x, y, box.width, (box.bottom - y) * (box.bottom - y >= _HEADING + ROW))]


def _key_columns(box: Box) -> int:
    return 3 if box.width >= 290 else 2


def layer_buttons(pen: Pen, box: Box, layers: tuple[str, ...], shown: str, has_keys: bool) -> None:
    pen.heading("Layer", box, box.y + 18)
    width = (box.width + 4) // 3
    for number, name in enumerate(layers[:_MOST_LAYERS]):
        button = Box(box.x + number % 3 * width, box.y + _HEADING + number // 3 * 26, width - 4, 22)
        pen.box(button, ACCENT if name == shown else RAISED, 4)
        x, y = button.x + 7, button.centre.imag
        if has_keys and number < 9 and width >= 88:
            x = pen.text(str(number + 1), x, y, BLACK if name == shown else MUTED, SMALL) + 5
        pen.text(name, x, y, BLACK if name == shown else TEXT, BODY, button.right - x - 3)
        pen.buttons.append((button, ("layer", name)))


def map_key(
    pen: Pen, box: Box, symbols: list[Symbol], header: Header, types: dict[int, int], teams: list[Livery]
) -> None:
    """Each of `types` is shown in the colours of the team that it maps to."""
    pen.heading("Key", box, box.y + 18)
    columns = _key_columns(box)
    width, count = box.width // columns, 0

    def entry(label: str) -> complex:
        nonlocal count
        x, y = box.x + count % columns * width, box.y + _HEADING + 8 + count // columns * ROW
        pen.text(label, x + 21, y, TEXT, BODY, width - 24)
        count += 1
        return complex(x + 7, y)

    for symbol in symbols:
        at = entry(symbol.label)
        pen.shape(symbol.shape, at, symbol.half, symbol.colour, *symbol.details, angle=symbol.angle)
        if symbol.tile is not None:
            pen.buttons.append((Box(int(at.real) - 7, int(at.imag) - ROW // 2, width, ROW), ("tile", symbol.tile)))
    for number, team in sorted(types.items())[:_MOST_TYPES]:
        pen.badge(entry(header.types[number].name), teams[team], number % FORMS)


def event_rows(box: Box) -> int:
    return max((box.height - _HEADING) // ROW, 0)


def events(pen: Pen, box: Box, marks: list[Mark], teams: list[Livery]) -> None:
    pen.heading("Events", box, box.y + 18)
    if not marks:
        pen.text("None yet", box.x, box.y + _HEADING + 8, MUTED)
        return
    x = box.x + max(pen.width(str(marks[-1].tick), SMALL), 21)
    for place, mark in enumerate(reversed(marks)):
        y = box.y + _HEADING + 8 + place * ROW
        pen.text(str(mark.tick), x, y, MUTED, SMALL, align=1)
        pen.shape(Shape.BOX, complex(x + 11, y), 3, mark_colour(mark, teams), ROUND)
        pen.text(mark.text, x + 22, y, TEXT, BODY, box.right - x - 22)
        pen.buttons.append((Box(box.x, y - ROW // 2, box.width, ROW), ("seek", mark.tick)))
