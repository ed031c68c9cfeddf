"""The command line, viewer, profiler and sweeps."""
