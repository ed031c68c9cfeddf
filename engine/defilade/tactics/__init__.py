"""Position queries and the layers that they read."""

from defilade.tactics.query import Candidate, Explanation, Query
from defilade.tactics.terms import Condition, GOAL, HOME, SELF, TARGET, Term, arc, constant, cover_from, cover_spots, distance_to, ended, enemy_distance, flank_angle, head_start, health, heard, knows_enemy, layer, line_of_fire, openness, points, progress_to, range_to, reachable, ring, sees_enemy, sight_of, spacing, suppression, target_in_view, travel_cost, walk_cost

__all__ = ["Candidate", "Condition", "Explanation", "GOAL", "HOME", "Query", "SELF", "TARGET", "Term", "arc", "constant", "cover_from", "cover_spots", "distance_to", "ended", "enemy_distance", "flank_angle", "head_start", "health", "heard", "knows_enemy", "layer", "line_of_fire", "openness", "points", "progress_to", "range_to", "reachable", "ring", "sees_enemy", "sight_of", "spacing", "suppression", "target_in_view", "travel_cost", "walk_cost"]
