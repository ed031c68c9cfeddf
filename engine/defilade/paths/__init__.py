"""Least-cost paths and distance fields. Arrays in, arrays out."""
