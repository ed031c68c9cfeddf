"""A checked scenario, complete in itself."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from defilade.behaviours.script import wants_goal
from defilade.commanders.script import Commander
from defilade.ecs.model import weapon_names_of
from defilade.ecs.navgrid import distinct_mobilities
from defilade.ecs.schedule import PHASES
from defilade.errors import DefiladeError, unknown
from defilade.grid.terrain import Terrain
from defilade.limits import (
    MAX_CONTACTS,
    MAX_OWN_LAYERS,
    MAX_SIGHTINGS,
    MAX_TEAM_CELLS,
    MAX_THREATS,
    MAX_UNITS,
    MAX_WEAPON_NAMES,
)
from defilade.mistakes import Key, Mistake, at
from defilade.scenario.access import check_goals, check_links, check_threats
from defilade.scenario.alliances import sides_of
from defilade.scenario.blueprint import Blueprint, Checked, check_squad_name, components_of, squad_name
from defilade.scenario.budgets import parse_budgets
from defilade.scenario.places import Marks, Places
from defilade.scenario.schema import ScenarioSpec, SquadSpec, squads_of, tileset_of
from defilade.scenario.scripts import Library
from defilade.scenario.starts import Starter, Starts


def map_rules(spec: ScenarioSpec) -> Iterator[tuple[Key, str]]:
    entries: list[tuple[Key, Any]] = list(squads_of(spec))
    for section in ("threats", "changes", "objectives"):
        entries += [((section, number), entry) for number, entry in enumerate(getattr(spec, section))]
    for key, entry in entries:
        for name in ("area", "goal", "at"):
            if isinstance(rule := getattr(entry, name, None), str):
                yield (*key, name), rule


def check_head_count(count: int, spec: ScenarioSpec) -> None:
    teams, delay = len(spec.teams), spec.rules.report_delay
    if count > MAX_UNITS:
        raise Mistake(("teams",), f"{count:,} units are too many; the limit is {MAX_UNITS:,}")
    if count * teams > MAX_CONTACTS:
        raise Mistake(("teams",), f"{teams} teams × {count:,} units are too many; the limit is {MAX_CONTACTS:,}")
    if count * delay > MAX_SIGHTINGS:
        message = f"{delay:,} ticks × {count:,} units are too many; the limit is {MAX_SIGHTINGS:,}"
        raise Mistake(("rules", "report_delay"), message)


class CommanderPlan(NamedTuple):
    label: str  # among the systems of a profile
    function: Commander
    arguments: dict[str, Any]
    every: int


class Scenario:
    """A checked description of a battle, from `load_scenario` or `parse_scenario`. Pass it to `Simulation`.

    It has a `name`, its `terrain`, its settings in `spec`, and the `files` that it was read from. It holds its map and
    its scripts' text, so it can be pickled and sent to another process, where its scripts run again. Any number of
    Simulations can share it, as they never change it.
    """

    is_immutable = True

    def __init__(
        self,
        spec: ScenarioSpec,
        terrain: Terrain,
        marks: Marks,
        sources: Mapping[str, str],
        name: str = "scenario",
        files: tuple[Path, ...] = (),
        using: Sequence[Any] = (),
    ) -> None:
        if (tileset := tileset_of(spec)) != terrain.tileset:
            retiled = Terrain.from_tiles(terrain.tiles, heights=terrain.heights, tileset=tileset)
            terrain = retiled.with_codes(retiled.codes, terrain.link_steps)
        self.spec, self.terrain, self.sources, self.name, self.files = spec, terrain, dict(sources), name, files
        self.places = Places(terrain, marks)
        self.counts = [self.places.head_count(squad.area, squad.count) for _, squad in squads_of(spec)]
        self.sides = sides_of(spec.teams)
        self._check_size()
        self._check_types()
        self.using = tuple(using) if isinstance(using, list | tuple) else (using,)
        self.library = Library(sources, self.using, spec.mechanics)
        self._blueprint: Blueprint | None = None
        self._starts: Starts | None = None
        plugins = [f"{system.defilade_system}/{system.__name__}" for system in self.library.systems.values()]
        self.commanders = dict(self._check_commanders())  # by team
        self.system_names = [
            *PHASES,
            *self.library.rulebook.system_names,
            *plugins,
            *(plan.label for plan in self.commanders.values()),
        ]
        with at("budgets"):
            self.budgets = parse_budgets(spec.budgets, self.system_names)  # in microseconds
        self._check_type_components()
        self._check_changes_and_objectives()
        self._check_threats()
        self._check_entities()
        self.arguments = [self._check_squad(key, squad) for key, squad in squads_of(spec)]
        self._check_names()
        self.starts()
        check_links(spec, self.places)
        check_goals(spec, self.places)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scenario, (self.spec, self.terrain, self.places.marks, self.sources, self.name, self.files, self.using)

    def __deepcopy__(self, memo: object) -> "Scenario":
        return self

    def __repr__(self) -> str:
        return f"<Scenario {self.name}>"

    @property
    def has_own_code(self) -> bool:
        """Internal: whether it has scripts, or objects of the calling program."""
        return bool(self.sources or self.using)

    def runs_own_code_in_ticks(self, but: object = None) -> bool:
        """Internal: as Python, `but` for one behaviour. A function that returns a tree runs only as a unit is made."""
        if not self.has_own_code:
            return False
        library = self.library
        behaviours = (library.behaviour(squad.behaviour) for _, squad in squads_of(self.spec))
        others = (each for each in behaviours if each is not but)
        are_trees = all(inspect.isfunction(each) and not inspect.isgeneratorfunction(each) for each in others)
        return not are_trees or bool(library.systems or library.layers or self.commanders)

    def follow_edits(self) -> None:
        """Internal: make the blueprint afresh if a compiled function, or what it uses, has been changed since."""
        if (
            self._blueprint is not None
            and self._blueprint.codes
            and self._blueprint.codes != self.library.rulebook.codes()
        ):
            self._blueprint = None

    def starts(self) -> Starts:
        """Internal: where the squads that are there from the start may stand."""
        if self._starts is None or self._starts.terrain_version != self.terrain.version:
            squads = [
                Starter(key, squad.area, count, self.spec.units[squad.unit])
                for (key, squad), count in zip(squads_of(self.spec), self.counts, strict=True)
                if not squad.arrives
            ]
            self._starts = Starts(self.places, squads)
        return self._starts

    @property
    def blueprint(self) -> Blueprint:
        """Internal: the tables that its battles share."""
        if self._blueprint is None or self._blueprint.terrain_version != self.terrain.version:
            self._blueprint = Blueprint(
                Checked(
                    self.spec,
                    self.terrain,
                    self.places,
                    self.sides,
                    self.library,
                    self.counts,
                    self.arguments,
                    self.starts(),
                )
            )
        return self._blueprint

    def _check_commanders(self) -> Iterator[tuple[int, CommanderPlan]]:
        for number, (name, team) in enumerate(self.spec.teams.items()):
            if not team.commander:
                continue  # its params may stay, so that a sweep can switch a commander off
            with at("teams", name, "commander"):
                function = self.library.commander(team.commander)
            with at("teams", name, "commander_params"):
                arguments = self.library.arguments(team.commander, team.commander_params, "commander")
            every = vars(function)["defilade_commander"]["every"]
            yield number, CommanderPlan(f"commander/{name}", function, arguments, every)

    def _check_names(self) -> None:
        taken = set()
        for key, squad in squads_of(self.spec):
            with at(*key, "name"):
                name = squad_name(key, squad)
                if name in taken:
                    raise DefiladeError(f"another squad is called {name!r}")
                check_squad_name(name, list(self.spec.teams))
                taken.add(name)
        if len(self.library.layers) > MAX_OWN_LAYERS:
            raise Mistake(
                ("scripts",), f"{len(self.library.layers)} layers are too many; the limit is {MAX_OWN_LAYERS}"
            )

    def _check_size(self) -> None:
        teams = len(self.spec.teams)
        check_head_count(sum(self.counts), self.spec)
        if teams * self.terrain.tiles.size > MAX_TEAM_CELLS:
            raise Mistake(
                ("teams",), f"{teams} teams are too many for this map: teams × cells may be {MAX_TEAM_CELLS:,}"
            )

    def _check_types(self) -> None:
        for name, unit_type in self.spec.units.items():
            with at("units", name):
                unit_type.check()
                unit_type.route_costs(self.terrain.tileset)
        with at("units"):
            distinct_mobilities(self.spec.units.values(), self.terrain, len(self.spec.teams))
            if len(names := weapon_names_of(self.spec.units.values())) > MAX_WEAPON_NAMES:
                raise DefiladeError(f"weapons have {len(names)} different names; the limit is {MAX_WEAPON_NAMES}")

    def _check_squad(self, key: Key, squad: SquadSpec) -> dict[str, Any]:
        with at(*key, "unit"):
            if squad.unit not in self.spec.units:
                raise DefiladeError(unknown("unit", squad.unit, self.spec.units))
        with at(*key, "area"):
            self.places.box(squad.area)
            if (size := self.spec.units[squad.unit].size) > 1 and not len(self.places.berths(squad.area, size)):
                raise DefiladeError(f"a {squad.unit} is {size}×{size} cells, which is too wide for this area; widen it")
        if squad.arrives > self.spec.max_ticks:
            raise Mistake((*key, "arrives"), f"{squad.arrives} is after max_ticks, which is {self.spec.max_ticks}")
        with at(*key, "behaviour"):
            if wants_goal(self.library.behaviour(squad.behaviour), squad.params) and squad.goal is None:
                raise DefiladeError(f"{squad.behaviour!r} needs the squad to have a goal = [x, y]")
        with at(*key, "components"):
            self.library.make_components(components_of(self.spec.units[squad.unit], squad.components))
        with at(*key, "params"):
            return self.library.arguments(squad.behaviour, squad.params)

    def _check_type_components(self) -> None:
        for name, unit_type in self.spec.units.items():
            with at("units", name, "components"):
                for component in unit_type.components.keys() - self.library.components:
                    raise Mistake((component,), unknown("component", component, self.library.components))

    def _check_changes_and_objectives(self) -> None:
        spec, teams = self.spec, list(self.spec.teams)
        for section in ("changes", "objectives"):
            for number, entry in enumerate(getattr(spec, section)):
                with at(section, number, "area"):
                    self.places.box(entry.area)
                for stray in sorted(set(getattr(entry, "teams", ())) - set(teams)):
                    raise Mistake((section, number, "teams"), unknown("team", stray, teams))
        for number, change in enumerate(spec.changes):
            with at("changes", number, "to"):
                self.terrain.tileset.number(change.to)

    def _check_threats(self) -> None:
        spec, teams, threats = self.spec, list(self.spec.teams), 0
        for number, threat in enumerate(spec.threats):
            with at("threats", number):
                threat.check(teams)
            with at("threats", number, "at"):
                threats += len(self.places.middles(threat.at))
        check_threats(spec, self.places)
        if threats > MAX_THREATS:
            raise Mistake(("threats",), f"{threats:,} threats are too many; the limit is {MAX_THREATS:,}")

    def _check_entities(self) -> None:
        for number, components in enumerate(self.spec.entities):
            with at("entities", number):
                self.library.make_components(components)
