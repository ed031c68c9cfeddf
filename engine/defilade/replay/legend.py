"""From the numbers that a replay's Legend names to this engine's own."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.battle.steering import VERB_NAMES
from defilade.ecs import events
from defilade.orders.registry import order_kinds
from defilade.replay.format import Legend

_EVENT_NAMES = {
    events.SHOT: "shot", events.DAMAGE: "damage", events.DEATH: "death", events.SPAWN: "spawn",
    events.REVIVAL: "revival", events.REMOVAL: "removal", events.TERRAIN: "terrain", events.SCORE: "score",
    events.ORDER: "order", events.USED: "use", events.HEAL: "heal", events.BLAST: "blast", events.OPENING: "opening",
    events.HEARD: "noise", events.SMOKING: "smoke", events.TERRAIN_NOTICED: "terrain noticed",
    events.SMOKE_NOTICED: "smoke noticed",
}  # fmt: skip
_UNKNOWN = 255  # which stands for nothing, so that whatever uses it is refused


@functools.cache
def own_legend() -> Legend:
    kinds = tuple(_EVENT_NAMES[kind] for kind in range(len(_EVENT_NAMES)))
    return Legend(kinds, events.CAUSES, events.SOUNDS, tuple(order_kinds()), VERB_NAMES)


@functools.lru_cache(maxsize=16)
def _translation(stored: Sequence[str], own: Sequence[str]) -> bytes:
    """A table for `bytes.translate`."""
    return bytes(own.index(name) if name in own else _UNKNOWN for name in stored).ljust(256, bytes([_UNKNOWN]))


def _translated(numbers: NDArray[np.int8], stored: Sequence[str], own: Sequence[str]) -> NDArray[np.int8]:
    return np.frombuffer(numbers.tobytes().translate(_translation(stored, own)), np.int8)


def own_events(rows: NDArray[Any], legend: Legend) -> NDArray[Any]:
    own, rows = own_legend(), rows.copy()
    kinds, details = rows["kind"], rows["detail"]
    kinds[:] = _translated(kinds, legend.events, own.events)
    is_blow, is_noise = (kinds == events.DAMAGE) | (kinds == events.DEATH), kinds == events.HEARD
    details[is_blow] = _translated(details[is_blow], legend.causes, own.causes)
    details[is_noise] = _translated(details[is_noise], legend.sounds, own.sounds)
    return rows


def own_verbs(verbs: bytes, legend: Legend) -> bytes:
    return verbs.translate(_translation(legend.verbs, VERB_NAMES))
