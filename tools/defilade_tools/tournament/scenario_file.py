"""One battle of a tournament as a scenario file, which every other command takes."""

import inspect
from typing import Any

from defilade_tools.sweep.values import toml_key, toml_value
from defilade_tools.tournament.conditions import OPPONENTS, Conditions
from defilade_tools.tournament.players import Player


def scenario_text(conditions: Conditions, number: int, blue: Player, red: Player) -> str:
    """TOML that gives the battle's hash with the arena's seed. It names scripts by their absolute paths."""
    keys, named = conditions.keys(number, blue, red), {player.behaviour.casefold() for player in (blue, red)}
    needed = (*(each for each in OPPONENTS if each.__name__ in named), *conditions.own_rules(number))
    scripts = list(dict.fromkeys(inspect.getfile(inspect.unwrap(each)) for each in needed))
    tables = {"map": keys.pop("map")}
    for section in ("units", "teams"):
        tables |= {f"{section}.{toml_key(name)}": table for name, table in keys.pop(section).items()}
    lines = [f"# The tournament fought this with --seed {conditions.arena(number).seed}."]
    lines += _lines(keys | {"scripts": [*scripts, *conditions.sources]})
    for heading, table in tables.items():
        lines += ["", f"[{heading}]", *_lines(table)]
    return "\n".join([*lines, ""])


def _lines(table: dict[str, Any]) -> list[str]:
    return [f"{toml_key(key)} = {toml_value(value)}" for key, value in table.items()]
