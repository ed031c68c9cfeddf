"""Many battles over settings and seeds, and what they say."""

from defilade_tools.sweep.designs import latin_hypercube
from defilade_tools.sweep.experiment import sweep
from defilade_tools.sweep.intervals import Estimate
from defilade_tools.sweep.plots import plot_deaths, plot_rates
from defilade_tools.sweep.rows import Outcome, Row
from defilade_tools.sweep.summary import MeasureSummary, Summary, SweepResult, TeamSummary

__all__ = [
    "Estimate",
    "MeasureSummary",
    "Outcome",
    "Row",
    "Summary",
    "SweepResult",
    "TeamSummary",
    "latin_hypercube",
    "plot_deaths",
    "plot_rates",
    "sweep",
]
