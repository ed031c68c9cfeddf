"""Looking for an enemy that has slipped away."""

from defilade.behaviours import Event, Script, Unit, attack, behaviour, hunt, take, wait
from defilade.tactics import TARGET, Query, layer, ring, spacing, walk_cost

LIKELY_SPOT = Query(
    ring(TARGET, 0, 16),
    layer("lost").required(),
    20 * layer("lost"),
    spacing(6),
    -0.3 * walk_cost(),
    -20 * layer("danger").rising(0, 0.5),
    name="search",
)


@behaviour
def search(unit: Unit) -> Script:
    """Attack what the team sees. Fan out over where a lost enemy may be, or with none lost, over the map."""
    while True:
        enemy = unit.nearest_enemy
        if enemy is None:
            if Event.DONE in (yield hunt(until=Event.ENEMY_SEEN, ticks=40)):
                return
        elif enemy.visible:
            yield attack(enemy, ticks=20)
        else:
            yield take(LIKELY_SPOT, target=enemy, until=Event.ENEMY_SEEN, ticks=20)
        yield wait(1)
