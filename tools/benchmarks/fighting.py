"""How well the stock behaviours fight, on maps and armies that they were not tuned on."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import defilade as dl
from benchmarks.families import FAMILIES, battle_of
from benchmarks.harness import Bar, Plot, Section, with_interval
from benchmarks.short_trees import FAMILY, SIZES, best_response, scores_of
from defilade_tools.sweep.intervals import rate
from defilade_tools.tournament import TournamentResult, tournament
from defilade_tools.tournament.arena import KINDS
from defilade_tools.tournament.armies import HELD_OUT
from defilade_tools.tournament.formats import RULES

_BATTLES = 960
_SIZES = (2, 5, 10, 20, 50)
_OPPONENTS = ("second_assault", "patient_skirmisher", "sharpshooter", "first_assault", "rush")
_FAMILY_BATTLES = 400
_PARTS = {
    "Heat in routes and the enemy's fire in the plan": "assault:influence=false,heat_weight=0",
    "Cover": "assault:cover=false",
    "Only heat in routes": "assault:heat_weight=0",
    "Cohesion": "assault:cohesion=false",
    "Focus": "assault:focus=false",
}
_shown = functools.partial(with_interval, decimals=0)


def _league(player: str, opponent: str, battles: int, **terms: Any) -> TournamentResult:
    terms = {"rules": list(RULES), "sizes": _SIZES} | terms
    result = tournament([f"ours={player}"], against=opponent, battles=battles, time_limit=None, **terms)
    assert not result.failures, result.failures[0]
    return result


def _bars(title: str, *scores: str) -> Iterator[Bar]:
    for opponent, cell in zip(_OPPONENTS, scores, strict=True):
        if cell:
            score, low, high = map(int, re.findall(r"\d+", cell))
            yield Bar(title, opponent, score, f"{score}%", f"{low}% to {high}%", (low, high))


def _in_the_league() -> Iterator[Section]:
    battles = {
        name: 2 * _BATTLES if name == "second_assault" else _BATTLES // (1 + (name == "sharpshooter"))
        for name in _OPPONENTS
    }
    results = {name: _league("assault", name, count) for name, count in battles.items()}
    section = Section(
        "Assault on unseen maps",
        "`assault`'s score against fixed opponents, in meetings of equal armies on the held-out arenas of `defilade "
        f"tournament`, shared evenly among its four sets of rules and {', '.join(map(str, _SIZES))} a side. A win "
        "scores 1 and a draw ½. Each map is fought from both sides, and intervals are by map.",
        ["Against", "Battles", "Score", *(f"`{name}`" for name in RULES), "Time-outs"],
    )
    for name, result in results.items():
        by_rules = [result.score("ours", rules=rules) for rules in RULES]
        row = _shown(result.score("ours")), *map(_shown, by_rules), f"{result.timeouts('ours'):.1%}"
        section.add(f"`{name}`", f"{battles[name]:,}", *row)
    yield section
    section = Section(
        "Where assault does worst",
        "The same battles by size, by kind of map and by army. The last three rows are battles of their own: "
        "96 of 200 a side, and 480 in which the defenders are two thirds of the attackers. Of these opponents "
        "only `second_assault` uses grenades, smoke and aid, which only `stormers` have.",
        ["Battles", *(f"`{name}`" for name in _OPPONENTS)],
        plot=Plot("assault", "The score of assault against each opponent, in percent, with 95% intervals", _bars),
    )
    for key, values in (("size", _SIZES), ("kind", KINDS), ("army", tuple(HELD_OUT))):
        for value in values:
            scores = [result.score("ours", **{key: value}) for result in results.values()]  # type: ignore[arg-type]
            section.add(f"{value} a side" if key == "size" else f"`{value}`", *map(_shown, scores))
    others = [""] * (len(_OPPONENTS) - 1)
    score = _league("assault", "second_assault", 96, sizes=[200]).score("ours")
    section.add("200 a side", _shown(score), *others)
    attacks = _league("assault", "second_assault", 480, missions=["attack"], sizes=_SIZES[1:]).battles
    for title, side in (("Attacking", "blue"), ("Defending", "red")):
        points = [each.points("ours") for each in attacks if getattr(each, side) == "ours"]
        section.add(title, _shown(rate(points, 1)), *others)
    yield section


def _best_response() -> Section:
    settings = best_response()
    (score,) = scores_of([settings], _BATTLES, tuning=False)
    section = Section(
        "The best response to assault",
        f"A search on the tuning arenas picks the tree of `tools/benchmarks/short_trees.py`, with {len(FAMILY)} "
        f"settings, that does best against `assault`. It then fights {_BATTLES} held-out battles, under every set of "
        f"rules, at {', '.join(map(str, SIZES))} a side.",
        ["The tree that was found", "Its score"],
    )
    words = ", ".join(f"`{name}={value}`" for name, value in settings.items())
    section.add(words, _shown(score))
    return section


def _parts() -> Section:
    section = Section(
        "What each part of assault contributes",
        f"Its score against the whole `assault` with one part switched off, in {_BATTLES // 2} held-out battles under "
        f"each set of rules, at {', '.join(map(str, SIZES))} a side. Under 50% means that the part pays.",
        ["Switched off", *(f"`{name}`" for name in RULES)],
    )
    for part, player in _PARTS.items():
        result = _league(player, "assault", 2 * _BATTLES, sizes=SIZES)
        scores = {rules: result.score("ours", rules=rules) for rules in RULES}
        section.add(part, *map(_shown, scores.values()))
    return section


def _conduct() -> Section:
    section = Section(
        "Conduct in a crowd",
        "Each behaviour against itself, at 200 a side in held-out towns under the standard rules. Time-outs are of "
        "400 battles, and the rest of 16. A unit is idle in a tick if a friend has fired in the last 20 and it has "
        "not.",
        ["Behaviour", "Fired at all", "Idle while friends fire", "Steps straight back", "Time-outs"],
    )
    for name in ("second_assault", "assault"):
        result = _league(name, name, 400, rules=["standard"], sizes=[200], kinds=["town"])
        shares = (f"{share:.0%}" for share in result.conduct("ours", battles=16))
        section.add(f"`{name}`", *shares, f"{result.timeouts('ours'):.1%}")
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
        f"Blue's score on each behaviour in the same {_FAMILY_BATTLES} battles of a family from "
        "`tools/benchmarks/families.py`, half of them turned round. The gain is in points over `second_assault`. The "
        f"last column is the tactic's score against `assault` in {_BATTLES // 2} plain meetings.",
        ["Tactic", "Family", "`second_assault`", "`assault`", "The tactic", "Its gain", "In a meeting"],
    )
    for tactic, family in FAMILIES.items():
        plain, joint, own = (
            family_scores(tactic, each, _FAMILY_BATTLES) for each in ("second_assault", "assault", tactic)
        )
        (gain, low, high), meeting = gain_of(own, plain), meetings.score(tactic, "assault")
        section.add(
            f"`{tactic}`", str(family.__doc__), *(f"{np.mean(each):.0%}" for each in (plain, joint, own)),
            f"{100 * gain:.0f} ({100 * low:.0f} to {100 * high:.0f})", _shown(meeting),
        )  # fmt: skip
    return section


def run(shared: Path | None) -> Iterator[Section]:
    yield from _in_the_league()
    yield _best_response()
    yield _parts()
    yield _conduct()
    yield _purposes()
