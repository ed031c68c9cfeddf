"""The rows of a battle's other tables: those that are not about one unit or threat, and formations'."""

from typing import Annotated

from defilade.compiled import UNHASHED, Int8, Int32, Record


class TeamRow(Record):
    heat_weight: float
    spawned: int  # the number in the name of its newest unit
    members: int  # the dead too
    alive: int
    lost: int
    known: int
    score: int
    shots: int
    hits: int
    damage_dealt: float
    damage_taken: float
    stirred_at: int  # the last tick in which it hit an enemy, or knew of none
    alerted_at: int  # the last tick in which it came to know of some enemy, having known of none
    threats_changed_at: int  # of those that it knows of
    known_map_key: int  # in the row of its side: the same only for the same known tiles, and 0 for the first map
    front_moved_at: int  # the last tick in which a known enemy, or one of its own at the front, moved or fell
    # Its budget for decisions; see systems/budget.py.
    credit: int
    serves_from: Int32
    first_refused: Int32
    is_refusing: Int8
    has_queue: Int8  # it was refusing in the last tick
    planned_last: Int8  # its plans have had a turn since any unit did
    owes_ways: Int8  # to its reserves
    # A side's search, in the row of the team that the side is numbered by.
    met_at: int  # the last tick in which it knew of an enemy
    lookout: int  # that its hunters share: a cell plus 1
    lookout_worth: int
    sweep_began_at: int
    stale_at: int  # when what it has explored goes stale; 0 before its first search
    search_paid_at: int  # when the work of choosing lookouts will be paid off


class SquadRow(Record):
    team: Int8
    targeting: Int8
    goal: Int32
    joined: Int32
    members: Int32
    turn: Int32  # the earliest that any of its units has yet to take
    signals: int  # sent by trees, to arrive next tick
    root: Annotated[Int32, UNHASHED]  # of the tree that it will arrive on; NONE if Python must start its behaviour
    # Its formation
    stage: Int8
    hand: Int8  # 1 if an odd unit out goes on the right, or -1; 0 until it first marches
    is_sorted: Int8  # places have been shared out since anyone came or went
    about_turns: Int8
    bound_for: Int32
    aim: Int32  # the nearest cell to that which it can get to
    formation: Int8
    spacing: Int8
    size: Int32
    next_muster: Int32  # if it misses this tick, the formation is over
    due_at: Int32  # when its places next move on; in a halt, when it stops waiting
    roll: Int32  # during a muster, the first of its marchers plus 1; else 0


class Marcher(Record):
    """A unit's part in its squad's formation. The rest holds only while `due_at` is this tick or the next."""

    due_at: Int32  # the tick of its next muster, or NEVER once its formation has halted
    rank: Int32
    place: Int32  # the cell that it belongs on, or NOWHERE
    pace: float


class Queue(Record):
    """Units that wait for a path."""

    first: int
    last: int
    credit: int


class Field(Record):
    """A distance field that a large squad shares."""

    nav: int
    goal: int
    made_at: int
    used_at: int
    map_key: int


class Guide(Record):
    """A path to a goal that a large squad shares, as waypoints."""

    team: Int8
    nav: Int8
    goal: Int32
    length: Int32  # 0 if the row is empty
    steps_beyond: Int32  # from its last waypoint to the goal
    made_at: Int32
    used_at: Int32
    map_key: int


class Effect(Record):
    """A change to one of a unit's stats that wears off."""

    slot: Int32
    stat: Int32
    ends_at: Int32
    value: float


class ChangeRow(Record):
    """A change of terrain that is yet to be made."""

    left: Int32
    top: Int32
    width: Int32
    height: Int32
    tile: Int32
    held: Int32  # it is one cell, and waits for the unit in it to leave


class Cloud(Record):
    """The box round one weapon's smoke."""

    left: Int32
    top: Int32
    width: Int32
    height: Int32
    ends_at: Int32


class EventRow(Record):
    """See events.py for what each kind keeps where."""

    tick: Int32
    kind: Int8
    detail: Int8
    weapon: Int8  # its name plus 1, or 0
    slot: Int32
    unit: int  # a key, or 0
    source_slot: Int32
    source: int  # a key, minus a threat's entity, or 0
    cell: Int32
    origin: Int32
    amount: float
    known_to: int
    source_known_to: int


class Intent(Record):
    cell: Int32  # where a unit is ready to step now, or NOWHERE
    trail: Int32  # the unit whose chain of blockers led here, plus 1
    price: float  # of the step


class QueryPlan(Record):
    """One query of a chain. A place is a cell, NOWHERE, or an Anchor's value."""

    source: int
    centre: int
    towards: int
    inner: float
    outer: float
    least_cosine: float
    margin: float
    first_point: int
    point_count: int
    first_term: int
    term_count: int
    has_fallback: int  # the next plan
    layers: int  # a bit for each that Python must make first
    radius: float  # how far from the unit the chain's candidates can lie


class PlanTerm(Record):
    """One term of a query or of a tree. `tactics/declaring.py` gives the arguments their names."""

    address: int  # of what measures it, in this process
    is_about_unit: Int8  # so that returns one number for all candidates
    target_use: Int8
    curve: Int8
    power: Int8
    weight: float
    low: float
    high: float
    # Each place is a cell, NOWHERE or an Anchor's value, and is looked up into its cell before the term is measured.
    place0: Int32
    place1: Int32
    cell0: Int32
    cell1: Int32
    whole0: Int32
    whole1: Int32
    whole2: Int32
    real0: float
    real1: float
    real2: float
    real3: float
    # In a tree's condition: the term to test next, or a verdict.
    if_true: Int32
    if_false: Int32


class Node(Record):
    """One node of a behaviour tree. A tree's rows are in depth-first order, and are counted from its root."""

    kind: Int8
    idles: Int8  # a choice with no option that can act waits, where otherwise it fails
    takes_turns: Int8  # it is, or is inside, a node that does
    parent: Int32
    end: Int32  # one past its last descendant
    first_term: Int32  # of its condition or its score
    term_count: Int32
    number: Int32  # a signal's bit, or the groups that take turns
    look_every: Int32  # while the unit rests here; 0 if nothing above can cut in
    margin: float
    layers: int  # of the root: those that the tree's conditions read
    # An order
    order: Int32
    targeting: Int8
    manner: Int8
    goal: Int32
    target: Int32
    plan: Int32
    think_every: Int32
    ticks: Int32
    until: Int32
    argument_0: Int32
    argument_1: Int32
    argument_2: Int32
