"""Who is with whom. A side is an alliance, known by the number of its first team."""

from collections.abc import Sequence

from defilade.compiled import Int8, Record, Table
from defilade.ecs.components import NOBODY, team_bit


class Relations(Record):
    """One team's, towards the others. Each set has a bit for each team."""

    side: Int8  # a neutral team is a side of its own
    is_neutral: Int8
    allies: int  # itself too
    foes: int
    watchers: int  # the teams that keep track of its units: its foes, and neutrals who may want to run from it
    others: int  # the rest


def relations_of(sides: Sequence[int]) -> Table[Relations]:
    """From each team's side, which is NOBODY for a neutral."""
    teams, rows = range(len(sides)), []
    for team, side in enumerate(sides):
        watchers = [] if side == NOBODY else [other for other in teams if sides[other] != side]
        sets = {
            "allies": [team] if side == NOBODY else [other for other in teams if sides[other] == side],
            "foes": [other for other in watchers if sides[other] != NOBODY],
            "watchers": watchers,
            "others": [other for other in teams if other not in watchers],
        }
        bits = {name: sum(map(team_bit, members)) for name, members in sets.items()}
        rows.append(Relations.row(side=team if side == NOBODY else side, is_neutral=side == NOBODY, **bits))
    return Relations.table_of(rows)
