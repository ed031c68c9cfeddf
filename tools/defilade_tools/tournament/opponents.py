"""Fixed opponents to measure behaviours against. Do not improve them."""

import functools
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


@functools.lru_cache(maxsize=64)
def _skirmisher(reach: float, firepower: float) -> dl.Tree:
    safe, incoming = -20 * dl.layer("danger").rising(0, 0.5), -1 / firepower * dl.incoming_fire(9)
    shot = dl.Query(
        dl.reachable(3),
        dl.firepower(),
        -1 / firepower * dl.drawn_fire(9),
        0.3 * incoming,
        6 * dl.distance_to().near(reach, 30),
        0.4 * dl.cover_from(),
        -0.01 * dl.walk_cost(),
        safe,
        margin=0.05,
        name="shot",
    )
    step_back = dl.Query(
        dl.reachable(3), incoming, 6 * dl.distance_to().near(reach + 3, 30), safe, margin=0.05, name="step back"
    )
    is_on = dl.knows_enemy() & (dl.distance_to() <= reach + 8) & (dl.standoff() < 200)
    fight = tree.priority(
        tree.when(dl.cooldown() > 1, dl.hold(step_back, every=2, fire="deadliest"), every=1),
        dl.hold(shot, every=2, fire="deadliest"),
        every=1,
    )
    go = dl.advance(dl.GOAL, fire="deadliest", together=True), dl.hunt(fire="deadliest", together=True)
    press_on = tree.sequence(tree.attempt(tree.sequence(~dl.heard("there"), go[0], tree.signal("there"))), go[1])
    return tree.priority(tree.when(is_on, fight, every=4), press_on, every=4)


@dl.behaviour(needs_goal=True, per_type=True)
def patient_skirmisher(unit: dl.Unit) -> dl.Tree:
    """Wait just out of range for 200 ticks without a hit, and step back between shots."""
    weapon = unit.type.main_weapon
    return _FIRST_ASSAULT if weapon is None else _skirmisher(weapon.range, max(weapon.firepower, 1e-3))
