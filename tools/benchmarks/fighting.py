"""How well the stock behaviours fight, on maps and armies that they were not tuned on."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import defilade as dl
from benchmarks.families import FAMILIES, battle_of
from benchmarks.harness import Section, verdict, with_interval
from benchmarks.short_trees import FAMILY, SIZES, best_response, scores_of
from defilade_tools.sweep.intervals import rate
from defilade_tools.tournament import TournamentResult, tournament
from defilade_tools.tournament.arena import KINDS
from defilade_tools.tournament.armies import HELD_OUT
from defilade_tools.tournament.formats import RULES

_BATTLES = 960
_SIZES = (2, 5, 10, 20, 50)
_OPPONENTS = {
    "second_assault": 0.75,
    "patient_skirmisher": 0.55,
    "sharpshooter": 0.55,
    "first_assault": 0.55,
    "rush": 0.9,
}
_FAMILY_BATTLES = 400
_LEAST_IN_A_MEETING = 0.4
_METHOD = "A win scores 1 and a draw ½. Each map is fought from both sides, and 95% intervals are by map."
_PARTS = {
    "Heat in routes and the enemy's fire in the plan": ("assault:influence=false,heat_weight=0", 0.3),
    "Cover": ("assault:cover=false", 0.35),
    "Only heat in routes": ("assault:heat_weight=0", None),
    "Cohesion": ("assault:cohesion=false", None),
    "Focus": ("assault:focus=false", None),
}
_shown = functools.partial(with_interval, decimals=0)


def _league(player: str, opponent: str, battles: int, **terms: Any) -> TournamentResult:
    terms = {"rules": list(RULES), "sizes": _SIZES} | terms
    result = tournament([f"ours={player}"], against=opponent, battles=battles, time_limit=None, **terms)
    assert not result.failures, result.failures[0]
    return result


def _at_least(value: float, least: float) -> str:
    return f"{least:.0%}: {verdict(value >= least)}"


def _in_the_league() -> Iterator[Section]:
    battles = {
        name: 2 * _BATTLES if name == "second_assault" else _BATTLES // (1 + (name == "sharpshooter"))
        for name in _OPPONENTS
    }
    results = {name: _league("assault", name, count) for name, count in battles.items()}
    section = Section(
        "Assault on unseen maps",
        "`assault`'s score in meetings of equal armies on the held-out arenas of "
        "[`defilade tournament`](tournament.md), "
        f"shared evenly among its four sets of rules and {', '.join(map(str, _SIZES))} a side. {_METHOD}",
        ["Against", "Battles", "Score", *(f"`{name}`" for name in RULES), "Time-outs", "Target"],
    )
    for name, result in results.items():
        by_rules = [result.score("ours", rules=rules) for rules in RULES]
        target = _at_least((score := result.score("ours")).value, _OPPONENTS[name])
        if least := {"second_assault": 0.65, "rush": 0.9}.get(name):
            target += f"; under each set, {_at_least(min(each.value for each in by_rules), least)}"
        row = _shown(score), *map(_shown, by_rules), f"{result.timeouts('ours'):.1%}", target
        section.add(f"`{name}`", f"{battles[name]:,}", *row)
    yield section
    section = Section(
        "Where assault does worst",
        "The same battles by size, by kind of map and by army. The last three rows are battles of their own: "
        "96 of 200 a side, and 480 in which the defenders are two thirds of the attackers. Of these opponents "
        "only `second_assault` uses grenades, smoke and aid, which only `stormers` have.",
        ["Battles", *(f"`{name}`" for name in _OPPONENTS), "Target, against `second_assault`"],
    )
    for key, values in (("size", _SIZES), ("kind", KINDS), ("army", tuple(HELD_OUT))):
        for value in values:
            scores = [result.score("ours", **{key: value}) for result in results.values()]  # type: ignore[arg-type]
            target = _at_least(scores[0].value, 0.65) if key == "size" and value != 2 else ""
            section.add(f"{value} a side" if key == "size" else f"`{value}`", *map(_shown, scores), target)
    others = [""] * (len(_OPPONENTS) - 1)
    score = _league("assault", "second_assault", 96, sizes=[200]).score("ours")
    section.add("200 a side", _shown(score), *others, _at_least(score.value, 0.65))
    attacks = _league("assault", "second_assault", 480, missions=["attack"], sizes=_SIZES[1:]).battles
    for title, side in (("Attacking", "blue"), ("Defending", "red")):
        points = [each.points("ours") for each in attacks if getattr(each, side) == "ours"]
        section.add(title, _shown(rate(points, 1)), *others, "")
    yield section


def _best_response() -> Section:
    settings = best_response()
    (score,) = scores_of([settings], _BATTLES, tuning=False)
    section = Section(
        "The best response to assault",
        f"`tools/benchmarks/short_trees.py` has a family of short trees with {len(FAMILY)} settings. A search on the "
        f"tuning arenas picks the one that does best against `assault`, and that then fights {_BATTLES} held-out "
        f"battles, under every set of rules, at {', '.join(map(str, SIZES))} a side.",
        ["The tree that was found", "Its score", "Target"],
    )
    words = ", ".join(f"`{name}={value}`" for name, value in settings.items())
    section.add(words, _shown(score), f"at most 55%: {verdict(score.value <= 0.55)}")
    return section


def _parts() -> Section:
    section = Section(
        "What each part of assault contributes",
        f"Its score against the whole `assault` with one part switched off, in {_BATTLES // 2} held-out battles under "
        f"each set of rules, at {', '.join(map(str, SIZES))} a side. Under 50% means that the part pays.",
        ["Switched off", *(f"`{name}`" for name in RULES), "Target, under `infantry`"],
    )
    for part, (player, most) in _PARTS.items():
        result = _league(player, "assault", 2 * _BATTLES, sizes=SIZES)
        scores = {rules: result.score("ours", rules=rules) for rules in RULES}
        target = f"at most {most:.0%}: {verdict(scores['infantry'].value <= most)}" if most else ""
        section.add(part, *map(_shown, scores.values()), target)
    return section


def _conduct() -> Section:
    section = Section(
        "Conduct in a crowd",
        "Each behaviour against itself, in 8 battles of 200 a side in held-out towns under the standard rules. "
        "[Tournaments](tournament.md#reading-the-results) defines the figures.",
        ["Behaviour", "Fired at all", "Idle while friends fire", "Steps straight back", "Time-outs"],
    )
    for name in ("second_assault", "assault"):
        result = _league(name, name, 8, rules=["standard"], sizes=[200], kinds=["town"])
        shares = (*result.conduct("ours"), result.timeouts("ours"))
        section.add(f"`{name}`", *(f"{share:.0%}" for share in shares))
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
        f"Blue's score on `second_assault`, on `assault` and on a tactic, "
        f"in the same {_FAMILY_BATTLES} battles of a generated family, "
        f"half of them turned round; and the tactic's score against `assault` in {_BATTLES // 2} plain meetings. "
        "`tools/benchmarks/families.py` has the families. The target is a clear gain on `second_assault`, "
        "and 40% in a meeting for all but `hold`.",
        ["Tactic", "Family", "`second_assault`", "`assault`", "The tactic", "Its gain", "In a meeting", "Target"],
    )
    for tactic, family in FAMILIES.items():
        plain, joint, own = (
            family_scores(tactic, each, _FAMILY_BATTLES) for each in ("second_assault", "assault", tactic)
        )
        (gain, low, high), meeting = gain_of(own, plain), meetings.score(tactic, "assault")
        is_met = low > 0.05 and (tactic == "hold" or meeting.value >= _LEAST_IN_A_MEETING)
        section.add(
            f"`{tactic}`", str(family.__doc__), *(f"{np.mean(each):.0%}" for each in (plain, joint, own)),
            f"{100 * gain:.0f} ({100 * low:.0f} to {100 * high:.0f})", _shown(meeting), verdict(is_met),
        )  # fmt: skip
    return section


def run(shared: Path | None) -> Iterator[Section]:
    yield from _in_the_league()
    yield _best_response()
    yield _parts()
    yield _conduct()
    yield _purposes()
