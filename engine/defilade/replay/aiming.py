"""How long units have been aiming, which follows from the targets in earlier frames."""

import numpy as np

from defilade.compiled import I64
from defilade.replay.frame import Frame
from defilade.replay.replay import Replay


def targets_since(replay: Replay, frame: Frame) -> I64:
    """By row, the tick in which each unit took its target. It looks back no further than any weapon takes to aim."""
    first = max(frame.tick - max((each.longest_aim for each in replay.setting.types), default=0), replay.first_tick)
    targets = frame.units("target")
    since = np.full(len(targets), first)
    for tick in range(first, frame.tick):
        earlier = replay.frame(tick).units("target")[: len(targets)]
        since[: len(earlier)][earlier != targets[: len(earlier)]] = since[len(earlier) :] = tick + 1
    return since
