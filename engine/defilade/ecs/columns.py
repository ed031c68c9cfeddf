"""The rows of a battle's tables. Ticks count from 1, and NOWHERE or NOBODY marks an empty field."""

from defilade.compiled import Int8, Int32, Record

NOBODY = -1
UNSEEN = -2
NEVER = 2**31 - 1

WAIT, MOVE, TAKE, HOLD, ATTACK, ADVANCE, HUNT, STEERED = range(8)  # a steered unit is an RL agent
ORDER_NAMES = ("wait", "move", "take", "hold", "attack", "advance", "hunt")
NEAREST, WEAKEST, RANDOM, FOCUS, HOLD_FIRE = range(5)
TARGETING_NAMES = ("nearest", "weakest", "random", "focus")


class Kind(Record):
    """A unit type, or a turret's weapon. A reach is a squared distance."""

    health: float
    speed: float
    step_ticks: int  # to cross one open cell
    sight_reach: int
    weapon_reach: int  # 0 if unarmed
    view_reach: int  # the greater of the two: one cached view serves both
    range: float
    damage: float
    accuracy: float
    cooldown: int
    falloff: float
    suppression: float
    splash_reach: int
    heat_strength: float
    heat_decay: float


class UnitRow(Record):
    cell: Int32
    health: float
    alive: Int8
    team: Int8
    kind: Int32
    facing: Int8
    crowd: Int32  # the size of its squad

    # Fighting
    targeting: Int8
    sees_enemy: Int8
    target: Int32
    ready_at: Int32
    suppression: float
    incoming: float  # damage that lands at the end of the tick
    pressure: float  # and suppression
    damage_dealt: float

    # The order
    order: Int8
    ordered_at: Int32
    goal: Int32
    aim: Int32  # the nearest cell to the goal that it can get to
    goal_reach: Int32
    quarry: Int32
    ends_at: Int32
    check_at: Int32
    think_at: Int32
    think_every: Int32
    wake_on: Int32
    events: Int32
    finished: Int8  # its script has ended

    # Getting there
    claim: Int32  # the cell that it has taken for itself
    gathers_at: Int32  # units with the same one may trade claims
    crowded: Int8  # has run into friends who are gathered at its goal
    destination: Int32
    route_index: Int32  # of the next step
    route_length: Int32
    planned_at: Int32
    queued: Int8
    next_in_queue: Int32
    progress: float
    moved_at: Int32
    waited: Int32
    reversals: Int8  # times that it has turned back, for heat, on the way to this destination


class Step(Record):
    cell: Int32
    cost: Int32  # in sixteenths, when it was planned


class Contact(Record):
    """What a team knows of one enemy."""

    known: Int8
    facing: Int8
    cell: Int32
    seen_at: Int32  # UNSEEN if it has only been heard
    noticed_at: Int32
    health: float
    killed: Int8  # was seen to die
    # Its heat as last added to the team's map.
    heat_cell: Int32
    heat_level: Int8
    next_in_sector: Int32
    # Damage that friends have aimed at it, for focused fire.
    aimed_at: Int32
    aimed: float


class TeamRow(Record):
    heat_weight: float
    first: int  # its units are rows first to first + size
    size: int
    alive: int
    known: int
    score: int
    shots: int
    hits: int
    damage_dealt: float
    damage_taken: float


class ThreatRow(Record):
    cell: Int32
    strength: float
    decay: float
    damage: float
    starts_at: Int32
    harms_at: Int32  # later than starts_at for a blast
    ends_at: Int32  # the first tick without it
    known_to: int  # a bit for each team
    weapon: Int32  # a kind, for a turret
    team: Int8  # that a turret spares
    ready_at: Int32
    heating: Int8  # its heat is in the teams' maps
    stage: Int8  # absent, waiting to go off, or harming


class Objective(Record):
    left: Int32
    top: Int32
    width: Int32
    height: Int32
    points: Int32
    open_to: int  # a bit for each team that can score here
    holder: Int32


class Shot(Record):
    origin: Int32
    impact: Int32
    shooter: Int32  # NOBODY for a turret
    splash_reach: Int32
    hit: Int32
