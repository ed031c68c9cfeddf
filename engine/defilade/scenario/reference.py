"""The scenario format, written out for editors and for people."""

import json
from typing import Any

import msgspec
from msgspec import inspect as kinds

from defilade.mistakes import bare, choices_of, describe, show
from defilade.scenario.schema import ScenarioSpec

_OPENING = (
    "These are all the keys of a [scenario](../guides/scenarios.md). `[]` marks a list of tables.\n"
    "`defilade schema --markdown` writes this page."
)


def json_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(ScenarioSpec)}
    return json.dumps(schema, indent=1, ensure_ascii=False) + "\n"


def _table_in(kind: kinds.Type, path: str) -> tuple[Any, str] | None:
    """The table that a key holds, directly or as each of its entries."""
    for choice in choices_of(kind):
        if isinstance(choice, kinds.StructType):
            return choice, path
        if isinstance(choice, kinds.ListType):
            return _table_in(choice.item_type, f"{path}[]")
        if isinstance(choice, kinds.DictType):
            return _table_in(choice.value_type, f"{path}.NAME")
    return None


def reference_page() -> str:
    lines = ["# Scenario keys", "", _OPENING]
    tables: list[tuple[Any, str]] = [(bare(kinds.type_info(ScenarioSpec)), "")]
    while tables:
        table, path = tables.pop(0)
        lines += ["", f"## `{path}`" if path else "## Top level", "", "| Key | Takes | Default | Meaning |"]
        lines.append("| --- | --- | --- | --- |")
        inner = []
        for field in table.fields:
            default = "required" if field.required else ""
            if field.default not in (msgspec.NODEFAULT, None, ""):
                default = f"`{show(field.default).removesuffix('.0')}`"
            meaning = field.type.extra_json_schema["description"]
            lines.append(f"| `{field.encode_name}` | {describe(field.type)} | {default} | {meaning} |")
            found = _table_in(field.type, f"{path}.{field.encode_name}".removeprefix("."))
            if found and found[1] != "threats[].weapon":  # the same as a unit's
                inner.append(found)
        tables[:0] = inner
    return "\n".join(lines) + "\n"
