"""The state hash."""

import hashlib
from typing import Any

import msgspec
import numpy as np

from defilade.ecs.components import Body, Hazard
from defilade.ecs.state import State
from defilade.errors import DefiladeError


def _as_data(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if hasattr(value, "entity"):
        return value.entity
    raise TypeError(f"a {type(value).__name__} is not plain data")


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_as_data, order="deterministic")


def encode(components: object) -> bytes:
    """Plugins' components as MessagePack."""
    try:
        return _ENCODER.encode(components)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise DefiladeError(f"a component's fields must be numbers, text, lists, tables or arrays: {error}") from None


def digest(state: State, entities: dict[int, tuple[Any, ...]]) -> str:
    hasher = hashlib.sha256(f"{state.seed} {state.tick}".encode())
    for table in (state.terrain.tiles, state.units, state.contacts, state.teams, state.threats[: state.threat_count]):
        hasher.update(np.asarray(table).data)
    for entity, components in entities.items():
        if own := {type(one).__name__: one for one in components if type(one) not in (Body, Hazard)}:
            hasher.update(encode((entity, own)))
    return hasher.hexdigest()[:32]
