"""The largest inputs that Defilade accepts."""

MAX_SIDE = 16_384
MAX_CELLS = 4096 * 4096
MAX_UNITS = 100_000
MAX_UNIT_SIZE = 8
MAX_LINKS = 65_536
MAX_TEAMS = 64
MAX_THREATS = 100_000
MAX_OWN_LAYERS = 50
MAX_SIGHT = 1000
MAX_TICKS = 1_000_000_000
MAX_WEAPON_NAMES = 120
MAX_MOBILITIES = 64
# Every team has its own heat for each cell, and its own cost for each way of moving.
MAX_TEAM_CELLS = 8 * MAX_CELLS
# Every team remembers each enemy.
MAX_CONTACTS = 16 * MAX_UNITS
# Each unit is kept as it stood in every tick whose report is still on its way.
MAX_SIGHTINGS = 100 * MAX_UNITS
