"""A frontier: the growing edge of a search, and the one piece of code that advances it.

Cells wait in buckets by the least that a path through them could cost. A bucket is not sorted; instead a cell
whose label improves is queued again, so labels end exact however wide the buckets are. That lets a frontier
advance a batch at a time through short loops with few branches, which is where its speed comes from.

A bucket is a stack. A cell that moves to another leaves a stale entry behind, which is skipped when it is taken.
"""

import math

import numpy as np

from defilade.compiled import F64, I16, I32, I64, Struct, helper, inline, prefetch, window
from defilade.compiled.apart import apart
from defilade.compiled.floats import rough_exp, rough_log
from defilade.grid.areas import Box
from defilade.grid.links import ARRIVING, LEAVING, first_link, is_link_of
from defilade.grid.moves import (
    NOWHERE,
    STRAIGHT,
    Grid,
    mirrored,
    open_distance,
    point_of,
    step_cost,
    step_length,
    step_offset,
)

BUCKETS = 1024
BATCH = 128
CACHED_CELLS = 2**14
_UNSEEN, _SETTLED, _FIRST_BUCKET = range(3)  # a cell's place
_CHUNK = 64  # a stack is a chain of chunks; each starts with the top of the stack below it
_EMPTY = 0  # as the top of a stack
_MOST_IMPROVED = 8 * BATCH
_SAMPLES = 32
_GOLDEN = 0x9E3779B1  # its multiples spread evenly over 32 bits
_FEWEST_STEPS, _MOST_STEPS = 2.5, 10.0  # to a bucket of a field
_ROUNDING, _JUST_UNDER = 1 + 1e-14, 1 - 1e-9


class Frontier(Struct):
    labels: F64  # the least cost found so far between each cell and the frontier's seeds
    backward: int  # true if the seeds are where paths end, so that a step pays for the cell it leaves
    mirror: int
    is_level: int  # every open cell costs 1, so no cost need be fetched
    # Two ways for a flood to rank a cell by more than its label, and so stop sooner. Links rule out both.
    adds_own_cost: int  # for a backward flood: every step from a cell costs at least that
    pull: float  # if not 0, labels are wanted only in this box, and no cell costs less than this
    left: int
    top: int
    right: int
    bottom: int
    level_cost: F64  # a 1, which stands in for all the costs then
    places: I16  # for each cell
    tops: I32  # for each bucket of the ring, where its next entry goes
    entries: I32
    entries_used: int
    freed: I32  # chunks
    freed_count: int
    bucket: int  # the lowest that may hold a cell
    last_bucket: int
    waiting: int
    seen: I32
    seen_count: int
    batch: I32
    improved: I32
    buckets: I64  # for each improved cell
    expanded: int
    expanded_before: int  # by earlier searches
    furthest: float  # in a search of two frontiers, the least way left from any cell that it has seen

    def __init__(self, cells: int) -> None:
        self.labels = np.full(cells, math.inf)
        self.level_cost = np.ones(1)
        self.places, self.tops = np.zeros(cells, np.int16), np.zeros(BUCKETS, np.int32)
        # Room for each cell twice over, for a part-filled chunk in each bucket, and for what one batch may add.
        self.freed = np.empty(2 * cells // (_CHUNK - 1) + BUCKETS + _MOST_IMPROVED + 1, np.int32)
        self.entries = np.empty(len(self.freed) * _CHUNK, np.int32)
        self.seen = np.zeros(cells + 1, np.int32)
        self.batch = np.zeros(BATCH, np.int32)
        self.improved = np.zeros(_MOST_IMPROVED + 1, np.int32)
        self.buckets = np.zeros(_MOST_IMPROVED, np.int64)

    def __reduce__(self) -> tuple[type["Frontier"], tuple[int]]:
        """A copy starts empty: nothing carries over from one search to the next."""
        return Frontier, (len(self.labels),)


@inline
def _empty_buckets(frontier: Frontier) -> None:
    for bucket in range(frontier.bucket, frontier.last_bucket + 1):
        frontier.tops[bucket & (BUCKETS - 1)] = _EMPTY
    frontier.entries_used = frontier.freed_count = 0


@inline
def skip_to(frontier: Frontier, bucket: int) -> None:
    """Make this the lowest bucket. No cell may be waiting."""
    _empty_buckets(frontier)
    frontier.bucket = frontier.last_bucket = bucket


@helper
def restart(frontier: Frontier, backward: int, mirror: int) -> None:
    """Forget the last search, in time proportional to what it saw."""
    labels, places, seen = frontier.labels, frontier.places, frontier.seen
    # Past a point it is quicker to sweep memory in order than to hop about in it.
    sweeps = 6 * frontier.seen_count > len(labels)
    for cell in range(len(labels) if sweeps else 0):
        labels[cell] = math.inf
    for cell in range(len(places) if sweeps else 0):
        places[cell] = _UNSEEN
    for index in range(0 if sweeps else frontier.seen_count):
        cell = seen[index]
        labels[cell], places[cell] = math.inf, _UNSEEN
    skip_to(frontier, 0)
    frontier.expanded_before += frontier.expanded
    frontier.waiting = frontier.seen_count = frontier.expanded = 0
    frontier.backward, frontier.pull = backward, 0.0
    frontier.mirror = mirror


@inline
def _push(frontier: Frontier, bucket: int, cell: int) -> None:
    ring = bucket & (BUCKETS - 1)
    top = int(frontier.tops[ring])
    if top & (_CHUNK - 1) == 0:
        frontier.last_bucket = max(frontier.last_bucket, bucket)
        if frontier.freed_count:
            frontier.freed_count -= 1
            chunk = int(frontier.freed[frontier.freed_count])
        else:
            chunk, frontier.entries_used = frontier.entries_used, frontier.entries_used + _CHUNK
        frontier.entries[chunk], top = top, chunk + 1
    frontier.entries[top], frontier.tops[ring] = cell, top + 1


@inline
def bucket_for(frontier: Frontier, rank: float) -> int:
    """A rank beyond the ring goes in its last bucket. Early is safe: it costs at most a second visit."""
    # Cut as a float, since what a huge one becomes as an int differs between processors.
    return max(frontier.bucket, int(min(rank, float(frontier.bucket + BUCKETS - 1))))


@inline
def enqueue(frontier: Frontier, count: int) -> None:
    """Queue, or move, each improved cell to the top of its bucket. `take_newest` has made room."""
    places, seen_count, waiting = frontier.places, frontier.seen_count, frontier.waiting
    for index in range(count):
        cell, bucket = frontier.improved[index], frontier.buckets[index]
        place = places[cell]
        _push(frontier, bucket, cell)
        places[cell], frontier.seen[seen_count] = _FIRST_BUCKET + (bucket & (BUCKETS - 1)), cell
        seen_count += place == _UNSEEN
        waiting += place <= _SETTLED
    frontier.seen_count, frontier.waiting = seen_count, waiting


@helper
def _drop_stale_entries(frontier: Frontier) -> None:
    _empty_buckets(frontier)
    for index in range(frontier.seen_count):
        cell = frontier.seen[index]
        if frontier.places[cell] >= _FIRST_BUCKET:
            _push(
                frontier,
                frontier.bucket + ((frontier.places[cell] - _FIRST_BUCKET - frontier.bucket) & (BUCKETS - 1)),
                cell,
            )


@inline
def _make_room(frontier: Frontier) -> None:
    """Let `enqueue` be called as often as one batch can need."""
    if frontier.entries_used + (_MOST_IMPROVED - frontier.freed_count) * _CHUNK > len(frontier.entries):
        _drop_stale_entries(frontier)


@inline
def fetch_ahead(frontier: Frontier, grid: Grid, cost: F64, cell: int) -> None:
    """On a map too large for the processor's cache, fetch the rows that `cell` will reach into."""
    for row in (cell - grid.width, cell + grid.width):
        prefetch(frontier.labels, row)
        prefetch(cost, 0 if frontier.is_level else row)


@inline
def bucket_is_empty(frontier: Frontier) -> bool:
    return bool(frontier.tops[frontier.bucket & (BUCKETS - 1)] == _EMPTY)


@inline
def next_bucket(frontier: Frontier) -> None:
    """Move up to the lowest bucket that holds an entry. One must."""
    while bucket_is_empty(frontier):
        frontier.bucket += 1


@inline
def take_newest(frontier: Frontier, most: int) -> int:
    """Take up to `most` entries of the lowest bucket. Those that are not stale are the batch; return how many."""
    _make_room(frontier)
    entries, places, batch, ring = frontier.entries, frontier.places, frontier.batch, frontier.bucket & (BUCKETS - 1)
    top, count = int(frontier.tops[ring]), 0
    while top != _EMPTY and most:
        chunk = (top - 1) & -_CHUNK
        bottom = max(top - most, chunk + 1)
        for index in range(top - 1, bottom - 1, -1):
            cell = batch[count] = entries[index]
            is_here = places[cell] == _FIRST_BUCKET + ring
            places[cell] = _SETTLED if is_here else places[cell]
            count += is_here
        most, top = most - (top - bottom), bottom
        if top == chunk + 1:
            frontier.freed[frontier.freed_count], top = chunk, entries[chunk]
            frontier.freed_count += 1
    frontier.tops[ring] = top
    frontier.waiting -= count
    frontier.expanded += count
    return count


@inline
def _offer(labels: F64, improved: I32, count: int, cell: int, label: float) -> int:
    known = labels[cell]
    labels[cell] = label if label < known else known
    improved[count] = cell
    return count + int(label < known)


@inline
def _branch(frontier: Frontier, grid: Grid, cost: F64, batch_size: int, payer_mask: int, pays_ahead: bool) -> int:
    labels, improved, count = frontier.labels, frontier.improved, 0
    offsets = window(grid.offsets, frontier.mirror * 256 * 8, 256 * 8)
    # Oldest first, so that the newest cell's moves end up on top of their bucket.
    for index in range(batch_size - 1, -1, -1):
        cell = frontier.batch[index]
        label, steps, own = labels[cell], window(offsets, 8 * grid.moves[cell], 8), cost[cell & payer_mask]
        for turn in range(STRAIGHT):
            entered = cell + steps[turn]
            count = _offer(labels, improved, count, entered, label + (cost[entered] if pays_ahead else own))
        if grid.neighbours > STRAIGHT:
            for turn in range(STRAIGHT, 8):
                entered = cell + steps[turn]
                step = step_length(grid, True) * (cost[entered] if pays_ahead else own)
                count = _offer(labels, improved, count, entered, label + step)
    return count


@inline
def branch(frontier: Frontier, grid: Grid, cost: F64, batch_size: int) -> int:
    """Try each legal move out of the batch. List the cells that it improves, and return how many."""
    if frontier.backward or frontier.is_level:
        return _branch(
            frontier, grid, frontier.level_cost if frontier.is_level else cost, batch_size, frontier.is_level - 1, False
        )
    return _branch(frontier, grid, cost, batch_size, -1, True)


@helper
def follow_links(frontier: Frontier, grid: Grid, cost: F64, batch_size: int) -> int:
    """As `branch`, for links. Queue the cells that it lists and call it again, until it lists none."""
    links, count, way = grid.links, 0, ARRIVING if frontier.backward else LEAVING
    _make_room(frontier)
    for index in range(batch_size):
        cell = frontier.batch[index]
        row = first_link(links, cell, way)
        while is_link_of(links, row, cell) and count < _MOST_IMPROVED:
            step = links.steps[row]
            if grid.open[cell] and grid.open[step.end] and cost[cell if way == ARRIVING else step.end] < math.inf:
                label = frontier.labels[cell] + step.cost * links.scale
                count = _offer(frontier.labels, frontier.improved, count, step.end, label)
            row += 1
    return count


@inline
def enqueue_one(frontier: Frontier, cell: int, rank: float) -> None:
    _make_room(frontier)
    frontier.improved[0], frontier.buckets[0] = cell, bucket_for(frontier, rank)
    enqueue(frontier, 1)


@helper
def seed(frontier: Frontier, cell: int, rank: float) -> None:
    frontier.labels[cell] = 0.0
    enqueue_one(frontier, cell, rank)


@inline
def field_bucket_width(grid: Grid, cost: F64) -> float:
    """A good width for a flood of the whole map, from the geometric mean of a sample of its costs."""
    logs, count = rough_log(1.0), 1
    for sample in range(_SAMPLES):
        cell = ((sample * _GOLDEN & 0xFFFFFFFF) * len(cost)) >> 32
        logs, count = logs + rough_log(cost[cell]) * grid.open[cell], count + grid.open[cell]
    # On a large map a few second visits cost less than fetching the same rows from memory for bucket after bucket.
    return min(max(len(cost) / 100_000, _FEWEST_STEPS), _MOST_STEPS) * rough_exp(logs // count)


@inline
def aim_at(frontier: Frontier, grid: Grid, box: Box, cheapest: float) -> None:
    """Until it is restarted, a flood need be exact only in a box."""
    frontier.left, frontier.top, frontier.right, frontier.bottom = box
    frontier.pull = 0.0 if grid.links.count else cheapest * _JUST_UNDER


@inline
def way_to_box(frontier: Frontier, grid: Grid, cell: int) -> float:
    x, y = point_of(cell, grid)
    across, down = max(frontier.left - x, x - frontier.right, 0), max(frontier.top - y, y - frontier.bottom, 0)
    return frontier.pull * open_distance(across, down, grid.shortcut)


@apart
def flood(frontier: Frontier, grid: Grid, cost: F64, bucket_width: float, limit: float) -> None:
    """Spread from the seeds until every label up to `limit` is exact. Some beyond it are seen too."""
    labels, improved = frontier.labels, frontier.improved
    scale, adds_own_cost, is_aimed = 1 / bucket_width, frontier.adds_own_cost != 0, frontier.pull != 0
    while frontier.waiting:
        next_bucket(frontier)
        if frontier.bucket * bucket_width > limit:
            break
        batch_size = take_newest(frontier, BATCH)
        count = branch(frontier, grid, cost, batch_size)
        while True:
            for index in range(count):
                cell = improved[index]
                if len(labels) > CACHED_CELLS:
                    fetch_ahead(frontier, grid, cost, cell)
                rank = labels[cell]
                if adds_own_cost:
                    rank += cost[cell]
                elif is_aimed:
                    rank += way_to_box(frontier, grid, cell)
                frontier.buckets[index] = bucket_for(frontier, rank * scale)
            enqueue(frontier, count)
            count = follow_links(frontier, grid, cost, batch_size) if grid.links.count else 0
            if not count:
                break


@helper
def descend(grid: Grid, labels: F64, cost: F64, cell: int, backward: int, mirror: int, trail: I32) -> int:
    """Follow `labels` down from `cell` to a seed, or until `trail` is full; return the steps written to it.

    Of equally cheap steps it takes the one straight ahead, so that the path has few turns. If `cost` has changed
    since the labels were made, it still goes downhill, by the cheapest step.
    """
    count, heading, links, way = 0, NOWHERE, grid.links, LEAVING if backward else ARRIVING
    while labels[cell] > 0 and count < len(trail):
        legal, label, least = grid.moves[cell], labels[cell], math.inf
        for turn in range(0 if heading == NOWHERE else NOWHERE, grid.neighbours):
            direction = heading if turn == NOWHERE else mirrored(turn, mirror)
            neighbour = cell + step_offset(grid.width, direction)
            if legal & (1 << direction) and labels[neighbour] < label:
                entered = neighbour if backward else cell
                through = labels[neighbour] + step_cost(grid, cost, entered, direction >= STRAIGHT)
                if through < least:
                    least, heading = through, direction
                    if through <= label * _ROUNDING:
                        break
        onward, row = cell + step_offset(grid.width, max(heading, 0)), first_link(links, cell, way)
        while is_link_of(links, row, cell):
            step = links.steps[row]
            if labels[step.end] < label and labels[step.end] + step.cost * links.scale < least and grid.open[step.end]:
                least, onward = labels[step.end] + step.cost * links.scale, step.end
            row += 1
        if least == math.inf:
            break
        cell = trail[count] = onward
        count += 1
    return count
