"""Hazards, timed blasts and turrets."""

import esper
import numpy as np

from defilade.compiled import F64, Struct, helper, kernel, with_row
from defilade.ecs.columns import NEAREST, NEVER, NOBODY, ThreatRow
from defilade.ecs.components import Hazard
from defilade.ecs.kinds import decay_for, heat_of, kind_fields
from defilade.ecs.specs import Threat, UnitType, Weapon
from defilade.ecs.state import State
from defilade.errors import DefiladeError
from defilade.influence.spread import add_heat, value_at
from defilade.limits import MAX_THREATS
from defilade.systems.weapons import fire, pick_target

EVERY_TEAM = -1
ABSENT, WAITING, HARMING = range(3)
_DEFAULT_HEAT = (6.0, 5.0)


class Hazards(Struct):
    state: State
    harm: F64  # damage to a unit in each cell, this tick
    harmful: int

    def __init__(self, state: State) -> None:
        self.state, self.harm = state, np.zeros(state.cells)


@helper
def _stage(threat: ThreatRow, tick: int) -> int:
    if not threat.starts_at <= tick < threat.ends_at:
        return ABSENT
    return HARMING if tick >= threat.harms_at else WAITING


@kernel
def map_harm(hazards: Hazards) -> None:
    state = hazards.state
    for cell in range(state.cells):
        hazards.harm[cell] = state.danger[cell] = 0.0
    hazards.harmful = False
    for row in range(state.threat_count):
        threat = state.threats[row]
        peak = value_at(state.spread, 0, threat.strength, threat.decay)
        if threat.stage == ABSENT or threat.damage == 0 or peak == 0:
            continue
        if threat.known_to == EVERY_TEAM:
            add_heat(state.spread, state.danger, threat.cell, threat.strength, threat.decay, threat.damage / peak)
        if threat.stage == HARMING:
            add_heat(state.spread, hazards.harm, threat.cell, threat.strength, threat.decay, threat.damage / peak)
            hazards.harmful = True


@kernel
def _run_threats(hazards: Hazards) -> bool:
    """Returns whether any threat has come, gone or gone off."""
    state = hazards.state
    changed, remap = False, state.terrain_changed_at == state.tick
    for row in range(state.threat_count):
        threat = state.threats[row]
        stage = _stage(threat, state.tick)
        if stage != threat.stage:
            threat.stage, changed = stage, True
            remap |= threat.damage > 0
        if stage == HARMING and threat.weapon != NOBODY and threat.ready_at <= state.tick:
            kind = state.kinds[threat.weapon]
            target = pick_target(state, -1 - row, threat.cell, threat.team, kind, NEAREST)
            if target != NOBODY:
                fire(state, -1 - row, threat.cell, threat.team, kind, target)
                threat.ready_at = state.tick + kind.cooldown
    if remap:
        map_harm(hazards)
    if hazards.harmful:
        for row in range(len(state.units)):
            if state.units[row].alive:
                state.units[row].incoming += hazards.harm[state.units[row].cell]
    return changed


class ThreatSystem(esper.Processor):
    def __init__(self, state: State) -> None:
        self.state = state
        self.hazards = Hazards(state)
        self._entities: dict[int, int] = {}  # by row
        self._free_rows: list[int] = []
        self._ending = False
        self._weapons: dict[Weapon, int] = {}

    def add(self, threat: Threat, cell: int, spared: int, known_to: int, now: int) -> int:
        """Add a threat whose `starts` and `ends` count from `now`, and return its entity."""
        state = self.state
        if self._free_rows:
            row = self._free_rows.pop()
        elif (row := state.threat_count) < MAX_THREATS:
            state.grow_threats(row + 1)
        else:
            raise DefiladeError(f"a battle can hold {MAX_THREATS:,} threats at a time")
        strength, radius = heat_of(UnitType(weapon=threat.weapon)) if threat.weapon else _DEFAULT_HEAT
        strength, radius = threat.strength or strength, threat.radius or radius
        starts = max(now + threat.starts, state.tick + 1)
        harms = starts if threat.fuse is None else max(now + threat.starts + threat.fuse, starts)
        ends = min(NEVER if threat.ends is None else now + threat.ends, NEVER if threat.fuse is None else harms + 1)
        fields = {
            "cell": cell,
            "strength": strength,
            "decay": decay_for(strength, radius, state.grid.neighbours),
            "damage": threat.damage,
            "starts_at": min(starts, NEVER),
            "harms_at": min(harms, NEVER),
            "ends_at": ends,
            "known_to": known_to if spared == NOBODY else known_to & ~team_bit(spared),
            "weapon": self._kind_for(threat.weapon) if threat.weapon else NOBODY,
            "team": spared,
            "ready_at": 0,
        }
        for name, value in fields.items():
            state.threats[name][row] = value
        self._entities[row] = esper.create_entity(Hazard(row))
        return self._entities[row]

    def remove(self, entity: int) -> None:
        """End a threat after this tick. One that has already ended is left alone."""
        if hazard := esper.try_component(entity, Hazard):
            self.state.threats["ends_at"][hazard.row] = self.state.tick + 1
            self._ending = True

    def process(self, battle: object) -> None:
        state = self.state
        state.shot_count = 0
        if self._ending:
            self._free_ended()
        if state.threat_count and _run_threats(self.hazards):
            state.threats_changed_at = state.tick
            self._ending = True

    def _free_ended(self) -> None:
        """A tick after a threat ends, its heat is gone and its row can serve another."""
        ends, tick = self.state.threats["ends_at"][: self.state.threat_count], self.state.tick
        for row in np.flatnonzero(ends < tick).tolist():
            if row in self._entities:
                esper.delete_entity(self._entities.pop(row), immediate=True)
                self._free_rows.append(row)
        self._ending = bool((ends == tick).any())

    def _kind_for(self, weapon: Weapon) -> int:
        if weapon not in self._weapons:
            self._weapons[weapon] = len(self.state.kinds)
            fields = kind_fields(UnitType(weapon=weapon, sight=0), self.state.grid.neighbours)
            self.state.kinds = with_row(self.state.kinds, **fields)
        return self._weapons[weapon]


def team_bit(team: int) -> int:
    """As a signed 64-bit number."""
    return int(np.int64(1) << team)
