"""Heat that spreads from sources through terrain. Arrays in, arrays out."""
