"""Random legal actions, for Defilade's agents and MAgent2's."""

import numpy as np
from numpy.typing import NDArray

# MAgent2's battle numbers its moves, then its attacks, by reading the cells in reach row by row.
_MOVES = np.array([(x, y) for y in range(-2, 3) for x in range(-2, 3) if x * x + y * y <= 4])
_ATTACKS = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y])
MAGENT_FIRST_ATTACK = len(_MOVES)
_WALL, _FRIEND, _ENEMY = 0, 1, 3  # channels of its observations


def sample(masks: NDArray[np.int8] | NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.int32]:
    """One action for each row of `masks`, with the same chance for each that is allowed."""
    return ((1 + rng.random(masks.shape)) * masks).argmax(axis=-1).astype(np.int32)


def magent_masks(views: NDArray[np.float32]) -> NDArray[np.bool_]:
    """MAgent2 has no masks, so these come from its observations: stay, move to an empty cell, or attack an enemy."""
    centre = views.shape[1] // 2
    (move_x, move_y), (attack_x, attack_y) = (centre + _MOVES).T, (centre + _ATTACKS).T
    is_empty = ~views[:, move_y, move_x][..., [_WALL, _FRIEND, _ENEMY]].any(axis=2)
    return np.hstack((is_empty | ~_MOVES.any(axis=1), views[:, attack_y, attack_x, _ENEMY] > 0))
