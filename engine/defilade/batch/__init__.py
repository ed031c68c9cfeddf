"""Many battles at once, on threads and in processes: `run_many`, and what sweeps and tournaments share with it."""
