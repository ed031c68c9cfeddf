"""Giving each of a group a place of its own, for the highest total: the assignment problem, on a sparse table."""

import math

import numpy as np

from defilade.compiled import F64, I32, Int32, Record, Struct, Table, helper, inline, kernel
from defilade.ecs.components import NONE


class _Column(Record):
    price: float
    distance: float  # in the search for a free one
    owner: Int32
    by_row: Int32  # where the search came from
    by_entry: Int32
    is_settled: Int32


class Matching(Struct):
    """Row r has the entries from `starts[r]` to `starts[r + 1]`. There must be a way to give every row a column."""

    starts: I32
    columns: I32  # of each entry
    values: F64  # likewise, and finite
    chosen: I32  # for each row, an entry
    table: Table[_Column]
    reached: I32

    def __init__(self, rows: int, entries: int, columns: int) -> None:
        self.starts, self.chosen = np.zeros(rows + 1, np.int32), np.zeros(rows, np.int32)
        self.columns, self.values = np.zeros(entries, np.int32), np.zeros(entries)
        self.table, self.reached = _Column.table(columns), np.zeros(columns, np.int32)


@inline
def _take_free_favourite(matching: Matching, row: int) -> bool:
    """Most rows need no search."""
    best, highest = NONE, -math.inf
    for entry in range(matching.starts[row], matching.starts[row + 1]):
        profit = matching.values[entry] - matching.table[matching.columns[entry]].price
        if profit > highest:
            best, highest = entry, profit
    column = matching.table[matching.columns[best]]
    if column.owner != NONE:
        return False
    column.owner, matching.chosen[row] = row, best
    return True


@inline
def _augment(matching: Matching, first: int) -> None:
    """Make room for a row by the cheapest chain of moves, which Dijkstra's search finds (Jonker and Volgenant)."""
    table, reached = matching.table, matching.reached
    row, so_far, count, end, least = first, 0.0, 0, NONE, 0.0
    while row != NONE:
        for entry in range(matching.starts[row], matching.starts[row + 1]):
            column = table[matching.columns[entry]]
            distance = so_far - matching.values[entry] + column.price
            if distance < column.distance and not column.is_settled:
                if column.distance == math.inf:
                    reached[count] = matching.columns[entry]
                    count += 1
                column.distance, column.by_row, column.by_entry = distance, row, entry
        least = math.inf
        for index in range(count):
            column = table[reached[index]]
            if column.distance < least and not column.is_settled:
                least, end = column.distance, reached[index]
        table[end].is_settled, row = True, table[end].owner
        if row != NONE:
            so_far = least + matching.values[matching.chosen[row]] - table[end].price
    for index in range(count):
        column = table[reached[index]]
        column.price += least - column.distance if column.is_settled else 0.0
        column.distance, column.is_settled = math.inf, False
    while row != first:
        row = table[end].owner = table[end].by_row
        given_up, matching.chosen[row] = matching.chosen[row], table[end].by_entry
        end = matching.columns[given_up] if row != first else NONE


@helper
def match(matching: Matching, rows: int, columns: int) -> None:
    """Fill in `chosen`."""
    for number in range(columns):
        column = matching.table[number]
        column.price, column.distance, column.owner = 0.0, math.inf, NONE
    for row in range(rows):
        if not _take_free_favourite(matching, row):
            _augment(matching, row)


@kernel
def match_all(matching: Matching) -> None:
    match(matching, len(matching.chosen), len(matching.table))
