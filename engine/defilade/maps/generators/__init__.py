"""Maps made from a seed."""

from defilade.maps.generators.generate import KINDS, MIRRORS, generate_map

__all__ = ["KINDS", "MIRRORS", "generate_map"]
