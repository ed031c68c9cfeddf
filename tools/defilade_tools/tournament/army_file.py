"""Reading a user's own armies."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from defilade.ecs.specs import UnitType
from defilade.errors import DefiladeError, unknown
from defilade.limits import MAX_UNITS
from defilade.maps.files import blaming, read_text
from defilade.mistakes import Mistake, convert, line_of
from defilade.scenario.load import MAX_SCENARIO_BYTES
from defilade_tools.tournament.armies import Army

_Counts = Annotated[dict[str, Annotated[int, Meta(ge=1, le=MAX_UNITS)]], Meta(min_length=1)]


class _ArmyFile(Struct, forbid_unknown_fields=True):
    units: dict[str, UnitType]
    armies: Annotated[dict[str, _Counts], Meta(min_length=1)]


def read_armies(file: Path) -> dict[str, Army]:
    """From a TOML file with a scenario's `units`, and `armies` that each give a count by unit type."""
    with blaming(file):
        text = read_text(file, MAX_SCENARIO_BYTES)
    try:
        return _armies(tomllib.loads(text))
    except Mistake as mistake:
        line = line_of(text, mistake.key)
        raise DefiladeError(f"{file}{f' line {line}' if line else ''}: {mistake}") from None
    except (ValueError, RecursionError) as error:
        raise DefiladeError(f"{file}: not valid TOML: {error}") from None


def _armies(data: dict[str, Any]) -> dict[str, Army]:
    armies, units = convert(data, _ArmyFile).armies, data["units"]
    for name, counts in armies.items():
        for stray in sorted(counts.keys() - units):
            raise Mistake(("armies", name, stray), unknown("unit", stray, units))
    return {name: {unit: (count, units[unit]) for unit, count in counts.items()} for name, counts in armies.items()}
