"""How many of each team are alive at a tick, and how many it has lost."""

import bisect

import numpy as np

from defilade.ecs.components import TEAM_MASK
from defilade.ecs.events import DEATH, REVIVAL
from defilade.replay import Replay
from defilade_tools.viewer.board.moment import Moment


class Tally:
    """The lost are those that died and were not revived, as in a battle's result, so cleared bodies still count."""

    def __init__(self, replay: Replay) -> None:
        self._replay, self._teams = replay, len(replay.header.teams)
        first = replay.frame(replay.first_tick)
        self._first_cast = first.cast
        bodies = first.cast[1, (first.cast[0] > 0) & (first.units("alive") == 0)]
        # Each tick at which losses changed, and each team's losses from then on.
        self._ticks, self._losses = [first.tick], [np.bincount(bodies, minlength=self._teams)]
        self._read_to = first.tick

    def at(self, now: Moment) -> list[tuple[int, int]]:
        """Each team's living and lost."""
        counts = np.bincount((2 * now.cast[1] + now.alive)[now.present], minlength=2 * self._teams)
        lost, alive = counts[::2], counts[1::2]
        # Until a unit comes or goes, the bodies are all there, and a seek need not read the events before it.
        if not (np.array_equal(now.cast, self._first_cast) and now.present.all()):
            self._read_events(now.frame.tick)
            lost = np.maximum(lost, self._losses[bisect.bisect_right(self._ticks, now.frame.tick) - 1])
        return list(zip(alive.tolist(), lost.tolist(), strict=True))

    def _read_events(self, last: int) -> None:
        for events in self._replay.event_rows(self._read_to + 1, last):
            events = events[(events["kind"] == DEATH) | (events["kind"] == REVIVAL)]
            for tick, kind, unit in events[["tick", "kind", "unit"]].tolist():
                if tick != self._ticks[-1]:
                    self._ticks.append(tick)
                    self._losses.append(self._losses[-1].copy())
                self._losses[-1][max(unit, 0) & TEAM_MASK] += 1 if kind == DEATH else -1
        self._read_to = max(self._read_to, last)
