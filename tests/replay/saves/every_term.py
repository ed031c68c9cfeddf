"""An order with every term. Run by a release, it writes the replay that later ones must read back as the same."""

import sys

import defilade as dl
from defilade.replay import record

SCENARIO = """
map.generate = { kind = "scatter", width = 20, height = 12, seed = 1 }
units.rifleman = { weapon = {}, weapons.grenade = { fuse = 10 } }
teams.blue.squads = [{ unit = "rifleman", area = [0, 0, 4, 12] }]
teams.red.squads = [{ unit = "rifleman", area = [9, 0, 4, 12] }]
"""
TERMS = [
    *map(dl.layer, ("threat", "danger", "terrain", "cover", "elevation", "friendly", "exposure")),
    dl.layer("friendly", without_self=True), dl.sight_of(dl.HOME), dl.line_of_fire((3, 4)), dl.distance_to(dl.GOAL),
    dl.range_to().near(0.5, 1), dl.cover_from(dl.NOISE), dl.cover_from("north"), dl.flank_angle(),
    dl.flank_angle((5, 5), front=dl.HOME), dl.spacing(2).rising(0, 2, power=2), dl.openness(), -2 * dl.walk_cost(),
    dl.travel_cost().at_most(1000), dl.enemy_distance(30), dl.head_start(20), dl.progress_to((9, 9)), dl.health(),
    dl.suppression(), dl.sees_enemy(), dl.knows_enemy(), dl.target_in_view(), dl.heard("go"), dl.ended(dl.Event.HURT),
    dl.ammo(), dl.uses_left("grenade"), dl.cooldown("grenade"), dl.heard_noise(7), dl.elevation(),
    dl.height_above(dl.SELF), dl.dead_ground(), dl.dead_ground(dl.TARGET), dl.firepower(), dl.incoming_fire(3),
    dl.drawn_fire(2, cover=False), dl.advantage(), dl.standoff(), dl.friends_firing(5), dl.best_throw("grenade"),
    dl.target_firepower(), dl.target_range(), dl.target_speed(), dl.target_in_cover(), dl.support(),
    dl.fire_superiority(dl.FRIENDS),
]  # fmt: skip
_LAST = dl.Query(dl.points([(1, 1)]), otherwise=dl.Query(dl.cover_spots((4, 4), 3)))
_ARC = dl.Query(dl.arc(dl.TARGET, 1, 5, towards=dl.HOME, degrees=90), *TERMS[30:], otherwise=_LAST)
QUERY = dl.Query(dl.reachable(4), *TERMS[:30], otherwise=_ARC, margin=0.25, name="everything")
TREE = dl.tree.when(
    (dl.health() > 0.5) | ~dl.sees_enemy(), dl.tree.utility(([dl.suppression()], dl.wait()), (0.5, dl.hold(QUERY)))
)

if __name__ == "__main__":
    sim = dl.Simulation(dl.parse_scenario(SCENARIO))
    with record(sim, sys.argv[1]) as recorder:
        sim.order("blue-1", dl.take(QUERY))
        sim.assign("red-1", TREE)
        for _ in range(3):
            recorder.step()
