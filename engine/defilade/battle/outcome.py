"""How a battle stands, and how it ended."""

from dataclasses import dataclass, field

from defilade.ecs.state import State
from defilade.pictures import html
from defilade.pictures.situation import outcome_facts

_FIGURES = ("alive", "lost", "damage_taken", "damage_dealt", "shots", "hits", "score")


@dataclass(frozen=True)
class Result:
    """How a battle ended, from `Simulation.run`.

    - `winner` is a team's name, or None in a draw. Allies win together: `winners` has them all, and `winner` is the
      first of them in the scenario.
    - `reason` is "elimination", "objective", "time", "done", or what was passed to `end`.
    - `ticks` is how long it took, and `hash` is the state hash at that moment.
    - `teams` has each team's alive, lost, damage_taken, damage_dealt, shots, hits and score, as in
      `result.teams["blue"]["alive"]`.
    - `measures` has the figures that plugins gave to `battle.measure`.
    """

    winner: str | None
    reason: str
    ticks: int
    hash: str
    teams: dict[str, dict[str, float]]
    winners: tuple[str, ...] = ()
    measures: dict[str, float] = field(default_factory=dict)

    def _repr_html_(self) -> str:
        return html.block(html.heading("Result", outcome_facts(vars(self)) | self.measures), html.table(self.teams))


def figures_of(state: State) -> dict[str, dict[str, float]]:
    columns = state.columns.teams
    return {
        team: {name: getattr(columns, name)[number] for name in _FIGURES}
        for number, team in enumerate(state.model.team_names)
    }
