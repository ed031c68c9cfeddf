"""What ends or interrupts an order."""

from enum import IntFlag


class Event(IntFlag):
    """What a script's `yield` gives back. Several can come at once: test with `Event.HURT in outcome`."""

    DONE = 1
    FAILED = 2  # no way there, no position found, or the target is lost
    TIMEOUT = 4
    HURT = 8
    ENEMY_SEEN = 16  # the unit itself sees an enemy
    ENEMY_LOST = 32  # the unit itself sees none
    SIGNAL = 64
    TERRAIN_CHANGED = 128
    CHECK = 256  # time for a priority list or a utility choice to look again
    NOISE = 512  # the unit has heard a blast, or an enemy that its team does not see

    def __str__(self) -> str:
        return self.name or "nothing"

    def __format__(self, spec: str) -> str:
        return format(int(self) if spec[-1:] in tuple("bdoxX") else str(self), spec)


# Kernels and hot loops use plain integers.
DONE, FAILED, TIMEOUT, HURT, ENEMY_SEEN, ENEMY_LOST, SIGNAL, TERRAIN_CHANGED, CHECK, NOISE = map(int, Event)
EVERY_EVENT = 2 * NOISE - 1
ENDINGS = DONE | FAILED | TIMEOUT
NEWS = HURT | ENEMY_SEEN | ENEMY_LOST | SIGNAL | NOISE  # what makes a priority list or a utility choice look again
