"""Telling one sweep from another by everything that decides its battles."""

import functools
import hashlib
import importlib.metadata
from pathlib import Path

import defilade
from defilade.scenario.scenario import Scenario
from defilade_tools.sweep.plan import Plan

_NOT_IN_BATTLES = ("replay", "rl")
_ANOTHER_ENGINE = "another engine version"
_PARTS = (
    "other settings (--vary, --table, --set, --swap-sides or --new-maps)",
    "another scenario, map or script",
    _ANOTHER_ENGINE,
    "another version of a module that its scripts import",
)


def digest(*things: object) -> str:
    return hashlib.sha256(ascii(things).encode()).hexdigest()[:10]


@functools.cache
def engine_digest() -> str:
    folder = Path(defilade.__file__).parent
    files = sorted(folder.rglob("*.py"), key=Path.as_posix)
    files = [file for file in files if file.relative_to(folder).parts[0] not in _NOT_IN_BATTLES]
    return digest(importlib.metadata.version("defilade"), *(file.read_text("utf-8") for file in files))


def _scenario_digest(scenario: Scenario) -> str:
    """Of contents and not paths, so that a sweep can move to another folder."""
    marks = {rule: [cells.tolist() for cells in objects] for rule, objects in scenario.places.marks.items()}
    terrain = scenario.terrain
    ground = hashlib.sha256(terrain.tiles.tobytes() + (b"" if terrain.heights is None else terrain.heights.tobytes()))
    scripts = [source.splitlines() for source in scenario.sources.values()]
    return digest(scenario.spec, terrain.shape, ground.digest(), marks, scripts)


def fingerprint(plan: Plan) -> str:
    arms = ((arm.varied, arm.swapped or sorted(arm.overrides.items())) for arm in plan.arms.values())
    settings = digest(plan.new_maps, *arms)
    scenarios = digest(*((_scenario_digest(arm.scenario), arm.first_map) for arm in plan.arms.values()))
    return f"sweep-{settings}-{scenarios}-{engine_digest()}-{digest(plan.modules)}"


def difference(ours: str, theirs: str) -> str:
    """Words for how two fingerprints differ. Another engine comes first, as it may change the other parts."""
    parts = zip(_PARTS, ours.split("-")[1:], theirs.split("-")[1:], strict=False)
    differing = [words for words, one, other in parts if one != other]
    return _ANOTHER_ENGINE if _ANOTHER_ENGINE in differing else next(iter(differing), "another format")
