from .behaviours import (
    FIRING_POSITION,
    Enemy,
    Event,
    Order,
    Script,
    Squad,
    Team,
    Unit,
    advance,
    attack,
    behaviour,
    hold,
    hunt,
    move,
    priority,
    sequence,
    stock,
    take,
    utility,
    wait,
    wait_for,
    when,
)
from .errors import DefiladeError, ScriptError
from .grid.sight import Sight
from .grid.terrain import Terrain, Tile
from .influence.heatmap import HeatMap
from .maps import generate_map, load_map
from .paths.clearance import clearance
from .paths.path import Path, Status
from .paths.pathfinder import Pathfinder
from .scenario.load import load_scenario, parse_scenario
from .scenario.scenario import Scenario
from .simulation import Result, Simulation
from .systems.battle import Battle
from .systems.plugins import component, system, team_layer
from .tactics import (
    GOAL,
    SELF,
    TARGET,
    Explanation,
    Query,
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
    "FIRING_POSITION", "GOAL", "SELF", "TARGET", "Battle", "DefiladeError", "Enemy", "Event", "Explanation",
    "HeatMap", "Order", "Path", "Pathfinder", "Query", "Result", "Scenario", "Script", "ScriptError", "Sight",
    "Simulation", "Squad", "Status", "Team", "Terrain", "Tile", "Unit", "advance", "arc", "attack", "behaviour",
    "clearance", "component", "cover_from", "cover_spots", "distance_to", "enemy_distance", "flank_angle",
    "generate_map", "head_start", "hold", "hunt", "layer", "line_of_fire", "load_map", "load_scenario", "move",
    "openness", "parse_scenario", "points", "priority", "range_to", "reachable", "ring", "sequence", "sight_of",
    "spacing", "stock", "system", "take", "team_layer", "travel_cost", "utility", "wait", "wait_for", "walk_cost",
    "when",
]  # fmt: skip
