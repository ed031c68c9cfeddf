"""Defilade: a tactical AI simulation engine."""
