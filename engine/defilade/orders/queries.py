"""Queries that orders use by default.

Import this as `from defilade.orders import queries`. The cache of kernels does not follow that form, so an edit to a
term then recompiles no order.
"""

from defilade.tactics.generators import reachable
from defilade.tactics.measures.geometry import cover_from, range_to
from defilade.tactics.measures.layers import layer
from defilade.tactics.measures.sight import line_of_fire
from defilade.tactics.measures.walking import travel_cost
from defilade.tactics.query import Query
from defilade.tactics.terms import TARGET

FIRING_POSITION = Query(
    reachable(4),
    line_of_fire(TARGET).required(),
    4 * cover_from(TARGET),
    -3 * layer("threat").rising(0, 10),
    -4 * travel_cost().rising(0, 40),
    -20 * layer("danger").rising(0, 0.5),
    range_to(TARGET).near(0.75, 0.5),
    name="firing position",
)
"""The query that `attack`, `advance` and `hunt` use by default: a nearby cell with a shot, cover and little threat."""
