"""A reference for regions on foot, where a difference in height of over 1 is a cliff."""

import numpy as np
from scipy import ndimage


def regions_by_scipy(walkable, heights):
    """Label a picture of twice the size, with a pixel for each edge between cells."""
    picture = np.zeros(2 * np.array(walkable.shape) - 1, bool)
    picture[::2, ::2] = walkable
    picture[::2, 1::2] = walkable[:, 1:] & walkable[:, :-1] & (abs(np.diff(heights, axis=1)) <= 1)
    picture[1::2, ::2] = walkable[1:] & walkable[:-1] & (abs(np.diff(heights, axis=0)) <= 1)
    return ndimage.label(picture)[0][::2, ::2]
