"""Behaviours against each other, over generated maps and several armies."""
