"""Queries and terms as replays and the state hash have them: by names."""

from collections.abc import Sequence
from typing import Any, ClassVar

import msgspec

import defilade.tactics.measures  # noqa: F401  so that all are in MEASURES
from defilade.ecs.vocabulary import Vocabulary
from defilade.errors import DefiladeError
from defilade.tactics.generators import Candidates, StoredCandidates
from defilade.tactics.query import Query, QueryParts, parts_of, query_from
from defilade.tactics.terms import MEASURES, Measure, StoredTerm, Term

STORED_TYPES = Query, Term, Candidates


class _Supplied:
    """A user's measure, named by a replay, that the scenario must supply."""

    is_immutable: ClassVar[bool] = True

    def __init__(self, name: str) -> None:
        self.name = name

    def row(self, term: Term, siblings: Sequence[Term], vocabulary: Vocabulary) -> dict[str, Any]:
        for each in vocabulary.measures:
            if each.name == self.name:
                row: dict[str, Any] = each.row(term, siblings, vocabulary)
                return row
        raise DefiladeError(f"{term.name} is a term that the battle was given; pass it again, in using=[...]")

    def layers(self, term: Term) -> list[str]:
        return []


def _measure_named(name: str) -> Measure:
    return MEASURES.get(name) or _Supplied(name)


def encode(value: Query | Term | Candidates) -> Any:
    """msgspec's `enc_hook`, for the STORED_TYPES."""
    return parts_of(value) if isinstance(value, Query) else value.as_data()


def decode(kind: type, value: Any) -> Any:
    """msgspec's `dec_hook`, for the STORED_TYPES."""
    if kind is Query:
        return query_from(msgspec.convert(value, QueryParts, dec_hook=decode))
    if kind is Term:
        return Term.from_data(msgspec.convert(value, StoredTerm), _measure_named)
    return Candidates.from_data(msgspec.convert(value, StoredCandidates))
