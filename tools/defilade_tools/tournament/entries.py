"""Turning a tournament's arguments into a schedule, checked before any battle starts."""

import contextlib
import itertools
import os
import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from defilade.battle.steering import Pilot
from defilade.commanders import stock
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_count
from defilade.maps.files import blaming, read_text
from defilade.mistakes import Mistake, spell
from defilade.scenario.load import MAX_SCENARIO_BYTES
from defilade.scenario.scenario import Scenario
from defilade.scenario.scripts import Library
from defilade_tools.tournament.arena import KINDS
from defilade_tools.tournament.armies import HELD_OUT, TUNING
from defilade_tools.tournament.army_file import read_armies
from defilade_tools.tournament.conditions import OPPONENTS, Conditions
from defilade_tools.tournament.formats import MAX_SIZE, MISSIONS, RULES, Format
from defilade_tools.tournament.players import Player, as_player
from defilade_tools.tournament.schedule import Schedule

MAX_PLAYERS = 100
MAX_BATTLES = 1_000_000
MAX_ARENA = 1_000_000_000
_STANDING = Player("stand")
_ARENAS_TRIED = 12  # for each army: every kind of map in every size


def listed(name: str, values: Any) -> list[Any]:
    """An argument that is a list, or one thing by itself."""
    if isinstance(values, set | frozenset | dict):
        raise DefiladeError(f"{name} must be a list, not {values!r}")
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]


def make_formats(
    rules: Sequence[str] | None, sizes: Sequence[object] | None, missions: Sequence[str] | None
) -> tuple[Format, ...]:
    """Every combination. None stands for the usual one alone."""
    usual = Format()
    if sizes is not None and not sizes:
        raise DefiladeError("choose at least one size")
    choices = (
        [usual.rules] if rules is None else _chosen("set of rules", rules, RULES),
        [usual.size] if sizes is None else [as_count(size, "a size", 1, MAX_SIZE) for size in sizes],
        [usual.mission] if missions is None else _chosen("mission", missions, MISSIONS),
    )
    return tuple(dict.fromkeys(itertools.starmap(Format, itertools.product(*choices))))


def make_conditions(
    tuning: bool,
    army_file: object,
    scripts: Sequence[object],
    using: Sequence[Any],
    formats: tuple[Format, ...] = (Format(),),
) -> Conditions:
    """Read the user's files. This runs the scripts, so that a mistake in one is not blamed on a player."""
    file = None if army_file is None else _path("army_file", army_file)
    armies = read_armies(file) if file else TUNING if tuning else HELD_OUT
    sources = {}
    for script in (_path("a script", each) for each in scripts):
        with blaming(script):
            sources[str(script)] = read_text(script, MAX_SCENARIO_BYTES)
    own = tuple(each for number, each in enumerate(using) if each not in (*OPPONENTS, *using[:number]))
    with contextlib.redirect_stdout(sys.stderr):
        library = Library(sources, own)
    for opponent in OPPONENTS:
        if library.behaviours.get(opponent.__name__, opponent) is not opponent:
            raise DefiladeError(f"{opponent.__name__!r} is a fixed opponent; call your behaviour something else")
    return Conditions(bool(tuning), armies, file, sources, own, formats)


def _path(name: str, path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise DefiladeError(f"{name} must be a path, not {path!r}")
    return Path(path).absolute()


def make_schedule(
    conditions: Conditions,
    entrants: Sequence[object],
    against: object,
    battles: int,
    armies: Sequence[str] | None,
    kinds: Sequence[str] | None,
) -> Schedule:
    """`battles` for each pair, or for each player with `against`, on the arenas that have these armies and kinds."""
    players = [as_player(each) for each in entrants]
    opponent = None if against is None else _seat(as_player(against), players)
    _check_line_up(players)
    pairs = [pair for pair in itertools.combinations(range(len(players)), 2) if opponent in (None, *pair)]
    as_count(battles, "battles", 2, MAX_BATTLES // len(pairs))
    if battles % 2:
        raise DefiladeError(f"battles must be even, as each arena is fought both ways round, not {battles}")
    armies, kinds = _chosen("army", armies, conditions.armies, conditions), _chosen("kind of map", kinds, KINDS)
    # Arenas keep their numbers in the whole series, so that a battle's command needs no filters.
    series = ((number, conditions.arena(number)) for number in itertools.count())
    wanted = (number for number, place in series if place.army_name in armies and place.kind in kinds)
    arenas = tuple(itertools.islice(wanted, battles // 2))
    if conditions.army_file:
        check_armies(conditions, arenas[: max(_ARENAS_TRIED * len(armies), len(conditions.formats))])
    check_players(conditions, arenas[0], players)
    _try_policies(conditions, arenas, players)
    return Schedule(conditions, tuple(players), tuple(pairs), opponent, arenas)


def _seat(opponent: Player, players: list[Player]) -> int:
    """The place of the player that this is or names. If there is none, it joins them."""
    for number, player in enumerate(players):
        if opponent.text in (player.label, player.text):
            return number
    players.append(opponent)
    return len(players) - 1


def _check_line_up(players: Sequence[Player]) -> None:
    if not 2 <= len(players) <= MAX_PLAYERS:
        raise DefiladeError(f"a tournament needs 2 to {MAX_PLAYERS} players, as in assault rush, not {len(players)}")
    labels = [player.label for player in players]
    for player in players:
        if labels.count(player.label) > 1:
            raise DefiladeError(f"two players are called {player.label!r}; name one, as in other={player.behaviour}")


def _chosen(
    noun: str, names: Sequence[str] | None, known: Collection[str], conditions: Conditions | None = None
) -> list[str]:
    if names is None:
        return list(known)
    if not names:
        raise DefiladeError(f"choose at least one {noun}, from {', '.join(known)}")
    for name in names:
        if not isinstance(name, str) or name not in known:
            if conditions and not conditions.army_file and str(name) in TUNING | HELD_OUT:
                advice = "held-out army; drop" if conditions.tuning else "tuning army; add"
                raise DefiladeError(f"{name!r} is a {advice} --tuning")
            raise DefiladeError(unknown(noun, name, known))
    return list(names)


def check_armies(conditions: Conditions, arenas: Iterable[int]) -> None:
    """Refuse an army that cannot take the field on one of these arenas."""
    for number in arenas:
        place = conditions.arena(number)
        with blaming(f"army {place.army_name!r} on arena {number}"):
            _try(conditions, number, _STANDING)


def check_players(conditions: Conditions, number: int, players: Iterable[Player]) -> None:
    """Refuse a player whose behaviour or settings a scenario would, or that would see more than its opponents."""
    for player in players:
        with blaming(f"player {player.text!r}"):
            _require_fog(player, _try(conditions, number, player).library)


def _try_policies(conditions: Conditions, arenas: Sequence[int], players: Iterable[Player]) -> None:
    """Refuse a policy that cannot steer each army that it would be given."""
    for player in players:
        policy = _try(conditions, arenas[0], player).library.behaviour(player.behaviour)
        if not isinstance(policy, Pilot):
            continue
        teams = (team for number in arenas for team in conditions.keys(number, player, player)["teams"].values())
        for size in sorted({sum(squad.get("count", 1) for squad in team["squads"]) for team in teams}):
            try:
                policy.try_on(size)
            except Exception as error:
                raise DefiladeError(
                    f"player {player.text!r} cannot steer an army of {size}: {error}. Choose sizes= and armies= that "
                    "it was trained for"
                ) from error


def _require_fog(player: Player, library: Library) -> None:
    """A commander of the user's can give its units any behaviour that the tournament has."""
    is_free = player.commander is not None and library.commander(player.commander) not in vars(stock).values()
    for name in library.behaviours if is_free else [player.behaviour]:
        behaviour = library.behaviour(name)
        if isinstance(behaviour, Pilot) and behaviour.sees_through_fog:
            reach = f", which {player.commander!r} could assign," if is_free else ""
            raise DefiladeError(f"the policy {name!r}{reach} has fog=False, and no player may see through the fog")


def _try(conditions: Conditions, number: int, player: Player) -> Scenario:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return conditions.scenario(number, player, _STANDING)
    except Mistake as mistake:
        # The user wrote no teams or squads, so their keys would only confuse.
        key = mistake.key[4 if "squads" in mistake.key[2:3] else 2 :] if "teams" in mistake.key[:1] else mistake.key
        where = "" if mistake.problem.startswith("unknown") or not key else f"{spell(key)}: "
        raise DefiladeError(where + mistake.problem) from mistake.__cause__
