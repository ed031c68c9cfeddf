"""The commander's panel fits its room, and never drops the chosen plan."""

import pytest

from defilade.replay import Deliberation
from defilade_tools.viewer.panels.deliberations import fitting

PLANS = tuple((f"plan {rank}", -float(rank)) for rank in range(20))
NOTES = [Deliberation(9, 0, f"squad {number}", (), PLANS, "plan 15") for number in range(30)]


@pytest.mark.parametrize("room", [0, 60, 80, 200, 340, 5000])
def test_it_fits(room):
    shown, height = fitting(NOTES, room)
    assert bool(shown) == (room >= 80)
    assert not shown or height <= room
    assert all(note.plans[0] == PLANS[0] and note.plans[-1] == PLANS[15] for note in shown)
