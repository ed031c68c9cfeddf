"""The engine's components. Each is a table with a row for each slot, and a unit has the same slot in all of them.

Ticks count from 1. A cell is a flat index, and a reach is a squared distance. NOWHERE, NOBODY, NONE and NEVER mark
an empty cell, slot, row and tick.
"""

from typing import Annotated

from defilade.compiled import UNHASHED, Int8, Int32, Record

NOBODY = NONE = -1
UNSEEN = -2
NEVER = 2**31 - 1
LEAST_HEALTH = 1e-6  # that a living unit can be set to
TEAM_BITS = 6  # a unit's key is the number in its name, above its team in this many bits
TEAM_MASK = (1 << TEAM_BITS) - 1

FREE, PRESENT, GONE = range(3)  # a slot is GONE from its unit's removal until nothing refers to it
SNEAKING, TOGETHER, WARY, JOINTLY, IGNORES_COVER, IGNORES_FIRE = 1, 2, 4, 8, 16, 32  # the bits of a manner
PLANNING = JOINTLY | IGNORES_COVER | IGNORES_FIRE
# A squad that was given no targeting has UNCHOSEN, which shoots the nearest and lets a behaviour know better.
NEAREST, WEAKEST, RANDOM, FOCUS, HOLD_FIRE, DEADLIEST, UNCHOSEN = range(7)
TARGETINGS = {"nearest": NEAREST, "weakest": WEAKEST, "random": RANDOM, "focus": FOCUS, "deadliest": DEADLIEST}
FOREVER = USUAL_TARGETING = UNLIMITED = -1
SPEED, SIGHT, ACCURACY, DAMAGE = range(4)
STAT_NAMES = ("speed", "sight", "accuracy", "damage")
ABSENT, WAITING, HARMING = range(3)  # a threat's stage
ON_GROUND, IN_AIR = range(2)  # a unit's altitude
EVERY_TEAM = -1  # as a set of teams, which has a bit for each


def team_bit(team: int) -> int:
    """As a signed 64-bit number."""
    return (1 << team) - (1 << 64 if team == 63 else 0)


class Identity(Record):
    key: int  # never used for another unit, so a handle that holds it cannot go astray
    serial: int  # its place among all the battle's spawns, which its dice are drawn by
    entity: int
    status: Int8
    team: Int8
    kind: Int32
    squad: Int32
    index: Int32  # in its squad
    home: Int32
    goal: Int32
    gone_at: Int32
    next_free: Int32


class PositionRow(Record):
    cell: Int32  # the top left one, if it is wider
    extent: Int8  # its size less 1
    facing: Int8


class HealthRow(Record):
    alive: Int8
    points: float
    suppression: float
    incoming: float  # damage that lands in the outcome phase
    pressure: float  # and suppression
    died_at: Int32
    # The heaviest blow of those to land, which takes the blame for a death.
    blow: float
    blow_from: int
    blow_slot: Int32
    blow_cause: Int8


class SensesRow(Record):
    radius: float
    reach: Int32
    sees_enemy: Int8
    is_lone: Int8  # an agent that may shoot only what it sees itself


class Vision(Record):
    """Only a battle in which some unit has a cone has these."""

    fov: Int32
    turn: Int32
    heading: Int32
    post: Int32  # the heading that it goes back to when nothing draws its eye
    post_at: Int32  # while it is on this cell
    wanted: Int32  # the heading that its order needs, or NONE


class Hearing(Record):
    """The last noise that a unit heard. Only a battle in which some unit can hear has these."""

    heard_at: Int32
    cell: Int32  # where it seemed to come from
    cause: Int8
    loudness: float  # the range that it had left


class WeaponRow(Record):
    """A unit's main weapon, one of its others, or a turret's. The target and the targeting are in the main one."""

    name: Int8  # its place among the model's names
    automatic: Int8
    indirect: Int8
    cannot_hit: Int8  # a bit for ON_GROUND, or for IN_AIR
    least_reach: Int32
    reach: Int32  # 0 if there is no such weapon, or it is spent
    view_reach: Int32  # the greater of this and its owner's sight: one cached view serves both
    splash_reach: Int32
    cooldown: Int32
    ready_at: Int32
    fired_at: Int32
    aim: Int32
    ammo: Int32  # 0 if it has no magazine
    reload: Int32
    loaded: Int32
    uses: Int32  # left, or UNLIMITED
    noise: Int32
    has_effect: Int8  # in place of shooting; these are as in its WeaponEffect
    is_thrown: Int8
    is_harmless: Int8
    is_for_friends: Int8
    target: Int32
    target_since: Int32  # the tick in which it took that target
    targeting: Int8
    usual_targeting: Int8
    range: float
    damage: float
    accuracy: float
    falloff: float
    moving_accuracy: float
    suppression: float


class MovementRow(Record):
    speed: float
    pace: float  # the share of its speed that it keeps to in this tick, for the sake of others
    progress: float
    step_ticks: Int32  # to cross one open cell
    moved_at: Int32
    walked_at: Int32  # the last tick that it spent walking, or 0; kept only if some weapon suffers by it
    waited: Int32
    heard_at: Int32  # the tick in which its last running step can be heard
    yields_to: Int32  # the unit that it is giving way to, while its route says so
    nav: Int8  # its NavGrid
    manner: Int8
    under_way: Int8  # it has not come to the end of its route, so a halt keeps its progress


class Stats(Record):
    """What a unit goes back to when its effects wear off."""

    speed: float
    sight: float
    accuracy: float
    damage: float
    effects: Int32


class OrderRow(Record):
    kind: Int32  # see ecs/orders.py
    traits: Int32
    finished: Int8  # the unit's behaviour has ended
    crowded: Int8  # it has run into friends who are gathered at its goal
    given_at: Int32
    goal: Int32
    aim: Int32  # the nearest cell to the goal that it can get to
    quarry: Int32
    plan: Annotated[Int32, UNHASHED]  # rows move when tables are tidied, so the query itself is hashed
    ticks: Int32
    ends_at: Int32
    think_at: Int32
    think_every: Int32
    put_off_at: Int32  # the last tick in which it was due to think, and had no turn
    until: Int32
    ended: Int32  # how the last order to end did so
    after: Int32  # what last made the unit choose
    # For its kind's own parameters. Read them with `OrderKind.reader`.
    argument_0: Int32
    argument_1: Int32
    argument_2: Int32


class Pursuit(Record):
    """How a unit's chase or search is going. It outlasts orders, as a tree may give the same one again and again."""

    quarry: int  # a key, or 0
    began_at: Int32
    chased_at: Int32
    gained_at: Int32  # when its route was last the shortest yet
    least_steps: Int32
    place: Int32  # with a shot, that it is walking to
    shunned: int  # the key of the enemy that it last gave up on
    resumes_at: Int32
    lead: Int32  # where the chase was taking it
    lookout: Int32  # that its search is taking it to
    worth: Int32  # at or below which the lookout is dropped


class Post(Record):
    """A unit's part in its squad's plan. The rest holds only while it has a role."""

    role: Int8
    foe: Int32  # the slot of the enemy that it is fighting
    leader: Int32  # the slot of the first of its squad; NOBODY for a reserve that is far from the front
    planned_at: Int32
    due_at: Int32
    deployed_at: Int32
    in_contact_at: Int32
    waiting_since: Int32  # when its contact began
    impatience: float  # in ticks
    aid_cell: Int32  # of a friend who was on the way to treat it
    aid_at: Int32  # in this tick
    # In a leader's: the course that the squad took, its odds in a hundred, and the score of each course.
    course: Int8
    odds: Int8
    to_wait: Int32
    to_hold: Int32
    to_close: Int32
    to_concentrate: Int32


class Alerts(Record):
    news: Int32  # interrupts since the unit last decided
    heard: int  # a bit for each signal that a tree names


class Brain(Record):
    """A unit's place in its behaviour tree."""

    root: Annotated[Int32, UNHASHED]  # as for an order's plan
    node: Int32  # counted from the root; NONE if no tree is running
    pending: Int32  # why the tree must think
    look_at: Int32
    refused: int  # the last few nodes whose conditions failed when it last thought; see `refused_nodes`
    turn: Int32


class Script(Record):
    """What wakes a unit's generator."""

    running: Int8
    watch: Int32  # interrupts that wake it without ending its order
    news: Int32
    check_at: Int32
    wakes: Int32


class Claim(Record):
    cell: Int32  # that the unit has taken for itself
    gathers_at: Int32  # units with the same one may trade claims
    is_chosen: Int32  # by a query or a game; a unit at rest merely holds the cell that it is in


class Route(Record):
    destination: Int32
    index: Int32  # of the next step
    length: Int32
    steps_beyond: Int32  # from its last step to the destination, if it is one leg along a guide
    planned_at: Int32
    yields_until: Int32  # before this tick its steps take it out of a friend's way, or of danger, wherever it is bound
    next_in_queue: Int32
    queued: Int8
    stale: Int8  # the terrain has changed where it matters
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
    moved_at: Int32  # the last tick in which it was seen to take a step, or 0
    revealed_until: Int32  # the first tick in which a plugin no longer shows it
    error: Int8  # how many cells away it may have been, if it was last noticed by ear
    health: float
    killed: Int8  # was seen to die
    # Its heat as last added to the team's map.
    heat_cell: Int32
    heat_level: Int8
    next_in_sector: Int32
    # Damage that friends have aimed at it, for focused fire.
    aimed_at: Int32
    aimed: float


class Sighting(Record):
    """How a unit stood at one tick, and which teams saw it."""

    seen_by: int
    serial: int
    tick: Int32
    cell: Int32
    facing: Int8
    health: float


class ThreatRow(Record):
    """A hazard, a blast or, with a Weapon, a turret. Threats have slots of their own."""

    entity: int  # 0 once that is deleted
    status: Int8
    next_free: Int32
    cell: Int32
    strength: float
    decay: float
    damage: float
    starts_at: Int32
    harms_at: Int32  # later than starts_at for a blast
    ends_at: Int32  # the first tick without it
    known_to: int
    team: Int8  # that a turret spares
    blast_reach: Int32  # of the tiles that a blast destroys; 0 for other threats
    harm_reach: Int32  # that a grenade's damage is kept within, as heat runs far down corridors; or 0
    thrower: int  # the key of the unit whose grenade it is, or 0
    thrower_slot: Int32
    heating: Int8  # its heat is in the teams' maps
    mapped: Int8  # its damage is in the maps of danger and harm
    stage: Int8
