"""What kernels know of orders in general. Each kind of order is a file of `defilade.orders`."""

import zlib
from typing import NamedTuple

from defilade.compiled import Int32, Record, Table, inline

# Traits: all that the other systems may ask about a unit's order. Each is a bit of its `traits`.
IDLE = 1  # the unit has nothing to do, so the order is DONE when its time is up, and keeps no battle going
DECIDES_ONCE = 2  # it does not think again on losing a shot
GOES_TO_GOAL = 4  # it heads for the nearest cell to its goal that it can get to, which a change of terrain may move
FIGHTS_ON_THE_WAY = 8  # it does not go round the enemies between it and its goal, nor chase one for long
SEARCHES = 16  # it looks for enemies anywhere, so its goal is not where it is going
SHOOTS_QUARRY = 32  # whatever its targeting, when it has the shot
STEPS_AS_TOLD = 64  # it claims no cell even at rest, and makes no way for another such
FOLLOWS_PLAN = 128  # while the unit has a role in its squad's plan, the order leaves its steps to that

TABLE_ROWS = 256  # a power of two, and well above the number of kinds


def order_id(name: str) -> int:
    """A kind's number. It follows from the name alone, so kernels, hashes and replays may all hold it."""
    return zlib.crc32(name.encode()) >> 1


WAIT, WAIT_TRAITS = order_id("wait"), IDLE | DECIDES_ONCE  # the order of a unit that has no other


class OrderCode(NamedTuple):
    """An order that is yet to be given, in a battle's numbers."""

    kind: int
    goal: int  # a cell, an anchor or NOWHERE
    target: int  # a slot, AT_TARGET or NOBODY
    plan: int  # of its query, or NONE
    think_every: int
    ticks: int
    until: int
    targeting: int
    manner: int
    # For the kind's own parameters, in the order of their declaration.
    argument_0: int
    argument_1: int
    argument_2: int


class OrderEntry(Record):
    """A kind, in a hash table of them all. Its helpers' addresses are 0 if it has none."""

    kind: Int32
    traits: Int32
    start: int
    step: int


@inline
def entry_of(table: Table[OrderEntry], kind: int) -> OrderEntry:
    """The kind must be in the table."""
    row = kind & (TABLE_ROWS - 1)
    while table[row].kind != kind:
        row = (row + 1) & (TABLE_ROWS - 1)
    return table[row]
