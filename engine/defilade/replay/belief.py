"""A team's layers at a tick of a replay, made by the engine's own code from the recorded sources."""

import itertools

import numpy as np

from defilade.compiled import F64, U8, kernel
from defilade.ecs.components import NOBODY, UNSEEN, team_bit
from defilade.ecs.model import Model
from defilade.ecs.parts import CombatParts, UnitPart
from defilade.ecs.state import State, set_occupant
from defilade.grid.sight import sees
from defilade.replay.format import IN_VIEW, THREAT_FIELDS, UNKNOWN, Header
from defilade.replay.frame import Frame
from defilade.replay.reader import Reader
from defilade.replay.setting import Setting
from defilade.systems.noticing import on_known_map, update_heat
from defilade.systems.perception import update_fog
from defilade.tactics.layers import BUILT_IN_LAYERS, Layers


@kernel
def _update_fog(state: CombatParts) -> None:
    update_fog(state)


@kernel
def _place_units(state: UnitPart) -> None:
    for slot in range(state.slot_count):
        if state.health[slot].alive:
            set_occupant(state, slot, slot)


def _model_of(header: Header, setting: Setting) -> Model:
    types = {str(number): each for number, each in enumerate(setting.types)}
    teams = dict.fromkeys(map(str, range(len(header.teams))), 0.0)
    model = Model(setting.terrain, setting.rules, types, teams, setting.sides, list(BUILT_IN_LAYERS))
    for field in ("heat_strength", "heat_decay", "heat_reach"):
        for number, each in enumerate(header.types):
            if getattr(each, field) is not None:
                model.kinds[field][number] = getattr(each, field)
                if model.types[number].weapon_against(True) is model.types[number].weapon_against(False):
                    model.air_kinds[field][number] = getattr(each, field)
    return model


def _threats_of(frame: Frame) -> bytes:
    fields = THREAT_FIELDS if len(frame.threats("cell")) else ()
    return b"".join(frame.layout.column(frame.values, "threat", field).tobytes() for field in fields)


class Belief:
    def __init__(self, reader: Reader, setting: Setting) -> None:
        reader.adjust_model(model := _model_of(reader.header, setting))
        self._state, self._reader = State(model), reader
        self._layers = Layers(self._state, on_known_map=on_known_map)
        self._known: dict[int, U8] = {}  # by team: the codes that its known tiles were last set from
        self._frame: Frame | None = None
        self._sources, self._map_key = (b"", b""), 0
        self._keys = itertools.count(1)  # of maps
        self._has_fog = self._has_units = False

    def layer(self, frame: Frame, known_codes: U8, team: int, name: str) -> F64:
        state = self._load(frame)
        if self._known.get(team) is not known_codes:
            self._known[team], side = known_codes, state.model.side_numbers[team]
            state.known_tiles_of(team)[:], state.teams["known_map_key"][side] = known_codes.ravel(), next(self._keys)
            state.sides_behind |= team_bit(side) * (not np.array_equal(known_codes, frame.codes))
        if name in ("visible", "lost") and not self._has_fog:
            state.in_use("senses")["reach"] = np.minimum(frame.units("sight"), 2**15) ** 2 + 1e-9
            if state.has_cones:
                vision = state.in_use("vision")
                vision["fov"], vision["heading"] = state.model.kinds["fov"][frame.cast[2]], frame.units("heading")
            _update_fog(state)
            self._has_fog = True
        if name in ("friendly", "front") and not self._has_units:
            state.occupant[:], state.anyone[:], state.presence[:] = NOBODY, 0, 0
            _place_units(state)
            self._has_units = True
        return self._layers.get(int(team), name)

    def sees(self, frame: Frame, cell: int, other: int) -> bool:
        (x, y), (other_x, other_y) = frame.points(np.array([cell, other])).tolist()
        return sees(self._load(frame).work.lines, int(cell), int(other), (x - other_x) ** 2 + (y - other_y) ** 2)

    def _attached(self) -> State:
        self._reader.adjust_workspace(state := self._state.attached())
        return state

    def _load(self, frame: Frame) -> State:
        state, before = self._state, self._frame
        if before is not None and frame.tick == before.tick:
            return self._attached()
        # Heat is moved by differences, which holds only while its sources and the terrain are the same.
        sources = frame.cast.tobytes(), _threats_of(frame)
        has_new_map = before is None or frame.tiles is not before.tiles or frame.link_steps is not before.link_steps
        is_new = has_new_map or sources != self._sources
        if is_new:
            if has_new_map:
                self._map_key = next(self._keys)
            self._start(frame)
        state.tick = frame.tick
        state.in_use("position")["cell"], state.in_use("health")["alive"] = frame.units("cell"), frame.units("alive")
        for team in range(state.team_count):
            contacts, known = state.in_use("contacts")[team :: state.team_count], frame.contacts(team, "known")
            contacts["known"], contacts["cell"] = known != UNKNOWN, frame.contacts(team, "cell")
            contacts["error"] = frame.contacts(team, "error")
            contacts["seen_at"] = np.where(known == IN_VIEW, frame.tick, UNSEEN)
            contacts["noticed_at"] = np.where(known == IN_VIEW, frame.tick, frame.contacts(team, "noticed_at"))
        update_heat(self._attached(), is_new)
        self._frame, self._sources = frame, sources
        self._has_fog = self._has_units = False
        self._layers.forget()
        return state

    def _start(self, frame: Frame) -> None:
        state, count = self._state, len(frame.threats("cell"))
        state.start(frame.cast.shape[1], is_for_layers=True)
        self._known.clear()
        state.set_links(frame.link_steps)
        state.has_air_heat = state.model.has_fliers
        state.tiles[:], state.map_key = frame.codes.ravel(), self._map_key
        state.make_room("threat_count", count)
        state.slot_count, state.threat_count = frame.cast.shape[1], count
        _, state.in_use("identity")["team"], state.in_use("identity")["kind"] = frame.cast
        state.in_use("position")["extent"] = state.model.kinds["extent"][frame.cast[2]]
        threats = state.in_use("threats")
        for field in ("cell", "strength", "damage", "stage", "harm_reach"):
            threats[field] = frame.threats(field)
        threats["decay"], threats["known_to"] = frame.threats("decay").clip(1e-12), frame.threats_known_to()
        turrets = state.in_use("turrets")
        turrets["reach"], turrets["cannot_hit"] = frame.threats("weapon_reach"), frame.threats("hits")
        self._reader.adjust_threats(state)
