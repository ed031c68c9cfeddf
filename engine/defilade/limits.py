"""The largest inputs that Defilade accepts."""

MAX_SIDE = 16_384
MAX_CELLS = 4096 * 4096
MAX_UNITS = 100_000
MAX_TEAMS = 64
MAX_THREATS = 100_000
MAX_OWN_LAYERS = 50
MAX_SIGHT = 1000
MAX_TICKS = 1_000_000_000
# Every team has its own heat and cost for each cell.
MAX_TEAM_CELLS = 8 * MAX_CELLS
# Every team remembers each enemy.
MAX_CONTACTS = 16 * MAX_UNITS
