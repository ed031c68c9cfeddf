"""Help with the keys: a line of hints, and the whole list."""

from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import SMALL
from defilade_tools.viewer.palette import ACCENT, MUTED, TEXT
from defilade_tools.viewer.panels.layout import PADDING
from defilade_tools.viewer.pen import Pen

KEYS = {
    "Time": {
        "Space": "pause or play",
        "← →": "one tick back or on",
        "[ ]": "previous or next event",
        "Home End": "first or latest tick",
        "- +": "slower or faster",
        "R  N": "restart: same or new seed",
    },
    "Look": {
        "Drag": "pan",
        "Wheel  Z X": "zoom",
        "C": "the whole map",
        "1-9  L  0": "a layer, the next, none",
        "T": "next team",
        "F": "its belief, or the truth",
        "V": "cones of vision, on or off",
    },
    "Sandbox, at the pointer": {
        "D": "drop a threat",
        "B": "set a charge",
        "U": "place a turret",
        "W  O": "a wall or cover, on or off",
        "G  E": "choose any tile; lay it",
    },
    "Command": {
        "Click": "select and inspect a unit",
        "Shift click": "add one, or take it out",
        "Shift drag": "select by box",
        "Tab": "next squad",
        "Ctrl 1-9  A": "a squad; the whole team",
        "Right click": "move, or attack an enemy",
        "M  A": "move; advance or attack",
        "K  Y": "hold; hand back",
    },
    "More": {
        "Esc": "close, or select nothing",
        "P": "fewer panels",
        "S": "save a replay",
        "Q": "quit",
    },
}
_HINTS = {"H": "help", "Space": "pause", "← →": "step", "- +": "speed", "Click": "select", "L": "layer", "T": "team"}
_HINTS |= {"F": "fog", "Wheel": "zoom"}
_LIVE_HINTS = {"Shift drag": "box", "Tab": "squad", "Right click": "order", "D": "threat", "W": "wall", "N": "new seed"}
_COLUMN, _KEY_WIDTH = 262, 78


def hints(pen: Pen, box: Box, is_live: bool) -> None:
    x, y = box.x + PADDING, box.y + 9
    for key, meaning in (_HINTS | _LIVE_HINTS if is_live else _HINTS).items():
        if x + pen.width(key + meaning, SMALL) + 5 > box.right - PADDING:
            break
        x = pen.text(meaning, pen.text(key, x, y, TEXT, SMALL) + 5, y, MUTED, SMALL) + 18


def help_card(pen: Pen, screen: Box) -> None:
    groups = list(KEYS.items())
    columns = [groups[::2], groups[1::2]] if screen.width >= 2 * _COLUMN + PADDING else [groups]
    lines = max(sum(len(keys) + 2 for _, keys in column) for column in columns)
    step = min(max(screen.height // (lines + 1), 13), 20)
    width, height = min(len(columns) * _COLUMN + PADDING, screen.width), min(lines * step + step // 2, screen.height)
    card = Box((screen.width - width) // 2, (screen.height - height) // 2, width, height)
    pen.card(card)
    for number, column in enumerate(columns):
        box, y = Box(card.x + PADDING + number * _COLUMN, 0, min(_COLUMN, width - PADDING) - PADDING, 0), card.y + step
        for heading, keys in column:
            if y + step + 8 < card.bottom:
                pen.heading(heading, box, y)
            for key, meaning in keys.items():
                if (y := y + step) + 8 < card.bottom:
                    pen.text(key, box.x, y, ACCENT, SMALL)
                    pen.text(meaning, box.x + _KEY_WIDTH, y, TEXT, SMALL, box.width - _KEY_WIDTH)
            y += 2 * step
