"""The Python side of a battle: setting it up, running it, changing it and copying it."""
