"""The page of figures: a summary, then one part for each suite, which can be replaced alone."""

import re
from collections.abc import Iterable, Iterator

from benchmarks.harness import Section

SUITES = (
    "paths",
    "arrays",
    "boards",
    "regions",
    "viewshed",
    "battle",
    "largest",
    "changes",
    "own_rules",
    "copies",
    "batches",
    "rl",
    "tasks",
    "game",
    "turns",
    "replays",
    "viewer",
    "sweeps",
    "commands",
    "memory",
    "paper",
    "fighting",
    "tactics",
    "dead_ground",
    "stalls",
    "commanders",
)
_PART = re.compile(r"^<!-- suite (\w+), on (.*?) -->\n\n(.*?)(?=^<!-- suite |\Z)", re.MULTILINE | re.DOTALL)
_MOST_NAMED = 3  # misses, in one row of the summary
_METHOD = """## Method

`make bench SHARED=FOLDER` writes this page; `FOLDER/maps/movingai` holds Moving AI maps (N. Sturtevant, "Benchmarks \
for Grid-Based Pathfinding", 2012). Add `SUITES="paths rl"` to measure only some of {suites}, and keep the rest.

Every figure is through the public Python API with default settings, unless its section says otherwise. A ratio is \
given only where both sides do the same job, and they take turns in one run. Where ours does more, the row says what. \
Trust the ratios more than the times.
"""


def updated(page: str, suite: str, machine: str, sections: Iterable[Section]) -> str:
    """`page` with new figures for one suite, and its summary worked out again."""
    found = {name: (where, text.strip()) for name, where, text in _PART.findall(page)}
    found[suite] = machine, "\n".join(section.markdown() for section in sections).strip()
    parts = {name: found[name] for name in SUITES if name in found}
    blocks = ["# Benchmarks\n", _summary(text for _, text in parts.values()).markdown()]
    if missing := [name for name in SUITES if name not in parts]:
        blocks.append(f"Not measured: {_listed(missing)}.\n")
    blocks.append(_METHOD.format(suites=_listed(SUITES)))
    for place in dict.fromkeys(where for where, _ in parts.values()):
        names = [name for name, (where, _) in parts.items() if where == place]
        blocks.append(f"{'Measured' if len(names) == len(parts) else f'{_listed(names)}: measured'} on {place}.\n")
    blocks += [f"<!-- suite {name}, on {where} -->\n\n{text}\n" for name, (where, text) in parts.items()]
    return "\n".join(blocks)


def _listed(suites: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in suites)


def _tables(text: str) -> Iterator[tuple[str, list[dict[str, str]]]]:
    """Each section's title, and its rows by column."""
    for section in re.split(r"^## ", text, flags=re.MULTILINE)[1:]:
        title, *lines = section.splitlines()
        columns, _, *rows = [line[2:-2].split(" | ") for line in lines if line.startswith("| ")]
        yield title, [dict(zip(columns, row, strict=True)) for row in rows]


def _summary(texts: Iterable[str]) -> Section:
    """Read from the tables themselves, so that it covers the suites that were kept."""
    rows = []
    for title, table in (table for text in texts for table in _tables(text)):
        judged = [row for row in table if row.get("Target")]
        if not judged:
            continue
        ratios = [row["Ratio"] for row in judged if row.get("Ratio", "").endswith("×")]
        ratios.sort(key=lambda cell: float(cell[:-1]))
        missed = [next(iter(row.values())) for row in judged if "MISSED" in row["Target"]]
        named = missed[:_MOST_NAMED] + [f"and {len(missed) - _MOST_NAMED} more"] * (len(missed) > _MOST_NAMED)
        link = f"[{title}](#{re.sub(r'[^a-z0-9_ -]', '', title.lower()).replace(' ', '-')})"
        extremes = " to ".join(dict.fromkeys(ratios[:1] + ratios[-1:]))
        rows.append((link, extremes, f"{len(judged) - len(missed)} of {len(judged)}", "; ".join(named)))
    return Section(
        "Summary",
        "The rows that have a target. A ratio over 1× is in Defilade's favour; each section says what it is against.",
        ["Section", "Ratios", "Targets met", "Missed"],
        rows,
    )
