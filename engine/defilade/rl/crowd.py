"""The units that a team knows of, and finding the nearest few of them."""

import numpy as np

from defilade.compiled import F32, I32, I64, Int32, Record, Struct, Table, helper, inline
from defilade.ecs.components import NONE
from defilade.grid.moves import Grid

TRAITS = 5  # the last features, which are the same for whoever looks
INDEX_BITS = 24
NO_RANK = 2**62
_FEW = 16  # so few that all are looked at
_A_SECTOR = 4  # members, on average


class Member(Record):
    slot: Int32
    x: Int32
    y: Int32
    next_in_sector: Int32


class Crowd(Struct):
    count: int
    members: Table[Member]
    traits: F32
    shift: int  # a sector's side is 2 to this power
    across: int
    down: int
    sectors: I32  # the first member of each, or NONE

    def __init__(self, room: int) -> None:
        self.members, self.traits = Member.table(room), np.zeros((room, TRAITS), np.float32)
        self.sectors = np.zeros(room // _A_SECTOR + 1, np.int32)


@helper
def sort_into_sectors(crowd: Crowd, grid: Grid) -> None:
    if crowd.count <= _FEW:
        return
    crowd.shift, crowd.across, crowd.down = 0, grid.width, grid.height
    while crowd.across * crowd.down > crowd.count // _A_SECTOR:
        crowd.shift, crowd.across, crowd.down = crowd.shift + 1, (crowd.across + 1) >> 1, (crowd.down + 1) >> 1
    for sector in range(crowd.across * crowd.down):
        crowd.sectors[sector] = NONE
    for index in range(crowd.count):
        member = crowd.members[index]
        sector = (member.y >> crowd.shift) * crowd.across + (member.x >> crowd.shift)
        member.next_in_sector, crowd.sectors[sector] = crowd.sectors[sector], index


@inline
def rank_of(member: Member, index: int, x: int, y: int, but: int) -> int:
    rank = ((member.x - x) * (member.x - x) + (member.y - y) * (member.y - y)) << INDEX_BITS | index
    return NO_RANK if member.slot == but else rank


@inline
def insert_rank(ranks: I64, rank: int, places: int) -> None:
    """Without a branch, as the order is anyone's guess."""
    for place in range(places):
        ranks[place], rank = min(ranks[place], rank), max(ranks[place], rank)


@helper
def _search_sectors(crowd: Crowd, x: int, y: int, but: int, ranks: I64) -> None:
    across, down, last = x >> crowd.shift, y >> crowd.shift, len(ranks) - 1
    for ring in range(max(crowd.across, crowd.down)):
        gap = max(ring - 1, 0) << crowd.shift
        if gap * gap > ranks[last] >> INDEX_BITS:
            return
        for row in range(max(down - ring, 0), min(down + ring + 1, crowd.down)):
            for column in range(across - ring, across + ring + 1, 1 if abs(row - down) == ring else 2 * ring):
                index = int(crowd.sectors[row * crowd.across + column]) if 0 <= column < crowd.across else NONE
                while index != NONE:
                    rank = rank_of(crowd.members[index], index, x, y, but)
                    if rank < ranks[last]:
                        insert_rank(ranks, rank, len(ranks))
                    index = crowd.members[index].next_in_sector


@inline
def rank_nearest(crowd: Crowd, x: int, y: int, but: int, ranks: I64) -> None:
    """Fill `ranks` in order, each with a squared distance above a member's index, or NO_RANK. `but` is left out."""
    for place in range(len(ranks)):
        ranks[place] = NO_RANK
    if crowd.count <= _FEW:
        for index in range(crowd.count):
            insert_rank(ranks, rank_of(crowd.members[index], index, x, y, but), min(index + 1, len(ranks)))
    elif len(ranks):
        _search_sectors(crowd, x, y, but, ranks)
