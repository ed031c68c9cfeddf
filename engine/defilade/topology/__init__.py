"""Rooms, open areas and the chokepoints between them: a watershed of the distance to the nearest obstacle."""
