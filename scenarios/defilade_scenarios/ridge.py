"""Both sides of a ridge use dead ground: one to come near unseen, and the other to wait out of sight."""

import defilade as dl
from defilade import tree

FORMING_UP_PLACE = dl.Query(
    dl.ring(dl.GOAL, 15, 19),
    dl.dead_ground().required(),  # from the bunker, and from every enemy that has been seen
    dl.dead_ground(dl.GOAL).required(),
    20 * dl.flank_angle(dl.GOAL, front=dl.HOME).near(90, 60),  # square to the defenders' front
    -0.1 * dl.travel_cost(),
    name="forming-up place",
)
OUT_OF_SIGHT = dl.Query(dl.reachable(25), dl.dead_ground().required(), -dl.walk_cost(), name="out of sight")


@dl.behaviour(needs_goal=True)
def approach_unseen(unit: dl.Unit, patience: int = 110) -> dl.Tree:
    """Gather out of sight near the goal, and assault together. The first to arrive waits `patience` ticks."""
    # The query chooses only where to go. Heat keeps the route there in dead ground.
    form_up = tree.sequence(dl.take(FORMING_UP_PLACE), dl.wait(patience), tree.signal("go"))
    return tree.sequence(
        tree.attempt(tree.named("forming up", tree.when(~dl.heard("go"), form_up))),
        tree.named("assaulting", dl.stock.assault(unit)),
    )


@dl.behaviour(needs_goal=True)
def probe(unit: dl.Unit, to: tuple[int, int]) -> dl.Tree:
    """Go forward to draw fire, duck into the nearest dead ground, and then follow the assault in."""
    return tree.sequence(
        tree.attempt(tree.named("drawing fire", tree.when(dl.health() > 0.8, dl.move(to)))),
        tree.attempt(dl.take(OUT_OF_SIGHT)),
        approach_unseen(unit),
    )


@dl.behaviour
def reverse_slope(unit: dl.Unit, front: tuple[int, int], crest: tuple[int, int]) -> dl.Tree:
    """Stay hidden from `front`, where whoever comes over `crest` is in range at once."""
    position = dl.Query(
        dl.ring(dl.GOAL, 0, 6),
        dl.dead_ground(front).required(),
        dl.line_of_fire(crest),
        2 * dl.cover_from(crest),
        4 * dl.line_of_fire(dl.TARGET),
        0.5 * dl.spacing(2),
        -0.1 * dl.walk_cost(),
        name="reverse slope",
    )
    return tree.sequence(dl.hold(position))
