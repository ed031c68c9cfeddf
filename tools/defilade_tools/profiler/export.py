"""A profile as a trace for Perfetto, and as a plot."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from defilade.scenario.budgets import WHOLE_TICK
from defilade_tools.figures import new_figure
from defilade_tools.profiler.report import Profile

_MOST_PLOTTED = 1500


def write_trace(profile: Profile, file: Path) -> None:
    """In Chrome's trace event format. Ticks follow each other with no gaps."""
    events: list[dict[str, Any]] = []
    now = 0
    for index in range(len(profile.collecting)):
        # Whole nanoseconds, so that no system sticks out of its tick by a rounding error.
        spans = {name: round(times[index] * 1000) for name, times in profile.times.items()}
        slice_ = {"ph": "X", "pid": 1, "tid": 1}
        events.append(
            slice_ | {"name": "tick", "ts": now / 1000, "dur": sum(spans.values()) / 1000, "args": {"tick": index + 1}}
        )
        events.append(
            {
                "ph": "C",
                "pid": 1,
                "name": "work",
                "ts": now / 1000,
                "args": {name: counts[index] for name, counts in profile.counts.items()},
            }
        )
        for name, span in spans.items():
            events.append(slice_ | {"name": name, "ts": now / 1000, "dur": span / 1000})
            now += span
    file.write_bytes(msgspec.json.encode({"traceEvents": events, "displayTimeUnit": "ns"}))


def write_plot(profile: Profile, file: Path) -> None:
    import matplotlib

    times, summaries = np.array(list(profile.times.values())), profile.summaries()
    # On a long run, show the worst tick of each stretch: a mean would hide the spikes.
    stretches = np.array_split(np.arange(times.shape[1]), min(times.shape[1], _MOST_PLOTTED))
    shown = np.array([stretch[times[:, stretch].sum(axis=0).argmax()] for stretch in stretches])
    colours = matplotlib.colormaps["viridis"](np.linspace(0, 1, len(times)))[
        np.argsort(np.arange(len(times)) % 2, kind="stable").argsort()
    ]
    with new_figure(12, 4.8) as figure:
        history, spread = figure.subplots(1, 2, width_ratios=(2.2, 1))
        history.stackplot(shown + 1, times[:, shown], colors=colours, step="mid", linewidth=0)
        history.set(xlabel="tick", ylabel="µs", title=f"{profile.scenario}, seed {profile.seed}")
        # One slow tick would flatten all the rest.
        top = max(2 * summaries[WHOLE_TICK].p99, 1.1 * profile.budgets.get(WHOLE_TICK, 0), 1e-3)
        spikes = shown[times[:, shown].sum(axis=0) > top] + 1
        history.set_ylim(0, top)
        history.plot(spikes, np.full(len(spikes), top), "k^", clip_on=False, label="off the scale")
        if WHOLE_TICK in profile.budgets:
            history.axhline(profile.budgets[WHOLE_TICK], color="black", linestyle="--", label="budget")
        history.legend(loc="upper right")
        names = list(profile.times)
        spread.barh(names, [summaries[name].mean for name in names], color=colours)
        spread.plot([summaries[name].p99 for name in names], names, "k|", markersize=14, label="99th percentile")
        spread.set(xlabel="mean µs")
        spread.invert_yaxis()
        spread.legend()
        figure.savefig(file)
