"""A position query, and the explanation of its choice."""

from dataclasses import dataclass
from typing import Any

from defilade.errors import DefiladeError
from defilade.grid.checks import Point, as_number
from defilade.tactics.generators import Candidates
from defilade.tactics.terms import Condition, Term, as_term

MOST_TERMS = 32
MOST_FALLBACKS = 16
_CLEARLY = 1e-4  # more than the tie-break, and the rounding of a logged score


def _terms_in(given: object) -> list[Term]:
    """Filters that must all pass are kept apart, so that an explanation says which did not."""
    if isinstance(given, Condition) and given.operator == "all":
        terms = [term for part in given.parts for term in _terms_in(part)]
        if all(term.curve == "filter" for term in terms):
            return terms
    return [as_term(given)]


class Query:
    """A position query: of some cells, it chooses the one that passes every filter and has the highest total score.

    - `candidates` are the cells, from `reachable`, `ring`, `arc`, `cover_spots` or `points`.
    - `terms` are up to 32 scores, such as `3 * cover_from()`, and filters, such as `line_of_fire().required()`.
      Terms multiply, and filters join by `|`, `&` and `~`.
    - `otherwise` is the query to try if no cell passes. A chain can have 15 of these.
    - `margin` stops dithering: a unit keeps a cell that it has taken unless another scores more than this above it.
      A cell that it merely stands in gets no such favour.
    - `name` is shown in explanations and in the viewer.

    Make it once and use it many times: in the orders `take` and `hold`, with `Unit.best`, or with `Tactics`.
    FIRING_POSITION is a ready-made one. It never chooses a cell that a friend is in or has claimed, one that holds an
    enemy in view, or one that is out of reach.

    >>> import defilade as dl
    >>> terrain = dl.Terrain([[1] * 12] * 5)
    >>> terrain.set((3, 2), "cover")
    >>> tactics = dl.Tactics(terrain)
    >>> tactics.update(friends={"ann": (0, 2)}, enemies={"orc": (9, 2)})
    >>> tactics.best(dl.Query(dl.reachable(4), 3 * dl.cover_from(dl.TARGET), -0.1 * dl.walk_cost()), "ann")
    (2, 2)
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
        self.terms = tuple(
            sorted((each for term in terms for each in _terms_in(term)), key=lambda term: term.curve != "filter")
        )
        self.chain: tuple[Query, ...] = (self, *(otherwise.chain if otherwise else ()))
        if len(self.terms) > MOST_TERMS or len(self.chain) > MOST_FALLBACKS:
            raise DefiladeError(f"a query can have {MOST_TERMS} terms and {MOST_FALLBACKS - 1} fallbacks at most")
        self.layers = tuple(dict.fromkeys(name for query in self.chain for term in query.terms for name in term.layers))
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
class Verdict:
    """A cell that a query considered: its `point`, and either a `score` or the filter that it was `rejected_by`."""

    point: Point
    score: float | None  # None if rejected
    rejected_by: str | None
    terms: tuple[tuple[str, float, float], ...]  # each score's name, measured value and share of the total


@dataclass(frozen=True)
class Explanation:
    """Why a query chose a cell, from `explain`. Print it for a summary.

    - `query` is the query's name, and `chosen` is an (x, y), or None if no cell passed.
    - `candidates` has the chosen one first, then the rest by score, then the rejected. Each has a `point`, and a
      `score` or the filter that it was `rejected_by`. The best also have `terms`: (name, measured value, score).
    - `earlier` explains the query that found nothing and fell back to this one, if there was one.
    - `kept_by_margin` is true if the chosen cell won only because the unit had already taken it.
    """

    query: str
    chosen: Point | None
    candidates: tuple[Verdict, ...]
    earlier: "Explanation | None" = None

    @property
    def kept_by_margin(self) -> bool:
        """Whether another cell scores more than the chosen one, but by no more than the query's `margin`."""
        scores = [candidate.score for candidate in self.candidates[:2] if candidate.score is not None]
        return len(scores) == 2 and scores[1] > scores[0] + _CLEARLY

    def __str__(self) -> str:
        lines = [] if self.earlier is None else [str(self.earlier)]
        verdict = "none found" if self.chosen is None else f"chose {self.chosen}"
        lines.append(f"{self.query}: {verdict}, of {len(self.candidates)} candidates")
        for candidate in self.candidates[:4]:
            if candidate.score is not None:
                shares = ", ".join(f"{name} {share:+z.2f}" for name, _, share in candidate.terms)
                lines.append(f"  {candidate.point} scores {candidate.score:z.2f}: {shares}")
        if self.kept_by_margin:
            lines.append(f"  it keeps {self.chosen}, which it had taken: no other is better by more than the margin")
        reasons = [candidate.rejected_by for candidate in self.candidates if candidate.rejected_by]
        lines += [f"  {reasons.count(reason)} rejected by {reason}" for reason in dict.fromkeys(reasons)]
        return "\n".join(lines)
