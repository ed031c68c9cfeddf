"""Queries as tables that kernels can run, and the room that they run in."""

import math
from typing import Any

import numpy as np

from defilade.compiled import F32, F64, I32, Int32, Record, Struct, Table
from defilade.ecs.state import State
from defilade.grid.front import Front

PASSED, TAKEN, NO_WAY = -1, -2, -3  # a verdict is one of these, or the number of the term that rejected the cell
FIXED_VERDICTS = {TAKEN: "a claim or an enemy there", NO_WAY: "no way there"}
NO_QUERY = -1


class Plan(Record):
    """One query of a chain. A place is a cell, NOWHERE, or an Anchor's value."""

    source: int
    centre: int
    towards: int
    inner: float
    outer: float
    least_cosine: float
    margin: float
    first_point: int
    point_count: int
    first_term: int
    term_count: int
    has_fallback: int  # the next plan
    needs_layers: int
    reach: float  # how far from the unit the chain's candidates can lie


class PlanTerm(Record):
    measure: int
    place: int
    other: int
    number: float
    layer: int
    weight: float
    curve: int
    low: float
    high: float
    power: int


class Spot(Record):
    cell: Int32
    x: Int32
    y: Int32
    verdict: Int32
    score: float


class Chooser(Struct):
    state: State
    plans: Table[Plan]
    terms: Table[PlanTerm]
    points: I32
    layers: F64  # those that the running query names, one after another

    # The running query
    row: int
    target: int
    goal: int
    plan: int
    spots: Table[Spot]
    spot_count: int
    passing: I32  # indices of the spots that no filter has rejected
    passing_count: int
    values: F64  # for each term, its measure of each spot

    walk: Front
    has_walked: int
    walk_limit: float
    other_front: Front
    local_cost: F64
    scratch: I32

    runs: int
    chose_at: I32  # the tick of each unit's last query
    log: F32  # see LOG_HEAD; empty unless a battle is being recorded
    log_length: int

    def __init__(self, state: State) -> None:
        self.state = state
        self.plans, self.terms, self.points = Plan.table(0), PlanTerm.table(0), np.zeros(0, np.int32)
        self.layers, self.values, self.spots = np.zeros(0), np.zeros(0), Spot.table(0)
        self.passing = np.zeros(0, np.int32)
        self.walk, self.other_front = Front(state.cells), Front(state.cells)
        self.local_cost = np.full(state.cells, math.inf)
        self.scratch = np.zeros(state.cells, np.int32)
        self.chose_at = np.zeros(len(state.units), np.int32)
        self.log = np.zeros(0, np.float32)

    def __getstate__(self) -> dict[str, Any]:
        """A copy is not being recorded."""
        return super().__getstate__() | {"log": np.zeros(0, np.float32), "log_length": 0}

    def make_room(self, spots: int, terms: int) -> None:
        if spots > len(self.spots):
            self.spots, self.passing = Spot.table(spots), np.zeros(spots, np.int32)
        if spots * terms > len(self.values):
            self.values = np.zeros(spots * terms)
