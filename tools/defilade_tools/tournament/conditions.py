"""What all of a tournament's battles share, and the making of one battle from it."""

import contextlib
import functools
import random
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from defilade.grid.terrain import Terrain
from defilade.maps import generate_map
from defilade.scenario.scenario import Scenario
from defilade.scenario.schema import spec_from
from defilade.usercode.rulebook import MARKS
from defilade_tools.tournament.arena import Arena, arena
from defilade_tools.tournament.armies import Army
from defilade_tools.tournament.formats import Format
from defilade_tools.tournament.opponents import first_assault, patient_skirmisher, sharpshooter
from defilade_tools.tournament.players import Player
from defilade_tools.tournament.routing import routed_units_miss
from defilade_tools.tournament.second_assault import second_assault

OPPONENTS = (first_assault, second_assault, sharpshooter, patient_skirmisher)
_PLUGIN_MARKS = ("defilade_system", "defilade_layer", *(f"defilade_{mark}" for mark in MARKS))


@functools.lru_cache(maxsize=64)  # an arena's battles are fought one after another, but each thread is on its own arena
def _terrain(**generate: Any) -> Terrain:
    return generate_map(**generate)


@functools.lru_cache(maxsize=64)
def _shuffled(count: int, seed: int) -> list[int]:
    dice = random.Random(seed)
    return sorted(range(count), key=lambda _: dice.random())  # the one method that every Python draws alike


@dataclass(frozen=True)
class Conditions:
    """The series of arenas, and the user's code. `sources` has the text of each script, by its absolute path."""

    tuning: bool
    armies: Mapping[str, Army]
    army_file: Path | None
    sources: Mapping[str, str]
    using: tuple[Any, ...]
    formats: tuple[Format, ...] = (Format(),)

    @property
    def files(self) -> list[Path]:
        """Those that were read."""
        return [*map(Path, self.sources), *([self.army_file] if self.army_file else [])]

    @property
    def has_own_code(self) -> bool:
        """Whether there is more than stock behaviours and the fixed opponents."""
        return bool(self.sources or self.using)

    def printing_aside(self) -> contextlib.AbstractContextManager[object]:
        """A script may print, and results go to standard output. Stock battles do not, and may be on threads."""
        return contextlib.redirect_stdout(sys.stderr) if self.has_own_code else contextlib.nullcontext()

    def arena(self, number: int) -> Arena:
        """One of the series."""
        return arena(number, tuning=self.tuning, armies=self.armies)

    def format(self, number: int) -> Format:
        """Each run of arenas has every format once, in an order of its own, so that none goes with a map or an army."""
        run, place = divmod(number, len(self.formats))
        return self.formats[_shuffled(len(self.formats), run)[place]]

    def own_rules(self, number: int) -> tuple[Any, ...]:
        """The functions that an arena's format adds to the scenario."""
        return (routed_units_miss,) * (self.format(number).rules == "armour")

    def keys(self, number: int, blue: Player, red: Player) -> dict[str, Any]:
        """The scenario of one battle, but for its scripts."""
        keys = self.format(number).keys(self.arena(number))
        players = {"blue": blue, "red": red}
        return keys | {"teams": {name: players[name].team(team["squads"]) for name, team in keys["teams"].items()}}

    def scenario(self, number: int, blue: Player, red: Player) -> Scenario:
        """The scenario of one battle. This runs the scripts, so that their globals start afresh."""
        keys = self.keys(number, blue, red)
        spec, terrain = spec_from(keys), _terrain(**keys["map"]["generate"])
        using = (*OPPONENTS, *self.own_rules(number), *self.using)
        return Scenario(spec, terrain, {}, self.sources, f"arena-{number}", using=using)

    def command(self, option: str, number: int, blue: Player, red: Player) -> str | None:
        """The shell command that gives one battle to --watch or --run. None if the battle needs the program's code."""
        named = {str(name).casefold() for player in (blue, red) for name in (player.behaviour, player.commander)}
        for own in self.using:
            if own.__name__.casefold() in named or any(hasattr(own, mark) for mark in _PLUGIN_MARKS):
                return None
        words = ["defilade", "tournament", blue.text, red.text, option, str(number), *["--tuning"] * self.tuning]
        words += self.format(number).options
        words += ["--army-file", str(self.army_file)] if self.army_file else []
        return shlex.join(words + [word for script in self.sources for word in ("--script", script)])
