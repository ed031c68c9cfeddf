"""What all of a tournament's battles share, and the making of one battle from it."""

import contextlib
import functools
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from defilade.grid.terrain import Terrain
from defilade.maps import generate_map
from defilade.mistakes import convert
from defilade.scenario.scenario import Scenario
from defilade.scenario.schema import ScenarioSpec
from defilade.usercode.rulebook import MARKS
from defilade_tools.tournament.arena import Arena, arena, meeting
from defilade_tools.tournament.armies import Army
from defilade_tools.tournament.opponents import first_assault, sharpshooter
from defilade_tools.tournament.players import Player

OPPONENTS = (first_assault, sharpshooter)
_PLUGIN_MARKS = ("defilade_system", "defilade_layer", *(f"defilade_{mark}" for mark in MARKS))


@functools.lru_cache(maxsize=64)  # an arena's battles are fought one after another, but each thread is on its own arena
def _terrain(**generate: Any) -> Terrain:
    return generate_map(**generate)


@dataclass(frozen=True)
class Conditions:
    """The series of arenas, and the user's code. `sources` has the text of each script, by its absolute path."""

    tuning: bool
    armies: Mapping[str, Army]
    army_file: Path | None
    sources: Mapping[str, str]
    using: tuple[Any, ...]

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

    def keys(self, number: int, blue: Player, red: Player) -> dict[str, Any]:
        """The scenario of one battle, but for its scripts."""
        keys = meeting(self.arena(number), {}, {})
        players = {"blue": blue, "red": red}
        return keys | {"teams": {name: players[name].team(team["squads"]) for name, team in keys["teams"].items()}}

    def scenario(self, number: int, blue: Player, red: Player) -> Scenario:
        """The scenario of one battle. This runs the scripts, so that their globals start afresh."""
        keys = self.keys(number, blue, red)
        spec, terrain = convert(keys, ScenarioSpec), _terrain(**keys["map"]["generate"])
        return Scenario(spec, terrain, {}, self.sources, f"arena-{number}", using=(*OPPONENTS, *self.using))

    def command(self, option: str, number: int, blue: Player, red: Player) -> str | None:
        """The shell command that gives one battle to --watch or --run. None if the battle needs the program's code."""
        named = {str(name).casefold() for player in (blue, red) for name in (player.behaviour, player.commander)}
        for own in self.using:
            if own.__name__.casefold() in named or any(hasattr(own, mark) for mark in _PLUGIN_MARKS):
                return None
        words = ["defilade", "tournament", blue.text, red.text, option, str(number), *["--tuning"] * self.tuning]
        words += ["--army-file", str(self.army_file)] if self.army_file else []
        return shlex.join(words + [word for script in self.sources for word in ("--script", script)])
