"""Pieces of a notebook's output. Each takes plain text and gives HTML."""

import base64
import html
from collections.abc import Mapping, Sequence

from defilade.pictures.colours import Livery

_LONGEST = 200


def readable(text: object, most: int = _LONGEST) -> str:
    """Short, and without control characters or lone surrogates, which neither a font nor a notebook's file takes."""
    words = str(text)
    words = words if len(words) <= most else words[: most - 1] + "…"
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in words)


def _escaped(text: object) -> str:
    return html.escape(readable(text))


def block(*parts: str) -> str:
    """The classes stop a notebook from typesetting what lies between dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def heading(title: str, facts: Mapping[str, object]) -> str:
    words = "".join(f" · {_escaped(name)}: {_escaped(value)}" for name, value in facts.items())
    return f"<p><strong>{_escaped(title)}</strong>{words}</p>"


def image(png: bytes, description: str) -> str:
    return f'<img src="data:image/png;base64,{base64.b64encode(png).decode()}" alt="{_escaped(description)}">'


def table(teams: Mapping[str, Mapping[str, float]], liveries: Sequence[Livery] = ()) -> str:
    """A row of figures for each team, after its colour if `liveries` are given."""
    dots = [
        f'<span style="color:#{bytes(round(255 * part) for part in each.colour[:3]).hex()}">●</span> '
        for each in liveries
    ]
    columns = "".join(f"<th>{_escaped(name)}</th>" for name in next(iter(teams.values()), ()))
    rows = (
        f'<tr><th style="text-align:left">{dot}{_escaped(team)}</th>'
        + "".join(f"<td>{round(value, 1):,.12g}</td>" for value in figures.values())
        + "</tr>"
        for (team, figures), dot in zip(teams.items(), dots or [""] * len(teams), strict=True)
    )
    return f"<table><thead><tr><th></th>{columns}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
