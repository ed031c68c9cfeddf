"""Where a query's candidates come from."""

import math
from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal, get_args

from msgspec import Meta, Struct

from defilade.grid.checks import Point, PointLike, as_number
from defilade.limits import MAX_SIDE
from defilade.tactics.terms import HUGE, SELF, Anchor, Place, as_place, as_point, place_from, stored_place

Source = Literal["reachable", "ring", "cover_spots", "points"]
SOURCES: tuple[Source, ...] = get_args(Source)
_Size = Annotated[float, Meta(ge=0, le=HUGE)]


class StoredCandidates(Struct):
    """As a replay has them, so its fields say what kernels can take."""

    source: Source
    centre: list[str | int]
    inner: _Size
    outer: _Size
    towards: list[str | int] | None = None
    least_cosine: float = -1.0
    points: tuple[Point, ...] = ()


class Candidates:
    """The cells that a query chooses among. Get them from `reachable`, `ring`, `arc`, `cover_spots` or `points`."""

    is_immutable: ClassVar[bool] = True

    def __init__(
        self,
        source: Source,
        centre: Place = SELF,
        inner: float = 0.0,
        outer: float = 0.0,
        towards: Place | None = None,
        least_cosine: float = -1.0,
        points: tuple[Point, ...] = (),
    ) -> None:
        self._key = source, centre, inner, outer, towards, least_cosine, points
        self.source, self.centre, self.inner, self.outer, self.towards, self.least_cosine, self.points = self._key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Candidates) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return f"<Candidates {self.source}>"

    @property
    def radius(self) -> float:
        """How far from the unit they can lie."""
        return self.outer if self.source != "points" and self.centre is SELF else math.inf

    def as_data(self) -> StoredCandidates:
        """Internal: what stands for them in hashes and replays."""
        centre, towards = stored_place(self.centre), None if self.towards is None else stored_place(self.towards)
        return StoredCandidates(self.source, centre, self.inner, self.outer, towards, self.least_cosine, self.points)

    @classmethod
    def from_data(cls, stored: StoredCandidates) -> "Candidates":
        """Internal: the inverse of `as_data`, for the `stored` ones."""
        centre, towards = place_from(stored.centre), None if stored.towards is None else place_from(stored.towards)
        return cls(stored.source, centre, stored.inner, stored.outer, towards, stored.least_cosine, stored.points)


def reachable(within: float) -> Candidates:
    """Candidates for a query: the cells that the unit can walk to for a terrain cost of at most `within`.

    A straight step on open ground costs 1.
    """
    return Candidates("reachable", outer=as_number(within, "within", most=HUGE))


def ring(centre: Anchor | PointLike, inner: float, outer: float) -> Candidates:
    """Candidates for a query: the cells from `inner` to `outer` cells away from `centre`, an (x, y) or a place."""
    inner = as_number(inner, "inner")
    return Candidates("ring", as_place(centre), inner, as_number(outer, "outer", inner, 2 * MAX_SIDE))


def arc(
    centre: Anchor | PointLike, inner: float, outer: float, *, towards: Anchor | PointLike, degrees: float
) -> Candidates:
    """Candidates for a query: part of the ring from `inner` to `outer` cells round `centre`.

    The part is `degrees` wide in all, and is centred on the direction from the centre to the place `towards`.
    """
    # Rounded, because the last bits of a cosine differ from one platform to another.
    cosine = round(math.cos(math.radians(as_number(degrees, "degrees", most=360) / 2)), 9) - 1e-9
    whole = ring(centre, inner, outer)
    return Candidates("ring", whole.centre, whole.inner, whole.outer, as_place(towards), cosine)


def cover_spots(centre: Anchor | PointLike, within: float) -> Candidates:
    """Candidates for a query: the cells `within` so many of `centre` that cover shields from some direction."""
    return Candidates("cover_spots", as_place(centre), outer=ring(centre, 0, within).outer)


def points(places: Iterable[PointLike]) -> Candidates:
    """Candidates for a query: exactly these `places`, each an (x, y), such as a level designer's marked spots."""
    return Candidates("points", points=tuple(dict.fromkeys(map(as_point, places))))
