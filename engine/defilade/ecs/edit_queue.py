"""The edits of terrain that a battle is in the middle of making. It is scratch, which a Workspace holds."""

import numpy as np

from defilade.compiled import I64, Int32, Record, Struct, Table, helper, inline
from defilade.grid.areas import AREA_NUMBERS
from defilade.grid.checks import Area

FIRST_ROOM = 1024


class EditRow(Record):
    left: Int32
    top: Int32
    width: Int32
    height: Int32
    tile: Int32  # or ADD_SMOKE, or CLEAR_SMOKE
    is_foretold: Int32  # teams expect it, but it is not so everywhere, or was so already
    told: int  # the teams that know of it whether or not they see it

    @classmethod
    def of(cls, area: Area, tile: int, told: int) -> tuple[int, ...]:
        left, top, width, height = area
        return cls.row(left=left, top=top, width=width, height=height, tile=tile, told=told)


class EditList(Struct):
    rows: Table[EditRow]
    count: int
    wanted: int  # rows in all, when a kernel has found too few

    def __init__(self) -> None:
        self.rows = EditRow.table(FIRST_ROOM)

    def make_room(self) -> None:
        if self.wanted > len(self.rows):
            old, self.rows = self.rows, EditRow.table(max(self.wanted, 2 * len(self.rows)))
            self.rows[: len(old)] = old


class EditQueue(Struct):
    """A kernel cannot allocate, so it notes here what room it lacks and how far it has got."""

    pending: EditList
    made: EditList
    areas: I64  # of those made, or of another battle's map
    stage: int
    cursor: int
    changes_wanted: int  # more rows of the state's waiting changes
    wants_threat: int
    # The keys of the map before and after the edits that were made.
    old_key: int
    new_key: int

    def __init__(self) -> None:
        self.pending, self.made, self.areas = EditList(), EditList(), np.zeros((FIRST_ROOM, AREA_NUMBERS), np.int64)

    def make_room(self) -> None:
        self.pending.make_room()
        self.made.make_room()
        if len(self.areas) < len(self.made.rows):
            self.areas = np.zeros((len(self.made.rows), AREA_NUMBERS), np.int64)

    def areas_between(self, old_key: int, new_key: int) -> list[Area] | None:
        """Where the maps with these keys differ, if the last edits led from the one to the other."""
        if (old_key, new_key) != (self.old_key, self.new_key):
            return None
        return self.made.rows[: self.made.count][["left", "top", "width", "height"]].tolist()  # type: ignore[no-any-return]


@helper
def has_room_for(edits: EditList, more: int) -> bool:
    """If not, return NEEDS_TERRAIN before changing anything, to be called again."""
    edits.wanted = edits.count + more
    return edits.wanted <= len(edits.rows)


@inline
def area_of(edit: EditRow) -> Area:
    return edit.left, edit.top, edit.width, edit.height


@helper
def add_edit(edits: EditList, area: Area, tile: int, told: int) -> None:
    edit = edits.rows[edits.count]
    edit.left, edit.top, edit.width, edit.height = area
    edit.tile, edit.told, edit.is_foretold = tile, told, False
    edits.count += 1


@helper
def add_cell(edits: EditList, first: int, x: int, y: int, tile: int, told: int) -> None:
    """Add an edit of one cell. It joins the last, if that ends beside it, is like it, and is row `first` or later."""
    if edits.count > first:
        last = edits.rows[edits.count - 1]
        if last.top == y and last.left + last.width == x and last.tile == tile:
            last.width += 1
            return
    add_edit(edits, (x, y, 1, 1), tile, told)
