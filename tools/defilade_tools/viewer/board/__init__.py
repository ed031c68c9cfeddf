"""What is on the map, as arrays. Points are complex numbers, x + yj."""
