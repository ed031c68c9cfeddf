"""A tournament's battles, and the scores that they add up to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, TypedDict, Unpack

import numpy as np

from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_count
from defilade.simulation import Simulation
from defilade_tools.sweep.intervals import Estimate, rate
from defilade_tools.sweep.rows import Outcome
from defilade_tools.tournament.conditions import Conditions
from defilade_tools.tournament.conduct import Conduct, conduct_of
from defilade_tools.tournament.players import Player, as_player
from defilade_tools.tournament.ratings import ratings
from defilade_tools.tournament.schedule import Schedule

# What results can be broken down by: an attribute of a Battle, and its name in a message.
FACTORS = {"kind": "kind of map", "army": "army", "rules": "set of rules", "size": "size", "mission": "mission"}
_LINKS = {"kind": "on", "army": "with", "rules": "under", "size": "of size", "mission": "in"}


class Only(TypedDict, total=False):
    """Keywords that keep only the battles which have these values."""

    kind: str | None
    army: str | None
    rules: str | None
    size: int | None
    mission: str | None


@dataclass(frozen=True)
class Battle:
    """One battle. `blue` is the player that began on the left, and `red` its opponent. `outcome` names teams.

    `size` is None unless the tournament chose one. In the `mission` "attack", red defends.
    """

    arena: int
    kind: str
    army: str
    seed: int
    blue: str
    red: str
    outcome: Outcome
    _players: tuple[Player, Player] = field(repr=False, compare=False)
    _conditions: Conditions = field(repr=False, compare=False)

    @property
    def rules(self) -> str:
        """The set of rules that it was fought under."""
        return self._conditions.format(self.arena).rules

    @property
    def size(self) -> int | None:
        """The units of a side, or of the attackers."""
        return self._conditions.format(self.arena).size

    @property
    def mission(self) -> str:
        """Whether it was a "meeting" or an "attack"."""
        return self._conditions.format(self.arena).mission

    @property
    def winner(self) -> str | None:
        """The player that won. None for a draw or a failure."""
        return {"blue": self.blue, "red": self.red}.get(self.outcome.winner or "")

    @property
    def timed_out(self) -> bool:
        """Whether it was still going on at the last tick allowed."""
        return self.outcome.reason == "time"

    @property
    def survivors(self) -> float:
        """The share of the winner's units that lived; 0 if nobody won."""
        if self.outcome.winner is None:
            return 0
        team = self.outcome.teams[self.outcome.winner]
        return team["alive"] / max(team["alive"] + team["lost"], 1)

    @property
    def command(self) -> str | None:
        """A POSIX shell command that shows it in the viewer, or fights it without a window if it failed.

        None if it needs something from `using`, which a shell cannot name; then call `simulation`.
        """
        return self._conditions.command("--run" if self.outcome.failed else "--watch", self.arena, *self._players)

    def simulation(self) -> Simulation:
        """This battle at tick 0. Running it gives the same hash again."""
        return Simulation(self._conditions.scenario(self.arena, *self._players), self.seed)

    def points(self, player: str) -> float:
        """1 for a win and 1/2 for a draw. A failed battle gives neither player anything."""
        if self.winner is None:
            return 0 if self.outcome.failed else 0.5
        return float(self.winner == player)


class TournamentResult:
    """`players` are the players' labels as they were entered, and `battles` are all that were fought, by arena.

    Shares run from 0 to 1. An Estimate has a `value`, and the `low` and `high` of its 95% interval. In a notebook it
    shows its figures as tables.
    """

    def __init__(self, schedule: Schedule, outcomes: Sequence[Outcome]) -> None:
        self.schedule = schedule
        self.players = [player.label for player in schedule.players]
        self.battles: list[Battle] = []
        # A player's label is slow to spell, and the same for every arena.
        labels = {id(player): label for player, label in zip(schedule.players, self.players, strict=True)}
        self._meetings: dict[tuple[str, str | None], list[Battle]] = defaultdict(list)
        for index, outcome in enumerate(outcomes):
            number, left, right = schedule.fixture(index)
            place, blue, red = schedule.conditions.arena(number), labels[id(left)], labels[id(right)]
            battle = Battle(
                number, place.kind, place.army_name, place.seed, blue, red, outcome, (left, right), schedule.conditions
            )
            self.battles.append(battle)
            for key in ((blue, red), (red, blue), (blue, None), (red, None)):
                self._meetings[key].append(battle)

    def __repr__(self) -> str:
        return f"<TournamentResult of {len(self.battles):,} battles between {', '.join(self.players)}>"

    def _repr_html_(self) -> str:
        from defilade_tools.tournament.report import report_html

        return report_html(self)

    def levels(self, factor: str) -> list[Any]:
        """The values that its battles have for a `factor`: "kind", "army", "rules", "size" or "mission"."""
        if factor not in FACTORS:
            raise DefiladeError(unknown("factor", factor, FACTORS))
        found = dict.fromkeys(getattr(battle, factor) for battle in self.battles)
        given = (getattr(each, factor, None) for each in self.schedule.conditions.formats)
        return list(dict.fromkeys([*(each for each in given if each in found), *found]))

    @property
    def kinds(self) -> list[str]:
        """The kinds of map that were fought on."""
        return self.levels("kind")

    @property
    def armies(self) -> list[str]:
        """The armies that were fought with."""
        return self.levels("army")

    @property
    def failures(self) -> list[Battle]:
        """The battles that raised an error or took too long. Each has an `outcome.error`."""
        return [battle for battle in self.battles if battle.outcome.failed]

    def opponents(self, player: str) -> list[str]:
        """Those that a player met."""
        return [other for other in self.players if (self._label(player), other) in self._meetings]

    def battles_of(self, player: str, opponent: str | None = None, **only: Unpack[Only]) -> list[Battle]:
        """A player's battles; or only those against one `opponent`, or with one kind, army, rules, size or mission."""
        for factor in only.keys() - FACTORS.keys():
            raise DefiladeError(unknown("factor", factor, FACTORS))
        met = self._meetings.get((self._label(player), None if opponent is None else self._label(opponent)), [])
        return [battle for battle in met if all(value in (None, getattr(battle, name)) for name, value in only.items())]

    def score(self, player: str, opponent: str | None = None, **only: Unpack[Only]) -> Estimate:
        """A player's share of the points in those battles. Each arena is one sample."""
        by_arena, label = defaultdict(list), self._label(player)
        for battle in self._some(player, opponent, only):
            by_arena[battle.arena].append(battle.points(label))
        samples = list(by_arena.values())
        return rate([fmean(points) for points in samples], len(samples[0]))

    def timeouts(self, player: str, opponent: str | None = None, **only: Unpack[Only]) -> float:
        """The share of those battles that ended by time."""
        return fmean(battle.timed_out for battle in self._some(player, opponent, only))

    def conduct(self, player: str, opponent: str | None = None, *, battles: int = 8, **only: Unpack[Only]) -> Conduct:
        """How many of a player's units fired, how idle they were and how often they turned back.

        It fights up to so many of those `battles` again, spread evenly, in this thread and with no time limit.
        """
        fought = [battle for battle in self._some(player, opponent, only) if not battle.outcome.failed]
        count, label = min(as_count(battles, "battles", 1, 10**6), len(fought)), self._label(player)
        # Neighbours are one arena both ways round, so odd and even ones are taken by turns.
        sample = (fought[min(index * len(fought) // count & ~1 | index & 1, len(fought) - 1)] for index in range(count))
        with self.schedule.conditions.printing_aside():
            return conduct_of((each.simulation(), "blue" if each.blue == label else "red") for each in sample)

    def worst_losses(self, player: str, opponent: str | None = None) -> list[Battle]:
        """The battles that a player lost, beginning with that in which the most of the enemy lived."""
        label = self._label(player)
        losses = [battle for battle in self.battles_of(player, opponent) if battle.winner not in (None, label)]
        return sorted(losses, key=lambda battle: (-battle.survivors, battle.outcome.ticks))

    @cached_property
    def ratings(self) -> dict[str, Estimate]:
        """Bradley-Terry ratings on the Elo scale, best first. They average 0, or the player `against` has 0.

        A player's failed battles count as its losses, and its interval reaches to where wins would have put it.
        """
        return dict(sorted(zip(self.players, self._ratings(), strict=True), key=lambda entry: -entry[1].value))

    def _ratings(self) -> Iterator[Estimate]:
        pairs, anchor = np.array(self.schedule.pairs), self.schedule.against
        shape = len(self.schedule.arenas), len(pairs), 2
        as_blue = np.reshape([battle.points(battle.blue) for battle in self.battles], shape)
        failed = np.reshape([battle.outcome.failed for battle in self.battles], shape)
        as_blue = np.where(failed, 0.5, as_blue)
        points = as_blue[..., 0] + 1 - as_blue[..., 1]
        for player, rating in enumerate(ratings(pairs, points, anchor)):
            doubt = failed.sum(axis=2) / 2 * ((pairs == player) @ np.array([1, -1]))
            if doubt.any():
                worst, best = (ratings(pairs, points + sign * doubt, anchor)[player] for sign in (-1, 1))
                rating = Estimate(worst.value, min(worst.low, best.low), max(worst.high, best.high))
            yield rating

    def _some(self, player: str, opponent: str | None, only: Only) -> list[Battle]:
        if battles := self.battles_of(player, opponent, **only):
            return battles
        for factor, value in only.items():
            if value not in (None, *self.levels(factor)):
                raise DefiladeError(unknown(FACTORS[factor], value, [str(each) for each in self.levels(factor)]))
        words = {"against": opponent} | {_LINKS[factor]: value for factor, value in only.items()}
        wanted = " ".join(f"{word} {name!r}" for word, name in words.items() if name is not None)
        raise DefiladeError(f"{player!r} fought no battles {wanted}")

    def _label(self, player: str) -> str:
        """Settings may have been typed in another order, or with spaces."""
        if player in self.players:
            return player
        if (label := as_player(player).label) not in self.players:
            raise DefiladeError(unknown("player", player, self.players))
        return label
