"""Who is with whom, from the `sides` of a scenario or a replay: each team's first ally, or -1 for a neutral."""

from collections.abc import Sequence

from defilade.ecs.components import NOBODY


def allies_of(sides: Sequence[int], team: int) -> list[int]:
    """A team and its allies, in order. A neutral has none."""
    return [team] if sides[team] == NOBODY else [other for other, side in enumerate(sides) if side == sides[team]]


def alliances(sides: Sequence[int]) -> list[list[int]]:
    """The teams of each side that fights, in order."""
    return [allies_of(sides, team) for team, side in enumerate(sides) if side == team]
