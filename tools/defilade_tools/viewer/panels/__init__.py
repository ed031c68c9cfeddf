"""What lies round and over the map. Each panel is a function of a `Pen`, a `Box` and what it shows."""
