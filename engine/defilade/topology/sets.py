"""Disjoint sets, as an array of parents."""

from defilade.compiled import I32, inline, kernel


@inline
def root_of(parents: I32, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@kernel
def flatten(parents: I32) -> None:
    """Make each item's parent its root."""
    for item in range(len(parents)):
        parents[item] = root_of(parents, item)
