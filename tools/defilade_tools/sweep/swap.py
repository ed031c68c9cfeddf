"""The overrides that make two teams change sides."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from defilade.errors import DefiladeError
from defilade.grid.checks import Area, Point
from defilade.grid.regions import label_regions
from defilade.scenario.places import Places
from defilade.scenario.scenario import Scenario
from defilade.scenario.schema import Squad

_FITS_IN_A_KEY = re.compile(r"[\w-]+( [\w-]+)*")


def swap_overrides(scenario: Scenario) -> tuple[dict[str, Any], list[str]]:
    """The overrides, and notes on what could not simply be exchanged."""
    spec = scenario.spec
    if len(spec.teams) != 2:
        raise DefiladeError(f"it needs exactly two teams, and this scenario has {len(spec.teams)}")
    for name, team in spec.teams.items():
        if not team.squads:
            raise DefiladeError(f"the team {name!r} has no squads, and so no places to give the other")
    rival = dict(zip(spec.teams, reversed(spec.teams), strict=True))
    notes: list[str] = []
    edits = {team: list(_squad_edits(scenario, team, rival[team], notes)) for team in rival}
    overrides = _team_overrides(scenario, edits)
    for number, threat in enumerate(spec.threats):
        if threat.team is not None:
            overrides[f"threats.{number}.team"] = rival[threat.team]
    for number, objective in enumerate(spec.objectives):
        if objective.teams:
            overrides[f"objectives.{number}.teams"] = [rival[team] for team in objective.teams]
    if scenario.sources:
        notes.append("places and team names in scripts and components stay as they are")
    return overrides, notes


def _squad_edits(scenario: Scenario, team: str, rival: str, notes: list[str]) -> Iterator[dict[str, Any]]:
    """For each squad of a team, the keys that change."""
    places, squads, theirs = scenario.places, scenario.spec.teams[team].squads, scenario.spec.teams[rival].squads
    counterparts = [theirs[number % len(theirs)] for number in range(len(squads))]
    counts = [places.head_count(squad.area, squad.count) for squad in squads]
    starters: Counter[Area | str] = Counter()
    for squad, counterpart, count in zip(squads, counterparts, counts, strict=True):
        starters[counterpart.area] += 0 if squad.arrives else count
    for number, (squad, counterpart, count) in enumerate(zip(squads, counterparts, counts, strict=True)):
        # Reinforcements need no room: those that do not fit take the nearest free cells.
        area = counterpart.area if squad.arrives else _with_room(places, counterpart.area, starters[counterpart.area])
        edit: dict[str, Any] = {"area": area}
        if area != counterpart.area:
            notes.append(f"{team} needs more room than {rival} had, and starts in {list(area)}")
        if squad.count is None:
            edit["count"] = count  # or it would follow the objects of the new area
        if squad.goal is not None:
            edit["goal"] = counterpart.goal or _middle(places, squad.area)
        for name in _point_params(squad):
            if name in _point_params(counterpart):
                edit["params"] = edit.get("params", squad.params) | {name: counterpart.params[name]}
            else:
                notes.append(f"teams.{team}.squads.{number}.params.{name} stays as it is: {rival} has none to give")
        yield edit


def _team_overrides(scenario: Scenario, edits: dict[str, list[dict[str, Any]]]) -> dict[str, Any]:
    if all(map(_FITS_IN_A_KEY.fullmatch, edits)):
        return {
            f"teams.{team}.squads.{number}.{key}": value
            for team, squads in edits.items()
            for number, edit in enumerate(squads)
            for key, value in edit.items()
        }
    # A dotted key cannot hold such a name, but a table can.
    teams = msgspec.to_builtins(scenario.spec.teams)
    for team, squads in edits.items():
        teams[team]["squads"] = [
            {key: value for key, value in (squad | edit).items() if value is not None}
            for squad, edit in zip(teams[team]["squads"], squads, strict=True)
        ]
    return {"teams": teams}


def _point_params(squad: Squad) -> list[str]:
    """The parameters that look like a point or a list of points."""

    def is_point(value: Any) -> bool:
        return isinstance(value, list) and [type(each) for each in value] == [int, int]

    return [
        name
        for name, value in squad.params.items()
        if is_point(value) or (isinstance(value, list) and value and all(map(is_point, value)))
    ]


def _middle(places: Places, area: Area | str) -> Point:
    y, x = np.divmod(places.open_cells(area), places.terrain.width)
    nearest = np.argmin((x - x.mean()) ** 2 + (y - y.mean()) ** 2)
    return int(x[nearest]), int(y[nearest])


def _with_room(places: Places, area: Area | str, count: int) -> Area | str:
    """`area`, widened a row or a column at a time until it has `count` open cells, but never into sealed ground."""
    terrain, cells = places.terrain, places.open_cells(area)
    if len(cells) >= count:
        return area
    regions = label_regions(terrain.walkable)
    joined = np.isin(regions, regions.take(cells))
    sealed = terrain.walkable & ~joined

    def room(box: Area) -> int:
        x, y, width, height = box
        if min(x, y) < 0 or x + width > terrain.width or y + height > terrain.height:
            return -1
        inside = np.s_[y : y + height, x : x + width]
        return -1 if sealed[inside].any() else int(joined[inside].sum())

    box = places.box(area)
    while room(box) < count:
        x, y, width, height = box
        wider = [(x - 1, y, width + 1, height), (x, y, width + 1, height)]
        taller = [(x, y - 1, width, height + 1), (x, y, width, height + 1)]
        box = max(wider + taller, key=room)
        if room(box) < 0:
            shown = area if isinstance(area, str) else list(area)
            raise DefiladeError(f"there is no room for {count} units in or around the area {shown}")
    return box
