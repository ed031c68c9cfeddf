"""Getting away."""

from defilade.behaviours import Event, Script, Unit, behaviour, move, take, wait
from defilade.tactics import Query, enemy_distance, head_start, layer, openness, reachable, travel_cost

_SAFE = -20 * layer("danger").rising(0, 0.5)
# It looks far ahead, and only where it gets to first, so a dead end shows as the short run that it is.
ESCAPE = Query(
    reachable(24),
    head_start(60).at_least(0),
    enemy_distance(60),
    6 * openness(),
    -0.05 * travel_cost(),
    _SAFE,
    margin=2,
    name="escape",
    otherwise=Query(reachable(6), enemy_distance(20), _SAFE, name="cornered"),
)


@behaviour
def retreat(unit: Unit, to: tuple[int, int] | None = None) -> Script:
    """Fall back to `to` or the goal by the coolest way. With neither, keep away from every known enemy."""
    if refuge := to or unit.goal:
        yield move(refuge)
        return
    while True:
        if unit.nearest_enemy:
            yield take(ESCAPE, ticks=24)
        yield wait(1 if unit.sees_enemy else 12, until=Event.HURT)
