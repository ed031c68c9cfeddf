"""Which candidates a weapon could shoot. They are laid out as a bitmap, so a view picks them out a row at a time."""

from defilade.compiled import I64, helper, inline, lowest_bit
from defilade.ecs.components import WeaponRow
from defilade.ecs.model import weapon_against
from defilade.ecs.parts import Basics, QueryPart, ScoringParts, TacticalParts
from defilade.ecs.state import altitude_of, can_stand, extent_of
from defilade.ecs.workspace import CandidateRow
from defilade.grid.areas import Box, gap_to
from defilade.grid.cache import Entry, allot, entry_for, fetch_entry, key_of
from defilade.grid.footprints import gap_between, view_from_square
from defilade.grid.sight import Views, view_from, word_index, words_across

MOST_JOINED = 64  # words of an entry of walks, past which their views are not joined
_RUNS_FETCHED = 2  # the straight steps, and the diagonal ones
_JOINT = 2**37  # in a cache's key, where it stands for a reach that no single view has


@inline
def gap_to_squares(box: Box, own: int, x: int, y: int, extent: int) -> int:
    """The squared distance from the square at (x, y) to the nearest square of extent `own` that is placed in a box."""
    return gap_to((box[0] - extent, box[1] - extent, box[2] + own, box[3] + own), x, y)


@inline
def _clear(state: Basics, bits: I64, box: Box) -> None:
    row_words = state.views.row_words
    for column in range(box[0] >> 6, (box[2] >> 6) + 1):
        for row in range(box[1], box[3] + 1):
            bits[row * row_words + column] = 0


@inline
def lay_out_candidates(state: QueryPart, box: Box) -> None:
    """Put the passing candidates in `candidate_bits`, and each one's index at its cell of the scratch."""
    context = state.context
    _clear(state, context.candidate_bits, box)
    for index in range(context.passing_count):
        candidate = context.candidates[context.passing[index]]
        mark(state, context.candidate_bits, candidate)
        context.scratch[candidate.cell] = context.passing[index]


@inline
def copy_candidates(state: QueryPart, bits: I64, box: Box) -> None:
    candidate_bits, row_words = state.context.candidate_bits, state.views.row_words
    for column in range(box[0] >> 6, (box[2] >> 6) + 1):
        for row in range(box[1], box[3] + 1):
            bits[row * row_words + column] = candidate_bits[row * row_words + column]


@inline
def mark(state: Basics, bits: I64, candidate: CandidateRow) -> None:
    bits[candidate.y * state.views.row_words + (candidate.x >> 6)] |= 1 << (candidate.x & 63)


@inline
def _take_seen(state: QueryPart, lines: Views, bits: I64, box: Box, view: Entry, sees_all: bool) -> int:
    listed, indices, width, words = state.context.in_line, state.context.scratch, state.grid.width, lines.cache.words
    (left, top, right, bottom), row_words, count = box, lines.row_words, 0
    if not sees_all:
        left, top = max(left, view.left), max(top, view.top)
        right, bottom = min(right, view.right), min(bottom, view.bottom)
    for column in range(left >> 6, (right >> 6) + 1):
        seen, step = (0, 0) if sees_all else (word_index(view, 64 * column, top), words_across(view))
        for row in range(top, bottom + 1):
            found = bits[row * row_words + column] & (words[seen] | -int(sees_all))
            bits[row * row_words + column] ^= found
            seen += step
            while found:
                listed[count] = indices[row * width + 64 * column + lowest_bit(found)]
                found &= found - 1
                count += 1
    return count


@inline
def take_shots(
    state: ScoringParts,
    lines: Views,
    bits: I64,
    box: Box,
    x: int,
    y: int,
    extent: int,
    weapon: WeaponRow,
    is_lobbed: bool,
) -> int:
    """Move from a bitmap to the list `in_line` the candidates that a weapon in the square at (x, y) could shoot.

    Returns how many.
    """
    own, cell = extent_of(state, state.context.slot), y * state.grid.width + x
    if gap_to_squares(box, own, x, y, extent) > weapon.reach:
        return 0
    view = lines.cache.entries[0] if is_lobbed else view_from_square(lines, cell, weapon.reach, extent, own)
    context, count, kept = state.context, _take_seen(state, lines, bits, box, view, is_lobbed), 0
    if not (is_lobbed or weapon.least_reach):
        return count
    for index in range(count):
        candidate = context.candidates[context.in_line[index]]
        if weapon.least_reach <= gap_between(candidate.x - x, candidate.y - y, extent, own) <= weapon.reach:
            context.in_line[kept] = context.in_line[index]
            kept += 1
        else:
            mark(state, bits, candidate)
    return kept


@helper
def _join_views(
    state: TacticalParts, kind: int, weapon: WeaponRow, cell: int, key: int, walks: Entry, first: int, end: int
) -> None:
    """Its box holds that of the walks, so it is forgotten when they may have changed."""
    lines, joined, grid = state.work.lines, state.context.joined, state.grid
    nav, radius = state.work.navs[state.model.kinds[kind].nav], int(weapon.range)
    left, top = max(walks.left - radius, 0), max(walks.top - radius, 0)
    right, bottom = min(walks.right + radius, grid.width - 1), min(walks.bottom + radius, grid.height - 1)
    _clear(state, joined, (left, top, right, bottom))
    for word in range(first, end, 2):
        origin = (nav.walks.words[word] >> 16) * grid.width + (nav.walks.words[word] & 0xFFFF)
        if can_stand(nav, origin):
            view = view_from(lines, origin, weapon.reach)
            for column in range(view.left >> 6, (view.right >> 6) + 1):
                for row in range(view.top, view.bottom + 1):
                    joined[row * lines.row_words + column] |= lines.cache.words[word_index(view, 64 * column, row)]
    joint = entry_for(lines.cache, cell, key)
    joint.left, joint.top, joint.right, joint.bottom = left, top, right, bottom
    allot(lines.cache, cell, key, (bottom - top + 1) * words_across(joint))
    for column in range(left >> 6, (right >> 6) + 1):
        for row in range(top, bottom + 1):
            lines.cache.words[word_index(joint, 64 * column, row)] = joined[row * lines.row_words + column]


@inline
def _joint_key(kind: int, altitude: int, run: int) -> int:
    return _JOINT + (2 * kind + altitude) * MOST_JOINED + run


@inline
def fetch_joint_views(lines: Views, kind: int, altitude: int, cell: int) -> None:
    for run in range(_RUNS_FETCHED):
        fetch_entry(lines.cache, cell, _joint_key(kind, altitude, run))


@inline
def take_joint_shots(
    state: TacticalParts, bits: I64, box: Box, kind: int, cell: int, walks: Entry, run: int, first: int, end: int
) -> int:
    """As `take_shots`, from any of a run of equally long walks that an enemy of this kind could take from `cell`.

    Their views are cached as one. Its weapon must need nothing but a line and to be in range, and neither be wide.
    """
    lines, altitude = state.work.lines, altitude_of(state, state.context.slot)
    key = _joint_key(kind, altitude, run)
    joint = entry_for(lines.cache, cell, key)
    if joint.key != key_of(cell, key):
        _join_views(state, kind, weapon_against(state.model, kind, altitude), cell, key, walks, first, end)
    return _take_seen(state, lines, bits, box, joint, False)
