"""Users' terms, rules and systems, compiled into the tick."""
