"""A sweep on two workers against one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Section, span, timed, times
from defilade_tools.sweep import SweepResult, sweep


def _timed_sweep(seeds: int, workers: int) -> tuple[float, SweepResult]:
    vary = {"teams.blue.heat_weight": [0, 2, 8]}
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "results.csv"
        return timed(lambda: sweep("ambush", vary, seeds=seeds, swap_sides=True, out=out, workers=workers))


def run(shared: Path | None, seeds: int = 80) -> Iterator[Section]:
    section = Section(
        "Sweeps",
        f"`ambush` at three heat weights, with {seeds} seeds, swapped sides and a results file. Times include loading "
        "and starting the threads, but not compiling. The rows must be equal.",
        ["Battles", "One worker", "Two workers", "Ratio"],
    )
    _timed_sweep(1, 1)
    (one, serial), (two, parallel) = _timed_sweep(seeds, 1), _timed_sweep(seeds, 2)
    assert serial.rows == parallel.rows and not serial.failures
    section.add(f"{len(serial.rows):,}", span(one), span(two), times(one, two))
    yield section
