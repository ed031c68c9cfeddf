"""Who plays in a tournament, and how that is written on a command line."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from defilade.errors import DefiladeError
from defilade.maps.files import blaming
from defilade.scenario.overrides import parse_value
from defilade_tools.sweep.values import is_unfinished, value_text

_NAME = re.compile(r"\w[\w.+-]*")
_PLAYER = re.compile(rf"(?:(?P<name>{_NAME.pattern})\s*=)?\s*(?P<behaviour>(?!\d)\w+)\s*(?::(?P<settings>.*))?", re.S)
_KEY = re.compile(r"(?:(params|commander)\.)?(\w+)")
_OWN_KEYS = ("heat_weight", "targeting", "commander")


@dataclass(frozen=True)
class Player:
    """A behaviour for every squad of a team, with its `params`, and the team's other scenario keys.

    `Player("flank", {"degrees": 80}, heat_weight=0, name="wide")` is the text `wide=flank:heat_weight=0,degrees=80`.
    None leaves a key at its default. Without a `name`, a player goes by its text.
    """

    behaviour: str
    params: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    heat_weight: float | None = None
    targeting: str | None = None
    commander: str | None = None
    commander_params: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""

    @property
    def label(self) -> str:
        """What results call it."""
        return self.name or self.text

    @property
    def text(self) -> str:
        """The player as the command line takes it."""
        settings = {key: getattr(self, key) for key in _OWN_KEYS if getattr(self, key) is not None}
        settings |= {f"commander.{key}": value for key, value in self.commander_params.items()}
        settings |= {f"params.{key}" if key in _OWN_KEYS else key: value for key, value in self.params.items()}
        listed = ",".join(f"{key}={value_text(value)}" for key, value in settings.items())
        return f"{self.name}=" * bool(self.name) + self.behaviour + f":{listed}" * bool(listed)

    def team(self, squads: list[dict[str, Any]]) -> dict[str, Any]:
        """A scenario's keys for a team of these squads, as this player leads it."""
        each = _given(behaviour=self.behaviour, params=dict(self.params) or None, targeting=self.targeting)
        return _given(
            heat_weight=self.heat_weight,
            commander=self.commander,
            commander_params=dict(self.commander_params) or None,
            squads=[squad | each for squad in squads],
        )


def _given(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def as_player(player: object) -> Player:
    """From a Player, its text, or a behaviour itself."""
    if isinstance(player, Player):
        if not (isinstance(player.params, Mapping) and isinstance(player.commander_params, Mapping)):
            raise DefiladeError(f"the params of {player!r} must be dictionaries")
        if not (isinstance(player.behaviour, str) and isinstance(player.name, str)):
            raise DefiladeError(f"the behaviour and the name of {player!r} must be text")
        if player.name and not _NAME.fullmatch(player.name):
            raise DefiladeError(f"{player.name!r} cannot be a name: make it one word, which may have . + or - inside")
        player = player.text  # so that what fights is exactly what a command will say
    elif hasattr(player, "defilade_behaviour"):
        player = getattr(player, "__name__", None)
    if not isinstance(player, str):
        raise DefiladeError(
            f"a player is text such as 'assault:heat_weight=0', a Player or a behaviour, not {player!r}"
        )
    with blaming(f"player {player!r}"):
        return _parse(player)


def _parse(text: str) -> Player:
    match = _PLAYER.fullmatch(text.strip())
    if match is None:
        raise DefiladeError(
            "write it as [NAME=]BEHAVIOUR[:KEY=VALUE,...], as in assault:heat_weight=0; a name is one word"
        )
    name = match["name"] or ""
    tables: dict[str, dict[str, Any]] = {"own": {}, "params": {}, "commander": {}}
    for prefix, key, value in _settings(match["settings"]) if match["settings"] else ():
        table = tables[prefix or ("own" if key in _OWN_KEYS else "params")]
        if key in table:
            raise DefiladeError(f"{key} is set twice")
        table[key] = value
    if tables["commander"] and "commander" not in tables["own"]:
        raise DefiladeError("it has settings for a commander, but none; add commander=NAME")
    return Player(
        match["behaviour"], tables["params"], commander_params=tables["commander"], name=name, **tables["own"]
    )


def _settings(listed: str) -> Iterator[tuple[str | None, str, Any]]:
    """The prefix, key and value of each setting."""
    pieces = listed.split(",")
    while pieces:
        key, _, text = (setting := pieces.pop(0)).partition("=")
        match = _KEY.fullmatch(key.strip())
        if match is None or not text.strip():
            raise DefiladeError(f"write a setting as KEY=VALUE, as in heat_weight=0, not {setting!r}")
        while is_unfinished(text.strip()):
            if not pieces:
                raise DefiladeError(f"{text!r} is not a TOML value; close its brackets, and quote text inside them")
            text += "," + pieces.pop(0)
        yield match[1], match[2], parse_value(text.strip())
