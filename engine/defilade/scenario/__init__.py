"""The scenario format: its schema, its checks, and how it becomes a battle."""
