"""A position query, and the account that it gives of itself."""

from dataclasses import dataclass
from typing import Any

from defilade.errors import DefiladeError
from defilade.grid.checks import Point, as_number
from defilade.tactics.terms import FILTER, Candidates, Condition, Term

MOST_TERMS = 32
MOST_FALLBACKS = 16


def _as_term(given: object) -> Term:
    term = given.term if isinstance(given, Condition) else given
    if not isinstance(term, Term):
        hint = "; give each filter apart" if isinstance(given, Condition) else ", such as cover_from(TARGET)"
        raise DefiladeError(f"{given if isinstance(given, Condition) else repr(given)} is not a term of a query{hint}")
    return term


class Query:
    """A way to choose a cell: the candidate that passes every filter with the highest sum of scores.

    If none passes, `otherwise` is tried. A unit keeps the cell that it has claimed unless another scores more
    than `margin` above it.
    """

    is_immutable = True

    def __init__(
        self,
        candidates: Candidates,
        *terms: Term | Condition,
        otherwise: "Query | None" = None,
        margin: float = 0.5,
        name: str = "query",
    ) -> None:
        if not isinstance(candidates, Candidates):
            raise DefiladeError(f"a query begins with candidates, such as reachable(8), not {candidates!r}")
        if otherwise is not None and not isinstance(otherwise, Query):
            raise DefiladeError(f"otherwise must be a Query, not {otherwise!r}")
        self.candidates, self.otherwise, self.name = candidates, otherwise, str(name)
        self.margin = as_number(margin, "margin")
        # Filters first, so that expensive scores are worked out for fewer cells.
        self.terms = tuple(sorted(map(_as_term, terms), key=lambda term: term.curve != FILTER))
        self.chain: tuple[Query, ...] = (self, *(otherwise.chain if otherwise else ()))
        if len(terms) > MOST_TERMS or len(self.chain) > MOST_FALLBACKS:
            raise DefiladeError(f"a query can have {MOST_TERMS} terms and {MOST_FALLBACKS - 1} fallbacks at most")
        self.layers = tuple(dict.fromkeys(term.layer for query in self.chain for term in query.terms if term.layer))
        self._parts = candidates, self.terms, otherwise, self.margin, self.name
        self._hash = hash(self._parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Query) and self._parts == other._parts

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return query_from, (self._parts,)

    def __deepcopy__(self, memo: object) -> "Query":
        return self

    def __repr__(self) -> str:
        return f"<Query {self.name}>"


QueryParts = tuple[Candidates, tuple[Term, ...], Query | None, float, str]


def query_from(parts: QueryParts) -> Query:
    """The inverse of `parts_of`."""
    candidates, terms, otherwise, margin, name = parts
    return Query(candidates, *terms, otherwise=otherwise, margin=margin, name=name)


def parts_of(query: Query) -> QueryParts:
    return query._parts


@dataclass(frozen=True)
class Candidate:
    point: Point
    score: float | None  # None if rejected
    rejected_by: str | None
    terms: tuple[tuple[str, float, float], ...]  # each score's name, measured value and share of the total


@dataclass(frozen=True)
class Explanation:
    """One run of a query. `candidates` come chosen first, then by score, then the rejected."""

    query: str
    chosen: Point | None
    candidates: tuple[Candidate, ...]
    earlier: "Explanation | None" = None  # the query that found nothing and fell back to this one

    def __str__(self) -> str:
        lines = [] if self.earlier is None else [str(self.earlier)]
        verdict = "none found" if self.chosen is None else f"chose {self.chosen}"
        lines.append(f"{self.query}: {verdict}, of {len(self.candidates)} candidates")
        for candidate in self.candidates[:4]:
            if candidate.score is not None:
                shares = ", ".join(f"{name} {share:+z.2f}" for name, _, share in candidate.terms)
                lines.append(f"  {candidate.point} scores {candidate.score:z.2f}: {shares}")
        reasons = [candidate.rejected_by for candidate in self.candidates if candidate.rejected_by]
        lines += [f"  {reasons.count(reason)} rejected by {reason}" for reason in dict.fromkeys(reasons)]
        return "\n".join(lines)
