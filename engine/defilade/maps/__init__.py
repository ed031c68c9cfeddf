"""Terrain from files, from rows of text, or from a seed."""

from defilade.maps.generators import generate_map
from defilade.maps.heights import load_heights, scale_heights
from defilade.maps.load import load_map, read_map
from defilade.maps.loaded import LoadedMap
from defilade.maps.text import parse_rows

__all__ = ["LoadedMap", "generate_map", "load_heights", "load_map", "parse_rows", "read_map", "scale_heights"]
