"""Keeping regions right as single cells open and close.

A flood starts from each side of the cell, and the floods take turns. Those that meet are a team. When only one
team is still running, every other has covered a whole region, and only those need a new label. So a split or a
merge costs by its smaller side, and a closed cell that splits nothing costs by the way round it.
"""

import numpy as np

from defilade.compiled import I32, U8, Int32, Record, Struct, Table, helper, inline, lowest_bit

_SIDES = 8
_ACROSS, _DOWN = np.array([1, -1, 0, 0, 1, -1, 1, -1]), np.array([0, 0, 1, -1, 1, 1, -1, -1])  # as in STEPS
_DONE = _GAVE_UP = -1
_MOST_LABEL = 2**30


class _Flood(Record):
    """The cells that it has reached are a chain from `first` to `last`; those from `next` on are its queue."""

    first: Int32
    next: Int32
    last: Int32
    label: Int32  # of the region that it started in
    team: Int32  # a bit for each flood that it has met, and for itself


class IncrementalRegions(Struct):
    width: int
    sides: int  # by which a cell joins others: 4, or 8 if corners can be cut
    cliffs: U8  # as a Grid's
    floods: Table[_Flood]
    last_label: int  # no region has a greater one
    visited: int  # cells flipped or flooded so far
    budget: int  # the value of `visited` at which to give up

    def __init__(self, width: int, cliffs: U8, sides: int) -> None:
        self.width, self.cliffs, self.sides = width, cliffs, sides
        self.floods = _Flood.table(_SIDES)


@inline
def _mark(flood: int, following: int) -> int:
    """What a flooded cell holds in place of its label, so that floods need no memory of their own. It is negative."""
    return ~(following * _SIDES + flood)


@inline
def _following(mark: int) -> int:
    return ~mark // _SIDES


@inline
def _beside(incremental: IncrementalRegions, labels: I32, cell: int, side: int) -> int:
    """The cell to one side, or at a cliff or the map's edge the cell itself."""
    if len(incremental.cliffs) and incremental.cliffs[cell] & (1 << side):
        return cell
    width = incremental.width
    if _ACROSS[side] and not 0 <= cell % width + _ACROSS[side] < width:
        return cell
    other = int(cell + _ACROSS[side] + _DOWN[side] * width)
    return other if 0 <= other < len(labels) else cell


@helper
def _advance(incremental: IncrementalRegions, labels: I32, index: int, count: int) -> None:
    flood = incremental.floods[index]
    cell = flood.next
    for side in range(incremental.sides):
        other = _beside(incremental, labels, cell, side)
        if labels[other] > 0:
            labels[flood.last] = labels[other] = _mark(index, other)
            flood.last = other
        elif labels[other] < 0 and not flood.team & (1 << (~labels[other] % _SIDES)):
            team = flood.team | incremental.floods[~labels[other] % _SIDES].team
            for member in range(count):
                if team & (1 << member):
                    incremental.floods[member].team = team
    flood.next = _DONE if cell == flood.last else _following(labels[cell])
    incremental.visited += 1


@helper
def _start_floods(incremental: IncrementalRegions, labels: I32, cell: int, one_a_region: bool) -> int:
    count = 0
    for side in range(incremental.sides):
        other = _beside(incremental, labels, cell, side)
        is_wanted = labels[other] > 0
        for index in range(count if one_a_region else 0):
            is_wanted &= incremental.floods[index].label != labels[other]
        if is_wanted:
            flood = incremental.floods[count]
            flood.first = flood.next = flood.last = other
            flood.label, flood.team, labels[other] = labels[other], 1 << count, _mark(count, other)
            count += 1
    return count


@helper
def _race(incremental: IncrementalRegions, labels: I32, count: int) -> int:
    """Advance the floods in turn until one team is left running, and return a flood of that team, or _GAVE_UP."""
    running, index = (1 << count) - 1, 0
    while running & ~incremental.floods[lowest_bit(running)].team:
        if incremental.visited > incremental.budget:
            return _GAVE_UP
        if running & (1 << index):
            _advance(incremental, labels, index, count)
            running ^= (incremental.floods[index].next == _DONE) << index
        index = index + 1 if index + 1 < count else 0
    return lowest_bit(running)


@helper
def _new_label(incremental: IncrementalRegions) -> int:
    incremental.last_label += 1
    return incremental.last_label


@helper
def _relabel(incremental: IncrementalRegions, labels: I32, count: int) -> None:
    """Give each flood's label to the cells that it has reached."""
    for index in range(count):
        flood = incremental.floods[index]
        cell = flood.first
        while labels[cell] < 0:  # the last cell follows itself
            following = _following(labels[cell])
            labels[cell], cell = flood.label, following


@helper
def flip_cell(incremental: IncrementalRegions, labels: I32, cell: int) -> bool:
    """Open a blocked cell or block an open one, merging or splitting the regions beside it.

    False, with the labels as they were, if the budget or the numbers for labels run out.
    """
    if incremental.visited > incremental.budget or incremental.last_label > _MOST_LABEL:
        return False
    incremental.visited += 1
    label, labels[cell] = labels[cell], 0
    opens = label == 0
    count = _start_floods(incremental, labels, cell, opens)
    if count == 0:
        labels[cell] = _new_label(incremental) if opens else 0
        return True
    last_running = _race(incremental, labels, count)
    if last_running != _GAVE_UP:
        winner = incremental.floods[last_running]
        for index in range(count):
            flood = incremental.floods[index]
            leader = lowest_bit(flood.team)
            if opens or flood.team == winner.team:
                flood.label = winner.label
            else:
                flood.label = _new_label(incremental) if leader == index else incremental.floods[leader].label
        label = winner.label if opens else 0
    _relabel(incremental, labels, count)
    labels[cell] = label
    return last_running != _GAVE_UP
