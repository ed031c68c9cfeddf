"""`defilade schema`."""

from typing import Annotated

import typer


def schema_command(
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the reference page instead.")] = False,
) -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from defilade.scenario.reference import json_schema, reference_page

    print(reference_page() if markdown else json_schema(), end="")
