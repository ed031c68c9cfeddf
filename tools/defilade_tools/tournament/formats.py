"""What a league varies beside the map and the army: the rules, the size of a side, and who attacks."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from defilade.ecs.specs import UnitType, Weapon
from defilade_tools.tournament.arena import Arena, meeting
from defilade_tools.tournament.armies import Army

MAX_SIZE = 2000
MISSIONS = ("meeting", "attack")
_ROOMY_FOR = 40  # units a side, past which the map grows
_DEFENDERS = 2 / 3  # of the attackers
_HOLD_FOR = 1500  # ticks
_SHORT_SIGHT = 0.75  # of a unit's range
_LEAST_SIGHT = 4
Keys = dict[str, Any]


def _with_each_type(keys: Keys, more: Callable[[Keys], Keys]) -> Keys:
    return keys | {"units": {name: each | more(each) for name, each in keys["units"].items()}}


def _sight_short_of_range(kind: Keys) -> Keys:
    reach = kind.get("weapon", {}).get("range", Weapon().range)
    return {"sight": min(max(_SHORT_SIGHT * reach, _LEAST_SIGHT), kind.get("sight", UnitType().sight))}


def _armour_and_morale(kind: Keys) -> Keys:
    return {"components": {"Armour": {"value": 4}, "Morale": {}} | kind.get("components", {})}


RULES: dict[str, Callable[[Keys], Keys]] = {
    "standard": lambda keys: keys,
    "infantry": lambda keys: keys | {"rules": {"preset": "infantry"}},
    "short_sight": lambda keys: _with_each_type(keys, _sight_short_of_range),
    "armour": lambda keys: _with_each_type(keys, _armour_and_morale) | {"mechanics": ["armour", "morale"]},
}


def scaled(army: Army, size: int) -> Army:
    """So many units in the same proportions. Those left over go to the types that rounding down costs most."""
    total = sum(count for count, _ in army.values())
    counts = {name: count * size // total for name, (count, _) in army.items()}
    for name in sorted(army, key=lambda name: -(army[name][0] * size % total))[: size - sum(counts.values())]:
        counts[name] += 1
    return {name: (count, army[name][1]) for name, count in counts.items() if count}


class Format(NamedTuple):
    """The terms of one arena's battles. With no `size`, an army has its own."""

    rules: str = "standard"
    size: int | None = None
    mission: str = "meeting"

    @property
    def options(self) -> list[str]:
        """Those of the command that choose it."""
        chosen = zip(("--rules", "--sizes", "--missions"), self, Format(), strict=True)
        return [word for option, value, usual in chosen if value != usual for word in (option, str(value))]

    def keys(self, place: Arena) -> Keys:
        """The scenario of a battle there, but for its players."""
        if self.size is not None:
            growth = math.sqrt(max(self.size / _ROOMY_FOR, 1))
            width, height = (2 * round(side * growth / 2) for side in (place.width, place.height))
            place = place._replace(width=width, height=height, army=scaled(place.army, self.size))
        keys = meeting(place, {}, {})
        return RULES[self.rules](_defended(keys, place.army) if self.mission == "attack" else keys)


def _defended(keys: Keys, army: Army) -> Keys:
    """Red is fewer, and has only to hold the ground that it starts on."""
    blue, red = keys["teams"]["blue"], keys["teams"]["red"]
    fewer = scaled(army, max(round(_DEFENDERS * sum(count for count, _ in army.values())), 1))
    post = {"area": red["squads"][0]["area"], "goal": blue["squads"][0]["goal"]}
    squads = [{"unit": name, "count": count, **post} for name, (count, _) in fewer.items()]
    objective = {"objectives": [{"area": post["area"]}], "score_to_win": _HOLD_FOR}
    return keys | objective | {"teams": {"blue": blue, "red": {"squads": squads}}}
