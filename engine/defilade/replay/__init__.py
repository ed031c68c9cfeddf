"""Recordings of battles: writing them, seeking in them, checking them, and asking why."""

from defilade.replay.frame import Frame
from defilade.replay.recorder import Recorder, record
from defilade.replay.replay import Replay, is_replay, load_replay
from defilade.replay.verify import Difference, verify
from defilade.replay.why import Account, why

__all__ = [
    "Account",
    "Difference",
    "Frame",
    "Recorder",
    "Replay",
    "is_replay",
    "load_replay",
    "record",
    "verify",
    "why",
]
