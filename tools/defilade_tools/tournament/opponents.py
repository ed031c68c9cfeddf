"""Fixed opponents to measure behaviours against. Do not improve them."""

import math
import statistics

import defilade as dl
from defilade import tree

_FIRING_POSITION = dl.Query(
    dl.reachable(4),
    dl.line_of_fire(dl.TARGET).required(),
    4 * dl.cover_from(dl.TARGET),
    -3 * dl.layer("threat").rising(0, 10),
    -4 * dl.travel_cost().rising(0, 40),
    -20 * dl.layer("danger").rising(0, 0.5),
    dl.range_to(dl.TARGET).near(0.75, 0.5),
    name="firing position",
)
_FIRST_ASSAULT = tree.sequence(
    tree.attempt(dl.advance(dl.GOAL, position=_FIRING_POSITION)), dl.hunt(position=_FIRING_POSITION)
)


@dl.behaviour(needs_goal=True)
def first_assault(unit: dl.Unit) -> dl.Tree:
    """The stock `assault` of the first release: each unit fights its own way to the goal, and then hunts."""
    return _FIRST_ASSAULT


_LONG_SHOT = dl.Query(
    dl.reachable(5),
    dl.line_of_fire().required(),
    4 * dl.cover_from(),
    -3 * dl.layer("exposure"),
    4 * dl.range_to(),
    -0.3 * dl.walk_cost(),
    -20 * dl.layer("danger").rising(0, 0.5),
    name="long shot",
)


@dl.behaviour(needs_goal=True)
def sharpshooter(unit: dl.Unit) -> dl.Script:
    """Keep together, focus fire, and pick cover at long range that few enemies can shoot at."""
    assert unit.goal is not None
    while unit.distance_to(unit.goal) > 3:
        middle = statistics.fmean(math.dist(friend.position, unit.goal) for friend in unit.team.units)
        if not unit.sees_enemy and unit.distance_to(unit.goal) < middle - 1:
            yield dl.wait(2, fire="focus")
        else:
            yield dl.advance(unit.goal, position=_LONG_SHOT, every=3, fire="focus", ticks=30 if unit.sees_enemy else 4)
    yield dl.hunt(position=_LONG_SHOT, every=3, fire="focus")
