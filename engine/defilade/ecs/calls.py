"""What a user's compiled function is being asked about. Its views read this."""

import numpy as np

from defilade.compiled import F64, Record, Struct, Table

SHOOTER, TARGET = range(2)
MOST_ARGUMENTS = 4


class PartyRow(Record):
    """To a shot, as far as the one who asks knows it."""

    kind: int  # NONE if there is no such unit
    x: int
    y: int
    facing: int
    components: int  # see `known_row`
    health: float
    suppression: float


class SystemRow(Record):
    phase: int  # that it follows
    address: int


class Call(Struct):
    knower: int  # see ecs/rules.py
    asker: int  # the team whose enemies a term or a system sees
    value: float  # the chance or the damage so far
    distance: float
    cause: int
    weapon_range: float  # 0 if there is no weapon
    weapon_damage: float
    weapon_accuracy: float
    draws: int  # of random numbers, and which function is drawing
    parties: Table[PartyRow]
    rows: F64  # copies of the parties' components, for a hit that is only being weighed
    arguments: F64  # of a term

    def __init__(self, component_width: int) -> None:
        self.parties, self.rows, self.arguments = (
            PartyRow.table(2),
            np.zeros(2 * component_width),
            np.zeros(MOST_ARGUMENTS),
        )
