"""The page of figures: a summary, then one part for each suite, which can be replaced alone."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks import plots
from benchmarks.harness import Section

SUITES = (
    "paths",
    "arrays",
    "boards",
    "viewshed",
    "regions",
    "paper",
    "battle",
    "largest",
    "changes",
    "own_rules",
    "copies",
    "batches",
    "sweeps",
    "rl",
    "tasks",
    "game",
    "turns",
    "fighting",
    "tactics",
    "dead_ground",
    "stalls",
    "commanders",
    "replays",
    "viewer",
    "commands",
    "memory",
)
# A part names its machine only if that differs from the last part's.
_PART = re.compile(r"^<!-- suite (\w+)(?:, on ([^\n]*))? -->\n\n(.*?)(?=^<!-- suite |\Z)", re.MULTILINE | re.DOTALL)
# Each section keeps its row of the summary in a comment, as a plot's figures cannot be read back from the page.
_SUMMARY_ROW = re.compile(r"^## (.*)\n\n<!-- against (.*); ratios (.*); losses:(.*) -->$", re.MULTILINE)
_RATIO = re.compile(r"\d+\.\d+(?=×)")
_METHOD = """## Method

`make bench SHARED=FOLDER` writes this page; `FOLDER/maps/movingai` holds Moving AI maps (N. Sturtevant, "Benchmarks \
for Grid-Based Pathfinding", 2012). Add `SUITES="paths rl"` to measure only some of {suites}. \
`PYTHONPATH=tools python -m benchmarks --against COMMIT` prints ticks, batches and copies beside that commit's.

Figures are through the public Python API with default settings, unless a section says otherwise. A ratio is given \
only where both sides do the same job, taking turns in one run. Trust the ratios more than the times. Intervals are 95%.
"""


def write(file: Path, suite: str, machine: str, sections: Sequence[Section]) -> None:
    """Replace one suite's part of the page, and its plots beside it."""
    for section in sections:
        if section.plot:
            plots.save(section, file.with_name(section.plot.file))
    before = file.read_text("utf-8") if file.exists() else ""
    file.write_text(updated(before, suite, machine, sections), "utf-8")


def updated(page: str, suite: str, machine: str, sections: Iterable[Section]) -> str:
    """`page` with new figures for one suite, and its summary worked out again."""
    found, last = {}, ""
    for name, where, text in _PART.findall(page):
        last = where or last
        found[name] = last, text.strip()
    found[suite] = machine, "\n".join(map(_markdown, sections)).strip()
    parts = {name: found[name] for name in SUITES if name in found}
    blocks = ["# Benchmarks\n", _summary(text for _, text in parts.values()).markdown()]
    if missing := [name for name in SUITES if name not in parts]:
        blocks.append(f"Not measured: {_listed(missing)}.\n")
    blocks.append(_METHOD.format(suites=_listed(SUITES)))
    for place in dict.fromkeys(where for where, _ in parts.values()):
        names = [name for name, (where, _) in parts.items() if where == place]
        blocks.append(f"{'Measured' if len(names) == len(parts) else f'{_listed(names)}: measured'} on {place}.\n")
    last = ""
    for name, (where, text) in parts.items():
        blocks.append(f"<!-- suite {name}{f', on {where}' * (where != last)} -->\n\n{text}\n")
        last = where
    return "\n".join(blocks)


def _listed(suites: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in suites)


def _markdown(section: Section) -> str:
    by_row = [(title, _RATIO.findall(" ".join(map(str, cells)))) for title, *cells in section.rows]
    ratios = sorted((ratio for _, row in by_row for ratio in row), key=float)
    if not section.peers or not ratios:
        return section.markdown()
    extremes = " to ".join(f"{ratio}×" for ratio in dict.fromkeys((ratios[0], ratios[-1])))
    losses = ";".join(f" {title} ({ratio}×)" for title, row in by_row for ratio in row if float(ratio) < 1)
    comment = f"<!-- against {section.peers}; ratios {extremes}; losses:{losses} -->"
    return section.markdown().replace("\n\n", f"\n\n{comment}\n\n", 1)


def _summary(texts: Iterable[str]) -> Section:
    rows = []
    for title, peers, extremes, losses in (row for text in texts for row in _SUMMARY_ROW.findall(text)):
        link = f"[{title}](#{re.sub(r'[^a-z0-9_ -]', '', title.lower()).replace(' ', '-')})"
        rows.append((link, peers, extremes, losses.strip() or "none"))
    return Section(
        "Summary",
        "A ratio is a peer's time over Defilade's, so under 1× is a loss.",
        ["Section", "Against", "Ratios", "Losses"],
        rows,
    )
