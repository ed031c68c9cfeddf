"""The overrides that make two sides change sides."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from defilade.ecs.specs import UnitType
from defilade.errors import DefiladeError
from defilade.grid.checks import Area, Point
from defilade.grid.regions import label_regions
from defilade.scenario.alliances import sides_of
from defilade.scenario.places import Places
from defilade.scenario.scenario import Scenario
from defilade.scenario.schema import SquadSpec
from defilade_tools.alliances import alliances
from defilade_tools.sweep.values import fits_in_a_key

_SquadKey = tuple[str, int]  # a team, and a number among its squads


def swap_overrides(scenario: Scenario) -> tuple[dict[str, Any], list[str]]:
    """The overrides, and notes on what could not simply be exchanged. Allies move together, and neutrals stay."""
    spec, names = scenario.spec, list(scenario.spec.teams)
    sides = [[names[team] for team in side] for side in alliances(sides_of(spec.teams))]
    if len(sides) != 2:
        raise DefiladeError(
            f"it needs exactly two teams or alliances, besides neutrals, and this scenario has {len(sides)}"
        )
    for side in sides:
        if not any(spec.teams[team].squads for team in side):
            raise DefiladeError(f"the team {side[0]!r} has no squads, and so no places to give the other")
    pairs = list(zip(sides, reversed(sides), strict=True))
    notes: list[str] = []
    edits = {key: edit for side, rivals in pairs for key, edit in _squad_edits(scenario, side, rivals, notes)}
    overrides = _team_overrides(scenario, edits)
    # A turret spares a whole side, so any team of it can stand for it.
    rival = {team: rivals[number % len(rivals)] for side, rivals in pairs for number, team in enumerate(side)}
    for number, threat in enumerate(spec.threats):
        if threat.team in rival:
            overrides[f"threats.{number}.team"] = rival[threat.team]
    for number, objective in enumerate(spec.objectives):
        if objective.teams:
            overrides[f"objectives.{number}.teams"] = _scorers(objective.teams, pairs, number)
    if scenario.sources:
        notes.append("places and team names in scripts and components stay as they are")
    return overrides, notes


def _scorers(teams: list[str], pairs: list[tuple[list[str], list[str]]], objective: int) -> list[str]:
    """Those who may score at an objective in place of `teams`."""
    scorers = [team for team in teams if not any(team in side for side, _ in pairs)]
    for side, rivals in pairs:
        if set(side) <= set(teams):
            scorers += rivals
        elif set(side) & set(teams):
            if len(side) != len(rivals):
                raise DefiladeError(
                    f"objectives.{objective}.teams has only part of the alliance of {side[0]!r}, "
                    "and the other side has no such part; list all of it"
                )
            scorers += [rival for team, rival in zip(side, rivals, strict=True) if team in teams]
    return scorers


def _squad_edits(
    scenario: Scenario, side: list[str], rivals: list[str], notes: list[str]
) -> Iterator[tuple[_SquadKey, dict[str, Any]]]:
    """For each squad of a side, the keys that change. None takes a key away."""
    places, teams = scenario.places, scenario.spec.teams
    squads = {(team, number): squad for team in side for number, squad in enumerate(teams[team].squads)}
    theirs = [(team, squad) for team in rivals for squad in teams[team].squads]
    pairs = list(zip(squads.items(), itertools.cycle(theirs)))
    starters: Counter[Area | str] = Counter()
    for (_, squad), (_, counterpart) in pairs:
        starters[counterpart.area] += 0 if squad.arrives else places.head_count(squad.area, squad.count)
    for ((team, number), squad), (rival, counterpart) in pairs:
        key, unit_type, area = f"teams.{team}.squads.{number}", scenario.spec.units[squad.unit], counterpart.area
        # Reinforcements need no room: those that do not fit take the nearest free cells.
        if not squad.arrives:
            if not len(places.open_cells(area, replace(unit_type, size=1))):
                raise DefiladeError(
                    f"{key}: a {squad.unit!r} can stand nowhere in {_shown(area)}, where {rival} starts"
                )
            area = _with_room(places, area, starters[area], unit_type)
        edit: dict[str, Any] = {"area": area}
        if area != counterpart.area:
            notes.append(f"{team} needs more room than {rival} had, and starts in {list(area)}")
        if squad.count is None:
            edit["count"] = places.head_count(squad.area, None)  # or it would follow the objects of the new area
        if squad.goal is not None:
            edit["goal"] = counterpart.goal or _middle(places, squad.area, unit_type)
        if squad.facing != counterpart.facing:
            edit["facing"] = counterpart.facing
        for name in _point_params(squad):
            if name in _point_params(counterpart):
                edit["params"] = edit.get("params", squad.params) | {name: counterpart.params[name]}
            else:
                notes.append(f"{key}.params.{name} stays as it is: {rival} has none to give")
        yield (team, number), edit


def _team_overrides(scenario: Scenario, edits: dict[_SquadKey, dict[str, Any]]) -> dict[str, Any]:
    if all(fits_in_a_key(team) and None not in edit.values() for (team, _), edit in edits.items()):
        return {
            f"teams.{team}.squads.{number}.{key}": value
            for (team, number), edit in edits.items()
            for key, value in edit.items()
        }
    # A dotted key cannot hold such a name, nor take a key away, but a table can.
    teams = msgspec.to_builtins(scenario.spec.teams)
    for name, team in teams.items():
        team["squads"] = [
            {key: value for key, value in (squad | edits.get((name, number), {})).items() if value is not None}
            for number, squad in enumerate(team["squads"])
        ]
    return {"teams": teams}


def _shown(area: Area | str) -> str:
    return f"the area {area if isinstance(area, str) else list(area)}"


def _point_params(squad: SquadSpec) -> list[str]:
    """The parameters that look like a point or a list of points."""

    def is_point(value: Any) -> bool:
        return isinstance(value, list) and [type(each) for each in value] == [int, int]

    return [
        name
        for name, value in squad.params.items()
        if is_point(value) or (isinstance(value, list) and value and all(map(is_point, value)))
    ]


def _middle(places: Places, area: Area | str, unit_type: UnitType) -> Point:
    cells = places.open_cells(area, unit_type)
    y, x = np.divmod(cells if len(cells) else places.cells(area), places.terrain.width)
    nearest = np.argmin((x - x.mean()) ** 2 + (y - y.mean()) ** 2)
    return int(x[nearest]), int(y[nearest])


def _with_room(places: Places, area: Area | str, count: int, unit_type: UnitType) -> Area | str:
    """`area`, widened a row or a column at a time until it has room for `count`, but never into sealed ground."""
    terrain, cells = places.terrain, places.open_cells(area, unit_type)
    if len(cells) >= count:
        return area
    walkable = np.isfinite(unit_type.standing_costs(terrain.tileset))[terrain.tiles]
    regions = label_regions(walkable, unit_type.cliffs(terrain.heights))
    sealed = walkable & ~np.isin(regions, regions.take(places.open_cells(area, replace(unit_type, size=1))))

    def room(box: Area) -> int:
        x, y, width, height = box
        if min(x, y) < 0 or x + width > terrain.width or y + height > terrain.height:
            return -1
        inside = np.s_[y : y + height, x : x + width]
        return -1 if sealed[inside].any() else len(places.open_cells(box, unit_type))

    box = places.box(area)
    while room(box) < count:
        x, y, width, height = box
        wider = [(x - 1, y, width + 1, height), (x, y, width + 1, height)]
        taller = [(x, y - 1, width, height + 1), (x, y, width, height + 1)]
        box = max(wider + taller, key=lambda box: (room(box), min(box[2:]) * (unit_type.size > 1)))
        if room(box) < 0:
            raise DefiladeError(f"there is no room for {count} units in or around {_shown(area)}")
    return box
