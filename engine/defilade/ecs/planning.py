"""The roles and courses of a squad's plan, and the scratch in which one is made."""

from typing import Literal, get_args

import numpy as np

from defilade.compiled import F64, I32, I64, Int8, Int32, Record, Struct, Table
from defilade.ecs.matching import Matching

Role = Literal["fire", "close", "watch", "withdraw", "reserve", "flank"]
ROLES: tuple[Role, ...] = get_args(Role)
NO_ROLE, FIRING, CLOSING, WATCHING, WITHDRAWING, RESERVE, FLANKING = range(len(ROLES) + 1)
COURSES = ("wait", "hold", "close", "concentrate")
WAIT, HOLD, CLOSE, CONCENTRATE = range(len(COURSES))
UNWEIGHED = -(2**31 - 1)  # as a course's score
SCORE_PARTS = 10  # of one point of damage a tick

MOST_MEMBERS, MOST_FOES = 32, 32
MOST_PLACES = 9 * MOST_MEMBERS


class SquadMember(Record):
    """One of the squad. Its steps are a row of the matching, of which the first is to stay."""

    slot: Int32
    x: Int32
    y: Int32
    foe: Int32  # the nearest
    gap: Int32  # to that, squared; and while the squad is mustered, to its leader
    step: Int32  # in the best course so far
    has_prospect: Int8  # some step has a shot, or leads towards one
    rate: float  # damage a tick
    frailty: float
    lost_to_friends: float  # the value of its best step, less that of the one it got


class Foe(Record):
    """An enemy or a turret that the squad knows of."""

    slot: Int32  # for a turret, -1 less its slot
    cell: Int32
    x: Int32
    y: Int32
    extent: Int32
    member: Int32  # the nearest
    first_line: Int32
    end_line: Int32
    is_seen: Int8
    has_vanished: Int8  # its cell is in view, and it is not
    is_engaged: Int8  # it has a shot at the squad
    threatens: Int8  # some place, now or soon
    rank: float  # the cells that it lacks for that
    certainty: float
    rate: float
    range: float
    sight: float
    speed: float
    price: float
    covered_price: float
    soon_price: float
    fire_now: float  # the most on any member
    fire_then: float  # and in the last course tried,
    fire_on_all: float  # with the total
    share: float  # of its fire, that each of the squad draws in the last course tried


class Foothold(Record):
    """A cell that some member is in or could step to."""

    cell: Int32
    x: Int32
    y: Int32
    last_line: Int32
    nearest: Int32  # of the foes that have a line to it
    gap: Int32  # to that, squared
    weighed_for: Int32  # the members that `shot` and `ready` hold for
    unseen: float  # the cells by which it is beyond every foe's sight
    shot: float  # as a share of a unit's rate
    ready: float
    lead: float  # what it is worth for being beside a shot, if a member is in it
    second_lead: float  # or for being beside such a place
    cost: float
    is_held: Int8


class LineOfFire(Record):
    """A line of fire between a foe and a place, short enough to matter to one or the other."""

    foe: Int32
    place: Int32
    previous: Int32  # of that place
    is_covered: Int8  # the place is
    is_clear: Int8  # else only a lob goes along it
    distance: float
    fire: float  # the foe's damage a tick; negative if it must move first


class StepValue(Record):
    """An entry of the matching."""

    gain: float  # the unit's own damage a tick
    extra: float  # for all else that is the same in every course
    walk: float
    meanwhile: float  # the share of the horizon that the step takes
    has_shot: Int8


class Planning(Struct):
    members: Table[SquadMember]
    member_count: int
    foes: Table[Foe]
    foe_count: int
    places: Table[Foothold]
    place_count: int
    place_of: I32  # for each cell, its place plus 1
    place_bits: I64  # a bitmap of those; blank between plans, and lent to the search for avenues
    lines: Table[LineOfFire]
    line_count: int
    steps: Table[StepValue]
    matching: Matching
    scores: F64  # of each course

    team: int
    altitude: int
    manner: int
    fears_splash: int
    # The box round the members.
    left: int
    top: int
    right: int
    bottom: int
    # Totals, for the odds.
    own_fire: float
    own_health: float
    foes_fire: float
    foes_health: float

    def __init__(self, cells: int, bitmap_words: int) -> None:
        self.members, self.foes = SquadMember.table(MOST_MEMBERS), Foe.table(MOST_FOES)
        self.places, self.lines = Foothold.table(MOST_PLACES), LineOfFire.table(MOST_FOES * MOST_PLACES)
        self.place_of, self.place_bits = np.zeros(cells, np.int32), np.zeros(bitmap_words, np.int64)
        self.steps, self.matching = StepValue.table(MOST_PLACES), Matching(MOST_MEMBERS, MOST_PLACES, MOST_PLACES)
        self.scores = np.zeros(len(COURSES))
