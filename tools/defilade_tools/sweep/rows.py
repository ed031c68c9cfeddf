"""What a sweep keeps of each battle."""

from dataclasses import dataclass, field
from typing import Any

from defilade_tools.sweep.plan import Arm

FAILED = "failed"
FIGURES = ("alive", "lost", "damage_taken", "damage_dealt", "shots", "hits", "score")


@dataclass(frozen=True)
class Outcome:
    """A battle's `Result`, with the cells where each team's units died; or the reason "failed", and an `error`.

    On a new map, `moved` has the overrides that fitted the scenario's places to it.
    """

    reason: str
    winner: str | None = None
    ticks: int = 0
    hash: str = ""
    teams: dict[str, dict[str, float]] = field(default_factory=dict)
    deaths: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    error: str = ""
    winners: tuple[str, ...] = ()  # `winner` and its allies
    moved: dict[str, Any] = field(default_factory=dict)
    measures: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.winner is not None and not self.winners:
            object.__setattr__(self, "winners", (self.winner,))

    @property
    def failed(self) -> bool:
        """The reason alone cannot say, as a plugin may end a battle with any words."""
        return self.reason == FAILED and not self.teams


@dataclass(frozen=True)
class Row:
    """`setting` counts from 0, `values` are its varied values, and `command` fights the battle again."""

    setting: int
    seed: int
    swapped: bool
    values: dict[str, Any]
    outcome: Outcome
    command: str

    @classmethod
    def of(cls, arm: Arm, seed: int, outcome: Outcome) -> "Row":
        command = arm.command(seed, None if outcome.failed else outcome.moved)
        return cls(arm.setting, seed, arm.swapped, arm.values, outcome, command)

    @property
    def key(self) -> tuple[int, int, bool]:
        """Names the battle, and sorts rows into their final order."""
        return self.setting, self.seed, self.swapped

    @property
    def failed(self) -> bool:
        return self.outcome.failed
