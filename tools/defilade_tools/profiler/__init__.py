"""Where a tick's time goes."""
