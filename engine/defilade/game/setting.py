"""What stays the same throughout a game, checked, and the State that is made from it."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np

from defilade.ecs.model import Model, weapon_names_of
from defilade.ecs.presets import PRESETS
from defilade.ecs.specs import Rules, UnitType
from defilade.ecs.state import State
from defilade.ecs.tables import SquadRow
from defilade.errors import DefiladeError
from defilade.grid.checks import as_neighbours, as_number
from defilade.grid.terrain import Terrain
from defilade.limits import MAX_OWN_LAYERS, MAX_WEAPON_NAMES
from defilade.mistakes import at, convert
from defilade.tactics.layers import BUILT_IN_LAYERS
from defilade.usercode.rulebook import MARKS, Rulebook

OURS, THEIRS = range(2)  # each is a team, with one squad of the same number
_USUAL_TYPES: dict[str, Any] = {"soldier": {"weapon": {}}}
_MOST_HEAT_WEIGHT = 10_000
_Seed = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
Checked = TypeVar("Checked")


def checked(value: object, kind: type[Checked], preset: str = "none") -> Checked:
    """As `convert`, for values that may be numpy's, or Specs, whose constructors check nothing.

    The `preset` fills in the weapons of a unit type or a threat.
    """

    def plain(item: object) -> object:
        return item.tolist() if isinstance(item, np.generic | np.ndarray) else repr(item)

    return convert(PRESETS[preset].fill_armed(msgspec.to_builtins(value, enc_hook=plain)), kind)


def _as_mapping(given: object, name: str, of: str) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping):
        raise DefiladeError(f"{name} must be a dict of {of} by name, not {reprlib.repr(given)}")
    return given


def _unit_types(given: object, terrain: Terrain, preset: str) -> dict[Any, UnitType]:
    types = {}
    for name, keys in (_as_mapping(given, "types", "unit types") or _USUAL_TYPES).items():
        with at("types", str(name)):
            types[name] = unit_type = checked(keys, UnitType, preset)
            unit_type.check()
            unit_type.route_costs(terrain.tileset)
    if len(names := weapon_names_of(types.values())) > MAX_WEAPON_NAMES:
        raise DefiladeError(f"weapons have {len(names)} different names; the limit is {MAX_WEAPON_NAMES}")
    return types


def _own_layers(given: object) -> dict[str, Any]:
    layers = dict(_as_mapping(given, "layers", "arrays or functions"))
    if len(layers) > MAX_OWN_LAYERS:
        raise DefiladeError(f"{len(layers)} layers are too many; the limit is {MAX_OWN_LAYERS}")
    for name in layers:
        if not isinstance(name, str) or not name:
            raise DefiladeError(f"a layer's name must be text, not {name!r}")
        if name in BUILT_IN_LAYERS:
            raise DefiladeError(f"there is already a layer called {name!r}")
    return layers


class GameSetup:
    def __init__(
        self,
        terrain: Terrain,
        types: object,
        layers: object,
        using: Sequence[Any],
        heat_weight: float,
        seed: int,
        **rules: object,
    ) -> None:
        as_neighbours(rules["neighbours"])
        preset = checked(rules, Rules).preset
        self.rules = checked({**PRESETS[preset].rules, **rules}, Rules)
        self.types = _unit_types({} if types is None else types, terrain, preset)
        self.kinds = {name: number for number, name in enumerate(self.types)}
        self.layers = _own_layers({} if layers is None else layers)
        self.using = tuple(using) if isinstance(using, list | tuple) else (using,)
        for each in self.using:
            if not any(getattr(each, f"defilade_{mark}", None) for mark in MARKS if mark != "unit_system"):
                raise DefiladeError(f"using={each!r}: a Tactics takes components, terms, hit rules and damage rules")
        self.heat_weight = as_number(heat_weight, "heat_weight", most=_MOST_HEAT_WEIGHT)
        with at("seed"):
            self.seed: int = checked(seed, _Seed)

    def new_state(self, terrain: Terrain) -> State:
        """One with no units, in which only our team keeps track of the other."""
        types = {str(number): each for number, each in enumerate(self.types.values())}
        weights = {"friends": self.heat_weight, "enemies": 0.0}
        book, layers = Rulebook(self.using), [*BUILT_IN_LAYERS, *self.layers]
        model = Model(terrain, self.rules, types, weights, (OURS, THEIRS), layers, book.components, book.measures)
        book.install(model)
        model.relations["watchers"][OURS] = 0
        state = State(model)
        state.start(0, is_for_layers=True)
        state.seed = self.seed
        for team in (OURS, THEIRS):
            state.append("squads", SquadRow.row(team=team))
        return state
