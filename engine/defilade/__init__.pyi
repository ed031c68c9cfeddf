from .battle.battle import Battle
from .battle.entities import Hazard, Health, Movement, Position, Senses, Weapon
from .battle.outcome import Result
from .battle.snapshots import Snapshot
from .behaviours import (
    FIRING_POSITION,
    Enemy,
    Event,
    Order,
    Script,
    Squad,
    Team,
    Tree,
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
    tree,
    utility,
    wait,
    wait_for,
    when,
)
from .behaviours.plugins import component, system, team_layer
from .ecs.events import BattleEvent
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
from .simulation import Simulation
from .tactics import (
    GOAL,
    HOME,
    SELF,
    TARGET,
    Condition,
    Explanation,
    Query,
    Term,
    arc,
    constant,
    cover_from,
    cover_spots,
    distance_to,
    ended,
    enemy_distance,
    flank_angle,
    head_start,
    health,
    heard,
    knows_enemy,
    layer,
    line_of_fire,
    openness,
    points,
    progress_to,
    range_to,
    reachable,
    ring,
    sees_enemy,
    sight_of,
    spacing,
    suppression,
    target_in_view,
    travel_cost,
    walk_cost,
)

__all__ = [
    "FIRING_POSITION", "GOAL", "HOME", "SELF", "TARGET", "Battle", "BattleEvent", "Condition", "DefiladeError", "Enemy",
    "Event", "Explanation", "Hazard", "Health", "HeatMap", "Movement", "Order", "Path", "Pathfinder", "Position",
    "Query", "Result", "Scenario", "Script", "ScriptError", "Senses", "Sight", "Simulation", "Snapshot", "Squad",
    "Status", "Team", "Term", "Terrain", "Tile", "Tree", "Unit", "Weapon", "advance", "arc", "attack", "behaviour",
    "clearance", "component", "constant", "cover_from", "cover_spots", "distance_to", "ended", "enemy_distance",
    "flank_angle", "generate_map", "head_start", "health", "heard", "hold", "hunt", "knows_enemy", "layer",
    "line_of_fire", "load_map", "load_scenario", "move", "openness", "parse_scenario", "points", "priority",
    "progress_to", "range_to", "reachable", "ring", "sees_enemy", "sequence", "sight_of", "spacing", "stock",
    "suppression", "system", "take", "target_in_view", "team_layer", "travel_cost", "tree", "utility", "wait",
    "wait_for", "walk_cost", "when",
]  # fmt: skip
