"""A front: the growing edge of a search, and the one piece of code that advances it.

Cells wait in buckets by the least that a path through them could cost. A bucket is not sorted; instead a cell
whose label improves is queued again, so labels end exact however wide the buckets are. That lets a front
advance a batch at a time through loops without branches, which is where its speed comes from.
"""

import math

import numpy as np

from defilade.compiled import F64, I32, I64, Int32, Record, Struct, Table, helper, inline, prefetch, window
from defilade.grid.moves import NOWHERE, STRAIGHT, Grid, mirrored, step_cost, step_offset

BUCKETS = 1024
BATCH = 32
CACHED_CELLS = 2**16
# The buckets are rings of links. Two dummy links stand for "in no ring", so unlinking needs no test.
_UNSEEN = 0
_SETTLED = 1
_FIRST_BUCKET = 2
_FIRST_CELL = _FIRST_BUCKET + BUCKETS
DEAREST_SAMPLE = 8.0  # a few very expensive cells say little about the rest
_SAMPLES = 32
_GOLDEN = 0x9E3779B1  # its multiples spread evenly over 32 bits
_STEPS_A_BUCKET = 2.0
_ROUNDING = 1 + 1e-14


class _Link(Record):
    before: Int32
    after: Int32


class Front(Struct):
    labels: F64  # the least cost found so far between each cell and the front's seeds
    backward: int  # true if the seeds are where paths end, so that a step pays for the cell it leaves
    mirror: int
    is_level: int  # every open cell costs 1, so no cost need be fetched
    level_cost: F64  # a 1, which stands in for all the costs then
    links: Table[_Link]
    bucket: int  # the lowest that may hold a cell
    last_bucket: int
    waiting: int
    seen: I32
    seen_count: int
    batch: I32
    improved: I32
    ranks: I64
    expanded: int
    furthest: float  # in a search of two fronts, the least way left from any cell that it has seen

    def __init__(self, cells: int) -> None:
        self.labels = np.full(cells, math.inf)
        self.level_cost = np.ones(1)
        self.links = _Link.table(_FIRST_CELL + cells)
        for end in ("before", "after"):
            self.links[end][:_FIRST_CELL] = np.arange(_FIRST_CELL)
        self.seen = np.zeros(cells + 1, np.int32)
        self.batch = np.zeros(BATCH, np.int32)
        self.improved = np.zeros(8 * BATCH + 1, np.int32)
        self.ranks = np.zeros(8 * BATCH, np.int64)

    def __reduce__(self) -> tuple[type["Front"], tuple[int]]:
        """A copy starts empty: nothing carries over from one search to the next."""
        return Front, (len(self.labels),)


@inline
def _ring(bucket: int) -> int:
    return _FIRST_BUCKET + (bucket & (BUCKETS - 1))


@helper
def restart(front: Front, backward: int, mirror: int) -> None:
    """Forget the last search, in time proportional to what it saw."""
    labels, links, seen = front.labels, front.links, front.seen
    # Past a point it is quicker to sweep memory in order than to hop about in it.
    sweeps = 4 * front.seen_count > len(labels)
    for cell in range(len(labels) if sweeps else 0):
        labels[cell] = math.inf
    for node in range(_FIRST_CELL, len(links) if sweeps else 0):
        links[node].before = links[node].after = _UNSEEN
    for index in range(0 if sweeps else front.seen_count):
        cell = seen[index]
        labels[cell] = math.inf
        link = links[_FIRST_CELL + cell]
        link.before = link.after = _UNSEEN
    for bucket in range(front.bucket, front.last_bucket + 1):
        ring = links[_ring(bucket)]
        ring.before = ring.after = _ring(bucket)
    front.bucket = front.last_bucket = front.waiting = front.seen_count = front.expanded = 0
    front.backward = backward
    front.mirror = mirror


@inline
def enqueue(front: Front, count: int) -> None:
    """Queue, or move, each improved cell at the head of the bucket of its rank.

    A rank beyond the ring goes in its last bucket. Early is safe: it costs at most a second visit.
    """
    links, seen, lowest = front.links, front.seen, front.bucket
    seen_count, waiting, highest = front.seen_count, front.waiting, front.last_bucket
    for index in range(count):
        cell, bucket = front.improved[index], max(lowest, min(front.ranks[index], lowest + BUCKETS - 1))
        node, ring = _FIRST_CELL + cell, _ring(bucket)
        link = links[node]
        before, after = link.before, link.after
        seen[seen_count] = cell
        seen_count += after == _UNSEEN
        waiting += after <= _SETTLED
        highest = max(highest, bucket)
        links[before].after = after
        links[after].before = before
        head = links[ring].after
        link.before, link.after = ring, head
        links[head].before = node
        links[ring].after = node
    front.seen_count, front.waiting, front.last_bucket = seen_count, waiting, highest


@inline
def fetch_ahead(front: Front, grid: Grid, cost: F64, cell: int) -> None:
    """On a map too large for the processor's cache, fetch the rows that `cell` will reach into."""
    for row in (cell - grid.width, cell + grid.width):
        prefetch(front.labels, row)
        prefetch(cost, 0 if front.is_level else row)
        prefetch(front.links, _FIRST_CELL + row)
    prefetch(grid.moves, cell)


@inline
def bucket_is_empty(front: Front) -> bool:
    return front.links[_ring(front.bucket)].after < _FIRST_CELL


@inline
def next_bucket(front: Front) -> None:
    """Move up to the lowest bucket that holds a cell. One must."""
    while bucket_is_empty(front):
        front.bucket += 1


@inline
def take_newest(front: Front, most: int) -> int:
    """Move up to `most` of the lowest bucket's cells into the batch, and return how many."""
    links, batch, ring = front.links, front.batch, _ring(front.bucket)
    node = int(links[ring].after)
    count = 0
    while node >= _FIRST_CELL and count < most:
        batch[count] = node - _FIRST_CELL
        count += 1
        link = links[node]
        node = link.after
        link.before = link.after = _SETTLED
    links[ring].after = node
    links[node].before = ring
    front.waiting -= count
    front.expanded += count
    return count


@inline
def branch(front: Front, grid: Grid, cost: F64, batch_size: int) -> int:
    """Try each legal move out of the batch. List the cells that it improves, and return how many."""
    labels, improved, batch, diagonal = front.labels, front.improved, front.batch, grid.diagonal
    offsets = window(grid.offsets, front.mirror * 256 * 8, 256 * 8)
    has_diagonals, entering = grid.neighbours > STRAIGHT, 0 if front.backward or front.is_level else -1
    cost, cell_mask = (front.level_cost, 0) if front.is_level else (cost, -1)
    count = 0
    # Oldest first, so that the newest cell's moves end up at the head of their bucket.
    for index in range(batch_size - 1, -1, -1):
        cell = batch[index]
        payer, label, steps = cell & cell_mask, labels[cell], window(offsets, 8 * grid.moves[cell], 8)
        for turn in range(STRAIGHT):
            count = _offer(labels, improved, count, cell + steps[turn], label + cost[payer + (steps[turn] & entering)])
        if has_diagonals:
            for turn in range(STRAIGHT, 8):
                step = diagonal * cost[payer + (steps[turn] & entering)]
                count = _offer(labels, improved, count, cell + steps[turn], label + step)
    return count


@inline
def _offer(labels: F64, improved: I32, count: int, cell: int, label: float) -> int:
    known = labels[cell]
    labels[cell] = min(known, label)
    improved[count] = cell
    return count + int(label < known)


@helper
def seed(front: Front, cell: int, rank: float) -> None:
    front.labels[cell] = 0.0
    front.improved[0], front.ranks[0] = cell, int(rank)
    enqueue(front, 1)


@inline
def field_bucket_width(grid: Grid, cost: F64) -> float:
    """A good width for a flood of the whole map, from a sample of its costs."""
    total, count = 1.0, 1
    for sample in range(_SAMPLES):
        cell = ((sample * _GOLDEN & 0xFFFFFFFF) * len(cost)) >> 32
        total += min(cost[cell], DEAREST_SAMPLE) * grid.open[cell]
        count += grid.open[cell]
    return _STEPS_A_BUCKET * total / count


@helper
def flood(front: Front, grid: Grid, cost: F64, bucket_width: float, limit: float) -> None:
    """Spread from the seeds until every label up to `limit` is exact. Some beyond it are seen too."""
    labels, improved = front.labels, front.improved
    scale = 1 / bucket_width
    while front.waiting:
        next_bucket(front)
        if front.bucket * bucket_width > limit:
            break
        count = branch(front, grid, cost, take_newest(front, BATCH))
        for index in range(count):
            cell = improved[index]
            if len(labels) > CACHED_CELLS:
                fetch_ahead(front, grid, cost, cell)
            front.ranks[index] = int(labels[cell] * scale)
        enqueue(front, count)


@helper
def descend(grid: Grid, labels: F64, cost: F64, cell: int, backward: int, mirror: int, trail: I32) -> int:
    """Follow `labels` down from `cell` to a seed, or until `trail` is full; return the steps written to it.

    Of equally cheap steps it takes the one straight ahead, so that the path has few turns. If `cost` has changed
    since the labels were made, it still goes downhill, by the cheapest step.
    """
    count = 0
    heading = NOWHERE
    while labels[cell] > 0 and count < len(trail):
        legal, label, least = grid.moves[cell], labels[cell], math.inf
        for turn in range(NOWHERE if count else 0, grid.neighbours):
            direction = heading if turn == NOWHERE else mirrored(turn, mirror)
            neighbour = cell + step_offset(grid.width, direction)
            if legal & (1 << direction) and labels[neighbour] < label:
                entered = neighbour if backward else cell
                through = labels[neighbour] + step_cost(grid, cost, entered, direction >= STRAIGHT)
                if through < least:
                    least, heading = through, direction
                    if through <= label * _ROUNDING:
                        break
        if least == math.inf:
            break
        cell = trail[count] = cell + step_offset(grid.width, heading)
        count += 1
    return count
