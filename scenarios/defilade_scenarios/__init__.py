"""The bundled battles."""

import os
from pathlib import Path

from defilade.errors import DefiladeError, unknown

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.toml"))


def bundled(name: str) -> Path:
    return _FOLDER / f"{name}.toml"


def find(scenario: str | Path) -> Path:
    """The file for a bundled scenario's name, or for a path. A folder stands for the scenario.toml in it."""
    path = Path(scenario)
    if os.path.isfile(path):  # noqa: PTH113  Path.is_file raises on names that are too long
        return path
    if str(scenario).lower() in names():
        return bundled(str(scenario).lower())
    if os.path.isdir(path):  # noqa: PTH112
        return path / "scenario.toml"
    if path.suffix or len(path.parts) > 1:
        return path
    raise DefiladeError(unknown("scenario", str(scenario), names()))
