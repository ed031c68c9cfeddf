"""From teams' `allies` and `neutral` to sides."""

from collections.abc import Mapping

from defilade.ecs.components import NOBODY
from defilade.errors import unknown
from defilade.mistakes import Mistake
from defilade.scenario.schema import TeamSpec


def sides_of(teams: Mapping[str, TeamSpec]) -> list[int]:
    """For each team, the number of the first team of its alliance, or NOBODY if it is neutral."""
    names = list(teams)
    sides = [NOBODY if team.neutral else number for number, team in enumerate(teams.values())]
    for name, team in teams.items():
        for ally in team.allies:
            key = ("teams", name, "allies")
            if ally not in teams:
                raise Mistake(key, unknown("team", ally, names))
            if ally == name:
                raise Mistake(key, f"{name!r} cannot be its own ally")
            for neutral in (each for each in (name, ally) if teams[each].neutral):
                raise Mistake(key, f"{neutral!r} is neutral, so it can have no allies; drop one or the other")
            first, second = sorted(sides[names.index(each)] for each in (name, ally))
            sides = [first if side == second else side for side in sides]
    if set(sides) == {NOBODY}:
        raise Mistake(("teams", names[0], "neutral"), "every team is neutral; at least one must not be")
    return sides
