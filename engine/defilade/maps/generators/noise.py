"""Smooth random fields. They use integers alone, so every platform draws the same map."""

import numpy as np
from numpy.typing import NDArray

_BLURS = 3  # three box blurs are close to a Gaussian one


def smooth_noise(width: int, height: int, radius: int, random: np.random.Generator) -> NDArray[np.int32]:
    """Random hills of about this `radius`, in cells."""
    margin = _BLURS * (radius - 1)
    noise = random.integers(0, 256, (height + margin, width + margin), np.uint8).astype(np.int32)
    for _ in range(2 * _BLURS):
        length = len(noise) - radius + 1
        blurred = noise[:length].copy(order="K")
        for shift in range(1, radius):
            blurred += noise[shift : shift + length]
        noise = blurred.T
    return noise


def highest(noise: NDArray[np.int32], share: float) -> NDArray[np.bool_]:
    """True at the highest `share` of the cells."""
    count = round(share * noise.size)
    if count == 0:
        return np.zeros(noise.shape, np.bool_)
    return np.asarray(noise >= np.partition(noise, -count, axis=None)[-count])
