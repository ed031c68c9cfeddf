"""What a sweep will fight, loaded and checked before any battle starts."""

import itertools
import math
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import defilade_scenarios
from defilade.errors import DefiladeError
from defilade.maps.files import blaming
from defilade.scenario.alliances import sides_of
from defilade.scenario.load import load_scenario
from defilade.scenario.overrides import parse_value
from defilade.scenario.scenario import Scenario
from defilade_tools.alliances import allies_of
from defilade_tools.sweep.imports import imported_modules
from defilade_tools.sweep.swap import swap_overrides
from defilade_tools.sweep.values import value_text

MAX_SETTINGS = 10_000


@dataclass(frozen=True, eq=False)
class Arm:
    """One setting, with the sides as written or swapped. Values are kept as the text that `--set` takes."""

    setting: int
    swapped: bool
    varied: dict[str, str]
    overrides: dict[str, str]
    source: str
    scenario: Scenario

    @property
    def label(self) -> str:
        return ", ".join(self.varied.values()) or self.scenario.name

    @property
    def values(self) -> dict[str, Any]:
        return _parsed(self.varied)

    @cached_property
    def _options(self) -> list[str]:
        return [f"--set {shlex.quote(f'{key}={text}')}" for key, text in self.overrides.items()]

    def side_of(self, team: str | None) -> tuple[str, ...]:
        """A team and its allies, which win together."""
        names = list(teams := self.scenario.spec.teams)
        return () if team not in teams else tuple(names[ally] for ally in allies_of(sides_of(teams), names.index(team)))

    def command(self, seed: int) -> str:
        return " ".join([f"defilade run {shlex.quote(self.source)} --seed {seed}", *self._options])


@dataclass(frozen=True)
class Plan:
    arms: dict[tuple[int, bool], Arm]  # by setting and whether swapped, in order
    notes: list[str]
    modules: dict[str, str]  # the digest of each that the scripts import

    @property
    def keys(self) -> list[str]:
        return list(self.arms[0, False].varied)

    @cached_property
    def teams(self) -> list[str]:
        return list(dict.fromkeys(team for arm in self.arms.values() for team in arm.scenario.spec.teams))


def make_plan(scenario: str | Path, vary: Mapping[str, Any], overrides: Mapping[str, Any], swap_sides: bool) -> Plan:
    file = defilade_scenarios.find(scenario)
    source = file.stem if file == defilade_scenarios.bundled(file.stem) else str(file.absolute())
    fixed = {key: _text(key, value) for key, value in overrides.items()}
    arms, notes = {}, []
    for setting, varied in enumerate(_settings(vary, fixed)):
        texts = fixed | varied
        named = ", ".join(f"{key}={text}" for key, text in varied.items())
        try:
            written = load_scenario(file, _parsed(texts))
            arms[setting, False] = Arm(setting, False, varied, texts, source, written)
            if swap_sides:
                with blaming("cannot swap sides"):
                    swaps, remarks = swap_overrides(written)
                    # Overrides apply in order, and these must come last.
                    texts = {key: text for key, text in texts.items() if key not in swaps}
                    texts |= {key: value_text(value) for key, value in swaps.items()}
                    arms[setting, True] = Arm(setting, True, varied, texts, source, load_scenario(file, _parsed(texts)))
                notes += [f"With sides swapped, {remark}." for remark in remarks]
        except DefiladeError as error:
            raise DefiladeError(f"with {named}: {error}" if named else str(error)) from error.__cause__
    scripts = {name: text for arm in arms.values() for name, text in arm.scenario.sources.items()}
    return Plan(arms, list(dict.fromkeys(notes)), imported_modules(scripts))


def _settings(vary: Mapping[str, Any], fixed: Mapping[str, str]) -> list[dict[str, str]]:
    choices = []
    for key, values in vary.items():
        if key in fixed:
            raise DefiladeError(f"{key} is both set and varied; drop one")
        if isinstance(values, str | Mapping | set) or not isinstance(values, Iterable):
            raise DefiladeError(f"vary {key} over a list of values, not {values!r}")
        texts = [_text(key, value) for value in values]
        if not texts or len(set(texts)) < len(texts):
            raise DefiladeError(f"{key} needs one or more values, each listed once, not [{', '.join(texts)}]")
        choices.append(texts)
    if (count := math.prod(map(len, choices))) > MAX_SETTINGS:
        raise DefiladeError(f"{count:,} settings are too many; the limit is {MAX_SETTINGS:,}")
    return [dict(zip(vary, texts, strict=True)) for texts in itertools.product(*choices)]


def _text(key: str, value: Any) -> str:
    if not isinstance(key, str) or "=" in key or not key.isprintable():
        raise DefiladeError(f"{key!r} is not a key such as teams.blue.heat_weight")
    with blaming(key):
        return value_text(value)


def _parsed(texts: Mapping[str, str]) -> dict[str, Any]:
    return {key: parse_value(text) for key, text in texts.items()}
