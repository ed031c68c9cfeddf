"""A spy and the guards. Each acts only on what its own team has seen and heard."""

import defilade as dl
from defilade import tree

Point = tuple[int, int]

# Its flank angle is over 90 degrees once it has its back to the spy.
GUARD_HAS_PASSED = dl.target_in_view() & (dl.distance_to(dl.TARGET) < 8) & (dl.flank_angle(dl.TARGET) > 95)


@dl.behaviour(needs_goal=True)
def steal_in(unit: dl.Unit, gaps: list[Point], hide: Point, decoy: Point, sneak: bool = True) -> dl.Tree:
    """Watch from each of `gaps` and cross behind the patrol. From `hide`, throw a stone at `decoy`, and go in."""
    watch = tree.named("waiting for the patrol to pass", tree.repeat(dl.wait(1), until=GUARD_HAS_PASSED))
    return tree.sequence(
        *(tree.sequence(dl.move(gap, sneak=sneak), watch) for gap in gaps),
        dl.move(hide, sneak=sneak),
        tree.named("drawing the sentry off", tree.sequence(dl.use("stone", at=decoy), dl.wait(10))),
        tree.named("going in", dl.move(dl.GOAL, sneak=sneak)),
        dl.wait(),
    )


@dl.behaviour
def keep_watch(unit: dl.Unit, beat: list[Point] | None = None) -> dl.Tree:
    """Walk a beat, or stand at a post. Go and look at any noise, and shoot what is seen."""
    if beat:
        routine = tree.repeat(tree.sequence(*(tree.sequence(dl.move(point), dl.wait(15)) for point in beat)))
    else:
        routine = tree.sequence(dl.move(dl.HOME), dl.face(unit.heading), dl.wait())
    look = tree.repeat(tree.sequence(tree.attempt(dl.move(dl.NOISE, within=1, until=dl.Event.NOISE)), dl.wait(1)))
    return tree.priority(
        tree.when(dl.target_in_view(), dl.attack(dl.TARGET)),
        tree.named("investigating", tree.when(dl.heard_noise(90), look)),
        routine,
    )
