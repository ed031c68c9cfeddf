"""A squad's plan for one tick: its picture of the fire, what each step is worth, and the courses that it weighs."""
