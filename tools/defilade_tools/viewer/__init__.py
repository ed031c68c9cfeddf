"""The window and the pictures. Both draw a `View` of a `Replay` through one `Scene`."""
