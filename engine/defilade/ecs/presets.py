"""Ready sets of rules. One only fills in the keys that are left out, so a checked scenario holds all its numbers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from defilade.ecs.specs import Weapon
from defilade.ecs.weapon_effects import weapon_effects

_LEAST_GUN_RANGE = 2  # anything shorter reaches only its neighbours


class Preset(NamedTuple):
    """Each method takes a table as it was written, and leaves what is malformed for the checks to report."""

    rules: Mapping[str, Any]
    gun: Mapping[str, Any]

    def fill_weapon(self, keys: Any) -> Any:
        if not isinstance(keys, dict) or any(keys.get(effect) for effect in weapon_effects()):
            return keys
        range_ = keys.get("range", Weapon().range)
        return {**self.gun, **keys} if isinstance(range_, int | float) and range_ >= _LEAST_GUN_RANGE else keys

    def fill_armed(self, keys: Any) -> Any:
        """For a unit type or a threat."""
        if not isinstance(keys, dict):
            return keys
        filled = dict(keys)
        if "weapon" in keys:
            filled["weapon"] = self.fill_weapon(keys["weapon"])
        if isinstance(keys.get("weapons"), dict):
            filled["weapons"] = {name: self.fill_weapon(each) for name, each in keys["weapons"].items()}
        return filled


PRESETS = {
    "none": Preset({}, {}),
    "infantry": Preset(
        rules={"corner_cover": 0.6, "pin_at": 0.4, "suppression_in_cover": 0.25},
        gun={"aim": 4, "moving_accuracy": 0.3, "falloff": 0.4, "suppression": 0.25},
    ),
}
