"""A team's layers at a tick of a replay, made by the engine's own code from the recorded sources."""

import numpy as np

from defilade.compiled import F64, I64
from defilade.ecs.columns import UNSEEN, Kind, TeamRow, UnitRow
from defilade.ecs.specs import Rules
from defilade.ecs.state import State
from defilade.grid.sight import reach_of
from defilade.grid.terrain import Terrain
from defilade.replay.format import IN_VIEW, UNKNOWN, Header
from defilade.replay.frame import Frame
from defilade.systems.influence import Influence, clear_heat, update_heat
from defilade.systems.perception import update_fog
from defilade.systems.threats import Hazards, map_harm
from defilade.tactics.layers import Layers


class Belief:
    def __init__(self, header: Header, terrain: Terrain, unit_teams: I64, unit_types: I64) -> None:
        kinds = Kind.table(len(header.types))
        for field in ("speed", "heat_strength", "heat_decay"):
            kinds[field] = [getattr(each, field) for each in header.types]
        kinds["sight_reach"] = [reach_of(each.sight) for each in header.types]
        kinds["weapon_reach"] = [reach_of(each.range) for each in header.types]
        teams = TeamRow.table(len(header.teams))
        teams["size"] = np.bincount(unit_teams, minlength=len(teams))
        teams["first"] = np.cumsum(teams["size"]) - teams["size"]
        units = UnitRow.table(len(unit_teams))
        units["team"], units["kind"] = unit_teams, unit_types
        rules = Rules(neighbours=8 if header.neighbours == 8 else 4, slow_cost=header.slow_cost, memory=header.memory)
        state = self._state = State(terrain, rules, kinds, teams, units)
        self._influence, self._hazards = Influence(state), Hazards(state)
        self._layers = [Layers(state, team, {}) for team in range(len(teams))]
        self._frame: Frame | None = None
        self._fogged: set[int] = set()

    def layer(self, frame: Frame, team: int, name: str) -> F64:
        if self._frame is None or frame.tick != self._frame.tick:
            self._load(frame)
        if name in ("visible", "lost") and team not in self._fogged:
            update_fog(self._state, team)
            self._fogged.add(team)
        return self._layers[team].get(name)

    def _load(self, frame: Frame) -> None:
        state, before = self._state, self._frame
        state.tick = frame.tick
        state.units["cell"], state.units["alive"] = frame.units("cell"), frame.units("alive")
        known, noticed_at = frame.column("contact", "known"), frame.column("contact", "noticed_at")
        contacts = state.contacts
        contacts["known"], contacts["cell"] = known != UNKNOWN, frame.column("contact", "cell")
        contacts["seen_at"] = np.where(known == IN_VIEW, frame.tick, UNSEEN)
        contacts["noticed_at"] = np.where(known == IN_VIEW, frame.tick, noticed_at)
        threats = slice(frame.layout.fixed_size, None)
        new_terrain = before is None or frame.tiles is not before.tiles
        if new_terrain:
            self._load_terrain(frame)
        if new_terrain or before is None or not np.array_equal(frame.values[threats], before.values[threats]):
            self._load_threats(frame)
        update_heat(self._influence)
        self._frame = frame
        self._fogged.clear()
        for layers in self._layers:
            layers.forget()

    def _load_terrain(self, frame: Frame) -> None:
        terrain = self._state.terrain
        if not np.array_equal(terrain.tiles, frame.tiles):
            terrain.assign(frame.tiles)
            self._state.follow_terrain()

    def _load_threats(self, frame: Frame) -> None:
        state, count = self._state, len(frame.threats("cell"))
        state.grow_threats(count)
        for field in ("cell", "strength", "damage", "stage"):
            state.threats[field][:count] = frame.threats(field)
        state.threats["decay"][:count] = frame.threats("decay").clip(1e-12)
        state.threats["known_to"][:count] = frame.threats_known_to()
        clear_heat(state)
        map_harm(self._hazards)
