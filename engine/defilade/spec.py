"""The base of every table that a scenario file can hold."""

from typing import ClassVar

from msgspec import Meta, Struct


def about(description: str, least: float | None = None, most: float | None = None) -> Meta:
    """A key's line in the JSON Schema and on the reference page, and its limits."""
    return Meta(description=description, ge=least, le=most)


class Spec(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    is_immutable: ClassVar[bool] = True

    def __deepcopy__(self, memo: object) -> "Spec":
        return self
