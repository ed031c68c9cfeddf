"""How well the stock behaviours fight, on maps and armies that they were not tuned on."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import defilade as dl
from benchmarks.families import FAMILIES, battle_of
from benchmarks.harness import Section, verdict, with_interval
from defilade.behaviours.stock.assault import attack_with
from defilade.behaviours.stock.doctrine import Doctrine
from defilade.behaviours.stock.fighting import Fighter
from defilade_tools.tournament import tournament
from defilade_tools.tournament.arena import KINDS
from defilade_tools.tournament.armies import HELD_OUT

_BATTLES = 960
_TARGETS = {"rush": 0.95, "first_assault": 0.9, "sharpshooter": 0.65}
_FAMILY_BATTLES = 800
_LEAST_IN_A_MEETING = 0.4
_METHOD = "A win scores 1 and a draw ½. Each map is fought from both sides, and 95% intervals are by map."


def _assault_by(unit: dl.Unit, doctrine: Doctrine) -> dl.Tree:
    fighter = Fighter.of(unit, doctrine)
    assert fighter is not None
    return attack_with(fighter)


@dl.behaviour
def without_balance(unit: dl.Unit) -> dl.Tree:
    return _assault_by(unit, Doctrine(uses_balance=False))


@dl.behaviour
def without_wounded(unit: dl.Unit) -> dl.Tree:
    return _assault_by(unit, Doctrine(wounded_below=0))


_PARTS = {
    "Nothing": "assault",
    "Cohesion": "assault:cohesion=false",
    "Cover": "assault:cover=false",
    "Focus": "assault:focus=false",
    "All influence: threat, friendly and exposure": "assault:influence=false,heat_weight=0",
    "Only the balance of friendly and threat": "without_balance",
    "Only heat in routes": "assault:heat_weight=0",
    "Pulling the wounded back": "without_wounded",
}


_shown = functools.partial(with_interval, decimals=1)


def _verdict(value: float, least: float) -> str:
    return f"{least:.0%}: {verdict(value >= least)}"


def _against_the_benchmarks() -> Iterator[Section]:
    result = tournament(["assault", *_TARGETS], against="assault", battles=_BATTLES)
    yardstick = tournament(["sharpshooter", "first_assault", "rush"], against="sharpshooter", battles=_BATTLES // 2)
    section = Section(
        "Assault on unseen maps",
        f"`assault`'s score in {_BATTLES} battles of equal armies on the held-out arenas of "
        f"[`defilade tournament`](tournament.md). {_METHOD} `sharpshooter`, a script of 30 lines, itself scores "
        f"{yardstick.score('sharpshooter', 'first_assault').value:.0%} against `first_assault` and "
        f"{yardstick.score('sharpshooter', 'rush').value:.0%} against `rush`.",
        ["Against", "Score", "Target"],
    )
    for name, least in _TARGETS.items():
        section.add(f"`{name}`", _shown(score := result.score("assault", name)), _verdict(score.value, least))
    yield section
    section = Section(
        "Where assault does worst",
        "The same battles by kind of map and by army. None of the three opponents uses grenades, smoke or aid, "
        "which only `stormers` have.",
        ["Battles", *(f"`{name}`" for name in _TARGETS)],
    )
    for key, values in (("kind", KINDS), ("army", tuple(HELD_OUT))):
        for value in values:
            scores = (result.score("assault", name, **{key: value}).value for name in _TARGETS)
            section.add(f"`{value}`", *(f"{score:.0%}" for score in scores))
    yield section


def _parts() -> Section:
    players = [f"p{number}={player}" for number, player in enumerate(_PARTS.values())]
    results = {
        opponent: tournament(
            [*players, opponent], against=opponent, battles=battles, using=[without_balance, without_wounded]
        )
        for opponent, battles in (("rush", _BATTLES), ("assault", _BATTLES))
    }
    section = Section(
        "What each part of assault contributes",
        f"Its score with one part switched off, in the same {_BATTLES} battles for each row.",
        ["Switched off", "Against `rush`", "Against the whole `assault`"],
    )
    for number, part in enumerate(_PARTS):
        section.add(part, *(_shown(result.score(f"p{number}", opponent)) for opponent, result in results.items()))
    return section


def family_scores(tactic: str, behaviour: str, battles: int) -> list[float]:
    """Blue's, for each pair of battles on one map."""
    results = (dl.Simulation(battle_of(tactic, number, behaviour), number).run() for number in range(battles))
    scores = np.array([0.5 if result.winner is None else result.winner == "blue" for result in results], float)
    return list(scores.reshape(-1, 2).mean(axis=1))


def gain_of(tactic: list[float], plain: list[float]) -> tuple[float, float, float]:
    """The mean difference, and its 95% interval by the bootstrap."""
    gains = np.subtract(tactic, plain)
    means = np.random.default_rng(0).choice(gains, (4000, len(gains))).mean(axis=1)
    return float(gains.mean()), float(np.quantile(means, 0.025)), float(np.quantile(means, 0.975))


def _purposes() -> Section:
    meetings = tournament([*FAMILIES, "assault"], against="assault", battles=_BATTLES // 2)
    section = Section(
        "Each tactic on its own ground",
        f"Blue's score on a tactic and on `assault`, in the same {_FAMILY_BATTLES} battles of a generated family, "
        f"half of them turned round; and the tactic's score against `assault` in {_BATTLES // 2} plain meetings. "
        "`tools/benchmarks/families.py` has the families. The target is a clear gain, and 40% in a meeting for all "
        "but `hold`.",
        ["Tactic", "Family", "On `assault`", "On the tactic", "Gain, in points", "In a meeting", "Target"],
    )
    for tactic, family in FAMILIES.items():
        plain, own = (family_scores(tactic, behaviour, _FAMILY_BATTLES) for behaviour in ("assault", tactic))
        (gain, low, high), meeting = gain_of(own, plain), meetings.score(tactic, "assault")
        is_met = low > 0.05 and (tactic == "hold" or meeting.value >= _LEAST_IN_A_MEETING)
        section.add(
            f"`{tactic}`", str(family.__doc__), f"{np.mean(plain):.0%}", f"{np.mean(own):.0%}",
            f"{100 * gain:.0f} ({100 * low:.0f} to {100 * high:.0f})", _shown(meeting), verdict(is_met),
        )  # fmt: skip
    return section


def run(shared: Path | None) -> Iterator[Section]:
    yield from _against_the_benchmarks()
    yield _parts()
    yield _purposes()
