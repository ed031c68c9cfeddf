"""What a sweep will fight, loaded and checked before any battle starts."""

import contextlib
import itertools
import math
import re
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
from defilade.scenario.schema import Generate
from defilade_tools.alliances import allies_of
from defilade_tools.sweep.imports import imported_modules
from defilade_tools.sweep.new_maps import MAP_SEED, NOBODY_ON_IT, OPEN_GROUND, generator_of, new_map
from defilade_tools.sweep.swap import swap_overrides
from defilade_tools.sweep.table import MAX_SETTINGS, settings_of
from defilade_tools.sweep.values import value_text

_LONG_DECIMAL = re.compile(r"(?<![\w.])\d+\.\d{9,}(e-\d+)?(?![\w.])")


@dataclass(frozen=True, eq=False)
class Arm:
    """One setting, with the sides as written or swapped. Values are kept as the text that `--set` takes.

    If each seed has a new map, `first_map` is seed 0's, and `scenario` is on open ground.
    """

    setting: int
    swapped: bool
    varied: dict[str, str]
    overrides: dict[str, str]
    source: str
    scenario: Scenario
    first_map: Generate | None

    @property
    def label(self) -> str:
        """A design's random numbers are cut to six digits."""
        listed = ", ".join(self.varied.values())
        return _LONG_DECIMAL.sub(lambda match: f"{float(match[0]):g}", listed) or self.scenario.name

    @property
    def values(self) -> dict[str, Any]:
        return _parsed(self.varied)

    @cached_property
    def _options(self) -> list[str]:
        return _as_options(self.overrides)

    def side_of(self, team: str | None) -> tuple[str, ...]:
        """A team and its allies, which win together."""
        names = list(teams := self.scenario.spec.teams)
        return () if team not in teams else tuple(names[ally] for ally in allies_of(sides_of(teams), names.index(team)))

    def command(self, seed: int, moved: Mapping[str, Any] | None) -> str:
        """What was `moved` to fit a new map is worked out again if it is None."""
        options = self._options
        if self.first_map is not None:
            if moved is None:
                with contextlib.suppress(DefiladeError):  # then the command shows what does not fit
                    moved = new_map(self.scenario, self.first_map, seed).moved
            options = _as_options(_ending_with(self.overrides, {MAP_SEED: self.first_map.seed + seed, **(moved or {})}))
        return " ".join([f"defilade run {shlex.quote(self.source)} --seed {seed}", *options])


@dataclass(frozen=True)
class Plan:
    arms: dict[tuple[int, bool], Arm]  # by setting and whether swapped, in order
    notes: list[str]
    modules: dict[str, str]  # the digest of each that the scripts import

    @property
    def keys(self) -> list[str]:
        return list(self.arms[0, False].varied)

    @property
    def new_maps(self) -> bool:
        return self.arms[0, False].first_map is not None

    @property
    def has_scripts(self) -> bool:
        return any(arm.scenario.sources for arm in self.arms.values())

    @cached_property
    def teams(self) -> list[str]:
        return list(dict.fromkeys(team for arm in self.arms.values() for team in arm.scenario.spec.teams))


def make_plan(
    scenario: str | Path,
    vary: Mapping[str, Any],
    overrides: Mapping[str, Any],
    swap_sides: bool,
    table: object = None,
    new_maps: bool = False,
) -> Plan:
    file = defilade_scenarios.find(scenario)
    source = file.stem if file == defilade_scenarios.bundled(file.stem) else str(file.absolute())
    fixed = {key: _text(key, value) for key, value in overrides.items()}
    arms, notes, ground = {}, [], OPEN_GROUND if new_maps else {}

    def load(texts: Mapping[str, str], last: Mapping[str, Any]) -> Scenario:
        return load_scenario(file, _parsed(_ending_with(texts, last)))

    for setting, varied in enumerate(_settings([{}] if table is None else settings_of(table), vary, fixed)):
        texts = fixed | varied
        named = ", ".join(f"{key}={text}" for key, text in varied.items())
        try:
            first = generator_of(load(texts, NOBODY_ON_IT)) if new_maps else None
            written = load(texts, ground)
            arms[setting, False] = Arm(setting, False, varied, texts, source, written, first)
            if swap_sides:
                with blaming("cannot swap sides"):
                    swaps, remarks = swap_overrides(written)
                    texts = _ending_with(texts, swaps)
                    arms[setting, True] = Arm(setting, True, varied, texts, source, load(texts, ground), first)
                notes += [f"With sides swapped, {remark}." for remark in remarks]
        except DefiladeError as error:
            raise DefiladeError(f"with {named}: {error}" if named else str(error)) from error.__cause__
    scripts = {name: text for arm in arms.values() for name, text in arm.scenario.sources.items()}
    return Plan(arms, list(dict.fromkeys(notes)), imported_modules(scripts))


def _ending_with(texts: Mapping[str, str], last: Mapping[str, Any]) -> dict[str, str]:
    """Overrides apply in order."""
    earlier = {key: text for key, text in texts.items() if key not in last}
    return earlier | {key: value_text(value) for key, value in last.items()}


def _as_options(texts: Mapping[str, str]) -> list[str]:
    return [f"--set {shlex.quote(f'{key}={text}')}" for key, text in texts.items()]


def _settings(table: list[dict[str, Any]], vary: Mapping[str, Any], fixed: Mapping[str, str]) -> list[dict[str, str]]:
    """Each row of the table, with every combination of the varied values."""
    rows, choices = [{key: _text(key, value) for key, value in row.items()} for row in table], []
    for key in (key for key in rows[0] if key in fixed or key in vary):
        raise DefiladeError(f"{key} is both in the table and {'set' if key in fixed else 'varied'}; drop one")
    for key, values in vary.items():
        if key in fixed:
            raise DefiladeError(f"{key} is both set and varied; drop one")
        if isinstance(values, str | Mapping | set) or not isinstance(values, Iterable):
            raise DefiladeError(f"vary {key} over a list of values, not {values!r}")
        texts = [_text(key, value) for value in values]
        if not texts or len(set(texts)) < len(texts):
            raise DefiladeError(f"{key} needs one or more values, each listed once, not [{', '.join(texts)}]")
        choices.append(texts)
    if (count := len(rows) * math.prod(map(len, choices))) > MAX_SETTINGS:
        raise DefiladeError(f"{count:,} settings are too many; the limit is {MAX_SETTINGS:,}")
    return [row | dict(zip(vary, texts, strict=True)) for row in rows for texts in itertools.product(*choices)]


def _text(key: str, value: Any) -> str:
    if not isinstance(key, str) or "=" in key or not key.isprintable():
        raise DefiladeError(f"{key!r} is not a key such as teams.blue.heat_weight")
    with blaming(key):
        return value_text(value)


def _parsed(texts: Mapping[str, str]) -> dict[str, Any]:
    return {key: parse_value(text) for key, text in texts.items()}
