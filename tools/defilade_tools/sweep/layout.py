"""The parts of a report, which a terminal and a notebook each show in their own way."""

import html
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from defilade.pictures.html import block, readable
from defilade_tools.terminal import plain, print_table

_MOST_ROWS = 200  # of a table in a notebook
_LONGEST_CELL = 1000


class Table(NamedTuple):
    """The first `text_columns` are set to the left, and the rest to the right."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: int = 1


def print_parts(parts: Iterable[str | Table]) -> None:
    """With a blank line between each two."""
    for number, part in enumerate(parts):
        print(end="\n" * bool(number))
        if isinstance(part, Table):
            print_table(*part)
        else:
            print(plain(part))


def as_html(parts: Iterable[str | Table]) -> str:
    """All of it is text."""
    return block(*(_table(part) if isinstance(part, Table) else f"<p>{_text(part)}</p>" for part in parts))


def _text(cell: object) -> str:
    return html.escape(readable(str(cell).replace("\n", " "), _LONGEST_CELL))


def _table(table: Table) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        sides = ("left" if number < table.text_columns else "right" for number in range(len(cells)))
        each = (
            f'<{tag} style="text-align:{side}">{_text(cell)}</{tag}>' for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(each)}</tr>"

    body = "".join(row("td", cells) for cells in table.rows[:_MOST_ROWS])
    hidden = len(table.rows) - _MOST_ROWS
    rest = f"<p>Rows not shown: {hidden:,}</p>" if hidden > 0 else ""
    return f"<table><thead>{row('th', table.columns)}</thead><tbody>{body}</tbody></table>{rest}"
