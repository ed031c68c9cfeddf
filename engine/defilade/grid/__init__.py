"""Terrain, legal moves, floods and sight. Arrays in, arrays out."""
