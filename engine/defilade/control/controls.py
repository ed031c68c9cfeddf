"""The ways to change a battle, which a Simulation and a plugin's Battle have in common."""

import contextlib
from collections.abc import Mapping
from typing import Any, cast

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from defilade.behaviours.nodes import OrderData, Tree
from defilade.behaviours.roster import MEASURES, Group, Roster
from defilade.behaviours.script import Behaviour, name_of
from defilade.behaviours.views import Squad, Team, Unit
from defilade.control import commands
from defilade.control.commands import Command, Held
from defilade.ecs.specs import Targeting
from defilade.errors import DefiladeError
from defilade.grid.angles import Compass, as_heading
from defilade.grid.checks import Point, PointLike, as_number
from defilade.grid.moves import NOWHERE
from defilade.grid.tiles import Tile
from defilade.orders.order import Order, as_ticks

Who = Unit | Squad | Team | str


def _text(text: object, what: str) -> Any:
    """As a plain string that a replay can hold."""
    if isinstance(text, str):
        with contextlib.suppress(UnicodeError):
            return text.encode().decode()
    raise DefiladeError(f"{what} must be text, not {text!r}")


def _name_or_none(named: object, what: str) -> Any:
    return None if named is None else _text(named.name if isinstance(named, Squad | Team) else named, what)


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic | np.ndarray):
        raise TypeError(f"{value!r} is not a number")
    return value.tolist()


def _as_plain(fields: Any, what: str) -> Any:
    """A copy with numpy's numbers as Python's."""
    try:
        return msgspec.to_builtins(fields, enc_hook=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise DefiladeError(f"{what} {fields}: {error}") from None


def _as_dict(given: object, name: str, of: str) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise DefiladeError(f"{name} must be a dict of {of}, not {given!r}")
    return dict(given or {})


class Controls:
    """The ways to change a battle. Between ticks each call is a command, which replays, forks and restores keep.

    A plugin's calls need no record, as the plugin makes them again. A unit, a squad or a team may be given as its view
    or its name. A change takes effect at once unless its method says otherwise. Bad input raises DefiladeError.
    """

    roster: Roster

    def command(self, command: Command) -> Any:
        """Carry out `command`, such as one of another battle's `commands`, in the present tick."""
        if not isinstance(command, Command):
            raise DefiladeError(f"{command!r} is not a command")
        if command.tick != self._tick:
            command = msgspec.structs.replace(command, tick=self._tick)
        return self.roster.battle.command(command)

    def unit(self, name: str) -> Unit:
        """The unit called `name`, such as "blue-3", living or dead. An unknown or removed one raises DefiladeError."""
        return Unit(self.roster, self.roster.key_named(name))

    def squad(self, name: str) -> Squad:
        """The squad called `name`. An unknown one raises DefiladeError."""
        self.roster.squad_number(name := _text(name, "a squad's name"))
        return Squad(self.roster, name)

    def team(self, name: str) -> Team:
        """The team called `name`. An unknown one raises DefiladeError."""
        self.roster.team_number(name := _text(name, "a team's name"))
        return Team(self.roster, name)

    def spawn(
        self,
        unit_type: str,
        *,
        team: str | Team,
        at: PointLike,
        behaviour: str | Behaviour | Tree = "stand",
        goal: PointLike | None = None,
        params: Mapping[str, Any] | None = None,
        squad: str | Squad | None = None,
        targeting: Targeting | None = None,
        components: Mapping[str, Mapping[str, Any]] | None = None,
        facing: Compass | float | None = None,
    ) -> Unit:
        """Add a unit of the scenario's type `unit_type` to `team`, on the free cell nearest `at`, and return it.

        - `behaviour` is a name, a function or a tree, and `params` are its keyword arguments. If it raises when it is
          called, the unit is removed again.
        - `goal` is an (x, y), and `targeting` is "nearest", "weakest", "random", "focus" or "deadliest".
        - `squad` is made if it is new, and is by default "TEAM-spawned". A squad that is in the scenario supplies the
          default goal and targeting.
        - `components` has the fields of plugins' components by class name, such as `{"Shield": {"charge": 50}}`.
        - `facing` is a direction such as "north", or degrees clockwise from east.

        >>> import defilade as dl, defilade_scenarios
        >>> sim = dl.Simulation(dl.load_scenario(defilade_scenarios.find("flank")))
        >>> sim.spawn("rifleman", team="red", at=(50, 5), behaviour="assault", goal=(12, 20))
        <Unit red-8>
        """
        roster, point = self.roster, None if goal is None else self._point(goal)
        spawn = commands.Spawn(
            self._tick,
            _text(unit_type, "a unit type"),
            _text(team.name if isinstance(team, Team) else team, "team"),
            self._point(at),
            _name_or_none(squad, "squad"),
            point,
            _name_or_none(targeting, "targeting"),
            _as_plain(_as_dict(components, "components", "tables of fields by class name"), "components"),
            None if facing is None else as_heading(facing),
        )
        assign = self._assignment(("team", spawn.team), behaviour, None, params)
        joins = roster.registry.registered.squads.get(spawn.squad or "")
        has_goal = point is not None or (joins is not None and roster.state.columns.squads.goal[joins] != NOWHERE)
        # All that can be checked without the unit is, so that a mistake leaves no trace.
        roster.battle.check_assignment(assign, has_goal)
        roster.state.require_this_thread()
        with roster.registry.all_or_nothing():
            if assign.tree is not None:
                roster.registry.root(assign.tree)
            unit: Unit = self.command(spawn)
        try:
            self.command(msgspec.structs.replace(assign, who=("unit", unit.name)))
        except DefiladeError:
            self.remove(unit)
            raise
        return unit

    def remove(self, unit: Unit | str) -> None:
        """Take `unit`, living or dead, out of the battle for good, with its entity. It does not count as lost."""
        self.command(commands.Remove(self._tick, self._name(unit)))

    def move(self, unit: Unit | str, to: PointLike) -> None:
        """Teleport a living `unit` to the free cell nearest `to`. It carries on with its order from there.

        To make it walk, use `order`.
        """
        self.command(commands.Move(self._tick, self._name(unit), self._point(to)))

    def revive(self, unit: Unit | str, health: float | None = None) -> None:
        """Bring a dead `unit` back on the free cell nearest its body, with `health` points, by default full.

        Its behaviour starts again. The scenario's `rules.bodies` says for how many ticks a body is sure to be there.
        """
        points = None if health is None else as_number(health, "health")
        self.command(commands.Revive(self._tick, self._name(unit), points))

    def modify(
        self,
        who: Who,
        *,
        speed: float | None = None,
        sight: float | None = None,
        accuracy: float | None = None,
        damage: float | None = None,
        ticks: int | None = None,
    ) -> None:
        """Set stats of `who`: a unit, or the living of a squad or a team. They last for `ticks`, by default for good.

        `speed` is in cells a tick and `sight` in cells. `accuracy`, from 0 to 1, and `damage`, in points a hit, are
        those of the main weapon. A stat that is not given stays as it is.

        Where timed changes overlap, the latest that has not worn off applies. Enemies go on judging a unit by its type.
        """
        given = {"speed": speed, "sight": sight, "accuracy": accuracy, "damage": damage}
        stats = {name: as_number(value, name) for name, value in given.items() if value is not None}
        lasts = None if ticks is None else as_ticks(ticks, "ticks", 1)
        self.command(commands.Modify(self._tick, self._group(who), stats, lasts))

    def reveal(self, who: Who, *, to: str | Team, ticks: int = 1) -> None:
        """Show `who`, an enemy unit, squad or team, to the team `to` and its allies, as a radar or a spy would.

        It lasts from the next perception phase for so many `ticks`, after which they remember it as usual; 0 ends it. A
        shot still needs a line of fire.
        """
        self.command(commands.Reveal(self._tick, self._group(who), _name_or_none(to, "to"), as_ticks(ticks, "ticks")))

    def hurt(self, unit: Unit | str, damage: float, *, by: Unit | str | None = None) -> None:
        """Take `damage` points from `unit`. That lands with the tick's shots, at the start of the outcome phase.

        `by` is the unit to name as the source in its events.
        """
        source = None if by is None else self._name(by)
        self.command(commands.Hurt(self._tick, self._name(unit), as_number(damage, "damage"), source))

    def heal(self, unit: Unit | str, health: float) -> None:
        """Give a living `unit` so many points of `health`, up to its type's. For the dead there is `revive`."""
        self.command(commands.Heal(self._tick, self._name(unit), as_number(health, "health")))

    def order(self, who: Who, order: Order) -> None:
        """Replace the behaviour of `who`, a unit, a squad or a team, by one `order`, such as `advance((9, 9))`.

        When the order ends, they stay and fire.
        """
        self.command(commands.GiveOrder(self._tick, self._group(who), OrderData.of(order)))

    def order_move(self, unit: Unit | str, to: PointLike) -> None:
        """Replace the behaviour of `unit` by the stock behaviour `move`, which walks it to the (x, y) `to`."""
        self.command(commands.OrderMove(self._tick, self._name(unit), self._point(to)))

    def assign(
        self,
        who: Who,
        behaviour: str | Behaviour | Tree,
        *,
        goal: PointLike | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        """Give `who`, a unit, a squad or a team, another `behaviour`: a name, a function or a tree.

        It starts when they next decide. `goal` replaces their goal, and `params` are its keyword arguments.
        """
        self.command(self._assignment(self._group(who), behaviour, goal, params))

    def signal(self, who: Who, name: str, data: Any = None) -> None:
        """Send the signal `name`, with any `data`, to `who`: a unit, a squad or a team.

        It arrives next tick; see `Unit.heard` and `Unit.message`. Between ticks, it is a copy of `data` that is sent.
        """
        held = None if data is None else Held(data)
        self.command(commands.Signal(self._tick, self._group(who), _text(str(name), "a signal"), held))

    def end(self, winner: str | Team | None, reason: str = "ended") -> None:
        """End the battle: now, or in a plugin when the tick is over.

        `winner` is a team, or None for a draw. `reason` is any text, and becomes the Result's.
        """
        self.command(commands.End(self._tick, _name_or_none(winner, "winner"), _text(str(reason), "reason")))

    def measure(self, name: str, value: float) -> None:
        """Put a `value` of your own in the Result's `measures`, and so in a sweep's rows, reports and plots.

        `name` is one word. A later value replaces an earlier one.
        """
        number = as_number(
            int(value) if isinstance(value, bool | np.bool_) else value, f"the measure {name}", -1e300, 1e300
        )
        self.command(commands.Measure(self._tick, _text(name, "a measure's name"), number))

    @property
    def measures(self) -> dict[str, float]:
        """A copy of what `measure` has been given so far."""
        return dict(self.roster.boards.get(MEASURES, {}))

    def set_tile(self, area: ArrayLike, tile: Tile | str) -> None:
        """Lay `tile`, such as "wall", on `area`, an (x, y) or an (x, y, width, height), at the next tick's start."""
        box = self.roster.checked_area(area)
        self.command(commands.SetTile(self._tick, box, self.roster.model.terrain.tileset[tile].name))

    def add_threat(self, at: PointLike, *, known_to: str | None = None, **fields: Any) -> int:
        """Add a hazard, a blast or a turret `at` an (x, y), from the next tick, and return its entity.

        `fields` are the keys of a scenario's threat, such as `strength`, `radius`, `damage`, `fuse` and `weapon`, with
        `starts` and `ends` in ticks from now. If it is `known_to` one team, only that team feels its heat.
        """
        team = _name_or_none(known_to, "known_to")
        return int(self.command(commands.AddThreat(self._tick, self._point(at), _as_plain(fields, "threat"), team)))

    def remove_threat(self, entity: int) -> None:
        """End the threat `entity`, from `add_threat`, after this tick. One that has already ended is left alone."""
        self.command(commands.RemoveThreat(self._tick, int(as_number(entity, "entity", most=2**53))))

    @property
    def _tick(self) -> int:
        return self.roster.state.tick

    def _point(self, point: PointLike) -> Point:
        return self.roster.point_at(self.roster.checked_cell(point))

    def _name(self, unit: object) -> str:
        if isinstance(unit, Unit):
            return unit.name
        if not isinstance(unit, str):
            raise DefiladeError(f"expected a unit or its name, such as 'blue-3', not {unit!r}")
        return str(_text(unit, "a name"))

    def _group(self, who: Who) -> Group:
        if isinstance(who, Squad | Team):
            return who.group
        name = self._name(who)
        if name in self.roster.registry.registered.squads:
            return "squad", name
        if name in self.roster.model.team_names:
            return "team", name
        return ("unit" if name.rpartition("-")[2].isdecimal() else "squad"), name

    def _assignment(
        self, who: Group, behaviour: object, goal: PointLike | None, params: Mapping[str, Any] | None
    ) -> commands.Assign:
        params = _as_dict(params, "params", "the behaviour's keyword arguments")
        given: dict[str, Any] = {"goal": None if goal is None else self._point(goal)}
        given["params"] = Held(params) if params else None
        if isinstance(behaviour, Tree):
            return commands.Assign(self._tick, who, behaviour.name or "tree", tree=behaviour, **given)
        if isinstance(behaviour, str):
            return commands.Assign(self._tick, who, _text(behaviour, "a behaviour's name"), **given)
        if not callable(behaviour):
            hint = "; for one order there is `order`" if isinstance(behaviour, Order) else ""
            raise DefiladeError(f"a behaviour is a name, a function of a unit or a tree, not {behaviour!r}{hint}")
        is_known = self.roster.battle.has_behaviour(name_of(behaviour), behaviour)
        return commands.Assign(
            self._tick, who, name_of(behaviour), function=None if is_known else Held(behaviour), **given
        )


def controls_of(roster: Roster) -> Controls:
    """Its battle's."""
    return cast(Controls, roster.battle)
