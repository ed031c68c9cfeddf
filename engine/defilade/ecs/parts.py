"""The fields of the State, in parts. A kernel's signature names the part that it uses, and mypy holds it to that.

Any part is the same pointer to the whole. Arrays that are not hashed are scratch, or follow from those that are.
"""

from typing import Annotated

import numpy as np

from defilade.compiled import F32, F64, I32, I64, U8, UNHASHED, Rows, Struct, Table
from defilade.ecs.components import (
    Alerts,
    Brain,
    Claim,
    Contact,
    HealthRow,
    Hearing,
    Identity,
    MovementRow,
    OrderRow,
    PositionRow,
    Post,
    Pursuit,
    Route,
    Script,
    SensesRow,
    Sighting,
    Stats,
    Step,
    ThreatRow,
    Vision,
    WeaponRow,
)
from defilade.ecs.model import Model
from defilade.ecs.tables import (
    ChangeRow,
    Cloud,
    Effect,
    EventRow,
    Field,
    Guide,
    Intent,
    Marcher,
    Node,
    PlanTerm,
    QueryPlan,
    Queue,
    SquadRow,
    TeamRow,
)
from defilade.ecs.workspace import QueryContext, Workspace
from defilade.grid.links import LinkStep
from defilade.grid.moves import Grid
from defilade.grid.sight import Views
from defilade.influence.spread import Spread

_UNITS, _THREATS = Rows("slot_count"), Rows("threat_count")
_UNIT_SCRATCH = Rows("slot_count", hashed=False)
_CELLS = Rows("cells", grows=False, hashed=False)
_TEAM_CELLS = Rows("cells", "team_count", grows=False, hashed=False)
_TEAM_BITMAPS = Rows("bitmap_words", "team_count", grows=False)
_Unhashed = Annotated[int, UNHASHED]


class ExternalBuffers(Struct):
    """What Python lends one battle's kernels. A copy of the battle has none of it."""

    log: F32  # of position queries; empty unless someone is listening
    log_length: int
    logs_exactly: int  # else the scores of all but the finalists are rounded, which saves an eighth of a replay
    layers: F64  # whole maps, one after another
    places: I32  # of each team's layers among those, 64 to a team
    lent: I64  # for each team, a bit for each layer that is up to date
    tick: int  # in whose decisions they are
    clock: int  # the address of one, if the battle is being timed
    # When each phase last began; then the closing, and each Python system, commander and compiled system.
    stamps: I64
    stamped: int  # the phase of the latest

    def __init__(self, teams: int) -> None:
        self.log, self.layers, self.tick = np.zeros(0, np.float32), np.zeros(0), -1
        self.stamps, self.stamped = np.zeros(0, np.int64), -1
        self.places, self.lent = np.zeros((teams, 64), np.int32), np.zeros(teams, np.int64)


NO_BUFFERS = ExternalBuffers(0)


class Basics:
    """The clock, the model and the thread's workspace, which every part has."""

    tick: int
    seed: int
    phase: int
    cursor: int  # the slot at which a paused system goes on
    own_systems_run: _Unhashed  # in this tick
    wanted_layers: int
    reason: int  # why the battle ended, or 0
    winner: int
    decided_at: int
    next_entity: int
    # If kernels have changed the map, or added entities, since Python last looked: the first such entity. Else 0.
    unreported_from: _Unhashed
    cells: int
    bitmap_words: int
    team_count: int
    listed: int
    listing: Annotated[I32, _UNIT_SCRATCH]  # slots that a system is working on, or hands to Python
    found: Annotated[I32, _UNIT_SCRATCH]  # for one phase, such as the chains of formations
    nearby: Annotated[I32, _UNIT_SCRATCH]  # for one question
    model: Model
    buffers: ExternalBuffers
    work: Workspace
    grid: Grid  # a walker's; for a unit's own moves, see `nav_of`
    views: Views
    spread: Spread
    shelter: U8


class MapPart(Basics):
    """The tiles, as they are and as each side knows them."""

    map_key: int  # depends on the tiles and links alone, and is 0 for the first map
    next_change: int  # the tick of the scenario's next change
    links_key: int  # their part of `map_key`
    link_count: int
    links: Annotated[Table[LinkStep], Rows("link_count")]  # every side knows them
    tiles: Annotated[U8, Rows("cells", grows=False)]  # as codes
    known_tiles: Annotated[U8, Rows("cells", "team_count", grows=False)]  # by side: the map as it last saw it
    unnoticed: Annotated[
        I64, Rows("bitmap_words", "team_count", grows=False, hashed=False)
    ]  # by side: where they differ
    sides_behind: int  # a bit for each side whose known tiles may not be the true ones
    has_impacts: int  # some of the last tick's events change the terrain, or add a blast
    smoke_cells: int
    smoke_until: Annotated[I32, Rows("smoke_cells", grows=False)]
    cloud_count: int
    clouds: Annotated[Table[Cloud], Rows("cloud_count")]
    change_count: int
    changes: Annotated[Table[ChangeRow], Rows("change_count")]


class UnitPart(Basics):
    """Who the units and teams are, where, and in what health."""

    slot_count: int
    first_free: int
    next_serial: int
    gone: int  # slots that are yet to be freed
    has_spawned: int  # since old bodies were last cleared
    identity: Annotated[Table[Identity], _UNITS]
    position: Annotated[Table[PositionRow], _UNITS]
    health: Annotated[Table[HealthRow], _UNITS]
    senses: Annotated[Table[SensesRow], _UNITS]
    has_cones: int
    vision: Annotated[Table[Vision], Rows("slot_count", "has_cones")]
    movement: Annotated[Table[MovementRow], _UNITS]
    stats: Annotated[Table[Stats], _UNITS]
    component_width: int
    components: Annotated[F64, Rows("slot_count", "component_width")]  # see ecs/component_tables.py
    shares_cells: int  # only a game's units can
    next_on_cell: Annotated[I32, _UNITS]  # then a slot, plus 1, in a list that begins at the cell's occupant
    effect_count: int
    next_expiry: int
    effects: Annotated[Table[Effect], Rows("effect_count")]
    teams: Annotated[Table[TeamRow], Rows("team_count", grows=False)]
    next_arrival: int  # the tick of the next reinforcements
    awaits_fighters: int  # some that are yet to come are not neutral
    arrivals_from: int  # the teams whose reinforcements come
    objective_count: int
    holders: Annotated[I32, Rows("objective_count", grows=False)]
    occupant: Annotated[I32, _CELLS]
    # For each team, the units that it does not count as enemies.
    presence: Annotated[I64, Rows("bitmap_words", "team_count", grows=False, hashed=False)]
    anyone: Annotated[I64, Rows("bitmap_words", grows=False, hashed=False)]  # the presence of all teams


class ArmsPart(UnitPart):
    """Units' weapons."""

    weapon: Annotated[Table[WeaponRow], _UNITS]
    spare_count: int
    spares: Annotated[Table[WeaponRow], Rows("slot_count", "spare_count")]  # its other weapons


class KnowledgePart(UnitPart):
    """What each team knows of its enemies, and the heat and costs that follow."""

    contacts: Annotated[Table[Contact], Rows("slot_count", "team_count")]
    sighting_room: int  # ticks; 0 if every team knows at once of all that its side has in view
    sightings: Annotated[Table[Sighting], Rows("slot_count", "sighting_room")]
    has_hearing: int
    hearing: Annotated[Table[Hearing], Rows("slot_count", "has_hearing")]
    ignores_heat: Annotated[U8, Rows("team_count", grows=False)]  # 1 for RL agents with no use for enemies' heat
    visible: Annotated[I64, _TEAM_BITMAPS]
    explored: Annotated[I64, _TEAM_BITMAPS]
    swept: Annotated[I64, _TEAM_BITMAPS]
    danger: Annotated[F64, _TEAM_CELLS]  # damage a tick, from known hazards and from known blasts yet to come
    heat: Annotated[F64, _TEAM_CELLS]
    has_air_heat: int  # else fliers feel the same heat as the rest, as every weapon can hit both
    air_cells: int
    air_heat: Annotated[F64, Rows("air_cells", "team_count", grows=False, hashed=False)]
    nav_count: int
    cost_count: int
    cost: Annotated[F64, Rows("cells", "cost_count", grows=False, hashed=False)]  # for each team, for each NavGrid
    sectors_across: int
    sectors_down: int
    sector_count: int
    sectors: Annotated[I32, Rows("sector_count", "team_count", grows=False, hashed=False)]  # first enemies, plus 1


class ThreatPart(Basics):
    """Hazards, blasts and turrets."""

    threat_count: int
    first_free_threat: int
    harmful: int
    threats: Annotated[Table[ThreatRow], _THREATS]
    turrets: Annotated[Table[WeaponRow], _THREATS]
    harm: Annotated[F64, _CELLS]  # damage this tick
    harmed_by: Annotated[I32, _CELLS]  # the threat that does most of it
    expired: Annotated[I64, Rows("threat_count", hashed=False)]  # entities of threats, for Python
    expired_count: int


class RoutePart(UnitPart):
    """Claims, routes and formations."""

    claim: Annotated[Table[Claim], _UNITS]
    claims: Annotated[I32, _TEAM_CELLS]  # by side: a slot plus 1
    claimed: Annotated[I64, Rows("bitmap_words", "team_count", grows=False, hashed=False)]  # by side
    route: Annotated[Table[Route], _UNITS]
    route_room: int
    steps: Annotated[Table[Step], Rows("slot_count", "route_room", hashed=False)]  # see `route_checksum`
    marcher: Annotated[Table[Marcher], _UNITS]
    track_room: int
    tracks: Annotated[I32, Rows("squad_count", "track_room")]  # of formations
    mustered_at: int
    has_pacers: int  # some order has been given with `together`
    queue_count: int
    queues: Annotated[Table[Queue], Rows("queue_count", grows=False)]
    field_count: int
    fields: Annotated[Table[Field], Rows("field_count")]
    field_labels: Annotated[F64, Rows("field_count", "cells", hashed=False)]  # see `route_checksum`
    guide_count: int
    guide_room: int
    guides: Annotated[Table[Guide], Rows("guide_count")]
    waypoints: Annotated[I32, Rows("guide_count", "guide_room")]
    intents: Annotated[Table[Intent], _UNIT_SCRATCH]


class BehaviourPart(UnitPart):
    """Orders, trees, scripts and squads."""

    order: Annotated[Table[OrderRow], _UNITS]
    pursuit: Annotated[Table[Pursuit], _UNITS]
    post: Annotated[Table[Post], _UNITS]
    has_planners: int  # some order has been given inside `jointly`
    planned_at: int
    alerts: Annotated[Table[Alerts], _UNITS]
    brain: Annotated[Table[Brain], _UNITS]
    script: Annotated[Table[Script], _UNITS]
    squad_count: int
    squads: Annotated[Table[SquadRow], Rows("squad_count")]
    has_signals: int  # from trees
    has_mail: int  # signals that Python holds
    node_count: _Unhashed
    nodes: Annotated[Table[Node], Rows("node_count", hashed=False)]
    takes_turns: int  # some unit has
    turns_counted_at: int
    marks: int  # words of `begun` that are in use
    begun_words: int
    begun: Annotated[I64, Rows("begun_words", grows=False, hashed=False)]  # a bit for each node of a tree


class EventPart(UnitPart):
    """The last tick's events and this one's."""

    event_count: int
    events_dropped: int
    events: Annotated[Table[EventRow], Rows("event_count")]
    reader_count: int
    events_read: Annotated[I64, Rows("reader_count", grows=False)]  # by each plugin's system


class QueryPart(Basics):
    """Position queries. The tables may hold some that are no longer in use, so they are not hashed."""

    plan_count: _Unhashed
    plans: Annotated[Table[QueryPlan], Rows("plan_count", hashed=False)]
    term_count: _Unhashed
    terms: Annotated[Table[PlanTerm], Rows("term_count", hashed=False)]
    point_count: _Unhashed
    points: Annotated[I32, Rows("point_count", hashed=False)]
    most_candidates: _Unhashed
    most_terms: _Unhashed
    chose_at: Annotated[I32, _UNIT_SCRATCH]  # the tick of each unit's last query, for a recording
    context: QueryContext


class WalkingParts(RoutePart, MapPart):
    """For going over the map."""


class NavigationParts(WalkingParts, KnowledgePart):
    """For going over it with heed to heat."""


class SightParts(KnowledgePart, EventPart, MapPart, ThreatPart):
    """For what teams notice."""


class AimingParts(ArmsPart, KnowledgePart, MapPart):
    """For weighing a shot."""


class CombatParts(AimingParts, SightParts, BehaviourPart):
    """For firing one."""


class ScoringParts(KnowledgePart, QueryPart):
    """For a term that needs no routes or weapons."""


class TacticalParts(NavigationParts, AimingParts, ScoringParts, ThreatPart):
    """For any term."""


class OrderParts(NavigationParts, AimingParts, BehaviourPart):
    """For carrying an order out."""


class DecisionParts(TacticalParts, OrderParts):
    """For an order or a tree that runs queries."""


class AllParts(DecisionParts, CombatParts):
    """What a State is made of."""
