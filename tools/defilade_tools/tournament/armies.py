"""The armies of a tournament. Stock behaviours are tuned on one set, and judged on the other."""

from typing import Any

Army = dict[str, tuple[int, dict[str, Any]]]  # by unit type: how many, and its keys


def _gun(range: float, damage: float, accuracy: float, cooldown: int, **keys: Any) -> dict[str, Any]:
    return {"range": range, "damage": damage, "accuracy": accuracy, "cooldown": cooldown, **keys}


_RIFLEMAN = {"weapon": _gun(8, 20, 0.6, 5)}

TUNING: dict[str, Army] = {
    "patrol": {"rifleman": (6, _RIFLEMAN)},
    "troop": {"rifleman": (10, _RIFLEMAN)},
    "militia": {"shooter": (14, {"health": 80, "speed": 0.2, "sight": 10, "weapon": _gun(7, 15, 0.5, 6)})},
    "combined": {
        "rifleman": (6, _RIFLEMAN),
        "gunner": (2, {"speed": 0.2, "weapon": _gun(10, 8, 0.5, 2, suppression=0.1)}),
        "sniper": (1, {"health": 60, "sight": 16, "weapon": _gun(14, 50, 0.7, 18)}),
    },
    "shock": {
        "rifleman": (6, _RIFLEMAN),
        "swordsman": (3, {"health": 160, "speed": 0.35, "weapon": _gun(1.5, 30, 0.9, 5)}),
    },
    "grenadiers": {
        "grenadier": (
            7,
            _RIFLEMAN
            | {
                "weapons": {
                    "grenade": _gun(8, 70, 0.7, 5, fuse=8, splash=2, uses=1, min_range=3, indirect=True),
                    "smoke": {"range": 8, "smoke": 60, "uses": 1},
                }
            },
        ),
        "medic": (1, {"weapon": _gun(6, 10, 0.5, 5), "weapons": {"aid": {"range": 1.5, "heal": 40, "uses": 5}}}),
    },
}

_CARBINE = {"health": 90, "speed": 0.3, "sight": 11, "weapon": _gun(6.5, 14, 0.75, 4, falloff=0.3)}

HELD_OUT: dict[str, Army] = {
    "section": {"rifleman": (8, _RIFLEMAN)},
    "platoon": {"rifleman": (12, _RIFLEMAN)},
    "carbines": {"carbine": (16, _CARBINE)},
    "mixed": {
        "rifleman": (7, {"health": 110, "sight": 13, "weapon": _gun(9, 22, 0.55, 6, ammo=8, reload=20)}),
        "gunner": (2, {"speed": 0.18, "sight": 13, "weapon": _gun(11, 10, 0.45, 2, suppression=0.15)}),
        "marksman": (2, {"health": 70, "sight": 17, "weapon": _gun(13, 40, 0.75, 15)}),
        "mortar": (1, {"speed": 0.18, "weapon": _gun(18, 35, 0.5, 25, splash=1.5, min_range=6, indirect=True)}),
    },
    "raiders": {
        "carbine": (7, _CARBINE),
        "pikeman": (3, {"health": 180, "speed": 0.32, "weapon": _gun(2, 28, 0.85, 5)}),
    },
    "stormers": {
        "stormer": (
            9,
            {
                "speed": 0.28,
                "weapon": _gun(7, 16, 0.65, 4),
                "weapons": {
                    "frag": _gun(7.5, 60, 0.8, 6, fuse=10, splash=2.5, uses=2, min_range=3.5),
                    "screen": {"range": 7, "smoke": 45, "splash": 2.5, "uses": 1},
                },
            },
        ),
        "medic": (1, {"speed": 0.28, "weapon": _gun(5, 10, 0.6, 5), "weapons": {"kit": {"range": 2, "heal": 30}}}),
    },
}
