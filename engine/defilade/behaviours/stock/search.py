"""Looking for an enemy that has slipped away."""

from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.stock.support import SAFE, Kit, cut_short, keeping_back, kit_options
from defilade.behaviours.tree import branch, fallback, repeat, sequence, wary
from defilade.behaviours.views import Unit
from defilade.ecs.interrupts import Event
from defilade.orders.attack import attack
from defilade.orders.hunt import hunt
from defilade.orders.positions import take
from defilade.orders.wait import wait
from defilade.tactics.generators import ring
from defilade.tactics.measures.influence import spacing
from defilade.tactics.measures.layers import layer
from defilade.tactics.measures.unit import ended, knows_enemy, target_in_view
from defilade.tactics.measures.walking import walk_cost
from defilade.tactics.query import Query
from defilade.tactics.terms import TARGET

LIKELY_SPOT = Query(
    ring(TARGET, 0, 16),
    layer("lost").required(),
    20 * layer("lost"),
    spacing(6),
    -0.3 * walk_cost(),
    SAFE,
    name="search",
)
_CLOSE_IN = branch(
    target_in_view(), attack(TARGET, ticks=20), take(LIKELY_SPOT, target=TARGET, until=Event.ENEMY_SEEN, ticks=20)
)
# A hunt is DONE only where there is no enemy team.
_SEARCH = repeat(
    sequence(
        branch(knows_enemy(), repeat(sequence(fallback(_CLOSE_IN, hunt(ticks=20)), wait(1)), until=~knows_enemy())),
        hunt(until=Event.ENEMY_SEEN, ticks=40),
    ),
    until=ended(Event.DONE),
)


@behaviour(per_type=True)
def search(unit: Unit) -> Tree:
    """A tree in which `unit` attacks what its team sees, and otherwise searches: for a lost enemy, or the whole map."""
    kit = Kit.of(unit.type)
    return wary(cut_short(_SEARCH, *kit_options(kit.aid), *keeping_back(kit)))
