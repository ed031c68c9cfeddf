"""Position queries and the layers that they read."""
