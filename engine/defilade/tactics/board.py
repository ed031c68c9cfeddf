"""Walking among units that block the way and have zones of control, as in a game that takes turns.

Units are marked on the context's `board` for one question, and lifted again. A cell's word there holds four counts:
the bodies on it and the zones over it, for the side that asks and for its foes.
"""

import math

from defilade.compiled import F64, helper, inline
from defilade.ecs.parts import QueryPart, ScoringParts
from defilade.ecs.state import cell_of, contact_of, extent_of, team_of
from defilade.grid.frontier import BATCH, Frontier, branch, bucket_for, enqueue, follow_links, next_bucket, take_newest
from defilade.grid.moves import STRAIGHT, Grid, point_of

OWN, FOE = range(2)
_COUNT_BITS = 16
_COUNT = (1 << _COUNT_BITS) - 1

# The extent of one who walks, and the counts of the board that keep it out of a cell and that stop it there.
Walker = tuple[int, int, int]


@inline
def _body_shift(side: int) -> int:
    return side * _COUNT_BITS


@inline
def _zone_shift(side: int) -> int:
    return (2 + side) * _COUNT_BITS


@inline
def has_board(state: QueryPart) -> bool:
    return len(state.context.board) != 0


@inline
def walker_of(state: ScoringParts, slot: int, side: int) -> Walker:
    context = state.context
    blocks = context.foes_block * _COUNT << _body_shift(1 - side) | context.friends_block * _COUNT << _body_shift(side)
    return extent_of(state, slot), blocks, context.has_zones * _COUNT << _zone_shift(1 - side)


@helper
def mark_unit(state: QueryPart, side: int, cell: int, extent: int, change: int) -> None:
    """Put a unit on the board with a `change` of 1, or lift it with -1. Its zone covers its own cells too."""
    board, grid, (left, top) = state.context.board, state.grid, point_of(cell, state.grid)
    body, zone = change << _body_shift(side), change << _zone_shift(side)
    for y in range(max(top - 1, 0), min(top + extent + 2, grid.height)):
        for x in range(max(left - 1, 0), min(left + extent + 2, grid.width)):
            steps_off = int(not left <= x <= left + extent) + int(not top <= y <= top + extent)
            board[y * grid.width + x] += body * (steps_off == 0) + zone * (steps_off < 2 or grid.neighbours > STRAIGHT)


@helper
def mark_others(state: ScoringParts, team: int, slot: int, change: int) -> None:
    """`mark_unit` for all of a team but `slot`, and for the enemies that it knows, where it believes them to be.

    An error in a user's rule ends a question with units still on the board, and costs in `local_cost`.
    """
    context = state.context
    for cell in range(len(context.board) if change > 0 and context.is_board_marked else 0):
        context.board[cell], context.local_cost[cell] = 0, math.inf
    context.is_board_marked = change > 0
    for other in range(state.slot_count if has_board(state) else 0):
        contact = contact_of(state, team, other)
        if contact.known:
            mark_unit(state, FOE, contact.cell, extent_of(state, other), change)
        elif other != slot and state.health[other].alive and team_of(state, other) == team:
            mark_unit(state, OWN, cell_of(state, other), extent_of(state, other), change)


@inline
def _marks_under(state: QueryPart, cell: int, extent: int) -> int:
    board, width = state.context.board, state.grid.width
    marks = int(board[cell])
    for row in range(extent + 1 if extent else 0):
        for covered in range(cell + row * width, cell + row * width + extent + 1):
            marks |= board[covered]
    return marks


@inline
def is_blocked(state: QueryPart, walker: Walker, cell: int) -> bool:
    return walker[1] != 0 and _marks_under(state, cell, walker[0]) & walker[1] != 0


@inline
def is_dead_end(state: QueryPart, walker: Walker, cell: int) -> bool:
    """Whether no move goes on from a cell that it did not start in."""
    return walker[1] | walker[2] != 0 and _marks_under(state, cell, walker[0]) & (walker[1] | walker[2]) != 0


@helper
def flood_among_units(
    state: QueryPart, frontier: Frontier, grid: Grid, cost: F64, walker: Walker, bucket_width: float, limit: float
) -> None:
    """As `flood`, forward from one seed, round the units that are on the board."""
    labels, batch, scale = frontier.labels, frontier.batch, 1 / bucket_width
    while frontier.waiting:
        next_bucket(frontier)
        if frontier.bucket * bucket_width > limit:
            break
        kept = 0
        for index in range(take_newest(frontier, BATCH)):
            cell = batch[kept] = batch[index]
            kept += labels[cell] == 0 or not is_dead_end(state, walker, cell)
        count = branch(frontier, grid, cost, kept)
        while True:
            for index in range(count):
                frontier.buckets[index] = bucket_for(frontier, labels[frontier.improved[index]] * scale)
            enqueue(frontier, count)
            count = follow_links(frontier, grid, cost, kept) if grid.links.count else 0
            if not count:
                break
    # Blocked cells were entered like any other, so that the loops above need no test of them.
    for index in range(1, frontier.seen_count if walker[1] else 0):
        if is_blocked(state, walker, frontier.seen[index]):
            labels[frontier.seen[index]] = math.inf
