"""Each stock tactic, and that of each scenario about the ground, against its naive counterpart."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import defilade as dl
import defilade_scenarios
from benchmarks.harness import Section, with_interval
from defilade_tools.sweep import SweepResult, sweep
from defilade_tools.sweep.intervals import Estimate, rate

_DUELS = Path(__file__).parent / "duels"
_BEHAVIOUR = "teams.blue.squads.0.behaviour"
# The scenario, the key that varies, its naive value, and the tactic's.
CONTESTS = {
    "Kite against standing": ("kite", _BEHAVIOUR, "stand", "kite"),
    "Focus fire against random targets": (_DUELS / "focus.toml", _BEHAVIOUR, "assault", "focus_fire"),
    "Flank against a frontal attack": ("flank", _BEHAVIOUR, "rush", "flank"),
    "Heat-aware against heat-blind": (_DUELS / "heat.toml", "teams.blue.heat_weight", 0, 4),
}
# The scenario, which plays the tactic as it is, and the overrides that take it away. Sides cannot change in these.
ONE_SIDED_CONTESTS: dict[str, tuple[str, dict[str, Any]]] = {
    "Dead ground against going straight (`ridge`)": ("ridge", {_BEHAVIOUR: "rush", "teams.blue.heat_weight": 0}),
    "Forming up against a heat-aware `rush` (`ridge`)": ("ridge", {_BEHAVIOUR: "rush"}),
    "Smoke and grenades against none (`breach`)": ("breach", {"units.operator.weapons": {}}),
    "Sneaking against running (`infiltrate`)": ("infiltrate", {"teams.blue.squads.0.params.sneak": False}),
    "Watching the patrols against not (`infiltrate`)": ("infiltrate", {"teams.blue.squads.0.params.gaps": []}),
    "A stone that is heard against a silent one (`infiltrate`)": ("infiltrate", {"rules.blast_noise": 0}),
}


def contest(name: str, seeds: int) -> SweepResult:
    scenario, key, naive, tactic = CONTESTS[name]
    return sweep(scenario, {key: [naive, tactic]}, seeds=seeds, swap_sides=True)


def one_sided_contest(name: str, seeds: int) -> list[Estimate]:
    """Blue's win rate without the tactic, and with it."""
    scenario, naive = ONE_SIDED_CONTESTS[name]
    arms = (dl.load_scenario(defilade_scenarios.find(scenario), overrides) for overrides in (naive, {}))
    return [rate(["blue" in dl.Simulation(arm, seed).run().winners for seed in range(seeds)], 1) for arm in arms]


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Tactics",
        "Blue's win rate over 200 seeds. The first four rows are fought from both sides, on the bundled `kite` and "
        "`flank` and on `tools/benchmarks/duels`; the rest keep their sides. Each scenario is built for its tactic, "
        "so it shows that the tactic can pay, not how often it does.",
        ["Contest", "Naive", "With the tactic"],
    )
    for name in CONTESTS:
        section.add(name, *(with_interval(summary.teams["blue"].win_rate) for summary in contest(name, 200).summaries))
    for name in ONE_SIDED_CONTESTS:
        section.add(name, *map(with_interval, one_sided_contest(name, 200)))
    yield section
