"""Ready-made rules, written on the public API. A scenario names them in `mechanics`; copy one to make your own."""
