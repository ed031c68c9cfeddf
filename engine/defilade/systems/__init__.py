"""The systems of a tick, one a file, and the Battle that they and plugins act on."""
