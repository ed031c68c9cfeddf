"""Each stock tactic against its naive counterpart."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Section
from defilade_tools.sweep import SweepResult, sweep

_DUELS = Path(__file__).parent / "duels"
_BEHAVIOUR = "teams.blue.squads.0.behaviour"
# The scenario, the key that varies, its naive value, and the tactic's.
CONTESTS = {
    "Kite against standing": ("kite", _BEHAVIOUR, "stand", "kite"),
    "Focus fire against random targets": (_DUELS / "focus.toml", _BEHAVIOUR, "assault", "focus_fire"),
    "Flank against a frontal assault": ("flank", _BEHAVIOUR, "assault", "flank"),
    "Heat-aware against heat-blind": (_DUELS / "heat.toml", "teams.blue.heat_weight", 0, 4),
}


def contest(name: str, seeds: int) -> SweepResult:
    scenario, key, naive, tactic = CONTESTS[name]
    return sweep(scenario, {key: [naive, tactic]}, seeds=seeds, swap_sides=True)


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Tactics",
        "Blue's win rate over 200 seeds, each fought from both sides, with 95% intervals. `kite` and `flank` are the "
        "bundled scenarios; the other two are in `tools/benchmarks/duels`. Each rate comes from one scenario "
        "built for its tactic, so it shows that the tactic can pay, and not how often it does in other battles.",
        ["Contest, on one scenario built for the tactic", "Naive", "With the tactic"],
    )
    for name in CONTESTS:
        rates = [summary.teams["blue"].win_rate for summary in contest(name, 200).summaries]
        section.add(name, *(f"{rate.value:.0%} ({rate.low:.0%} to {rate.high:.0%})" for rate in rates))
    yield section
