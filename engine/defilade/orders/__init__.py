"""The orders that a script yields, or a tree holds. Each kind is one file here, which `registry.py` finds."""
