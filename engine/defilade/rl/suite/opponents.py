"""The tasks' opponents. They use no stock behaviour or query, so that improving one changes no score."""

import math

import defilade as dl
from defilade import tree

_THERE_AND_BACK = tree.repeat(tree.sequence(dl.move(dl.GOAL), dl.move(dl.HOME)))


@dl.behaviour(per_type=True)
def charge(unit: dl.Unit) -> dl.Tree:
    """Walk at the nearest enemy until there is a shot. With none known, go to the goal and home again."""
    step = math.ceil(1 / unit.type.speed)
    return tree.priority(
        tree.when(dl.firepower() > 0, dl.wait(), every=step),
        tree.when(dl.knows_enemy(), tree.repeat(dl.move(dl.TARGET, ticks=4 * step)), every=step),
        _THERE_AND_BACK,
        every=step,
    )


@dl.behaviour(per_type=True)
def seize(unit: dl.Unit) -> dl.Tree:
    """Walk to the goal, and fire from there."""
    return tree.sequence(dl.move(dl.GOAL), dl.wait())


@dl.behaviour(per_type=True)
def pace(unit: dl.Unit) -> dl.Tree:
    """Walk to the goal and home again, and stop to fire at an enemy in view."""
    return tree.priority(tree.when(dl.sees_enemy(), dl.wait()), _THERE_AND_BACK)


@dl.behaviour(per_type=True)
def stay(unit: dl.Unit) -> dl.Tree:
    """Fire from where it began."""
    return tree.sequence(dl.wait())


OPPONENTS = charge, seize, pace, stay
