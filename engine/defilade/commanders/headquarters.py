"""What a commander can see and do."""

import numbers
import random
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from defilade.behaviours.nodes import Tree
from defilade.behaviours.roster import Roster, commander_board, commander_key
from defilade.behaviours.script import Behaviour
from defilade.behaviours.views import Squad, Team, Unit
from defilade.commanders.forecast import Forecast
from defilade.commanders.notes import Deliberation
from defilade.control.controls import controls_of
from defilade.ecs.specs import Rules
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import Area, Point, PointLike
from defilade.orders.order import Order, as_ticks

Own = Unit | Squad | Team | str | Iterable[Unit | Squad | str]


class _Duties(Protocol):
    due: dict[int, int]
    notes: list[Deliberation]
    objective_names: list[str]


class _Commanded(Protocol):
    """What only a commander asks of its battle."""

    commanders: _Duties

    def imagine(self, team: int, assume: str | Behaviour | Tree) -> Forecast: ...


class Objective(NamedTuple):
    """An area to hold, as a team knows it now. It is a snapshot, from `Headquarters.objectives`.

    - `name` is the scenario's, or else "objective N", counted from 1.
    - `area` is an (x, y, width, height), and `centre` is its open cell nearest the middle.
    - `points` is what this team's side would score there each tick.
    - `holder` is the team that scored there in the last tick, or None. Every team is told this.
    """

    name: str
    area: Area
    centre: Point
    points: int
    holder: str | None

    def contains(self, point: PointLike) -> bool:
        """Whether `point`, an (x, y), is in its area."""
        (left, top, width, height), (x, y) = self.area, np.asarray(point).tolist()
        return bool(left <= x < left + width and top <= y < top + height)


class Headquarters:
    """What a `@commander` is given. It shows only what the team knows, and commands only the team's own units.

    In its methods, `who` is the team, one of its squads or units, the name of one, or a list of those. Dead units are
    skipped, and another team's raise DefiladeError.
    """

    __slots__ = ("_number", "_roster")

    def __init__(self, roster: Roster, number: int) -> None:
        self._roster, self._number = roster, number

    def __repr__(self) -> str:
        return f"<Headquarters {self.team.name}>"

    @property
    def rules(self) -> Rules:
        """The scenario's `rules`, such as `neighbours` and `memory`."""
        return self._roster.model.rules

    @property
    def team(self) -> Team:
        """Its team: its units, the enemies that it knows of, its layers and the terrain."""
        return Team(self._roster, self._roster.model.team_names[self._number])

    @property
    def tick(self) -> int:
        """The tick that is running. Sight is up to date, and units are about to decide what to do."""
        return self._roster.state.tick

    @property
    def squads(self) -> list[Squad]:
        """The team's squads that have a living unit, in order."""
        return [squad for squad in self.team.squads if squad.units]

    @property
    def objectives(self) -> list[Objective]:
        """The scenario's objectives, in order."""
        roster, model, walkable = self._roster, self._roster.model, self.team.terrain.walkable
        side, found = model.allies_of(self._number), []
        names = self._battle.commanders.objective_names
        for number, (called, holder) in enumerate(zip(names, roster.state.holders.tolist(), strict=True)):
            row = np.asarray(model.objectives)[number]
            left, top, width, height = (int(row[name]) for name in ("left", "top", "width", "height"))
            inside = walkable[top : top + height, left : left + width]
            y, x = np.nonzero(inside | ~inside.any())
            middle = np.argmin((2 * x + 1 - width) ** 2 + (2 * y + 1 - height) ** 2)
            has_scored = holder >= 0 and int(row["points"]) and row["open_to"] >> holder & 1
            found.append(
                Objective(
                    called or f"objective {number + 1}",
                    (left, top, width, height),
                    (left + int(x[middle]), top + int(y[middle])),
                    int(row["points"]) if any(row["open_to"] >> team & 1 for team in side) else 0,
                    model.team_names[holder] if has_scored else None,
                )
            )
        return found

    @property
    def scores(self) -> dict[str, int]:
        """Each team's points, by name."""
        return self._roster.scores()

    @property
    def memory(self) -> dict[Any, Any]:
        """A dict that only the commander sees, and that lasts from call to call. It is part of copies and the hash."""
        return self._roster.board(commander_board(self.team.name))

    @property
    def random(self) -> random.Random:
        """The commander's own random number generator, seeded from the battle's seed."""
        return self._roster.random_for(commander_key(self._number))

    def think_in(self, ticks: int) -> None:
        """Have the commander called next in `ticks`, at least 1, in place of its usual `every`."""
        self._battle.commanders.due[self._number] = self.tick + as_ticks(ticks, "ticks", 1)

    def order(self, who: Own, order: Order) -> None:
        """Replace the behaviour of `who` by one `order`, from this tick. When that ends, they stay and fire.

        `who` is the team, one of its squads or units, the name of one, or a list of those.
        """
        for each in self._own(who):
            controls_of(self._roster).order(each, order)

    def assign(
        self,
        who: Own,
        behaviour: str | Behaviour | Tree,
        *,
        goal: PointLike | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        """Give `who` another `behaviour` from this tick: a name, a function or a tree. It starts from its beginning.

        `who` is as for `order`. `goal` replaces their goal, and `params` are the behaviour's keyword arguments.
        """
        for each in self._own(who):
            controls_of(self._roster).assign(each, behaviour, goal=goal, params=params)

    def signal(self, who: Own, name: str, data: Any = None) -> None:
        """Send `who` the signal `name`, with any `data`. It arrives next tick; see `Unit.heard` and `Unit.message`."""
        for each in self._own(who):
            controls_of(self._roster).signal(each, name, data)

    def note(self, who: Own, plans: Mapping[str, float], chosen: str | None = None) -> None:
        """Record the `plans` that were considered for `who`, as a score for each name, for `why` and the viewer.

        `chosen` is the name of the plan that was picked, by default the highest. A note changes nothing in the battle.
        """
        if not (plans and isinstance(plans, Mapping) and all(map(_is_scored, plans.items()))):
            raise DefiladeError(f"plans must be a dict of finite scores by name, not {plans!r}")
        ranked = tuple(sorted(((str(name), float(score)) for name, score in plans.items()), key=lambda each: -each[1]))
        if chosen is not None and chosen not in plans:
            raise DefiladeError(unknown("plan", chosen, plans))
        own = self._own(who)
        units = tuple(unit.name for each in own for unit in ([each] if isinstance(each, Unit) else each.units))
        subject = ", ".join(each.name for each in own[:2]) + f" and {len(own) - 2} more" * (len(own) > 2)
        choice = ranked[0][0] if chosen is None else str(chosen)
        self._battle.commanders.notes.append(Deliberation(self.tick, self._number, subject, units, ranked, choice))

    def imagine(self, assume: str | Behaviour | Tree = "assault") -> Forecast:
        """A `Forecast`: a battle to try plans in, built only from what the team knows. It has no commanders.

        Known enemies stand where they are believed to be, with the behaviour `assume`, and the rest are absent. The
        side's own units go on as they are, except that those running generators get `assume` too.
        """
        return self._battle.imagine(self._number, assume)

    @property
    def _battle(self) -> _Commanded:
        return cast(_Commanded, self._roster.battle)

    def _own(self, who: Own) -> list[Unit | Squad | Team]:
        """Its errors are the same whatever other teams have."""
        team, found = self.team, list[Unit | Squad | Team]()
        for each in who if isinstance(who, Iterable) and not isinstance(who, str) else [who]:
            name = each.name if isinstance(each, Unit | Squad | Team) else each
            if not isinstance(name, str):
                raise DefiladeError(f"expected a unit, a squad or the team, not {each!r}")
            owner, _, number = name.rpartition("-")
            if owner == team.name and number.isdecimal():
                unit = Unit(self._roster, self._roster.key_named(name, must_exist=False))
                found += [unit] * unit.alive
                continue
            groups: dict[str, Squad | Team] = {group.name: group for group in team.squads} | {team.name: team}
            if name not in groups:
                raise DefiladeError(
                    f"{name!r} is not {team.name}'s to command; it has {', '.join(groups)} and its units"
                )
            found.append(groups[name])
        return found


def _is_scored(plan: tuple[object, object]) -> bool:
    name, score = plan
    return (
        isinstance(name, str) and name.isprintable() and isinstance(score, numbers.Real) and abs(float(score)) < 1e300
    )
