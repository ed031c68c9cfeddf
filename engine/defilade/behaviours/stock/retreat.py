"""Getting away."""

from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.stock.support import SAFE
from defilade.behaviours.tree import attempt, branch, repeat, sequence, wary
from defilade.behaviours.views import Unit
from defilade.ecs.interrupts import Event
from defilade.orders.move import move
from defilade.orders.positions import take
from defilade.orders.wait import wait
from defilade.tactics.generators import reachable
from defilade.tactics.measures.races import enemy_distance, head_start
from defilade.tactics.measures.sight import openness
from defilade.tactics.measures.unit import knows_enemy, sees_enemy
from defilade.tactics.measures.walking import travel_cost
from defilade.tactics.query import Query

# It looks far ahead, and only where it gets to first, so a dead end shows as the short run that it is.
ESCAPE = Query(
    reachable(24),
    head_start(60).at_least(0),
    enemy_distance(60),
    6 * openness(),
    -0.05 * travel_cost(),
    SAFE,
    margin=2,
    name="escape",
    otherwise=Query(reachable(6), enemy_distance(20), SAFE, name="cornered"),
)
_KEEP_AWAY = repeat(
    sequence(
        branch(knows_enemy(), attempt(take(ESCAPE, ticks=24))),
        branch(sees_enemy(), wait(1, until=Event.HURT), wait(12, until=Event.HURT)),
    )
)


@behaviour
def retreat(unit: Unit, to: tuple[int, int] | None = None) -> Tree:
    """A tree in which `unit` falls back to `to`, or else to its goal, by a route that avoids heat.

    With neither, it keeps away from every known enemy.
    """
    refuge = to or unit.goal
    return wary(move(refuge) if refuge else _KEEP_AWAY)
