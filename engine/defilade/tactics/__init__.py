"""Position queries and the layers that they read."""

from defilade.tactics.query import Candidate, Explanation, Query
from defilade.tactics.terms import (
    GOAL,
    SELF,
    TARGET,
    Term,
    arc,
    cover_from,
    cover_spots,
    distance_to,
    enemy_distance,
    flank_angle,
    head_start,
    layer,
    line_of_fire,
    openness,
    points,
    range_to,
    reachable,
    ring,
    sight_of,
    spacing,
    travel_cost,
    walk_cost,
)

__all__ = [
    "GOAL", "SELF", "TARGET", "Candidate", "Explanation", "Query", "Term", "arc", "cover_from", "cover_spots",
    "distance_to", "enemy_distance", "flank_angle", "head_start", "layer", "line_of_fire", "openness", "points",
    "range_to", "reachable", "ring", "sight_of", "spacing", "travel_cost", "walk_cost",
]  # fmt: skip
