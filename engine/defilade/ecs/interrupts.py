"""What ends or interrupts an order."""

from enum import IntFlag


class Event(IntFlag):
    """Why an order ended, which is what a script's `yield` gives back. Test it with `Event.HURT in outcome`.

    An order ends by itself with DONE; with FAILED if there is no way, no position or no target; or with TIMEOUT when
    its `ticks` run out. These end it only if they are in its `until`, where `|` joins them:

    - HURT: the unit took damage.
    - ENEMY_SEEN and ENEMY_LOST: the unit itself sees an enemy, or sees none. They fire at once if that is already so.
    - SIGNAL: a signal has come.
    - NOISE: the unit has heard a blast, or an enemy that its team does not see.
    - TERRAIN_CHANGED: the unit's side has seen that a tile has changed, or the scenario has scheduled it. Smoke does
      not count.

    CHECK is used inside `priority` and `utility`. For what happened in a tick, see `BattleEvent`.
    """

    DONE = 1
    FAILED = 2
    TIMEOUT = 4
    HURT = 8
    ENEMY_SEEN = 16
    ENEMY_LOST = 32
    SIGNAL = 64
    TERRAIN_CHANGED = 128
    CHECK = 256
    NOISE = 512

    def __str__(self) -> str:
        return self.name or "nothing"

    def __format__(self, spec: str) -> str:
        return format(int(self) if spec[-1:] in tuple("bdoxX") else str(self), spec)


# Kernels and hot loops use plain integers.
DONE, FAILED, TIMEOUT, HURT, ENEMY_SEEN, ENEMY_LOST, SIGNAL, TERRAIN_CHANGED, CHECK, NOISE = map(int, Event)
EVERY_EVENT = 2 * NOISE - 1
ENDINGS = DONE | FAILED | TIMEOUT
NEWS = HURT | ENEMY_SEEN | ENEMY_LOST | SIGNAL | NOISE  # what makes a priority list or a utility choice look again
