"""The side panel for one unit: what `defilade why` says of it, and its components."""

from typing import NamedTuple

import numpy as np

from defilade.grid.tiles import SMOKE, Tile
from defilade.replay import Account, Frame, Replay, why
from defilade_tools.viewer.board.plans import SCORE_COLOURS
from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import HEADING, SMALL, STRONG, Font, Typesetter
from defilade_tools.viewer.palette import ACCENT, MUTED, ROLE_COLOURS, RULE, TEXT, Colour
from defilade_tools.viewer.panels.legend import colour_bar
from defilade_tools.viewer.pen import Pen

LINE = 15
_INDENT = 10
_VERDICTS = ("Unseen enemy", "Stale plan", "Outweighed threat", "No other way")
_FACINGS = ("east", "west", "south", "north", "south-east", "south-west", "north-east", "north-west")


class Study(NamedTuple):
    account: Account
    components: list[str]


class Row(NamedTuple):
    text: str
    font: Font = SMALL
    colour: Colour = TEXT
    indent: int = 0


def _number(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def _stat(frame: Frame, row: int, name: str, usual: float) -> str:
    value = frame.units(name)[row]
    return f"{name} {value:g}" + f" (usually {usual:g})" * bool(value != usual)


def study(replay: Replay, frame: Frame, unit: str, row: int | None) -> Study:
    if row is None:
        no_path = np.zeros((0, 2), np.int64)
        return Study(Account(f"{unit} is not in the battle at tick {frame.tick}", {}, no_path, no_path, None), [])
    kind, own_entity = replay.header.types[frame.cast[2, row]], frame.units("entity")[row]
    terrain, (y, x) = replay.setting.terrain, divmod(frame.units("cell")[row], replay.header.width)
    height = "" if terrain.heights is None else f", at a height of {terrain.heights[y, x]:.3g}"
    speed, sight = _stat(frame, row, "speed", kind.speed), _stat(frame, row, "sight", kind.sight)
    suppression = float(frame.units("suppression")[row])
    pinned = ", pinned" * (suppression >= replay.setting.rules.pinning_suppression)
    components = [
        f"Stats: {speed}, {sight}, " + (f"range {kind.range:g}" if kind.range else "unarmed"),
        f"State: facing {_FACINGS[frame.units('facing')[row]]}, suppression {suppression:.2f}{pinned}",
    ]
    if height or frame.codes[y, x] >= len(Tile):  # plain ground goes without saying
        smoke = ", in smoke" * bool(frame.codes[y, x] >= SMOKE)
        components.append(f"Ground: {terrain.tileset.names[frame.tiles[y, x]]}{height}{smoke}")
    if len(weapons := replay.setting.types[frame.cast[2, row]].arsenal) > 1:
        components.append("Weapons: " + ", ".join(f"{name} (range {each.range:g})" for name, each in weapons.items()))
    for name, owners in replay.components(frame.tick).items():
        for fields in (fields for entity, fields in owners if entity == own_entity):
            components.append(f"{name}: " + ", ".join(f"{key} {_number(value)}" for key, value in fields.items()))
    return Study(why(replay, unit, frame.tick), components)


def rows_of(typesetter: Typesetter, box: Box, found: Study, colour: Colour) -> list[Row]:
    rows = [Row(text, STRONG, colour) for text in typesetter.wrap(found.account.title, STRONG, box.width)]
    for heading, lines in (*found.account.sections.items(), ("Components", found.components)):
        rows += [Row(""), Row(heading, HEADING)] if lines else []
        for line in lines:
            indent, ink = (
                _INDENT * line.startswith(" "),
                ACCENT if line.startswith(_VERDICTS) or line.endswith("(chosen)") else TEXT,
            )
            if found.account.plan and line.startswith("Role:"):
                ink = ROLE_COLOURS[found.account.plan.role]
            for number, text in enumerate(typesetter.wrap(line.strip(), SMALL, box.width - indent - _INDENT)):
                rows.append(Row(text, SMALL, ink, indent + _INDENT * bool(number)))
    return rows


def most_scroll(box: Box, rows: list[Row]) -> int:
    return max(len(rows) - (box.height - 12) // LINE, 0)


def inspector(pen: Pen, box: Box, rows: list[Row], scroll: int, has_scores: bool) -> None:
    hidden = most_scroll(box, rows)
    first, count = min(scroll, hidden), len(rows) - hidden
    for place, row in enumerate(rows[first : first + count]):
        y = box.y + 16 + place * LINE
        if row.font != HEADING:
            pen.text(row.text, box.x + row.indent, y, row.colour, row.font)
        elif row.text == "Position" and has_scores:
            bar = Box(box.right - pen.width("best", SMALL) - 54, y - 3, 48, 6)
            pen.heading(row.text, box._replace(width=bar.x - box.x - 46), y)
            pen.text("worst", bar.x - 6, y, MUTED, SMALL, align=1)
            colour_bar(pen, bar, SCORE_COLOURS)
            pen.text("best", box.right, y, MUTED, SMALL, align=1)
        else:
            pen.heading(row.text, box, y)
    if hidden:
        gutter = Box(box.right + 6, box.y + 8, 3, box.height - 12)
        pen.box(gutter, RULE, 2)
        top, height = (gutter.height * part // len(rows) for part in (first, count))
        pen.box(Box(gutter.x, gutter.y + top, 3, height), MUTED, 2)
