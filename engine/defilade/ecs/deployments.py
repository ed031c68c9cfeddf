"""Where and when a scenario's squads come onto the map."""

from defilade.compiled import Int32, Record


class Deployment(Record):
    number: Int32  # of a starter, among the starters; of an arrival, among all the scenario's squads
    team: Int32
    kind: Int32
    size: Int32
    goal: Int32
    heading: Int32  # or NONE, for the middle of the map
    arrives: Int32  # the tick
    first_slot: Int32  # of a starter
    first_berth: Int32
    berth_count: Int32


class Berth(Record):
    """A cell of a squad's area."""

    cell: Int32
    is_preferred: Int32
