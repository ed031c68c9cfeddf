"""Defilade beside its peers. `make bench` runs every suite and writes docs/benchmarks.md."""
