"""What the numbers in formats 1 to 4 stand for. These never change, whatever the engine's own become."""

from defilade.replay.format import Legend

_WAYS = ("east", "west", "south", "north", "southeast", "southwest", "northeast", "northwest")
LEGEND = Legend(
    events=(
        "shot", "damage", "death", "spawn", "revival", "removal", "terrain", "score", "order", "use", "heal", "blast",
        "opening", "noise", "smoke",
    ),
    causes=("shot", "splash", "hazard", "plugin"),
    sounds=("shot", "blast", "steps"),
    orders=("wait", "move", "take", "hold", "attack", "advance", "hunt", "use", "face", "open_door", "march"),
    verbs=(
        "carry on", "idle", "fire at nearest", "fire at weakest", *(f"step {way}" for way in _WAYS),
        "shoot", "chase", "stand", "press on", "seek", "go home", *(f"go {way}" for way in _WAYS),
    ),
)  # fmt: skip
NODES = dict(enumerate((
    "order", "condition", "signal", "forget", "when", "repeat", "attempt", "take_turns", "named", "option", "branch",
    "sequence", "fallback", "priority", "utility",
)))  # fmt: skip
FIRE = {-1: True, 0: "nearest", 1: "weakest", 2: "random", 3: "focus", 4: False, 5: "deadliest"}  # by targeting
INTERRUPTS = (  # by bit
    "DONE", "FAILED", "TIMEOUT", "HURT", "ENEMY_SEEN", "ENEMY_LOST", "SIGNAL", "TERRAIN_CHANGED", "CHECK", "NOISE",
)  # fmt: skip
ANCHORS = {-2: "SELF", -3: "TARGET", -4: "GOAL", -5: "HOME", -6: "NOISE", -7: "FRIENDS"}
FORMATIONS = ("column", "line", "wedge")
