"""Recordings of battles: writing them, seeking in them, checking them, and asking why."""

from defilade.commanders.notes import Deliberation
from defilade.replay.differences import Difference
from defilade.replay.frame import Frame
from defilade.replay.recorder import Recorder, record
from defilade.replay.replay import Replay, is_replay, load_replay
from defilade.replay.tables import TABLES
from defilade.replay.verify import verify
from defilade.replay.why import Account, why

__all__ = [
    "TABLES",
    "Account",
    "Deliberation",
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
