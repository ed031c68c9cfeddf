"""Running a recorded battle again, to see whether it still goes the same way."""

import os
from collections.abc import Sequence
from typing import Any

from defilade.battle.runtime import Runtime
from defilade.replay.differences import Difference
from defilade.replay.replay import Replay
from defilade.replay.rerun import rerun, scenario_of


def verify(
    replay: Replay, scripts: str | os.PathLike[str] | None = None, *, using: Sequence[Any] = ()
) -> Difference | None:
    """The first thing that differs when the battle is run again, or None.

    `scripts` is the folder of its scripts, and `using` are the behaviours and plugins that a program gave it.
    """
    battle = Runtime(scenario_of(replay, scripts, using))
    battle.start(replay.header.seed)
    return rerun(battle, replay, None)
